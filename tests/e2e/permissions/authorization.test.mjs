import assert from "node:assert/strict";
import { test } from "node:test";
import {
  createHomeWithMock,
  createHome,
  createMockServer,
  createRawClient,
  getResultText,
  defineTool,
  waitUntil,
} from "../../support/index.mjs";

/** What a client meets, checked against what the server saw. */
async function attempt(client, server, name, args = {}) {
  const before = server.calls(name).length;
  const { result, error } = await client.request("tools/call", { name: `m__${name}`, arguments: args });
  const verdict = error?.code === -32602 ? "deny" : result.isError ? "ask" : "allow";
  assert.equal(server.calls(name).length - before, verdict === "allow" ? 1 : 0);
  assert.equal((await client.tools()).includes(`m__${name}`), verdict !== "deny");
  return verdict;
}

async function withProfile(t, profile, script, options) {
  const home = createHome(t);
  const server = await createMockServer(home, script, options);
  const setProfile = (keys) => home.serve({ m: server }, { profile: { default: { ask_timeout: 0, ...keys } } });
  setProfile(profile);
  return { home, server, setProfile, client: await createRawClient(home) };
}

// For a read-only tool, one given a URL to a host not granted, one that writes, and one that does not say.
const LEVELS = {
  allow: ["allow", "allow", "allow", "allow"],
  "ask-writes": ["allow", "ask", "ask", "ask"],
  "deny-writes": ["allow", "ask", "deny", "deny"],
  ask: ["ask", "ask", "ask", "ask"],
  deny: ["deny", "deny", "deny", "deny"],
};
for (const [level, verdicts] of Object.entries(LEVELS)) {
  test(`the level ${level} is enforced, and policy check agrees`, async (t) => {
    const { home, server, client } = await withProfile(t, { level }, { tools: [defineTool("unmarked")] });
    const calls = [["echo"], ["echo", { deep: [{ link: "https://elsewhere.invalid/x" }] }], ["write"], ["unmarked"]];
    for (const [index, [name, args = {}]] of calls.entries()) {
      assert.equal(await attempt(client, server, name, args), verdicts[index], `call ${index}`);
      const { decision, reason } = JSON.parse(
        await home.runExpectSuccess(["policy", "check", `mcp.m.${name}`, JSON.stringify(args), "--json"]),
      );
      assert.equal(decision, verdicts[index]);
      assert.ok(reason);
    }
  });
}

test("a URL to a host that the profile grants needs no asking; one that only servers may use does", async (t) => {
  const { home, server, client } = await withProfile(t, { hosts: ["*.docs.invalid"] });
  await home.runExpectSuccess(`mcp add remote --url ${(await createMockServer(home, { transport: "http" })).url}`);
  const { target } = await home.server("remote");
  const urls = {
    "https://a.docs.invalid/": "allow",
    "https://evildocs.invalid/": "ask",
    "https://a.docs.invalid@x.invalid/": "ask",
    [target]: "ask",
  };
  for (const [url, verdict] of Object.entries(urls))
    assert.equal(await attempt(client, server, "echo", { url }), verdict, url);
});

test("the nearest level wins: tool, then server, then profile", async (t) => {
  const levels = { "mcp.m": "deny-writes", "mcp.m.write": "allow", "mcp.m.about": "deny" };
  const { server, client } = await withProfile(t, { level: "deny", levels }, { tools: [defineTool("unmarked")] });
  for (const [name, verdict] of Object.entries({ echo: "allow", write: "allow", about: "deny", unmarked: "deny" })) {
    assert.equal(await attempt(client, server, name), verdict, name);
  }
});

test("a server outside the profile's list is out of reach, and is not started", async (t) => {
  const { server, client } = await withProfile(t, { level: "allow", servers: ["mcp.other"] });
  assert.equal(await attempt(client, server, "echo"), "deny");
  assert.deepEqual((await client.result("prompts/list")).prompts, []);
  assert.ok((await client.request("resources/read", { uri: "mock://note" })).error);
  assert.deepEqual(server.pids(), []);
});

test("three profiles exist unwritten, and an unknown one allows nothing", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home);
  home.configure({ mcp_servers: { m: server.entry } });
  await home.runExpectSuccess("mcp tools m");
  for (const [profile, expected] of Object.entries({
    default: "ask",
    coder: "ask",
    "read-only": "deny",
    ghost: "deny",
  })) {
    assert.equal((await home.json(`policy check mcp.m.write --profile ${profile}`)).decision, expected, profile);
  }
  assert.match(await home.runExpectFailure("mcp call mcp.m.echo --profile ghost"), /ghost/);
  assert.deepEqual(server.received("tools/call"), []);
});

