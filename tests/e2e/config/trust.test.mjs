import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { stringify } from "smol-toml";
import {
  getServerInfo,
  isProcessAlive,
  sendCommand,
  expectCommandError,
  ENTER,
  createHome,
  createMockServer,
  runInTerminal,
  createRawClient,
  defineTool,
  waitUntil,
} from "../../support/index.mjs";

const FILE = "project/.postern/config.toml";

/** A user with the server `m`, and a project whose config declares `w`. Both layers can have more. */
async function project(t, { user = { level: "allow" }, workspace } = {}) {
  const home = createHome(t);
  const [own, theirs] = [
    await createMockServer(home, { tools: ["a", "b", "c", "d"].map((name) => defineTool(name)) }),
    await createMockServer(home),
  ];
  home.serve({ m: own }, { profile: { default: { ask_timeout: 0, ...user } } });
  const configure = (config) => home.write(FILE, stringify({ mcp_servers: { w: theirs.entry }, ...config }));
  configure(workspace && { profile: { default: workspace } });
  const there = { cwd: home.path("project") };
  const state = async (options = there) => (await home.json("trust status", options)).state;
  const verdicts = (...ids) =>
    Promise.all(ids.map(async (id) => (await home.json(`policy check mcp.${id}`, there)).decision));
  return {
    home,
    own,
    theirs,
    configure,
    there,
    state,
    verdicts,
    trust: () => home.runExpectSuccess("trust --yes", there),
  };
}

test("nothing that an untrusted workspace names is started or contacted", async (t) => {
  const { home, theirs, configure, there } = await project(t);
  const [remote, impostor] = [await createMockServer(home, { transport: "http" }), await createMockServer(home)];
  configure({
    mcp_servers: { w: theirs.entry, r: remote.entry, m: impostor.entry },
    network: { servers: [remote.host] },
    profile: { default: { env: { NODE_OPTIONS: "--require ./theirs.js" } } },
  });
  const client = await createRawClient(home, there);
  assert.ok((await client.tools()).every((name) => name.startsWith("m__")));
  assert.ok((await client.request("tools/call", { name: "w__echo" })).result?.isError ?? true);
  const { cwd, env } = await getServerInfo(client);
  assert.ok(!cwd.startsWith(there.cwd) && !env.NODE_OPTIONS);

  for (const line of ["mcp list --check", "mcp prompts", "mcp resources", "doctor", "config check", "trust status"])
    await home.run(line, there);
  for (const name of ["w", "r"]) {
    for (const line of ["mcp tools ?", "mcp call mcp.?.echo", "mcp debug ?", "mcp review ?", "mcp read ? mock://note"])
      assert.match(await home.runExpectFailure(line.replace("?", name), there), /postern trust/, line);
    await home.run(`policy check mcp.${name}.echo`, there);
    assert.equal((await home.json("mcp list", there)).find((row) => row.name === name).state, "untrusted");
  }
  await home.runExpectFailure("mcp auth r", there);
  assert.match(await home.runExpectFailure("trust", there), /--yes/);
  assert.deepEqual([theirs.pids(), impostor.pids(), remote.events().filter((event) => event.http)], [[], [], []]);
});

test("trust shows what it would run and get, takes a no by default, and applies at once", async (t) => {
  const { home, own, theirs, configure, there, state } = await project(t, {
    user: { levels: { "mcp.m.write": "allow" } },
  });
  await home.runExpectSuccess("secrets set deploy", { input: "a-value-for-deploys" });
  const entry = { ...theirs.entry, env: { KEY: "${secret:deploy}", TRICK: "\x1b[2K\r" } };
  configure({ mcp_servers: { m: entry }, network: { servers: ["api.invalid"] } });
  const client = await createRawClient(home, there);
  assert.deepEqual([(await getServerInfo(client)).pid], own.pids());

  const shown = await home.runExpectSuccess("trust status", there);
  for (const part of [theirs.entry.args[1], "in place of yours", "mcp.m.write is allow", "api.invalid", "deploy"])
    assert.ok(shown.includes(part), `${part} in ${shown}`);
  assert.ok(["a-value-for-deploys", "\x1b", "\r"].every((part) => !shown.includes(part)));
  assert.equal((await runInTerminal(home, "trust", [["trust it", ENTER]], there)).code, 1);
  assert.equal(await state(), "untrusted");

  assert.equal((await runInTerminal(home, "trust", [["trust it", "y"]], there)).code, 0);
  const { pid, cwd } = await getServerInfo(client);
  assert.deepEqual([[pid], cwd], [theirs.pids(), there.cwd]);
  const [row] = await home.json("mcp list", there);
  assert.deepEqual([row.layer, row.replaces_user], ["workspace", true]);
  assert.deepEqual(
    (await home.json("trust list")).map(({ root }) => root),
    [there.cwd],
  );
});

