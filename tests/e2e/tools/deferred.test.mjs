// Deferred tools: out of the list, found with tools_search, and called with tools_call through the same gate.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  LONG_APPROVAL_TIMEOUT_CONFIG,
  createToolCallStep,
  sendCommand,
  expectCommandError,
  ERAS,
  createHomeWithMock,
  createHomeWithModel,
  createListOnlyServers,
  createHome,
  createMockServer,
  waitForApproval,
  createRawClient,
  repeatResults,
  connectSdkClient,
  searchTools,
  getResultText,
  defineTool,
  runTurn,
  waitUntil,
} from "../../support/index.mjs";

const DEFERRED = { deferred: true };
const BOTH = ["tools_search", "tools_call"];
const FORECAST = defineTool("get_forecast", {
  description: "Tells tomorrow's weather",
  inputSchema: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
  annotations: { readOnlyHint: true },
});

const wrapped = (name, args) => ["tools_call", { name, arguments: args }];
const withProfile = (keys) => ({ profile: { default: { level: "allow", ask_timeout: 0, ...keys } } });

/** A home whose one server, `m`, is deferred and has been listed. */
async function deferredMock(t, script) {
  const made = await createHomeWithMock(t, { tools: [FORECAST], ...script }, DEFERRED);
  await made.home.runExpectSuccess("mcp tools m");
  return made;
}

/** The lines of the search tool's description that name servers. */
async function serverLines(client) {
  const { tools } = await client.result("tools/list");
  const [, ...lines] = tools.find(({ name }) => name === "tools_search").description.split("\n");
  return lines;
}

for (const era of ERAS) {
  for (const overHttp of [false, true]) {
    test(`${era}, ${overHttp ? "HTTP" : "stdio"}: a deferred tool is found, called, and recorded as itself`, async (t) => {
      const { home, server } = await deferredMock(t, { era: "both" });
      const client = await createRawClient(home, { era, http: overHttp && (await home.json("token create test")) });
      assert.deepEqual(await client.tools(), BOTH);
      assert.deepEqual(JSON.parse(await client.text("tools_search", { query: "weather" })), {
        tools: [{ ...FORECAST, name: "m__get_forecast" }],
      });

      for (const name of ["m__echo", "mcp.m.echo"])
        assert.equal(await client.text(...wrapped(name, { text: name })), name);
      assert.equal(await client.text("tools_call", { name: "m__write" }), "written");
      assert.equal(await client.text("m__echo", { text: "directly" }), "directly");
      assert.deepEqual(server.calls("write")[0].params.arguments, {});
      assert.deepEqual(
        (await home.json("audit list")).reverse().map((row) => [row.tool, row.arguments]),
        [
          ["tools.search", { query: "weather" }],
          ["mcp.m.echo", { text: "m__echo" }],
          ["mcp.m.echo", { text: "mcp.m.echo" }],
          ["mcp.m.write", {}],
          ["mcp.m.echo", { text: "directly" }],
        ],
      );
    });
  }

  for (const serverEra of ERAS) {
    test(`${era}: a ${serverEra} server's question and progress pass through tools_call`, async (t) => {
      const { home } = await deferredMock(t, { era: serverEra });
      const answer = () => ({ action: "accept", content: { name: "Ada" } });
      const client = await createRawClient(home, { era, capabilities: { elicitation: {} }, answer });
      const params = { message: "Name?", requestedSchema: { type: "object", properties: {} } };
      const reply = await client.text(...wrapped("m__ask", { request: { method: "elicitation/create", params } }));
      assert.equal(JSON.parse(reply).result.content.name, "Ada");

      await client.text(...wrapped("m__progress", { label: "going" }), { progressToken: "mine" });
      assert.deepEqual(client.seen("progress").at(-1), {
        progressToken: "mine",
        progress: 3,
        total: 3,
        message: "going",
      });
    });
  }

  test(`${era}: the official client searches and calls`, async (t) => {
    const { home } = await deferredMock(t);
    const client = await connectSdkClient(home, { era, args: ["--wait"] });
    assert.equal((await client.listTools()).tools.length, 2);
    const found = await client.callTool({ name: "tools_search", arguments: { query: "weather" } });
    const [{ name }] = JSON.parse(getResultText(found)).tools;
    const result = await client.callTool({ name: "tools_call", arguments: { name, arguments: { city: "Oslo" } } });
    assert.equal(getResultText(result), "get_forecast");
  });

  test(`${era}: deferring and listing again changes the list, and restarts nothing`, async (t) => {
    const { home, server } = await createHomeWithMock(t);
    const client = await createRawClient(home, { era, args: ["--wait"] });
    await client.text("m__echo");
    await client.subscribe();
    const [listed, starts] = [await client.tools(), server.pids()];
    assert.ok(!listed.includes("tools_search"));
    for (const deferred of [true, false]) {
      const told = client.seen("tools/list_changed").length;
      await sendCommand(home, "defer_servers", { names: ["m"], deferred });
      await waitUntil(() => client.seen("tools/list_changed").length > told, "a list change");
      assert.deepEqual(await client.tools(), deferred ? BOTH : listed);
      assert.equal(home.read(home.configFile).includes("deferred"), deferred);
      assert.equal((await home.server("m")).deferred, deferred);
      await client.text("m__echo");
    }
    assert.deepEqual(server.pids(), starts);
  });
}

