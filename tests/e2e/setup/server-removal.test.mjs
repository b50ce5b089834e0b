// Permissions and credentials end with the server or workspace that they were given for.
import assert from "node:assert/strict";
import { test } from "node:test";
import { stringify } from "smol-toml";
import { getVerdict } from "../../support/gateway.mjs";
import {
  getServerInfo,
  sendCommand,
  createHomeWithMock,
  createHome,
  createMockServer,
  startMockProvider,
  Project,
  startProtectedServer,
  createRawClient,
  signIn,
  getSignInStatus,
  defineTool,
} from "../../support/index.mjs";

const SCRIPT = { tools: [defineTool("deploy"), defineTool("drop")] };
const PROFILES = {
  default: { levels: { "mcp.m": "allow", "mcp.m.drop": "deny", "mcp.m2": "allow" } },
  second: {
    levels: { "mcp.m.write": "allow" },
    rules: [
      { tool: "mcp.m.deploy", then: "allow" },
      { tool: "mcp.m.drop", then: "deny" },
    ],
  },
};

async function createHomeWithPermissions(t) {
  const home = createHome(t);
  home.serve({ m: await createMockServer(home, SCRIPT), m2: await createMockServer(home) }, { profile: PROFILES });
  await home.runExpectSuccess("start");
  return home;
}

/** Asserts the verdict of each tool id in `expected`, under both profiles. */
async function assertVerdicts(home, expected) {
  await home.runExpectSuccess("mcp list --check");
  for (const profile of Object.keys(PROFILES)) {
    const actual = {};
    for (const toolId of Object.keys(expected)) actual[toolId] = await getVerdict(home, toolId, {}, { profile });
    assert.deepEqual(actual, expected);
  }
}

test("another program under a removed server's name inherits its denies and none of its allows", async (t) => {
  const home = await createHomeWithPermissions(t);
  await home.runExpectSuccess("mcp remove m");
  const { entry } = await createMockServer(home, SCRIPT);
  await home.runExpectSuccess(["mcp", "add", "m", "--", entry.command, ...entry.args]);

  await assertVerdicts(home, { "mcp.m.write": "ask", "mcp.m.deploy": "ask", "mcp.m.drop": "deny" });
  assert.equal(await getVerdict(home, "mcp.m2.write", {}), "allow");
});

test("undo restores a removed server's allows", async (t) => {
  const home = await createHomeWithPermissions(t);
  await sendCommand(home, "undo", { token: await sendCommand(home, "remove_server", { name: "m" }) });
  await assertVerdicts(home, { "mcp.m.write": "allow", "mcp.m.deploy": "allow", "mcp.m.drop": "deny" });
});

test("removal deletes the secrets that only that server references, and undo restores them", async (t) => {
  const home = createHome(t);
  home.serve({
    m: await createMockServer(home, {}, { env: { EXCLUSIVE: "${secret:exclusive}", SHARED: "${secret:shared}" } }),
    other: await createMockServer(home, {}, { env: { SHARED: "${secret:shared}" } }),
  });
  for (const name of ["exclusive", "shared", "unreferenced"]) {
    await home.runExpectSuccess(`secrets set ${name}`, { input: `value-of-${name}-0123` });
  }
  const listSecretNames = async () => (await sendCommand(home, "list_secrets")).secrets.map(({ name }) => name).sort();

  const token = await sendCommand(home, "remove_server", { name: "m" });
  assert.deepEqual(await listSecretNames(), ["shared", "unreferenced"]);

  await sendCommand(home, "undo", { token });
  assert.deepEqual(await listSecretNames(), ["exclusive", "shared", "unreferenced"]);
  assert.equal((await getServerInfo(await createRawClient(home))).env.EXCLUSIVE, "value-of-exclusive-0123");
});

async function createSignedInHome(t) {
  const home = createHome(t);
  const server = await startProtectedServer(home, await startMockProvider(home));
  home.serve({ m: { ...server.entry, oauth: true } });
  await signIn(home, "m");
  return { home, server };
}

test("removal deletes the server's sign-in", async (t) => {
  const { home, server } = await createSignedInHome(t);
  await home.runExpectSuccess("mcp remove m");
  await home.runExpectSuccess(["mcp", "add", "m", "--url", server.url, "--oauth"]);
  assert.equal(await getSignInStatus(home), "signed-out");
});

test("undo restores a removed server's sign-in", async (t) => {
  const { home } = await createSignedInHome(t);
  await sendCommand(home, "undo", { token: await sendCommand(home, "remove_server", { name: "m" }) });
  assert.equal(await getSignInStatus(home), "signed-in");
  await home.runExpectSuccess("mcp call mcp.m.echo");
});

test("archiving a workspace also refuses calls from its worktrees", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const project = new Project(home);
  home.serve({ m: server });
  project.git("worktree", "add", "--quiet", home.path("worktree"));
  const inWorktree = { cwd: home.path("worktree") };

  await home.runExpectSuccess("trust archive", { cwd: project.dir });
  await home.runExpectFailure("mcp call mcp.m.write", inWorktree);
  assert.deepEqual(server.calls("write"), []);

  await home.runExpectSuccess("trust unarchive", { cwd: project.dir });
  await home.runExpectSuccess("mcp call mcp.m.write", inWorktree);
});

test("removing a workspace's server keeps the permissions of another workspace's server of that name", async (t) => {
  const home = createHome(t);
  const { entry } = await createMockServer(home);
  home.configure({ profile: { default: { servers: ["mcp.db"], levels: { "mcp.db": "allow" } } } });
  for (const workspace of ["first", "second"]) {
    home.write(`${workspace}/.postern/config.toml`, stringify({ mcp_servers: { db: entry } }));
    await home.runExpectSuccess("trust --yes", { cwd: home.path(workspace) });
  }

  await home.runExpectSuccess("mcp remove db", { cwd: home.path("first") });
  const { decision } = await home.json("policy check mcp.db.write", { cwd: home.path("second") });
  assert.equal(decision, "allow");
});
