import assert from "node:assert/strict";
import { test } from "node:test";
import {
  beginCommand,
  sendCommand,
  expectCommandError,
  DOWN,
  ENTER,
  ERAS,
  createHome,
  createMockServer,
  withTimeout,
  POSTERN,
  createRawClient,
  connectSdkClient,
  openTerminal,
  getResultText,
  defineTool,
  waitUntil,
} from "../../support/index.mjs";

/** A home where `write` and `other` ask, and wait longer than any test. */
async function asking(t, profile = {}, clientOptions = {}) {
  const home = createHome(t);
  const server = await createMockServer(home, { tools: [defineTool("other")] });
  const setProfile = (keys, entry = server.entry) =>
    home.serve({ m: entry }, { profile: { default: { ask_timeout: 600, ...keys }, second: { ask_timeout: 0 } } });
  setProfile(profile);
  const client = await createRawClient(home, { name: "my-editor", ...clientOptions });
  const queue = () => sendCommand(home, "list_approvals");

  /** Makes a call and waits until it is put before the user. */
  async function ask(args = {}, { from = client, name = "m__write", _meta } = {}) {
    const earlier = (await queue()).waiting.map(({ id }) => id);
    const call = from.begin("tools/call", { name, arguments: args, _meta });
    const approval = await waitUntil(async () => (await queue()).waiting.find(({ id }) => !earlier.includes(id)));
    const result = async () => (await withTimeout(call.reply, `the reply to ${name}`)).result;
    return { id: approval.id, requestId: call.id, result };
  }
  const emptied = () => waitUntil(async () => (await queue()).waiting.length === 0, "the approval to be withdrawn");
  const written = () => server.calls("write").map(({ params }) => params.arguments);
  return { home, server, client, setProfile, queue, ask, emptied, written };
}

function refusal(result) {
  assert.equal(result.isError, true, JSON.stringify(result));
  return getResultText(result);
}

test("a call waits while others go on, and an allow covers it alone", async (t) => {
  const { home, client, ask, written } = await asking(t);
  const [first, twin] = [await ask({ path: "a" }), await ask({ path: "a" })];
  assert.deepEqual(
    (await home.json("approvals list")).map((row) => [row.id, row.tool, row.arguments, row.client]),
    [first, twin].map(({ id }) => [id, "mcp.m.write", { path: "a" }, "my-editor"]),
  );
  assert.match(await home.runExpectSuccess("approvals"), new RegExp(`${first.id}.*mcp\\.m\\.write.*"path":"a"`, "s"));
  assert.equal(await client.text("m__echo", { text: "meanwhile" }), "meanwhile");
  assert.deepEqual(written(), []);

  await home.runExpectSuccess(`approvals allow ${first.id}`);
  assert.equal(getResultText(await first.result()), "written");
  const row = await home.recorded("mcp.m.write", "ok");
  assert.equal(row.decision, "ask");
  assert.match(row.reason, /allowed it once/);

  const again = await ask({ path: "a" });
  assert.deepEqual(
    (await home.json("approvals list")).map(({ id }) => id),
    [twin.id, again.id],
  );
  assert.deepEqual(written(), [{ path: "a" }]);
});

test("what is shown is whole, and is what the server gets", async (t) => {
  const { home, server, client, queue } = await asking(t);
  const text = `{"z":12345678901234567890,"a":"${"x".repeat(100_000)}","tail":"rm -rf"}`;
  client.begin("tools/call", { name: "m__write", arguments: "SPLICE" }, text);
  const { id } = await waitUntil(async () => (await queue()).waiting[0]);
  for (const flag of ["", " --json"]) assert.ok((await home.runExpectSuccess(`approvals list${flag}`)).includes(text));
  await home.runExpectSuccess(`approvals allow ${id}`);
  assert.ok((await server.called("write")).line.includes(text));
});

test("a denial carries the user's note to the model and the audit", async (t) => {
  const { home, ask, written } = await asking(t);
  const call = await ask();
  await home.runExpectSuccess(["approvals", "deny", call.id, "--note", "use the staging database"]);
  assert.match(refusal(await call.result()), /denied.*use the staging database/);
  assert.match((await home.recorded("mcp.m.write", "refused")).reason, /staging/);
  assert.deepEqual(written(), []);
});

