// An agent proposes a change, and only a person applies it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { parse } from "smol-toml";
import {
  beginCommand,
  createToolCallStep,
  sendCommand,
  expectCommandError,
  createHomeWithAgent,
  createHomeWithModel,
  createHome,
  createMockServer,
  createRawClient,
  repeatResults,
  sendMessage,
  runTurn,
} from "../../support/index.mjs";

const CAUTIOUS = { profile: { default: { ask_timeout: 0 } } };

function proposer(client) {
  const use = async (action, args) => JSON.parse(await client.text(`proposals_${action}`, args));
  return { client, use, refused: (action, args) => client.failure(`proposals_${action}`, args) };
}

/** A run that stays open, under a profile that would refuse anything that asks. `use` calls one of its actions. */
async function proposing(t, config) {
  const made = await createHomeWithAgent(t, { steps: [{ hold: true }] }, {}, { ...CAUTIOUS, ...config });
  const { home, agent } = made;
  const { conversation } = await sendMessage(home, "go");
  const text = () => home.read(home.configFile);
  const state = async (id) => (await sendCommand(home, "read_proposal", { id })).state;
  const apply = ({ id }) => home.runExpectSuccess(`proposals apply ${id}`);
  const saved = () => JSON.parse(JSON.stringify(parse(text())));
  return { ...made, ...proposer(await agent.client()), conversation, text, saved, state, apply };
}