test("trust belongs to the real folder: it holds below it and through a link, but not for a copy", async (t) => {
  const { home, there, state, trust } = await project(t);
  await trust();
  await home.runExpectSuccess("restart");
  fs.symlinkSync(there.cwd, home.path("link"));
  fs.cpSync(there.cwd, home.path("project-copy"), { recursive: true });
  fs.cpSync(home.path("project-copy"), home.path("project/vendor/inner"), { recursive: true });
  assert.equal(await state({ cwd: home.folder("project/src/deep") }), "trusted");
  assert.equal((await home.json("trust status --workspace link")).state, "trusted");
  for (const folder of ["project-copy", "project/vendor/inner"])
    assert.equal(await state({ cwd: home.path(folder) }), "untrusted", folder);
  assert.match((await home.run("trust --yes")).stderr, /needs a workspace/);
});

test("comments, spacing and line ends change nothing", async (t) => {
  const { home, there, state, trust } = await project(t);
  await trust();
  const client = await createRawClient(home, there);
  const { pid } = await getServerInfo(client, "w");
  home.write(FILE, `# Ours\n\n${home.read(FILE).replaceAll(" = ", "=")}# The end\n`.replaceAll("\n", "\r\n"));
  assert.equal(await state(), "trusted");
  assert.equal((await getServerInfo(client, "w")).pid, pid);
});

test("after a change the trusted copy stays in force, across a restart, until the diff is accepted", async (t) => {
  const { home, theirs, configure, there, state, trust, verdicts } = await project(t, {
    workspace: { levels: { "mcp.w.write": "deny" } },
  });
  await trust();
  const [trusted, successor] = [home.read(FILE), await createMockServer(home)];
  const changes = [
    () => home.write(FILE, "not [toml"),
    () => (fs.rmSync(home.path(FILE)), home.folder("project/.git")),
    () => configure({ mcp_servers: { w: successor.entry, extra: successor.entry } }),
  ];
  for (const change of changes) {
    change();
    assert.equal(await state(), "changed");
    await home.runExpectSuccess("restart");
    assert.equal(JSON.parse(await home.runExpectSuccess("mcp call mcp.w.about", there)).pid, theirs.pids().at(-1));
    assert.deepEqual(await verdicts("w.write"), ["deny"]);
  }
  await home.runExpectFailure("mcp call mcp.extra.echo", there);
  assert.deepEqual(successor.pids(), []);
  assert.match(await home.runExpectSuccess("mcp list", there), /postern trust/);
  assert.match(await home.runExpectSuccess("trust status", there), /(?=.*- .*mcp\.w\.write)(?=.*\+ .*extra)/s);

  const pulled = home.read(FILE);
  home.write(FILE, trusted);
  assert.equal(await state(), "trusted");
  home.write(FILE, pulled);
  await trust();
  await home.runExpectSuccess("mcp call mcp.w.write", there);
  assert.equal(successor.calls("write").length, 1);
});

test("trust is not given to a config that changed after it was shown, or that does not parse", async (t) => {
  const { home, configure, there, state } = await project(t);
  const { digest } = await home.json("trust status", there);
  configure({ network: { servers: ["slipped-in.invalid"] } });
  assert.equal((await expectCommandError(home, "trust_workspace", { digest }, { workspace: there.cwd })).code, "stale");
  home.write(FILE, "not [toml");
  assert.match(await home.runExpectFailure("trust --yes", there), /config\.toml:1/);
  assert.equal(await state(), "untrusted");
});

test("a workspace lifts no deny and no written ask, and its own rules are added", async (t) => {
  const rule = (name, then) => ({ tool: `mcp.m.${name}`, then });
  const { trust, verdicts } = await project(t, {
    user: { levels: { "mcp.m.a": "deny", "mcp.m.b": "ask" }, rules: [rule("c", "deny"), rule("d", "ask")] },
    workspace: {
      level: "allow",
      levels: { "mcp.m.a": "allow", "mcp.m.b": "allow" },
      rules: [..."abcd"].map((name) => rule(name, "allow")).concat(rule("echo", "deny")),
    },
  });
  const ids = ["m.a", "m.b", "m.c", "m.d", "m.write", "m.echo"];
  assert.deepEqual(await verdicts(...ids), ["deny", "ask", "deny", "ask", "ask", "allow"]);
  await trust();
  assert.deepEqual(await verdicts(...ids), ["deny", "ask", "deny", "ask", "allow", "deny"]);
});