test("of answers that race, exactly one counts", async (t) => {
  const { home, ask, written } = await asking(t);
  let allowed = 0;
  for (const order of ["deny once hour", "once deny once", "deny hour deny", "once once once"]) {
    const [call, kinds] = [await ask({ order }), order.split(" ")];
    const answer = (kind) => beginCommand(home, "answer_approval", { id: call.id, answer: { kind } }).ended;
    const outcomes = await Promise.all(kinds.map(answer));
    const winners = kinds.filter((_, index) => !outcomes[index].error);
    assert.equal(winners.length, 1);
    assert.equal(Boolean((await call.result()).isError), winners[0] === "deny");
    if (winners[0] !== "deny") allowed++;

    const { grants } = await sendCommand(home, "list_approvals");
    assert.equal(grants.length, winners[0] === "hour" ? 1 : 0);
    for (const { id } of grants) await sendCommand(home, "revoke_grant", { id });
    assert.match(await home.runExpectFailure(`approvals allow ${call.id}`), /answered/);
  }
  assert.equal(written().length, allowed);
});

test("an hour's allowance covers one tool in one profile and workspace, until it is revoked", async (t) => {
  const { home, client, ask, queue, written } = await asking(t);
  const [first, second, other] = [await ask({ n: 1 }), await ask({ n: 2 }), await ask({}, { name: "m__other" })];
  await home.runExpectSuccess(`approvals allow ${first.id} --hour`);
  for (const call of [first, second]) assert.equal(getResultText(await call.result()), "written");
  await client.text("m__write", { n: 3 });
  assert.deepEqual(
    (await queue()).waiting.map(({ id }) => id),
    [other.id],
  );

  await home.runExpectFailure("mcp call mcp.m.write --profile second");
  await ask({ n: 4 }, { from: await createRawClient(home, { cwd: home.folder("project") }) });
  assert.match(await home.runExpectSuccess("approvals grants"), /mcp\.m\.write +default +until/);
  await home.runExpectSuccess(`approvals revoke ${(await home.json("approvals grants"))[0].id}`);
  await ask({ n: 5 });
  assert.deepEqual(
    written()
      .map(({ n }) => n)
      .sort(),
    [1, 2, 3],
  );
});

test("an hour's allowance lifts neither an ask for another reason, nor a deny", async (t) => {
  const rule = (then, equals) => ({ tool: "mcp.m.write", then, when: [{ arg: "to", equals }] });
  const { home, client, ask, written } = await asking(t, { rules: [rule("ask", "prod"), rule("deny", "vault")] });
  const call = await ask({ to: "test" });
  await home.runExpectSuccess(`approvals allow ${call.id} --hour`);
  await call.result();
  await ask({ to: "prod" });
  await client.failure("m__write", { to: "vault" });
  assert.deepEqual(written(), [{ to: "test" }]);
});

test("the narrowest offer is neither the whole home folder nor all of a program that changes things", async (t) => {
  const { home, ask } = await asking(t);
  for (const [arg, value] of [
    ["path", home.path("todo.txt")],
    ["command", "python3 test.py"],
    ["command", "rm a.log"],
  ]) {
    const { offers } = await sendCommand(home, "describe_approval", { id: (await ask({ [arg]: value })).id });
    assert.equal(offers[0].label, `When \`${arg}\` is ${JSON.stringify(value)}`);
  }
});

test("allowing always writes the narrowest rule, and takes none that was not offered", async (t) => {
  const { home, client, ask, written } = await asking(t);
  const call = await ask({ command: "git status --short" });
  const always = (offer) => ({ id: call.id, answer: { kind: "always", offer } });
  const madeUp = { label: "all", change: { kind: "set-level", id: "mcp.elsewhere", level: "allow" } };
  await expectCommandError(home, "answer_approval", always(madeUp));

  const { offers } = await sendCommand(home, "describe_approval", { id: call.id });
  await sendCommand(home, "answer_approval", always(offers[0]));
  assert.equal(getResultText(await call.result()), "written");
  await home.runExpectSuccess("restart");
  await waitUntil(async () => !(await client.request("tools/list")).error);
  await client.text("m__write", { command: "git status --short" });
  await ask({ command: "git push" });
  assert.equal(written().length, 2);
});