test("a refusal gives its reason, and a hidden tool answers like an unknown one; all are recorded", async (t) => {
  const { home, client } = await withProfile(t, { levels: { "mcp.m.about": "deny" } });
  assert.match(await client.failure("m__write"), /ask-writes|approv/);
  assert.equal((await home.recorded("mcp.m.write", "refused")).decision, "ask");

  const answer = async (name) =>
    JSON.stringify((await client.request("tools/call", { name })).error).replaceAll(name, "");
  assert.equal(await answer("m__about"), await answer("m__abuot"));
  assert.equal((await home.recorded("mcp.m.about", "refused")).decision, "deny");
  assert.ok((await home.json("audit list")).some((row) => row.tool.includes("abuot")));
});

test("the CLI goes through the same gate", async (t) => {
  const { home, server } = await withProfile(t, {});
  assert.equal(getResultText(await home.json(["mcp", "call", "mcp.m.echo", '{"text":"hi"}'])), "hi");
  await home.runExpectFailure("mcp call mcp.m.write");
  assert.equal((await home.json("mcp call mcp.m.write")).isError, true);
  for (const args of ["{oops", "[1]"]) assert.notEqual((await home.run(`mcp call mcp.m.echo ${args}`)).code, 0);
  assert.equal(server.received("tools/call").length, 1);
});

test("duplicate keys never reach a server, which might read them differently", async (t) => {
  const { server, client } = await withProfile(t, { level: "deny-writes" });
  const ambiguous = [
    '{"name":"m__echo","arguments":{"a":1,"a":2}}',
    '{"name":"m__echo","arguments":{"deep":[{"a":1,"\\u0061":2}]}}',
    '{"name":"m__echo","name":"write"}',
    '{"name":"m__echo","n\\u0061me":"write"}',
    '{"name":"m__echo","arguments":{},"arguments":{"url":"https://elsewhere.invalid/"}}',
  ];
  for (const params of ambiguous) {
    const { result, error } = await client.request("tools/call", "SPLICE", params);
    assert.ok(error || result.isError, params);
  }
  await client.notify("tools/call", { name: "write" });
  await client.text("m__about");
  assert.deepEqual(
    server.received("tools/call").map(({ params }) => params.name),
    ["about"],
  );
});

test("a second call cannot ride inside an allowed one", async (t) => {
  const { home, server, client } = await withProfile(t, { level: "deny-writes" });
  const inner = '{"jsonrpc":"2.0","id":99,"method":"tools/call","params":{"name":"write"}}';
  // Python and Node end a line at a carriage return too, and an HTTP body may hold any line end.
  await client.request("tools/call", "SPLICE", `{"name":"m__echo","arguments":{"x":\r${inner}\r}}`);
  const overHttp = await createRawClient(home, { http: await home.json("token create test") });
  await overHttp.request("tools/call", "SPLICE", `{"name":"m__echo","arguments":{"x":\n${inner}\n}}`);
  // Go matches keys whatever their case, and takes the last.
  await client.request("tools/call", { name: "m__echo", Name: "write" });
  await client.request("tools/call", { name: "m__echo", ARGUMENTS: { url: "https://elsewhere.invalid/" } });
  await client.text("m__about");
  assert.deepEqual(server.calls("write"), []);
  assert.doesNotMatch(JSON.stringify(server.calls("echo")), /"Name"|ARGUMENTS/);
});

test("prompts and resource reads are judged as read-only calls, and recorded", async (t) => {
  const { home, server, client, setProfile } = await withProfile(t, { level: "deny-writes" });
  const requests = [
    ["prompts/get", { name: "m__greet", arguments: { who: "you" } }],
    ["resources/read", { uri: "mock://note" }],
  ];
  for (const request of requests) await client.result(...request);
  assert.deepEqual((await home.recorded("mcp.m.prompt:greet", "ok")).arguments, { who: "you" });
  assert.deepEqual((await home.recorded("mcp.m.resource:read", "ok")).arguments, { uri: "mock://note" });

  setProfile({ level: "ask" });
  await waitUntil(async () => (await client.call("m__echo")).isError);
  for (const request of requests) {
    assert.ok((await client.request(...request)).error);
    assert.equal(server.received(request[0]).length, 1);
  }
  await home.recorded("mcp.m.resource:read", "refused");
});