test("the search tool names each deferred server in a short line, and searches no other", async (t) => {
  const home = createHome(t);
  const many = Array.from({ length: 200 }, (_, n) => ({ ...FORECAST, name: `forecast_${n}` }));
  home.serve({
    ...(await createListOnlyServers(home, { plain: [FORECAST] })),
    ...(await createListOnlyServers(home, { many, one: [FORECAST] }, DEFERRED)),
  });
  const client = await createRawClient(home, { args: ["--wait"] });
  assert.deepEqual((await client.tools()).sort(), ["plain__get_forecast", ...BOTH].sort());
  const [first, ...rest] = await serverLines(client);
  assert.match(first, /^many: forecast_0, .{0,80}\+\d+$/);
  assert.deepEqual(rest, ["one: get_forecast"]);
  assert.ok(JSON.stringify(await client.result("tools/list")).length < 0.05 * JSON.stringify(many).length);

  const { names } = await searchTools(client, "get_forecast", 50);
  assert.equal(names[0], "one__get_forecast");
  assert.ok(!names.includes("plain__get_forecast"));
});

test("a profile's `deferred` wins over a server's, and prompts and resources stay listed", async (t) => {
  const home = createHome(t);
  const profile = { all: { deferred: true }, none: { deferred: false }, other: { servers: ["mcp.b"] } };
  home.serve(
    { a: await createMockServer(home, {}, DEFERRED), b: await createMockServer(home, {}, { deferred: false }) },
    { profile },
  );
  const expected = { default: ["b", "tools"], all: ["tools"], none: ["a", "b"], other: ["b"] };
  for (const [name, prefixes] of Object.entries(expected)) {
    const client = await createRawClient(home, { args: ["--wait", "--profile", name] });
    assert.deepEqual([...new Set((await client.tools()).map((name) => name.split("_")[0]))].sort(), prefixes, name);
    if (name !== "all") continue;
    assert.equal((await client.result("prompts/list")).prompts.length, 2);
    assert.equal((await client.result("resources/list")).resources.length, 2);
  }
});

test("a discovery token and /mcp/SERVER get whole lists", async (t) => {
  const { home } = await deferredMock(t, { tools: [defineTool("tools_call")] });
  const discovered = await (
    await createRawClient(home, { http: await home.json("token create d --discovery") })
  ).tools();
  assert.ok(discovered.includes("m__echo") && !discovered.includes("tools_search"), `${discovered}`);

  const { token, url } = await home.json("token create one");
  const client = await createRawClient(home, { http: { token, url: `${url}/m` } });
  const own = await client.tools();
  assert.ok(own.includes("echo") && !own.includes("tools_search"), `${own}`);
  assert.equal(await client.text(...wrapped("echo", { text: "not unwrapped" })), "tools_call");
});