test("an unanswered call is missed; allowing it then runs nothing, and lets that exact call be retried once", async (t) => {
  const { home, client, written } = await asking(t, { ask_timeout: 0.1 });
  assert.match(await client.failure("m__write", { a: 1, b: 2 }), /nobody answered.*tried again/);
  assert.equal((await home.recorded("mcp.m.write", "missed")).decision, "ask");
  assert.deepEqual(await home.json("approvals list"), []);
  const [missed] = await home.json("approvals list --missed");
  assert.deepEqual(missed.arguments, { a: 1, b: 2 });
  await home.runExpectSuccess(`approvals allow ${missed.id}`);
  await home.runExpectFailure(`approvals allow ${missed.id}`);

  for (const near of [{ a: 1 }, { a: 1, b: "2" }, { a: 1, b: 2, c: 3 }]) await client.failure("m__write", near);
  await client.failure("m__other", { a: 1, b: 2 });
  await home.runExpectFailure(["mcp", "call", "mcp.m.write", '{"a":1,"b":2}', "--profile", "second"]);
  assert.deepEqual(written(), []);

  const retries = await Promise.all([1, 2, 3].map(() => client.call("m__write", { b: 2, a: 1 })));
  assert.equal(retries.filter(({ isError }) => !isError).length, 1);
  assert.equal(written().length, 1);
});

test("a retry with a number that only rounds to the allowed one is another call", async (t) => {
  const { home, client, written } = await asking(t, { ask_timeout: 0.1 });
  const call = (id) => client.request("tools/call", { name: "m__write", arguments: { id: "SPLICE" } }, id);
  await call("123456789012345678901");
  await home.runExpectSuccess(`approvals allow ${(await home.json("approvals list --missed"))[0].id}`);
  refusal((await call("123456789012345678902")).result);
  assert.deepEqual(written(), []);
});

test("denying a missed call dismisses it", async (t) => {
  const { home, client, queue } = await asking(t, { ask_timeout: 0.1 });
  await client.failure("m__write");
  await home.runExpectSuccess(`approvals deny ${(await queue()).missed[0].id}`);
  assert.deepEqual(await queue(), { waiting: [], missed: [], grants: [] });
});

const GIVING_UP = {
  "cancels over stdio": [{}, (client, id) => client.cancel(id)],
  "closes its input": [{}, (client) => client.close()],
  "is killed": [{}, (client) => client.child.kill("SIGKILL")],
  "cancels over legacy HTTP": [{ overHttp: true }, (client, id) => client.cancel(id)],
  "drops its modern HTTP request": [{ overHttp: true, era: "modern" }, (client, id) => client.cancel(id)],
  "has its token revoked": [{ overHttp: true }, (client, id, home) => home.runExpectSuccess("token revoke test")],
};
for (const [how, [{ overHttp, era }, giveUp]] of Object.entries(GIVING_UP)) {
  test(`a client that ${how} withdraws its call, and a late answer runs nothing`, async (t) => {
    const { home, client, ask, emptied, queue, written } = await asking(t);
    const from = await createRawClient(home, { era, http: overHttp && (await home.json("token create test")) });
    const call = await ask({}, { from });
    await giveUp(from, call.requestId, home);
    await emptied();
    assert.match(await home.runExpectFailure(`approvals allow ${call.id} --hour`), /withdrawn/);
    await home.recorded("mcp.m.write", "cancelled");
    await client.text("m__echo");
    assert.deepEqual([written(), (await queue()).grants], [[], []]);
  });
}

test("a call does not outlast the service that it waited in", async (t) => {
  const { home, ask, written } = await asking(t);
  const call = await ask();
  await home.killService();
  assert.ok((await call.result())?.isError ?? true);
  await home.runExpectFailure(`approvals allow ${call.id}`);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  assert.deepEqual(written(), []);
});

const MEANWHILE = {
  "a deny is written": ({ setProfile }) => setProfile({ rules: [{ tool: "mcp.m.wri*", then: "deny" }] }),
  "the profile breaks": ({ setProfile }) => setProfile({ levle: "deny" }),
  "the server is switched off": ({ home }) => home.runExpectSuccess("mcp disable m"),
  "Postern is paused": ({ home }) => home.runExpectSuccess("pause"),
};
for (const [what, change] of Object.entries(MEANWHILE)) {
  test(`an allow runs nothing if meanwhile ${what}`, async (t) => {
    const scene = await asking(t);
    const call = await scene.ask();
    await change(scene);
    await waitUntil(async () => !(await scene.home.run("policy check mcp.m.write")).stdout.startsWith("ask"));
    await scene.home.run(`approvals allow ${call.id}`);
    assert.ok((await call.result())?.isError ?? true);
    assert.deepEqual(scene.written(), []);
  });
}