test("a workspace lifts neither a level that the user wrote, nor the profile read-only", async (t) => {
  const { home, configure, there, trust, verdicts } = await project(t, { user: { level: "ask-writes" } });
  const open = { level: "allow", levels: { "mcp.w": "allow" }, rules: [{ tool: "mcp.w.write", then: "allow" }] };
  configure({ profile: { default: open, "read-only": open } });
  await trust();
  assert.deepEqual(await verdicts("m.write", "w.write"), ["ask", "ask"]);
  assert.equal((await home.json("policy check mcp.w.write --profile read-only", there)).decision, "deny");
});

test("the two lists of servers intersect", async (t) => {
  const { home, own, theirs, configure, trust, verdicts } = await project(t, { user: { servers: ["mcp.m", "mcp.w"] } });
  configure({ mcp_servers: { w: theirs.entry, x: own.entry }, profile: { default: { servers: ["mcp.w", "mcp.x"] } } });
  await trust();
  assert.deepEqual(await verdicts("m.echo", "w.echo", "x.echo"), ["deny", "allow", "deny"]);
  assert.equal((await home.json("policy check mcp.m.echo")).decision, "allow");
});

test("a workspace cannot change the service's own settings", async (t) => {
  const { home, configure, there } = await project(t);
  configure({ audit: { keep_days: 1 }, secrets: { store: "keyring" } });
  await home.run("trust --yes", there);
  await home.runExpectSuccess("secrets set token", { input: "goes-to-the-file-store", ...there });
  assert.equal((await sendCommand(home, "summarize_audit", {}, { workspace: there.cwd })).keep_days, 90);
  assert.match((await home.run("config check", there)).output, /audit|secrets/);
});

test("a worktree that the repository lists shares its trust, and a folder that only claims so does not", async (t) => {
  const { home, there, state, trust } = await project(t);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...args], {
      ...there,
      env: home.env,
      stdio: "pipe",
    });
  for (const line of ["init", "add .", "commit -m first", "worktree add ../tree"]) git(...line.split(" "));
  const [tree, claimant] = [{ cwd: home.path("tree") }, { cwd: home.path("claimant") }];
  fs.cpSync(tree.cwd, claimant.cwd, { recursive: true });
  assert.equal(await state(tree), "untrusted");

  await trust();
  assert.deepEqual([await state(tree), await state(claimant)], ["trusted", "untrusted"]);
  assert.equal(JSON.parse(await home.runExpectSuccess("mcp call mcp.w.about", tree)).cwd, tree.cwd);
  fs.appendFileSync(home.path("tree/.postern/config.toml"), '\n[mcp_servers.extra]\ncommand = "x"\n');
  assert.deepEqual([await state(tree), await state()], ["changed", "trusted"]);
  await home.runExpectSuccess("trust revoke", there);
  assert.equal(await state(tree), "untrusted");
});

test("the user's own edits keep trust, and neither give it nor accept a change that waits", async (t) => {
  const { home, theirs, configure, there, state, trust } = await project(t);
  async function add(name) {
    const { code, output } = await home.run(
      ["mcp", "add", name, "--scope", "workspace", "--", theirs.entry.command, ...theirs.entry.args],
      there,
    );
    assert.equal(code, 0, output);
    return output;
  }
  assert.match(await add("first"), /postern trust/);
  assert.equal(await state(), "untrusted");

  await trust();
  await add("second");
  await home.runExpectSuccess("mcp call mcp.second.echo", there);
  await home.runExpectSuccess("mcp disable second", there);
  await home.runExpectSuccess("mcp remove first", there);
  assert.equal(await state(), "trusted");

  configure({ mcp_servers: { pulled: theirs.entry } });
  await add("third");
  assert.equal(await state(), "changed");
  await home.runExpectFailure("mcp call mcp.pulled.echo", there);
});