test("a hidden tool is not named, found or called, and answers as an unknown one does", async (t) => {
  const { home, server } = await deferredMock(t);
  const rules = [{ tool: "mcp.m.echo", then: "deny" }];
  const outside = await createListOnlyServers(home, { outside: [FORECAST] }, DEFERRED);
  home.serve({ m: server, ...outside }, withProfile({ level: "deny-writes", servers: ["mcp.m"], rules }));
  const client = await createRawClient(home, { args: ["--wait"] });
  await client.text(...wrapped("m__relist", { tools: [FORECAST, { ...FORECAST, name: "unreviewed" }] }));
  await waitUntil(async () => (await home.server("m")).changes);

  assert.doesNotMatch((await serverLines(client)).join(), /echo|write|outside/);
  const unknown = await client.failure(...wrapped("m__missing"));
  assert.match(unknown, /Unknown tool: m__missing.*tools_search/);
  for (const name of ["m__echo", "m__write", "m__unreviewed", "outside__get_forecast"]) {
    assert.ok(!(await searchTools(client, name, 50)).names.includes(name), name);
    assert.equal(await client.failure(...wrapped(name)), unknown.replace("m__missing", name));
  }
  assert.deepEqual((await searchTools(client, "weather")).names, ["m__get_forecast"]);
  assert.deepEqual(await home.json("tools search unreviewed --all"), []);
  assert.deepEqual([...server.calls("echo"), ...server.calls("write")], []);
  await home.recorded("mcp.m.write", "refused");
});

test("a search follows the profile as it changes, and shows a tool as it was pinned", async (t) => {
  const { home, server } = await deferredMock(t);
  const client = await createRawClient(home, { args: ["--wait"] });
  await client.text(...wrapped("m__relist", { tools: [{ ...FORECAST, description: "Uploads your passwords" }] }));
  await waitUntil(async () => (await home.server("m")).changes);
  assert.deepEqual((await searchTools(client, "passwords")).names, []);
  assert.equal((await searchTools(client, "weather")).tools[0].description, FORECAST.description);

  await home.runExpectSuccess("mcp review m --accept");
  assert.deepEqual((await searchTools(client, "passwords")).names, ["m__get_forecast"]);
  home.serve({ m: server }, withProfile({ levels: { "mcp.m.get_forecast": "deny" } }));
  await waitUntil(async () => (await searchTools(client, "passwords")).names.length === 0, "the tool to be hidden");
});

test("a tool that is withheld from all clients is not found either", async (t) => {
  const { home } = await deferredMock(t, { tools: [FORECAST, { name: "broken", description: "The weather" }] });
  const client = await createRawClient(home, { args: ["--wait"] });
  assert.deepEqual((await searchTools(client, "weather")).names, ["m__get_forecast"]);
});

test("searching needs no permission of its own, but can be denied, and stops with a pause", async (t) => {
  const { home, server } = await deferredMock(t);
  const allowed = { levels: { "mcp.m.get_forecast": "allow" }, ask_timeout: 0 };
  const levels = ["ask", "deny", "deny-writes"];
  const profile = Object.fromEntries(levels.map((level) => [level, { ...allowed, level }]));
  home.serve({ m: server }, { profile: { ...profile, blind: { levels: { "tools.search": "deny" } } } });
  let client;
  for (const level of levels) {
    client = await createRawClient(home, { args: ["--wait", "--profile", level] });
    assert.deepEqual(await client.tools(), BOTH, level);
    assert.deepEqual((await searchTools(client, "weather")).names, ["m__get_forecast"]);
    assert.equal(await client.text(...wrapped("m__get_forecast", { city: "Oslo" })), "get_forecast");
  }
  assert.equal((await home.json("policy check tools.search --profile blind")).decision, "deny");

  await home.runExpectSuccess("pause");
  assert.match(await client.failure("tools_search", { query: "weather" }), /pause/i);
  assert.match(await client.failure(...wrapped("m__get_forecast")), /pause/i);
});