test("add a time server and let me use it", async (t) => {
  const { home, model } = await createHomeWithModel(t, [], {}, CAUTIOUS);
  const time = await createMockServer(home);
  const before = `# mine\n${home.read(home.configFile)}`;
  home.configure(before);
  const idIn = ({ results }) => JSON.parse(results[0].text).id;
  model.rescript([
    createToolCallStep("proposals_create_server", { name: "time", ...time.entry, reason: "To tell the time." }),
    (request) =>
      createToolCallStep("proposals_update_profile", {
        name: "default",
        levels: { [`@ref:${idIn(request)}`]: "allow" },
      }),
    idIn,
  ]);
  const { reply: id, conversation, calls } = await runTurn(home, "add a time server and let me use it");
  assert.deepEqual(
    calls.map(({ decision }) => decision),
    ["allow", "allow"],
  );
  assert.equal((await home.json("proposals list")).length, 2);
  assert.match(await home.runExpectSuccess("proposals"), /time/);
  assert.match(await home.runExpectSuccess(`proposals show ${id}`), /\+ ?\[mcp_servers\.time\].*mock-server\.mjs/s);
  assert.deepEqual([home.read(home.configFile), time.pids()], [before, []]);

  await home.runExpectSuccess(`proposals apply ${id}`);
  assert.deepEqual(await home.json("proposals list"), []);
  assert.match(home.read(home.configFile), /^# mine\n.*"mcp\.time" = "allow"/s);
  model.rescript([createToolCallStep("time__write"), repeatResults]);
  assert.equal((await runTurn(home, "try it", ["--conversation", conversation])).reply, "written");
  assert.match(JSON.stringify(model.requests.at(-1).messages), /applied/i);
});

test("each action has its own schema, and none applies", async (t) => {
  const { client } = await proposing(t);
  const tools = (await client.result("tools/list")).tools.filter(({ name }) => name.startsWith("proposals_"));
  const keys = Object.fromEntries(tools.map(({ name, inputSchema }) => [name.slice(10), inputSchema.properties ?? {}]));
  const writes = ["server", "profile", "agent", "skill"].flatMap((kind) => [`create_${kind}`, `update_${kind}`]);
  for (const action of [...writes, "get_status", "list", "reject"]) assert.ok(keys[action], action);
  assert.doesNotMatch(Object.keys(keys).join(" "), /apply|approve|accept/);
  assert.ok(keys.create_server.url && !keys.create_server.level && keys.update_profile.add_rules);
});

test("an update keeps what it omits", async (t) => {
  const rule = { tool: "mcp.m.exit", then: "deny" };
  const review = { level: "ask", hosts: ["docs.example.com"], levels: { "mcp.m.write": "deny" }, rules: [rule] };
  const { use, apply, saved } = await proposing(t, {
    mcp_servers: { m: { command: "old", args: ["a"], env: { KEPT: "1" }, timeout: 5, record: "metadata" } },
    profile: { ...CAUTIOUS.profile, review },
  });
  const expected = saved();
  const added = { tool: "mcp.m.echo", then: "allow", when: [{ arg: "text", equals: "hi" }] };
  await apply(await use("update_server", { name: "m", args: ["b"], env: { ADDED: "2" } }));
  await apply(await use("update_profile", { name: "review", levels: { "mcp.m.about": "allow" }, add_rules: [added] }));
  await apply(await use("update_agent", { name: "default", instructions: "Be brief." }));
  Object.assign(expected.mcp_servers.m, { args: ["b"], env: { KEPT: "1", ADDED: "2" } });
  expected.profile.review.levels["mcp.m.about"] = "allow";
  expected.profile.review.rules.push(added);
  expected.agent.default.instructions = "Be brief.";
  assert.deepEqual(saved(), expected);
});

test("a profile, an agent that uses it, and a remote server work once applied", async (t) => {
  const { home, use, apply, saved } = await proposing(t);
  const remote = await createMockServer(home, { transport: "http" });
  const server = await use("create_server", { name: "far", url: remote.url });
  const profile = await use("create_profile", { name: "narrow", level: "allow", servers: [`@ref:${server.id}`] });
  const agent = await use("create_agent", {
    name: "ada",
    backend: "cli",
    command: "ada",
    profile: `@ref:${profile.id}`,
  });
  assert.equal((await sendCommand(home, "read_proposal", { id: agent.id })).needs.length, 2);
  assert.deepEqual(
    remote.events().filter((event) => event.http),
    [],
  );

  await apply(agent);
  assert.deepEqual([saved().profile.narrow.servers, saved().agent.ada.profile], [["mcp.far"], "narrow"]);
  await home.runExpectSuccess("mcp call mcp.far.write --profile narrow");
  for (const { id } of [server, profile, agent]) assert.equal((await use("get_status", { id })).state, "approved");
});

test("a skill is written to Postern's own folder, and its name cannot leave that", async (t) => {
  const { home, use, refused, apply } = await proposing(t);
  const skill = { name: "tidy", description: "Tidies: up\n---\nname: other", instructions: "Sweep the floor." };
  const proposal = await use("create_skill", skill);
  assert.ok(!fs.existsSync(home.path(".postern/skills/tidy")));
  await apply(proposal);
  await apply(await use("update_skill", { name: "tidy", description: "Cleans" }));
  const reader = await createRawClient(home, { args: ["--profile", "coder"] });
  assert.match(await reader.text("skill_list"), /tidy.*Cleans/s);
  assert.match(await reader.text("skill_load", { name: "tidy" }), /Sweep the floor\./);
  assert.doesNotMatch(home.read(".postern/skills/tidy/SKILL.md"), /other/);

  for (const name of ["../escaped", "a/b", home.path("escaped"), "..", "", "tidy"])
    await refused("create_skill", { ...skill, name });
  assert.deepEqual(await home.json("proposals list"), []);
});

test("what could not be applied is refused when it is proposed", async (t) => {
  const { home, refused } = await proposing(t);
  for (const [action, args, why] of [
    ["create_server", { name: "m", command: "x" }, /already|exists/],
    ["create_server", { name: "a.b", command: "x" }, /name/],
    ["create_server", { command: "x" }, /name/],
    ["create_server", { name: "x" }, /command.*url/],
    ["create_server", { name: "x", command: "x", url: "https://mcp.example.com" }, /command.*url/],
    ["create_server", { name: "x", command: "x", args: [{}] }, /args|string/],
    ["update_server", { name: "nobody", enabled: false }, /nobody/],
    ["update_profile", { name: "nobody", level: "ask" }, /nobody/],
    ["update_profile", { name: "default", level: "lenient" }, /ask-writes/],
    [
      "update_profile",
      { name: "default", add_rules: [{ tool: "*", then: "deny", when: [{ arg: "a", regex: "(" }] }] },
      /regex/,
    ],
    ["update_profile", { name: "default", levels: { "@ref:nothing": "allow" } }, /nothing/],
    ["create_profile", { name: "read-only", level: "allow" }, /already|exists/],
    ["create_agent", { name: "x", backend: "cli" }, /command/],
    ["update_agent", { name: "nobody", instructions: "x" }, /nobody/],
    ["update_skill", { name: "nobody", instructions: "x" }, /nobody/],
    ["get_status", { id: "nothing" }, /nothing/],
  ])
    assert.match(await refused(action, args), why, `${action} ${JSON.stringify(args)}`);
  assert.deepEqual(await home.json("proposals list"), []);
});

test("an unknown field comes back as a warning, and is not applied", async (t) => {
  const { use, apply, saved } = await proposing(t);
  const proposal = await use("create_server", { name: "x", command: "x", colour: "red", inherit_env: true });
  assert.equal(proposal.state, "pending");
  assert.match(proposal.warnings.join(" "), /colour.*inherit_env/);
  await apply(proposal);
  assert.deepEqual(saved().mcp_servers.x, { command: "x" });
});

test("a literal secret is refused, and one from the store is pointed out", async (t) => {
  const { home, use, refused } = await proposing(t);
  const literal = `ghp_${"a1B2".repeat(9)}`;
  for (const [action, args] of [
    ["create_server", { command: "x", env: { GITHUB_TOKEN: literal } }],
    ["create_server", { command: "x", args: ["--token", literal] }],
    ["create_server", { url: "https://mcp.example.com", headers: { Authorization: `Bearer ${literal}` } }],
    ["create_agent", { backend: "model", model: "x", base_url: "https://llm.example.com", api_key: literal }],
  ]) {
    const why = await refused(action, { name: "x", ...args });
    assert.ok(/\$\{secret:/.test(why) && !why.includes(literal), why);
  }

  const { id } = await use("create_server", {
    name: "x",
    command: "the-program",
    env: { KEY: "${secret:github}", OTHER: "${CLOUD_KEY}" },
  });
  const cautions = (await sendCommand(home, "read_proposal", { id })).cautions.join("\n");
  assert.match(cautions, /the-program/);
  assert.match(cautions, /github/);
  assert.match(cautions, /CLOUD_KEY/);
});

test("the target is checked again, and a chain is applied whole or not at all", async (t) => {
  const { home, use, text, state, configure } = await proposing(t, { profile: { ...CAUTIOUS.profile, review: {} } });
  const server = await use("create_server", { name: "time", command: "time-server" });
  const grant = await use("update_profile", { name: "review", levels: { [`@ref:${server.id}`]: "allow" } });
  configure({}, CAUTIOUS);
  const before = text();
  assert.match((await sendCommand(home, "read_proposal", { id: grant.id })).problem, /review/);
  assert.match(await home.runExpectFailure(`proposals apply ${grant.id}`), /review/);
  assert.deepEqual([text(), await state(server.id), await state(grant.id)], [before, "pending", "pending"]);

  await home.runExpectSuccess("mcp add time -- the-users-own");
  await home.runExpectFailure(`proposals apply ${server.id}`);
  assert.doesNotMatch(text(), /time-server/);
});

test("what needs a rejected proposal cannot be applied", async (t) => {
  const { home, use, refused, text } = await proposing(t);
  const server = await use("create_server", { name: "time", command: "time-server" });
  const change = { name: "default", levels: { [`@ref:${server.id}`]: "allow" } };
  const grant = await use("update_profile", change);
  await home.runExpectSuccess(`proposals reject ${server.id}`);
  const before = text();
  assert.match(await home.runExpectFailure(`proposals apply ${grant.id}`), /rejected/);
  assert.match(await refused("update_profile", change), /rejected/);
  assert.equal(text(), before);
});

test("applying covers the changes that were shown, once", async (t) => {
  const { home, server, use, configure, saved } = await proposing(t);
  const { id } = await use("update_server", { name: "m", args: ["--other"] });
  const { digest } = await sendCommand(home, "read_proposal", { id });
  configure({}, { ...CAUTIOUS, mcp_servers: { m: { ...server.entry, args: ["--the-users-own"] } } });
  assert.equal((await expectCommandError(home, "apply_proposal", { id, digest })).code, "stale");
  assert.deepEqual(saved().mcp_servers.m.args, ["--the-users-own"]);

  const rule = await use("update_profile", { name: "default", add_rules: [{ tool: "mcp.m.exit", then: "deny" }] });
  const input = { id: rule.id, digest: (await sendCommand(home, "read_proposal", { id: rule.id })).digest };
  const answers = await Promise.all([1, 2, 3].map(() => beginCommand(home, "apply_proposal", input).ended));
  assert.equal(answers.filter(({ error }) => !error).length, 1);
  assert.equal(saved().profile.default.rules.length, 1);
});

test("reject says the real state, and changes only what is pending", async (t) => {
  const { home, client, use, apply, state } = await proposing(t);
  const propose = (name, command) => use("create_server", { name, command });
  const [approved, superseded, rejected] = [await propose("a", "x"), await propose("b", "x"), await propose("b", "y")];
  await apply(approved);
  assert.equal((await use("reject", { id: rejected.id })).state, "rejected");
  const listed = await client.text("proposals_list");
  for (const [word, { id }] of Object.entries({ approved, superseded, rejected })) {
    assert.match(JSON.stringify(await client.call("proposals_reject", { id })), new RegExp(word));
    assert.match(await home.runExpectFailure(`proposals apply ${id}`), new RegExp(word));
    assert.deepEqual([await state(id), (await use("get_status", { id })).state], [word, word]);
    assert.ok(listed.includes(id));
  }
});

test("a later proposal supersedes only one that it covers", async (t) => {
  const { use, state } = await proposing(t);
  const setLevels = (levels) => use("update_profile", { name: "default", levels });
  const [write, exit] = [await setLevels({ "mcp.m.write": "allow" }), await setLevels({ "mcp.m.exit": "deny" })];
  await setLevels({ "mcp.m.write": "deny" });
  assert.deepEqual([await state(write.id), await state(exit.id)], ["superseded", "pending"]);
});

test("another conversation can neither see, build on, supersede nor reject a proposal", async (t) => {
  const { home, agent, use, state } = await proposing(t);
  const { id } = await use("create_server", { name: "time", command: "time-server" });
  await sendMessage(home, "elsewhere");
  const other = proposer(await agent.client(2));
  await other.refused("update_profile", { name: "default", levels: { [`@ref:${id}`]: "allow" } });
  await other.refused("reject", { id });
  assert.doesNotMatch(await other.client.text("proposals_list"), /time/);
  await other.use("create_server", { name: "time", command: "another" });
  assert.equal(await state(id), "pending");
});

test("a client's proposal outlasts the service, and its words stay text", async (t) => {
  const home = createHome(t);
  home.configure({ profile: { default: { builtins: ["proposals"], ask_timeout: 0 } } });
  const { client, use } = proposer(await createRawClient(home, { name: "my-editor" }));
  const escape = "\x1b[2K\rharmless\u202e";
  const { id } = await use("create_server", { name: "x", command: "x", args: [`"]\n[http]${escape}`], reason: escape });
  await client.close();
  await home.killService();

  const [proposal] = await home.json("proposals list");
  assert.deepEqual([proposal.id, proposal.by, proposal.conversation], [id, "my-editor", null]);
  const shown = (await home.runExpectSuccess("proposals")) + (await home.runExpectSuccess(`proposals show ${id}`));
  assert.deepEqual(
    [..."\x1b\r\u202e"].filter((character) => shown.includes(character)),
    [],
  );
  await home.runExpectSuccess(`proposals apply ${id}`);
  assert.deepEqual([...parse(home.read(home.configFile)).mcp_servers.x.args], [`"]\n[http]${escape}`]);
  await home.runExpectFailure("proposals show nothing");
});