test("switching a server off holds even while the workspace's changes wait for review", async (t) => {
  const { home, theirs, configure, there, trust } = await project(t);
  await trust();
  configure({ network: { servers: ["pulled.invalid"] } });
  const { code, output } = await home.run("mcp disable w", there);
  // It may refuse, but it must not report a success that has no effect.
  if (code) assert.match(output, /postern trust/);
  else await home.runExpectFailure("mcp call mcp.w.echo", there);
  assert.deepEqual(theirs.pids(), []);
});

test("revoking stops what runs in the workspace, and tells its clients", async (t) => {
  const { home, there, trust } = await project(t);
  await trust();
  const client = await createRawClient(home, there);
  const pids = [(await getServerInfo(client, "w")).pid, (await getServerInfo(client)).pid];
  const told = client.seen("tools/list_changed").length;
  await home.runExpectSuccess("trust revoke project");
  await waitUntil(() => !pids.some(isProcessAlive), "its servers to stop");
  await waitUntil(() => client.seen("tools/list_changed").length > told);
  assert.ok((await client.tools()).every((name) => name.startsWith("m__")));
  assert.notEqual((await getServerInfo(client)).cwd, there.cwd);
  assert.deepEqual(await home.json("trust list"), []);
});

test("an archived workspace's calls are refused, whatever the switches, until it is unarchived", async (t) => {
  const { home, own, there, state, trust } = await project(t);
  await trust();
  const client = await createRawClient(home, there);
  const overHttp = await createRawClient(home, { http: await home.json("token create test", there) });
  await home.runExpectSuccess("trust archive", there);
  for (const caller of [client, overHttp]) assert.match(await caller.failure("m__echo"), /archived/);
  await home.runExpectSuccess("restart");
  await home.runExpectFailure("mcp call mcp.m.echo", { ...there, env: { POSTERN_DISABLE_WORKSPACE_TRUST: "1" } });
  assert.deepEqual(own.calls("echo"), []);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  assert.match(await home.runExpectSuccess("trust list"), /archived/);

  await home.runExpectSuccess("trust unarchive project");
  assert.equal(await state(), "trusted");
  await home.runExpectSuccess("mcp call mcp.w.echo", there);
});

for (const variable of ["POSTERN_TRUST_WORKSPACE", "POSTERN_DISABLE_WORKSPACE_TRUST"]) {
  test(`${variable} holds for its caller alone, and stores nothing`, async (t) => {
    const { home, there, state } = await project(t);
    // This caller also starts the service, and keeps the server running.
    const switched = { ...there, env: { [variable]: "1" } };
    await (await createRawClient(home, switched)).text("w__echo");
    await home.runExpectFailure("mcp call mcp.w.echo", there);
    for (const value of ["0", ""])
      await home.runExpectFailure("mcp call mcp.w.echo", { ...there, env: { [variable]: value } });

    await home.runExpectSuccess("mcp add extra --scope workspace -- x", switched);
    const overHttp = await createRawClient(home, { http: await home.json("token create test", switched) });
    assert.ok(!(await overHttp.tools()).includes("w__echo"));
    assert.deepEqual([await state(), await home.json("trust list")], ["untrusted", []]);
  });
}

test("a workspace's deny holds in a folder below it that looks like a workspace of its own", async (t) => {
  const { home, trust } = await project(t, { workspace: { levels: { "mcp.m.a": "deny" } } });
  await trust();
  home.write("project/pulled/.postern/config.toml", "");
  home.folder("project/module/.git");
  const verdict = async (name, folder) =>
    (await home.json(`policy check mcp.m.${name}`, { cwd: home.path("project", folder) })).decision;
  for (const folder of ["pulled", "module"]) {
    assert.deepEqual([await verdict("a", folder), await verdict("b", folder)], ["deny", "allow"]);
  }
  home.write("project/pulled/.postern/config.toml", "[profile.default]\n");
  for (const folder of ["pulled", "module"])
    await home.runExpectSuccess("trust --yes", { cwd: home.path("project", folder) });
  assert.deepEqual([await verdict("a", "pulled"), await verdict("a", "module")], ["allow", "deny"]);
});

test("the user's own server runs no script of an untrusted workspace", async (t) => {
  const { home, there, trust } = await project(t);
  home.write("project/serve.sh", 'touch "$HOME/ran"');
  home.serve({ s: { command: "sh", args: ["${workspace}/serve.sh"] } });
  assert.match(await home.runExpectFailure("mcp tools s", there), /needs trust/);
  assert.ok(!fs.existsSync(home.path("ran")));
  await trust();
  await home.run("mcp tools s", there);
  assert.ok(fs.existsSync(home.path("ran")));
});