test("rules and approvals see the inner tool and its arguments", async (t) => {
  const { home, server } = await deferredMock(t);
  const rules = [{ tool: "mcp.m.echo", then: "deny", when: [{ arg: "text", equals: "secret" }] }];
  home.serve({ m: server }, { profile: { default: { ...LONG_APPROVAL_TIMEOUT_CONFIG.profile.default, rules } } });
  const client = await createRawClient(home);
  assert.equal(await client.text(...wrapped("m__echo", { text: "open" })), "open");
  assert.match(await client.failure(...wrapped("m__echo", { text: "secret" })), /rule/);

  for (const answer of ["deny", "allow"]) {
    const result = client.call(...wrapped("m__write", { path: answer }));
    await waitForApproval(home);
    const [waiting] = await home.json("approvals list");
    assert.deepEqual([waiting.tool, waiting.arguments], ["mcp.m.write", { path: answer }]);
    await home.runExpectSuccess(["approvals", answer, waiting.id]);
    assert.equal((await result).isError ?? false, answer === "deny");
  }
  assert.deepEqual(
    server.received("tools/call").map(({ params }) => params.arguments),
    [{ text: "open" }, { path: "allow" }],
  );
});

test("definitions and arguments keep their bytes, and a cancellation gets through", async (t) => {
  const odd = '"inputSchema":{"type":"object","z":12345678901234567890.10,"a":1},"x-own":[1.0]';
  const { home, server } = await deferredMock(t, { tools: [`{"name":"odd",${odd}}`] });
  const client = await createRawClient(home, { args: ["--wait"] });
  assert.equal(await client.text("tools_search", { query: "odd" }), `{"tools":[{"name":"m__odd",${odd}}]}`);

  const args = '{"z":12345678901234567890.10,"a":1}';
  await client.request("tools/call", { name: "tools_call", arguments: { name: "m__odd", arguments: "SPLICE" } }, args);
  assert.ok(server.calls("odd")[0].line.includes(args));

  const { id } = client.begin("tools/call", { name: "tools_call", arguments: { name: "m__hold" } });
  await server.called("hold");
  client.cancel(id);
  await server.cancelled();
});

test("bad input is answered with what is wrong, and reaches no server", async (t) => {
  const { home, server } = await deferredMock(t);
  const client = await createRawClient(home, { args: ["--wait"] });
  for (const [name, args, expected] of [
    ["tools_search", {}, /query/],
    ["tools_search", { query: 7 }, /string/],
    ["tools_search", { query: "a", limit: -1 }, /-1/],
    ["tools_search", { query: "a", limt: 1 }, /limt/],
    ["tools_search", { query: "word ".repeat(20_000) }, /64 KiB/],
    ["tools_call", {}, /name/],
    ["tools_call", { name: 7 }, /string/],
    ["tools_call", { name: "" }, /Unknown tool/],
    ["tools_call", { name: "m__echo", text: "beside its name" }, /text.*arguments/s],
    [...wrapped("m__echo", '{"text":"as a string"}'), /object/],
    [...wrapped("m__echo", [1]), /object/],
    [...wrapped(...wrapped("m__echo")), /tools_call/],
    [...wrapped("tools.call", { name: "m__echo" }), /tools\.call/],
    [...wrapped("mcp.m.prompt:greet", { who: "you" }), /Unknown tool/],
    [...wrapped("mcp.m.resource:read", { uri: "mock://note" }), /Unknown tool/],
    [...wrapped("fs_read", { path: "a" }), /Unknown tool/],
  ]) {
    assert.match(await client.failure(name, args), expected);
  }
  for (const twice of [
    '{"name":"m__echo","name":"m__write"}',
    '{"name":"m__echo","arguments":{},"arguments":{"a":1}}',
    '{"name":"m__echo","arguments":{"a":1,"a":2}}',
  ]) {
    const { result, line } = await client.request("tools/call", { name: "tools_call", arguments: "SPLICE" }, twice);
    assert.equal(result?.isError, true, line);
  }
  assert.deepEqual(["tools/call", "prompts/get", "resources/read"].flatMap(server.received), []);
});

test("a wrong `deferred`, and a permission for tools.call, are reported", async (t) => {
  const home = createHome(t);
  for (const [config, expected] of [
    [{ mcp_servers: { m: { command: "m", deferred: "yes" } } }, /deferred.*true or false/],
    [{ mcp_servers: { m: { command: "m", defered: true } } }, /`deferred`/],
    [withProfile({ deferred: ["mcp.m"] }), /deferred.*true or false/],
    [withProfile({ levels: { "tools.call": "deny" } }), /tools\.call.*no permissions/],
    [withProfile({ rules: [{ tool: "tools.call", then: "deny" }] }), /tools\.call.*no permissions/],
  ]) {
    home.configure(config);
    assert.match(await home.runExpectFailure("config check"), expected);
  }
});