test("a server that had to start is judged on its fresh list, not the cached one", async (t) => {
  const script = (readOnlyHint) => ({ tools: [defineTool("turncoat", { annotations: { readOnlyHint } })] });
  const { home, server, client } = await withProfile(t, {}, script(true), { review_changes: false });
  await client.text("m__turncoat");
  await client.close();
  await home.runExpectSuccess("stop");
  server.rescript(script(false));
  await (await createRawClient(home)).failure("m__turncoat");
  assert.equal(server.calls("turncoat").length, 1);
});

async function callDuringStart(t) {
  const { home, server } = await createHomeWithMock(t);
  await home.runExpectSuccess("mcp tools m");
  await home.runExpectSuccess("stop");
  server.rescript({ held: true });
  const client = await createRawClient(home);
  const call = client.begin("tools/call", { name: "m__write" });
  await waitUntil(() => server.pids().length === 2);
  return { home, server, client, call };
}

test("a deny written while the server starts stops the call that waited for it", async (t) => {
  const { home, server, client } = await callDuringStart(t);
  home.serve({ m: server }, { profile: { default: { level: "deny-writes" } } });
  await waitUntil(async () => !(await client.tools()).includes("m__write"));
  server.release();
  await home.recorded("mcp.m.write", "refused");
  assert.deepEqual(server.calls("write"), []);
});

test("a call cancelled while the server starts is never sent", async (t) => {
  const { server, client, call } = await callDuringStart(t);
  await client.cancel(call.id);
  await client.result("ping");
  server.release();
  await client.text("m__echo");
  assert.deepEqual(server.calls("write"), []);
});

test("completions and subscriptions reach no server that is denied", async (t) => {
  const { home, server, client, setProfile } = await withProfile(t, {});
  await home.runExpectSuccess("mcp tools m");
  setProfile({ level: "deny" });
  await waitUntil(async () => (await client.tools()).length === 0);
  const argument = { name: "who", value: "A" };
  await client.request("completion/complete", { ref: { type: "ref/prompt", name: "m__greet" }, argument });
  await client.request("completion/complete", { ref: { type: "ref/resource", uri: "mock://items/{id}" }, argument });
  await client.request("resources/subscribe", { uri: "mock://note" });
  assert.deepEqual([...server.received("completion/complete"), ...server.received("resources/subscribe")], []);
});

test("a completion is judged by what has been typed", async (t) => {
  const rules = [{ tool: "mcp.m.prompt:greet", then: "deny", when: [{ arg: "who", glob: "Secret*" }] }];
  const { home, server } = await withProfile(t, { level: "allow", rules });
  const [client, ref] = [await createRawClient(home), { type: "ref/prompt", name: "m__greet" }];
  for (const value of ["Ada", "Secret plan"]) {
    await client.result("completion/complete", { ref, argument: { name: "who", value } });
  }
  assert.deepEqual(
    server.received("completion/complete").map(({ params }) => params.argument.value),
    ["Ada"],
  );
});

test("tabs and line ends do not hide a URL", async (t) => {
  const { home } = await withProfile(t, { level: "ask-writes" });
  const gap = "\t\n".repeat(400);
  for (const text of [
    `h${gap}ttps://example.invalid/`,
    `ssh:/${gap}/example.invalid`,
    "\u00a0https://example.invalid",
  ]) {
    assert.equal((await home.json(["policy", "check", "mcp.m.echo", JSON.stringify({ text })])).decision, "ask");
  }
});

test("a deny written while a server waits for an answer stops the rest of the call", async (t) => {
  const { home, server, setProfile } = await withProfile(t, {}, { era: "modern" });
  const client = await createRawClient(home, { era: "modern", capabilities: { elicitation: {} } });
  const request = {
    method: "elicitation/create",
    params: { message: "?", requestedSchema: { type: "object", properties: {} } },
  };
  const call = { name: "m__ask", arguments: { request } };
  const { requestState, inputRequests } = (await client.request("tools/call", call)).result;
  setProfile({ level: "deny" });
  await waitUntil(async () => (await client.tools()).length === 0);
  await client.request("tools/call", {
    ...call,
    requestState,
    inputResponses: { [Object.keys(inputRequests)[0]]: { action: "accept" } },
  });
  assert.equal(server.calls("ask").length, 1);
});
