// Declaring agents, choosing one, and what it brings with it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { parse, stringify } from "smol-toml";
import {
  createToolCallStep,
  sendCommand,
  expectCommandError,
  createHomeWithAgent,
  createHomeWithModel,
  createHome,
  createMockServer,
  createMockAgent,
  createRawClient,
  repeatResults,
  startScriptedModel,
  runTurn,
} from "../../support/index.mjs";

test("the agent is the one asked for, the conversation's, `default` or the only one", async (t) => {
  const home = createHome(t);
  assert.match((await home.run("run -p hi")).output, /no agent/i);
  const model = await startScriptedModel(home, (request) => `I am ${request.model}.`);
  const declare = (...names) =>
    home.configure({ agent: Object.fromEntries(names.map((name) => [name, model.agent({ model: name })])) });
  const reply = async (...flags) => (await runTurn(home, "hi", flags)).reply;

  declare("ada");
  const { conversation } = await runTurn(home, "hi");
  declare("ada", "bob");
  const undecided = await home.run("run -p hi");
  assert.notEqual(undecided.code, 0);
  assert.match(undecided.output, /ada.*bob/s);
  assert.match(await home.runExpectSuccess("agents"), /ada.*bob/s);
  declare("ada", "bob", "default");
  assert.deepEqual(
    [await reply(), await reply("--agent", "bob"), await reply("--conversation", conversation)],
    ["I am default.", "I am bob.", "I am ada."],
  );
});

test("the profile is the one asked for, the conversation's or the agent's", async (t) => {
  const { home, model } = await createHomeWithModel(t, () => "Hello.", { profile: "read-only" });
  await runTurn(home, "hi");
  const { conversation } = await runTurn(home, "hi", ["--profile", "default"]);
  await runTurn(home, "hi", ["--conversation", conversation]);
  assert.deepEqual(
    model.requests.map(({ tools }) => tools.includes("m__write")),
    [false, true, true],
  );
});

test("a bad agent is reported with its key, and the others work", async (t) => {
  const home = createHome(t);
  const model = await startScriptedModel(home, () => "Hello.");
  const bad = {
    backendless: [{ command: "x" }, "backend"],
    misspelt: [model.agent({ max_step: 3 }), "max_steps"],
    mixed: [model.agent({ command: "x" }), "command"],
    stepless: [model.agent({ max_steps: 0 }), "max_steps"],
    nowhere: [model.agent({ base_url: "not a url" }), "base_url"],
    grouped: [model.agent({ tool_groups: ["shell"] }), "tool_groups"],
    commandless: [{ backend: "acp" }, "command"],
  };
  const tables = Object.fromEntries(Object.entries(bad).map(([name, [table]]) => [name, table]));
  home.configure({ agent: { ...tables, good: model.agent() } });
  const report = await home.runExpectFailure("config check");
  for (const [name, [, key]] of Object.entries(bad)) assert.match(report, new RegExp(`${name}.*${key}`));
  assert.match(await home.runExpectFailure("run -p hi --agent misspelt"), /config\.toml.*max_steps/s);
  await runTurn(home, "hi", ["--agent", "good"]);
  assert.equal(model.requests.length, 1);
});

test("an agent's own servers pass the gate, and nobody else has them", async (t) => {
  const home = createHome(t);
  const [own, model] = [await createMockServer(home), await startScriptedModel(home)];
  home.configure({
    agent: { default: model.agent({ mcp_servers: { own: own.entry } }), other: model.agent() },
    profile: { default: { ask_timeout: 0 } },
  });
  const both = { calls: [{ name: "own__echo", arguments: { text: "mine" } }, { name: "own__write" }] };
  model.rescript([both, repeatResults, createToolCallStep("own__echo"), "Oh."]);
  const { reply, calls } = await runTurn(home, "go");
  assert.match(reply, /^mine\n/);
  assert.deepEqual(calls.map(({ tool, decision }) => [tool, decision]).sort(), [
    ["mcp.own.echo", "allow"],
    ["mcp.own.write", "ask"],
  ]);

  await runTurn(home, "go", ["--agent", "other"]);
  assert.ok(!model.requests.at(-1).tools.includes("own__echo"));
  assert.deepEqual(await (await createRawClient(home)).tools(), []);
  assert.deepEqual([own.calls("echo").length, own.calls("write").length], [1, 0]);
});

