// The tool groups through which an agent works with Postern itself. Proposals have their own file.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  createHomeWithAgent,
  createHomeWithModel,
  createHome,
  createMockServer,
  Project,
  createRawClient,
  sendMessage,
  runTurn,
} from "../../support/index.mjs";

const HOLDS = { steps: [{ hold: true }] };
const groupsOf = (tools) =>
  [...new Set(tools.filter((name) => !name.includes("__")).map((name) => name.split("_")[0]))].sort();

test("an agent has the groups in its `tool_groups`, and levels apply to them", async (t) => {
  const { home, model, configure } = await createHomeWithModel(t, () => "Hello.");
  const offered = async (...config) => {
    configure(...config);
    await runTurn(home, "hi");
    return groupsOf(model.requests.at(-1).tools);
  };
  const usual = await offered();
  for (const group of ["chat", "config", "proposals", "run", "workspace"]) assert.ok(usual.includes(group), group);
  assert.deepEqual(await offered({ tool_groups: [] }), []);
  const denied = { profile: { default: { levels: { config: "deny" } } } };
  assert.deepEqual(await offered({ tool_groups: ["run", "config"] }, denied), ["run"]);
});

test("a group that an agent lacks answers like an unknown tool", async (t) => {
  const { home, agent } = await createHomeWithAgent(t, HOLDS, { tool_groups: ["run"] });
  await sendMessage(home, "go");
  const client = await agent.client();
  const { error } = await client.request("tools/call", { name: "config_list", arguments: { kind: "servers" } });
  assert.equal(error.code, -32602);
  for (const [name, args, key] of [
    ["run_request_input", {}, /question/],
    ["run_report_outcome", { succeeded: "yes", summary: "x" }, /succeeded|boolean/],
  ])
    assert.match(await client.failure(name, args), key);
  assert.equal((await home.json("conversations list"))[0].state, "running");
});

test("a client's profile can name the groups that need no run", async (t) => {
  const home = createHome(t);
  assert.deepEqual(await (await createRawClient(home)).tools(), []);
  home.configure({ profile: { default: { builtins: ["workspace", "config", "proposals"] } } });
  assert.deepEqual(groupsOf(await (await createRawClient(home)).tools()), ["config", "proposals", "workspace"]);
  for (const group of ["run", "chat"]) {
    home.configure({ profile: { default: { builtins: [group] } } });
    assert.match(await home.runExpectFailure("config check"), new RegExp(`builtins.*${group}`));
  }
});

test("chat.get_conversation gives the run's own conversation and no other", async (t) => {
  const { home, agent } = await createHomeWithAgent(t, { steps: [{ say: "an early answer" }] });
  const [other, own] = [await runTurn(home, "a private matter"), await runTurn(home, "an early question")];
  agent.rescript(HOLDS);
  const { run } = await sendMessage(home, "a late question", { conversation: own.conversation });
  const client = await agent.client(3);
  assert.match(await client.text("chat_get_conversation"), /an early question.*an early answer.*a late question/s);
  assert.doesNotMatch(await client.text("chat_get_conversation", { limit: 1 }), /an early question/);
  const aimed = await client.call("chat_get_conversation", {
    id: other.conversation,
    conversation: other.conversation,
  });
  assert.doesNotMatch(JSON.stringify(aimed), /a private matter/);
  assert.equal((await home.recorded("chat.get_conversation", "ok")).run, run);
});

test("workspace.get_info gives the root and the remote, without its password", async (t) => {
  const project = new Project(createHome(t), { profile: { builtins: ["workspace", "fs"] } });
  project.git("remote", "add", "origin", "https://ada:the-password@git.example.invalid/ada/project.git");
  const info = await (await project.client()).text("workspace_get_info");
  assert.ok(info.includes(project.dir) && info.includes("git.example.invalid/ada/project.git"), info);
  assert.match(info, /\bfs\b/);
  assert.doesNotMatch(info, /the-password/);
});

test("config.list and config.get show each kind, and never a secret", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(
    home,
    {},
    { env: { API_TOKEN: "hush-1-in-env", STORED: "${secret:key}", MINE: "$MINE" } },
  );
  const url = "http://127.0.0.1:9/mcp?api_key=hush-2-in-url";
  const remote = { url, enabled: false, headers: { Authorization: "Bearer hush-3-in-header" } };
  home.configure({
    mcp_servers: {
      m: { ...server.entry, args: [...server.entry.args, "--token", "hush-4-in-args"] },
      far: { ...remote, oauth: { client_id: "id", client_secret: "hush-5-in-oauth" } },
    },
    profile: { default: { builtins: ["config"] }, review: { level: "ask", env: { PASSWORD: "hush-6-in-profile" } } },
    agent: {
      ada: { backend: "model", model: "small", base_url: url, api_key: "hush-7-as-key" },
      bob: { backend: "cli", command: "bob", env: { BOB_API_KEY: "hush-8-in-agent" }, mcp_servers: { own: remote } },
    },
  });
  home.write(".postern/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up\n---\nSweep the floor.\n");
  await home.runExpectSuccess("secrets set key", { input: "hush-9-in-store" });
  const client = await createRawClient(home, { env: { MINE: "hush-10-of-caller" } });
  await client.text("m__echo");

  for (const [kind, name, detail] of [
    ["servers", "m", /mock-server\.mjs/],
    ["servers", "far", /127\.0\.0\.1:9/],
    ["tools", "mcp.m.echo", /The echo tool/],
    ["profiles", "review", /ask/],
    ["agents", "ada", /small/],
    ["agents", "bob", /cli/],
    ["skills", "tidy", /Sweep the floor/],
  ]) {
    const [list, one] = [await client.text("config_list", { kind }), await client.text("config_get", { kind, name })];
    assert.ok(list.includes(name), list);
    assert.match(one, detail);
    assert.doesNotMatch(list + one, /hush-/);
    assert.match(await client.failure("config_get", { kind, name: "../nothing" }), /nothing/);
  }
  assert.match(await client.failure("config_list", { kind: "secrets" }), /servers/);
});
