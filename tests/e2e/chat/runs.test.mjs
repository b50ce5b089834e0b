// The life of a run and of its token, whatever its backend.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  isProcessAlive,
  LONG_APPROVAL_TIMEOUT_CONFIG,
  beginCommand,
  beginTurn,
  createToolCallStep,
  sendCommand,
  expectCommandError,
  runFailingTurn,
  createHomeWithAgent,
  createHomeWithModel,
  sendHttpRequest,
  listMessages,
  waitForApproval,
  createRawClient,
  sendMessage,
  runTurn,
  waitUntil,
} from "../../support/index.mjs";

const HOLDS = { steps: [{ hold: true }] };
const WRITE = { jsonrpc: "2.0", id: 99, method: "tools/call", params: { name: "m__write" } };
const stateOf = async (home, conversation) => (await listMessages(home, conversation)).at(-1).run.state;

test("a token works over several connections until its run ends, and is kept nowhere", async (t) => {
  const steps = [{ hold: true }, { say: "Mine is TOKEN." }, { stderr: "TOKEN" }, { exit: 1 }];
  const { home, server, agent } = await createHomeWithAgent(t, { steps });
  // This one keeps the endpoint open afterwards.
  await home.runExpectSuccess("token create other");
  const running = beginTurn(home, "go");
  const { url, token, file } = await agent.started();
  const [dropped, again, modern] = [
    await agent.client(),
    await agent.client(),
    await agent.client(1, { era: "modern" }),
  ];
  await dropped.text("m__echo", { text: token });
  dropped.streams.forEach((request) => request.destroy());
  for (const client of [dropped, again, modern]) await client.text("m__echo");
  assert.deepEqual(home.filesWith(token), [file.slice(home.data.length + 1)]);
  assert.deepEqual(
    (await home.json("token list")).map(({ name }) => name),
    ["other"],
  );

  agent.release();
  const result = await running.ended();
  assert.equal(result.calls.length, 4);
  assert.match(result.reply, /^Mine is /);
  assert.ok(!JSON.stringify(result).includes(token));
  assert.equal((await sendHttpRequest(url, { headers: again.headers, body: WRITE })).status, 401);
  assert.deepEqual(server.calls("write"), []);
  await home.runExpectSuccess("stop");
  assert.deepEqual(home.filesWith(token), []);
});

test("a secret that is streamed in pieces is masked all the same", async (t) => {
  const { home, model } = await createHomeWithModel(t, [
    { text: ["It is the-", "stored"], hold: true, after: "-value, see." },
  ]);
  await home.runExpectSuccess("secrets set key", { input: "the-stored-value" });
  const { run } = await sendMessage(home, "go");
  const following = beginCommand(home, "follow_run", { run, stop_on_leaving: false });
  await waitUntil(() => following.events("text").length > 0);
  model.release();
  const { reply } = await following.ended;
  const streamed = following.events("text").map(({ text }) => text);
  assert.equal(streamed.join(""), reply.text);
  assert.match(reply.text, /^It is .*, see\.$/);
  assert.doesNotMatch(reply.text, /stored/);
  await home.runExpectSuccess("stop");
  assert.deepEqual(home.filesWith("the-stored-value"), []);
});

test("a run that cannot launch fails, and leaves no token behind", async (t) => {
  const { home } = await createHomeWithAgent(t, {}, { command: "no-such-agent" });
  const { error, conversation } = await runFailingTurn(home, "go");
  assert.match(error, /no-such-agent/);
  assert.equal(await stateOf(home, conversation), "failed");
  assert.deepEqual(home.filesWith("Bearer "), []);
});