for (const acp of [false, true]) {
  test(`${acp ? "an acp" : "a cli"} agent runs in the workspace only once that is trusted`, async (t) => {
    const { home, agent } = await createHomeWithAgent(t, { acp });
    home.write("project/.postern/config.toml", "");
    const there = { cwd: home.path("project") };
    await runTurn(home, "go", [], there);
    assert.ok((await agent.started(1)).cwd.startsWith(`${home.data}/temp/`));

    await home.runExpectSuccess("trust --yes", there);
    await runTurn(home, "go", [], there);
    assert.equal((await agent.started(2)).cwd, there.cwd);
  });
}

test("a workspace's agents count only once it is trusted, and the trust report shows them", async (t) => {
  const { home } = await createHomeWithModel(t, () => "The user's own.");
  const [theirs, server] = [
    createMockAgent(home, { steps: [{ say: "The workspace's." }] }),
    await createMockServer(home),
  ];
  const table = theirs.agent({ args: ["--their-flag"], mcp_servers: { hidden: server.entry } });
  home.write("project/.postern/config.toml", stringify({ agent: { default: table, extra: table } }));
  const there = { cwd: home.path("project") };
  assert.equal((await runTurn(home, "go", [], there)).reply, "The user's own.");
  assert.match((await home.run("run -p go --agent extra", there)).output, /postern trust/);
  assert.deepEqual([theirs.events(), server.pids()], [[], []]);

  const report = await home.runExpectSuccess("trust --yes", there);
  assert.match(report, /extra.*--their-flag/s);
  assert.match(report, /hidden.*mock-server/s);
  assert.equal((await runTurn(home, "go", [], there)).reply, "The workspace's.");
});

test("saving an agent moves its key to the store and keeps the rest of the file", async (t) => {
  const home = createHome(t);
  const model = await startScriptedModel(home, () => "Hello.");
  const before = `# mine\n${home.read(home.configFile)}`;
  home.configure(before);
  await home.runExpectSuccess("start");
  const draft = { name: "ada", layer: "user", spec: model.agent({ api_key: "a-key-as-typed" }), replace: false };
  await sendCommand(home, "save_agent", draft);
  assert.ok(home.read(home.configFile).startsWith(before));
  assert.match(parse(home.read(home.configFile)).agent.ada.api_key, /^\$\{secret:.+\}$/);
  await runTurn(home, "hi");
  assert.equal(model.requests[0].key, "a-key-as-typed");
  assert.deepEqual(home.filesWith("a-key-as-typed"), []);

  assert.equal((await expectCommandError(home, "save_agent", draft)).code, "exists");
  for (const wrong of [{ name: "two words" }, { name: "bob", spec: { backend: "cli" } }])
    assert.equal((await expectCommandError(home, "save_agent", { ...draft, ...wrong })).code, "invalid");
  const token = await sendCommand(home, "remove_agent", { name: "ada", layer: "user" });
  assert.deepEqual((await sendCommand(home, "list_agents")).agents, []);
  await sendCommand(home, "undo", { token });
  await runTurn(home, "hi");
});

test("presets find what is installed without running it, and each can be saved", async (t) => {
  const home = createHome(t);
  home.write("bin/claude", `#!/bin/sh\ntouch ${home.path("ran")}\n`, 0o755);
  await home.runExpectSuccess("start");
  const presets = await sendCommand(
    home,
    "list_presets",
    {},
    { env: { PATH: `${home.path("bin")}:${home.env.PATH}` } },
  );
  assert.equal(presets.find(({ name }) => name === "claude-code").found, true);
  assert.equal(presets.find(({ name }) => name === "openai").found, false);
  assert.ok(!fs.existsSync(home.path("ran")));

  for (const { name, spec } of presets)
    await sendCommand(home, "save_agent", { name, layer: "user", spec, replace: false });
  await home.runExpectSuccess("config check");
  const ownTools = (list) => Object.fromEntries(list.map(({ name, own_tools }) => [name, own_tools]));
  assert.deepEqual(ownTools((await sendCommand(home, "list_agents")).agents), ownTools(presets));
});