test("an allow is not for another server that has taken the name meanwhile", async (t) => {
  const { home, ask, setProfile, queue } = await asking(t);
  const call = await ask();
  const successor = await createMockServer(home);
  setProfile({}, successor.entry);
  await waitUntil(async () => (await home.runExpectSuccess("mcp tools m"), successor.pids().length));
  await home.runExpectSuccess(`approvals allow ${call.id}`);
  assert.notEqual((await waitUntil(async () => (await queue()).waiting[0])).id, call.id);
  assert.deepEqual(successor.calls("write"), []);
});

test("progress is sent while a call waits, and goes on rising once the server sends its own", async (t) => {
  const { home, client, ask } = await asking(t, { level: "ask" });
  const call = await ask({ label: "working" }, { name: "m__progress", _meta: { progressToken: "p" } });
  const first = await client.notified("progress");
  assert.equal(first.progressToken, "p");
  assert.match(first.message, /approval/);
  await home.runExpectSuccess(`approvals allow ${call.id}`);
  await call.result();
  const steps = client.seen("progress").map(({ progress }) => progress);
  assert.ok(steps.length >= 4 && steps.every((step, index) => !index || step > steps[index - 1]), String(steps));
});

test("unset, the wait is 45 s, and longer for a client known to wait", async (t) => {
  const { home, server, ask, queue } = await asking(t);
  home.serve({ m: server }, { profile: {} });
  await waitUntil(async () => (await sendCommand(home, "list_profiles")).every(({ name }) => name !== "second"));
  await ask();
  await ask({}, { from: await createRawClient(home, { name: "claude-code" }) });
  const [defaultTimeout, longTimeout] = (await queue()).waiting.map(({ at, expires }) => expires - at);
  assert.equal(defaultTimeout, 45_000);
  assert.ok(longTimeout > 60_000);
});

test("a caller's 101st waiting call is refused, naming the limit, and other callers still ask", async (t) => {
  const { home, client, ask, queue } = await asking(t);
  await client.text("m__echo");
  for (let n = 0; n < 100; n++) client.begin("tools/call", { name: "m__write", arguments: { n } });
  await waitUntil(async () => (await queue()).waiting.length === 100);
  assert.match(await client.failure("m__write"), /100/);
  await client.text("m__echo");
  await ask({}, { from: await createRawClient(home) });
  await home.runExpectSuccess(`approvals deny ${(await queue()).waiting[0].id}`);
  await ask();
});

test("mcp call says how to answer, and then prints the result", async (t) => {
  const { home } = await asking(t);
  const child = home.spawn(POSTERN, ["mcp", "call", "mcp.m.write"]);
  const [, answer] = await waitUntil(() => /`postern (approvals allow \w+)`/.exec(child.output()));
  await home.runExpectSuccess(answer);
  const { code, stdout } = await withTimeout(child.ended, "the call");
  assert.deepEqual([code, stdout], [0, "written\n"]);
});

