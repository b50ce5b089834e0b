import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { parse } from "smol-toml";
import { getServerInfo, createHome, createMockServer, createRawClient } from "../../support/index.mjs";

const config = (home) => structuredClone(parse(home.read(home.configFile)));

const HANDWRITTEN = `# My servers

[mcp_servers.zebra]   # first on purpose
command   = 'zebra'   # aligned
args = [
  "--one",  # why
]

[profile.mine]
level = "ask"

# The last word.
`.replaceAll("\n", "\r\n");

test("edits keep a symlink, its mode, comments, order and CRLF", async (t) => {
  const home = createHome(t);
  const target = home.write("dotfiles/postern.toml", HANDWRITTEN, 0o640);
  fs.rmSync(home.configFile);
  fs.symlinkSync(target, home.configFile);

  for (const command of ["mcp add apple -- apple --two", "mcp disable zebra", "mcp enable zebra", "mcp remove apple"]) {
    const before = home.read(target);
    await home.runExpectSuccess(command);
    const text = home.read(target);
    assert.notEqual(text, before, command);
    assert.equal(fs.readlinkSync(home.configFile), target);
    assert.equal(fs.statSync(target).mode & 0o777, 0o640);
    assert.doesNotMatch(text, /(?<!\r)\n/, command);
    const lines = HANDWRITTEN.split("\r\n").filter(Boolean);
    assert.deepEqual(
      text.split("\r\n").filter((line) => lines.includes(line)),
      lines,
      command,
    );
  }
  assert.equal(home.read(target).replace("enabled = true\r\n", ""), HANDWRITTEN);
  assert.deepEqual(fs.readdirSync(home.path("dotfiles")), ["postern.toml"]);
});

test("edits made at once, or just after the user's own, all survive", async (t) => {
  const home = createHome(t);
  await home.runExpectSuccess("start");
  fs.appendFileSync(home.configFile, '\n[mcp_servers.byhand]\ncommand = "x"\n');
  const names = Array.from({ length: 8 }, (_, n) => `s${n}`);
  await Promise.all(names.map((name) => home.runExpectSuccess(`mcp add ${name} -- x`)));
  assert.deepEqual(Object.keys(config(home).mcp_servers).sort(), ["byhand", ...names]);
});

test("a refused edit leaves the file as it was", async (t) => {
  const home = createHome(t);
  home.configure(HANDWRITTEN);
  assert.match(await home.runExpectFailure("mcp add zebra -- other"), /zebra/);
  for (const line of [
    "mcp add a.b -- x",
    "mcp add a* -- x",
    "mcp add a --url ftp://127.0.0.1/",
    "mcp add a --env NOEQUALS -- x",
  ]) {
    assert.notEqual((await home.run(line)).code, 0, line);
  }
  assert.equal(home.read(home.configFile), HANDWRITTEN);

  home.configure(`${HANDWRITTEN}[oops`);
  assert.match(await home.runExpectFailure("mcp add new -- x"), /config\.toml/);
  assert.equal(home.read(home.configFile), `${HANDWRITTEN}[oops`);
});

test("an added local server is listed without starting, and then works", async (t) => {
  const home = createHome(t);
  const { entry, pids } = await createMockServer(home);
  await home.runExpectSuccess([
    "mcp",
    "add",
    "m",
    "--env",
    "MODE=a=b",
    "--",
    entry.command,
    ...entry.args,
    "--json",
    "two words",
  ]);
  const starts = pids().length;
  await home.runExpectSuccess("stop");
  const { layer, state } = await home.server("m");
  assert.deepEqual([layer, state, pids().length], ["user", "idle", starts]);
  assert.match(await home.runExpectSuccess("mcp list"), /◌ +m .*user .*node/);

  const { args, env } = await getServerInfo(await createRawClient(home));
  assert.deepEqual([args, env.MODE], [["--json", "two words"], "a=b"]);
  assert.match(await home.runExpectSuccess("mcp list"), /✓ +m /);
  const tools = await home.json("mcp tools m");
  assert.equal(tools.find(({ id }) => id === "mcp.m.echo").description, "The echo tool");
});

test("a relative path is anchored to the folder where it was typed", async (t) => {
  const home = createHome(t);
  const { entry } = await createMockServer(home);
  home.write("tools/run.sh", `#!/bin/sh\nexec ${entry.command} ${entry.args.join(" ")}\n`, 0o755);
  await home.runExpectSuccess("mcp add m -- ./run.sh", { cwd: home.path("tools") });
  assert.equal((await getServerInfo(await createRawClient(home))).cwd, home.path("tools"));
});

test("adding a remote server grants its host and port, and nothing else", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home, { transport: "http" });
  await home.runExpectSuccess(`mcp add m --url ${server.url} --header X-Team=blue`);
  assert.deepEqual([config(home).network, config(home).profile], [{ servers: [server.host] }, undefined]);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  assert.equal(server.calls("echo")[0].headers["x-team"], "blue");
});
