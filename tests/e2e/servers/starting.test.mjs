import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import {
  getServerInfo,
  isProcessAlive,
  createHomeWithMock,
  createHome,
  createMockServer,
  POSTERN,
  createRawClient,
  sendSignal,
  waitUntil,
} from "../../support/index.mjs";

const script = (home, name, body) => home.write(name, `#!/bin/sh\n${body}\n`, 0o755);
const launch = ({ entry }) => `exec ${entry.command} ${entry.args.join(" ")}`;

/** A login shell that runs `startup` first. It is called as `SHELL -l -i -c SCRIPT`. */
function loginShell(home, startup) {
  home.env.SHELL = script(home, "shell", `echo run >>"$HOME/shell-runs"\n${startup}\nexec /bin/sh -c "$4"`);
}

test("a command is found on the PATH of a chattering login shell, which is read once", async (t) => {
  const home = createHome(t, { PATH: "/usr/bin:/bin" });
  script(home, "nvm/bin/fakenpx", launch(await createMockServer(home)));
  loginShell(home, 'echo "Welcome! PATH=/nowhere"; echo oops >&2; export PATH="$HOME/nvm/bin:/usr/bin:/bin"');
  home.serve({ m: { command: "fakenpx" }, n: { command: "fakenpx", args: ["again"] } });
  const client = await createRawClient(home, { env: { PATH: "/from-caller:/usr/bin:/bin" } });
  await client.text("n__echo");
  assert.match((await getServerInfo(client)).env.PATH, /nvm\/bin:.*\/from-caller/);
  assert.equal(home.read("shell-runs"), "run\n");
});

test("a login shell that hangs is given up on, and the caller's PATH serves", async (t) => {
  const home = createHome(t);
  script(home, "bin/server", launch(await createMockServer(home)));
  loginShell(home, "exec sleep 60");
  home.serve({ m: { command: "server" } });
  assert.match(
    await home.runExpectSuccess("mcp tools m", { env: { PATH: `${home.path("bin")}:/bin` } }),
    /mcp\.m\.echo/,
  );
  assert.match((await home.run("doctor")).output, /shell/i);
});

test("a missing command is named, with the places searched", async (t) => {
  const home = createHome(t);
  home.serve({ m: { command: "no-such-uvx" } });
  assert.match(await home.runExpectFailure("mcp tools m"), /no-such-uvx.*not installed.*\/usr\/bin/s);
});

test("a script runs with the interpreter that lies beside it", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home);
  for (const version of ["old", "new"]) script(home, `${version}/fakenode`, `${launch(server)} ${version}`);
  home.write("new/fakenpx", "#!/usr/bin/env fakenode\n", 0o755);
  loginShell(home, 'export PATH="$HOME/old:$PATH"');
  home.serve({ m: { command: "~/new/fakenpx" } });
  assert.deepEqual((await getServerInfo(await createRawClient(home))).args, ["new"]);
});

test("an AppImage's own libraries are kept from servers", async (t) => {
  const { home } = await createHomeWithMock(t, {}, { inherit_env: true });
  const APPDIR = home.folder(".mount_Postern");
  const env = {
    APPIMAGE: home.path("Postern.AppImage"),
    APPDIR,
    PYTHONHOME: `${APPDIR}/usr`,
    LD_LIBRARY_PATH: `${APPDIR}/usr/lib`,
  };
  const seen = (await getServerInfo(await createRawClient(home, { env }))).env;
  assert.deepEqual([seen.PYTHONHOME, seen.LD_LIBRARY_PATH], [undefined, undefined]);
});

test("a server runs in its cwd, else in a trusted workspace, else in an empty folder", async (t) => {
  const home = createHome(t);
  const { entry } = await createMockServer(home);
  home.serve({ m: entry, fixed: { ...entry, cwd: "~/fixed" } });
  const [one, two, fixed] = ["one", "two", "fixed"].map((name) => home.folder(name));
  home.write("one/package.json", "{}");
  const folder = async (cwd, env, name) => (await getServerInfo(await createRawClient(home, { cwd, env }), name)).cwd;
  const trusted = { POSTERN_TRUST_WORKSPACE: "1" };
  assert.deepEqual(
    [await folder(one, trusted), await folder(two, trusted), await folder(one, trusted, "fixed")],
    [one, two, fixed],
  );
  for (const cwd of [one, "/"]) {
    const used = await folder(cwd);
    assert.ok(used.startsWith(home.data), used);
    assert.deepEqual(fs.readdirSync(used), []);
  }
});

test("a login shell that hangs does not outlive the service", async (t) => {
  const { home } = await createHomeWithMock(t);
  loginShell(home, 'echo $$ >"$HOME/shell-pid"; exec sleep 60');
  home.write("shell-pid", "");
  home.spawn(POSTERN, ["mcp", "tools", "m"]);
  const pid = Number(await waitUntil(() => home.read("shell-pid")));
  home.defer(() => isProcessAlive(pid) && sendSignal(pid));
  await home.killService();
  await waitUntil(() => !isProcessAlive(pid));
});