const ELICITS = { capabilities: { elicitation: {} } };
for (const era of ERAS) {
  test(`with nobody watching, the official ${era} client is asked, and only a yes allows`, async (t) => {
    const { home, written } = await asking(t);
    const answers = [
      { action: "decline" },
      { action: "cancel" },
      { action: "accept", content: { allow: false } },
      { action: "accept", content: { allow: true } },
    ];
    const { ElicitRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
    const questions = [];
    const prepare = (client) =>
      client.setRequestHandler(
        era === "modern" ? "elicitation/create" : ElicitRequestSchema,
        ({ params }) => answers[questions.push(params.message) - 1],
      );
    const client = await connectSdkClient(home, { era, prepare, ...ELICITS });
    for (const n of answers.keys()) {
      const result = await client.callTool({ name: "m__write", arguments: { n } });
      assert.match(questions[n], new RegExp(`mcp\\.m\\.write.*"n":${n}`, "s"));
      assert.match(getResultText(result), n === 3 ? /^written$/ : /denied/);
    }
    assert.deepEqual(written(), [{ n: 3 }]);
  });

  test(`a ${era} client is not asked while a person watches elsewhere`, async (t) => {
    const { home, client, ask } = await asking(t, {}, { era, ...ELICITS });
    const attending = beginCommand(home, "attend");
    await waitUntil(async () => (await client.text("m__echo"), attending.events("changed").length));
    const call = await ask();
    await home.runExpectSuccess(`approvals allow ${call.id}`);
    assert.equal(getResultText(await call.result()), "written");
    assert.ok(client.received.every(({ method }) => method !== "elicitation/create"));
  });
}

test("a denial in a terminal beats the client's later yes", async (t) => {
  let say;
  const answer = () => new Promise((resolve) => (say = resolve));
  const { home, client, ask, written } = await asking(t, {}, { ...ELICITS, answer });
  const call = await ask();
  await waitUntil(() => say);
  await home.runExpectSuccess(`approvals deny ${call.id}`);
  say({ action: "accept", content: { allow: true } });
  refusal(await call.result());
  await client.text("m__echo");
  assert.deepEqual(written(), []);
});

test("a modern client's yes counts once, for the arguments that it was asked about", async (t) => {
  const { home, client, queue, written } = await asking(t, {}, { era: "modern", ...ELICITS });
  const send = (args, retry, from = client) =>
    from.request("tools/call", { name: "m__write", arguments: args, ...retry });
  async function yesTo(args) {
    const { requestState, inputRequests } = (await send(args)).result;
    const [key] = Object.keys(inputRequests);
    return { requestState, inputResponses: { [key]: { action: "accept", content: { allow: true } } } };
  }
  const yes = await yesTo({ n: 1 });
  await send({ n: 2 }, { inputResponses: yes.inputResponses });
  await send({ n: 3 }, yes, await createRawClient(home, { era: "modern", args: ["--profile", "second"], ...ELICITS }));
  assert.deepEqual(written(), []);
  await send({ n: 1 }, yes);
  await send({ n: 1 }, yes);
  assert.deepEqual(written(), [{ n: 1 }]);

  await send({ n: 5 }, await yesTo({ n: 4 }));
  await client.text("m__echo");
  assert.ok(written().every(({ n }) => n !== 5));
  assert.deepEqual((await queue()).grants, []);
});

test("postern approvals asks about each call on a terminal, and shows escapes as text", async (t) => {
  const { home, ask, written } = await asking(t);
  const session = openTerminal(home, "approvals");
  await session.shows(/Waiting/);
  const first = await ask({ text: "first \x1b]0;title\x07" });
  await session.shows(/my-editor asks for mcp\.m\.write.*text: first/s);
  await session.answer("answer", ENTER);
  await session.answer("word", `not now${ENTER}`);
  assert.match(refusal(await first.result()), /not now/);
  assert.ok(!session.raw().includes("\x1b]0;"));

  const second = await ask({ text: "second" });
  await session.shows(/text: second/);
  await session.answer("answer", DOWN + ENTER);
  assert.equal(getResultText(await second.result()), "written");
  assert.deepEqual(written(), [{ text: "second" }]);
});

test("an answer on a terminal to a call that has gone is not given to the next", async (t) => {
  const { home, client, ask, emptied, queue, written } = await asking(t);
  const session = openTerminal(home, "approvals");
  const gone = await ask({ text: "harmless" });
  await session.shows(/text: harmless/);
  await client.cancel(gone.requestId);
  await emptied();
  const next = await ask({ text: "harmful" });
  await session.answer("answer", DOWN + ENTER);
  await session.shows(/text: harmful/);
  assert.deepEqual([written(), (await queue()).waiting.map(({ id }) => id)], [[], [next.id]]);
});

test("a pause refuses every call, outlasts a kill, and starts no server", async (t) => {
  const { home, server, client } = await asking(t, { level: "allow" });
  await client.text("m__echo");
  await home.runExpectSuccess("pause");
  assert.match(await client.failure("m__echo"), /pause/i);
  assert.ok((await client.request("prompts/get", { name: "m__greet", arguments: { who: "x" } })).error);
  assert.ok((await client.request("resources/read", { uri: "mock://note" })).error);
  await client.close();

  await home.killService();
  assert.match(await home.runExpectFailure("mcp call mcp.m.echo"), /pause.*resume/is);
  assert.equal((await home.json("policy check mcp.m.echo")).decision, "deny");
  assert.equal((await home.json("status")).paused, true);
  assert.match(await home.runExpectSuccess("status"), /pause/i);
  assert.deepEqual([server.pids().length, server.calls("echo").length], [1, 1]);

  await home.runExpectSuccess("resume");
  await home.runExpectSuccess("restart");
  await home.runExpectSuccess("mcp call mcp.m.echo");
});