test("two runs at once have each their own calls, whatever a call claims", async (t) => {
  const { home, agent } = await createHomeWithAgent(t, HOLDS);
  const first = await sendMessage(home, "one");
  const one = await agent.client(1);
  const second = await sendMessage(home, "two", { profile: "read-only" });
  const two = await agent.client(2);
  const claim = { run: second.run, conversation: second.conversation };
  await Promise.all([
    one.text("m__write", claim, claim),
    two.text("m__echo"),
    (await createRawClient(home)).text("m__about", claim, claim),
  ]);
  const crossed = await sendHttpRequest(one.url, {
    headers: { ...one.headers, authorization: two.headers.authorization },
    body: WRITE,
  });
  assert.doesNotMatch(crossed.text, /written/);
  await two.text("run_report_outcome", { succeeded: true, summary: "of the second" }, { run: first.run });

  agent.release();
  const [a, b] = [(await first.ended()).run, (await second.ended()).run];
  assert.deepEqual([a.calls, a.report, b.report?.summary, b.profile], [1, null, "of the second", "read-only"]);
  const ran = async (run) =>
    (await home.json(`audit list --run ${run}`)).filter(({ outcome }) => outcome === "ok").map(({ tool }) => tool);
  assert.deepEqual([await ran(a.id), await ran(b.id)], [["mcp.m.write"], ["run.report_outcome", "mcp.m.echo"]]);
  assert.equal((await home.recorded("mcp.m.about", "ok")).run, null);
  await waitUntil(() =>
    sendHttpRequest(one.url, { body: WRITE }).then(
      () => false,
      ({ code }) => code === "ECONNREFUSED",
    ),
  );
});

test("while a run waits for input its calls are refused, and the answer starts the next run", async (t) => {
  const { home, server, agent } = await createHomeWithAgent(t, HOLDS);
  const running = beginTurn(home, "paint it");
  const client = await agent.client();
  await client.text("run_request_input", { question: "Which colour?" });
  assert.match(await client.failure("m__write"), /wait/);
  agent.release();
  const { code, state, question, conversation, run, calls } = await running.ended();
  assert.deepEqual([code, state, question], [0, "waiting", "Which colour?"]);
  assert.equal(calls.find(({ tool }) => tool === "mcp.m.write").outcome, "refused");
  assert.deepEqual(server.calls("write"), []);

  await home.runExpectSuccess("restart");
  assert.equal(await stateOf(home, conversation), "waiting");
  const next = await runTurn(home, "green", ["--conversation", conversation]);
  assert.match((await agent.started(2)).input, /paint it.*Which colour\?.*green$/s);
  assert.deepEqual(
    (await listMessages(home, conversation)).flatMap(({ run }) => (run ? [[run.id, run.state]] : [])),
    [
      [run, "done"],
      [next.run, "done"],
    ],
  );
});

test("a call that was waiting for approval does not run once its run waits for input", async (t) => {
  const { home, server, agent } = await createHomeWithAgent(t, HOLDS, {}, LONG_APPROVAL_TIMEOUT_CONFIG);
  await sendMessage(home, "go");
  const client = await agent.client();
  const refusal = client.failure("m__write");
  const { id } = await waitForApproval(home);
  await client.text("run_request_input", { question: "Really?" });
  await home.run(`approvals allow ${id}`);
  await refusal;
  assert.deepEqual(server.calls("write"), []);
});

test("a model that asks is not asked again, and its question is printed", async (t) => {
  const { home, model } = await createHomeWithModel(t, [
    createToolCallStep("run_request_input", { question: "Which colour?" }),
  ]);
  const { code, output } = await home.run("run -p paint");
  assert.equal(code, 0);
  assert.match(output, /Which colour\?.*--conversation \d+/s);
  assert.equal(model.requests.length, 1);
});

test("the reported outcome sets the exit code", async (t) => {
  const { home, model } = await createHomeWithModel(t);
  for (const succeeded of [true, false]) {
    const report = { succeeded, summary: "It is as it is." };
    model.rescript([createToolCallStep("run_report_outcome", report), "Bye."]);
    const result = await beginTurn(home, "go").ended();
    assert.deepEqual([result.code, result.state, result.report], [succeeded ? 0 : 1, "done", report]);
  }
});