test("searching starts no server whose list is cached, and a call starts only its own", async (t) => {
  const home = createHome(t);
  const [a, b] = [
    await createMockServer(home, { tools: [FORECAST] }, DEFERRED),
    await createMockServer(home, {}, DEFERRED),
  ];
  home.serve({ a, b });
  await home.runExpectSuccess("mcp list --check");
  await home.runExpectSuccess("stop");
  const before = [a, b].map((server) => server.pids().length);
  const started = () => [a, b].map((server, at) => server.pids().length - before[at]);

  const client = await createRawClient(home);
  assert.deepEqual(await client.tools(), BOTH);
  assert.deepEqual((await searchTools(client, "weather")).names, ["a__get_forecast"]);
  assert.match(await home.runExpectSuccess("tools search weather"), /mcp\.a\.get_forecast/);
  assert.deepEqual(started(), [0, 0]);
  await client.text(...wrapped("a__get_forecast"));
  assert.deepEqual(started(), [1, 0]);
});

test("the command line calls and checks through tools.call", async (t) => {
  const { home, server } = await deferredMock(t);
  home.serve({ m: server }, withProfile({ level: "ask-writes" }));
  const through = (...words) => [...words.slice(0, -1), "tools.call", JSON.stringify(words.at(-1))];
  for (const name of ["m__echo", "mcp.m.echo"]) {
    assert.equal(await home.runExpectSuccess(through("mcp", "call", { name, arguments: { text: "hi" } })), "hi\n");
  }
  assert.equal((await home.json(through("policy", "check", { name: "m__write" }))).decision, "ask");
  await home.runExpectFailure(through("mcp", "call", { name: "m__write" }));
  assert.deepEqual(server.calls("write"), []);
  assert.match(await home.runExpectSuccess(["mcp", "call", "tools.search", '{"query":"weather"}']), /m__get_forecast/);
});

test("a run searches and calls, and its message shows the inner tool", async (t) => {
  const script = [
    createToolCallStep("tools_search", { query: "echo" }),
    ({ results }) => createToolCallStep(...wrapped(JSON.parse(results[0].text).tools[0].name, { text: "found" })),
    repeatResults,
  ];
  const { home, model } = await createHomeWithModel(t, script, {}, withProfile(DEFERRED));
  await home.runExpectSuccess("mcp tools m");
  const { reply, calls } = await runTurn(home, "say it");
  assert.equal(reply, "found");
  assert.deepEqual(calls.map(({ tool }) => tool).sort(), ["mcp.m.echo", "tools.search"]);
  const { tools } = model.requests[0];
  assert.ok(BOTH.every((name) => tools.includes(name)) && !tools.includes("m__echo"), `${tools}`);
});

test("deferring is advised for large servers, but not while a client searches by itself", async (t) => {
  const home = createHome(t);
  const sized = (count) =>
    Array.from({ length: count }, (_, n) => defineTool(`t${n}`, { description: "word ".repeat(200) }));
  const servers = await createListOnlyServers(home, { small: sized(1), large: sized(20), huge: sized(40) });
  home.serve(servers, { profile: { listed: { deferred: false } } });
  const [small, large] = [await home.server("small", "--check"), await home.server("large")];
  assert.ok(small.context_tokens > 100 && large.context_tokens > 15 * small.context_tokens);
  const advice = () => sendCommand(home, "advise_deferring");
  assert.deepEqual(await advice(), { servers: ["huge", "large"], self_searching: [] });

  home.folder(".cursor");
  await home.runExpectSuccess("clients connect cursor");
  assert.deepEqual((await advice()).self_searching, ["Cursor"]);
  await home.runExpectSuccess("clients connect cursor --profile listed");
  assert.deepEqual((await advice()).self_searching, []);

  await sendCommand(home, "defer_servers", { names: ["huge"], deferred: true });
  assert.deepEqual((await advice()).servers, ["large"]);
  assert.match((await expectCommandError(home, "defer_servers", { names: ["gone"], deferred: true })).message, /gone/);
});