test("a conversation has one run at a time", async (t) => {
  const { home, model } = await createHomeWithModel(t, ["Hello.", { text: "Working", hold: true }]);
  const { conversation } = await runTurn(home, "hello");
  const sent = await Promise.all(
    [1, 2, 3].map(() => beginCommand(home, "send_message", { conversation, text: "go" }).ended),
  );
  assert.equal(sent.filter(({ reply }) => reply).length, 1);
  await model.requested(2);
  assert.equal((await listMessages(home, conversation)).length, 4);
});

test("an approval of a stopped run runs nothing", async (t) => {
  const { home, server } = await createHomeWithModel(
    t,
    [createToolCallStep("m__write")],
    {},
    LONG_APPROVAL_TIMEOUT_CONFIG,
  );
  const { run, ended } = await sendMessage(home, "go");
  const { id } = await waitForApproval(home);
  await sendCommand(home, "stop_run", { run });
  assert.equal((await ended()).run.state, "stopped");
  await home.runExpectFailure(`approvals allow ${id}`);
  assert.deepEqual(server.calls("write"), []);
});

test("ending the command stops its run, but closing a window does not", async (t) => {
  const { home, agent } = await createHomeWithAgent(t, {
    steps: [{ say: "Begun " }, { hold: true }, { say: "and done." }],
  });
  const { child } = beginTurn(home, "go");
  const { pid } = await agent.started();
  child.kill("SIGKILL");
  await waitUntil(async () => (await home.json("conversations list"))[0].state === "stopped");
  await waitUntil(() => !isProcessAlive(pid));

  const { run, ended } = await sendMessage(home, "go");
  const following = beginCommand(home, "follow_run", { run, stop_on_leaving: false }, { window: true });
  await waitUntil(() => following.events("text").length > 0);
  following.cancel();
  assert.equal(await sendCommand(home, "retire"), false, "a newer binary must wait for the run");
  agent.release();
  const message = await ended();
  assert.deepEqual([message.text, message.run.state], ["Begun and done.", "done"]);
});

test("`timeout` ends a run", async (t) => {
  const { home } = await createHomeWithModel(t, [{ hold: true }], { timeout: 0.2 });
  assert.match((await runFailingTurn(home, "go")).error, /timeout/);
});

test("a run that the service's end cuts short is interrupted, with its text and calls so far", async (t) => {
  const { home, server, model } = await createHomeWithModel(t);
  for (const [index, end] of [() => home.killService(), () => home.runExpectSuccess("stop")].entries()) {
    const text = `Thought ${index} so far.`;
    model.rescript([{ text, ...createToolCallStep("m__hold") }]);
    const { conversation } = await sendMessage(home, "go");
    await server.called("hold", index + 1);
    await waitUntil(() => home.filesWith(text).length > 0, "the text to be saved");
    await end();
    await home.runExpectSuccess("start");
    const [asked, answered] = await listMessages(home, conversation);
    assert.deepEqual([asked.text, answered.text.trim()], ["go", text]);
    assert.deepEqual([answered.run.state, answered.run.calls], ["interrupted", 1]);

    model.rescript(["Back."]);
    assert.equal((await runTurn(home, "go on", ["--conversation", conversation])).reply, "Back.");
  }
});

test("wrong input starts nothing", async (t) => {
  const { home, model } = await createHomeWithModel(t);
  await home.runExpectSuccess("start");
  for (const args of [["run"], ["run", "-p", ""], ["run", "-p", " \n"], ["run", "-p", "hi", "--conversation", "x"]])
    assert.equal((await home.run(args)).code, 2, args.join(" "));
  for (const flags of ["--agent nobody", "--profile nobody", "--conversation 404"]) {
    const { code, output } = await home.run(`run -p hi ${flags}`);
    assert.notEqual(code, 0);
    assert.ok(output.includes(flags.split(" ")[1]), output);
  }
  assert.equal((await expectCommandError(home, "follow_run", { run: 404, stop_on_leaving: false })).code, "not-found");
  assert.deepEqual([model.requests, await home.json("conversations list")], [[], []]);
});
