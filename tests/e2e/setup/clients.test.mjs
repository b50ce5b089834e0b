import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { runInNewContext } from "node:vm";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { parse as parseToml } from "smol-toml";
import { load as parseYaml } from "js-yaml";
import {
  sendCommand,
  ENTER,
  createHome,
  createMockServer,
  runInTerminal,
  POSTERN,
  createRawClient,
  getResultText,
  waitUntil,
} from "../../support/index.mjs";

const json = JSON.stringify;
const lines = (...all) => `${all.join("\n")}\n`;
const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;

const ID = '"id": 12345678901234567890.50, "greeting": "caf\\u00e9 ☕"';
const HUB = '"hub": {"command": "hub-mcp",   "args": ["a"], "env": {"TOKEN": "planted-1"}}';
const STRICT = lines("{", `\t${ID},`, '\t"mcpServers": {', `\t\t${HUB}`, "\t},", '\t"last": [1,2]', "}");
const commented = (key, entry = HUB, comma = ",") =>
  lines(
    "// Mine",
    "{",
    `    ${ID}, /* keep */`,
    `    "${key}": {`,
    "        // Work",
    `        ${entry}${comma} // until May`,
    '        // "old": {"command": "old"}',
    "    },",
    "",
    `    "last": [1,2]${comma}`,
    "}",
  );
const TOML = lines(
  "# Mine",
  'model   = "o"',
  "",
  "# Work",
  "[mcp_servers.hub] # until May",
  "command = 'hub-mcp'",
  'args = [ "a", ]',
  "",
  "[mcp_servers.hub.env]",
  'TOKEN = "planted-1"',
  "",
  '[projects."/a"]',
  'trust_level = "trusted"',
);
const YAML = lines(
  "# Mine",
  "extensions:",
  "    developer: {enabled: true, type: builtin}",
  "    hub: # until May",
  "        cmd: 'hub-mcp'",
  "        args:",
  "        - a",
  "        envs:",
  "            TOKEN: planted-1",
  "        description: |",
  "            # Two",
  "",
  "            lines",
  "",
  "# The model",
  "GOOSE_MODEL: o",
);

const syntaxes = {
  strict: { parse: JSON.parse, edit: (text) => text.replace("[1,2]", "[1,2,3]"), broken: '{\n"a": 1\n"b"' },
  toml: {
    parse: (text) => structuredClone(parseToml(text)),
    edit: (text) => text.replace('"o"', '"p"'),
    broken: "a = 1\n\nb",
  },
  yaml: { parse: parseYaml, edit: (text) => text.replace(": o", ": p"), broken: "a:\n  b: 1\n c: 2" },
};
// JSON with comments is JavaScript.
syntaxes.commented = { ...syntaxes.strict, parse: (text) => structuredClone(runInNewContext(`(${text}\n)`)) };

const plain = ({ command, args, env }) => ({ command, args, env });
const typed = (launch) => ({ type: "stdio", ...launch });
const usual = { key: "mcpServers", text: STRICT, shape: plain, ...syntaxes.strict };
const lenient = (key, ...rest) => ({ ...usual, key, text: commented(key, ...rest), ...syntaxes.commented });

const CLIENTS = {
  "claude-desktop": { ...usual, file: ".config/Claude/claude_desktop_config.json" },
  "claude-code": { ...usual, file: ".claude.json", shape: typed },
  cursor: { ...usual, file: ".cursor/mcp.json" },
  vscode: { ...lenient("servers"), file: ".config/Code/User/mcp.json", shape: typed },
  windsurf: { ...usual, file: ".codeium/windsurf/mcp_config.json" },
  zed: { ...lenient("context_servers"), file: ".config/zed/settings.json" },
  codex: { ...usual, ...syntaxes.toml, file: ".codex/config.toml", key: "mcp_servers", text: TOML },
  gemini: { ...lenient("mcpServers", HUB, ""), file: ".gemini/settings.json" },
  opencode: {
    ...lenient("mcp", '"hub": {"type": "local", "command": ["hub-mcp", "a"], "environment": {"TOKEN": "planted-1"}}'),
    file: ".config/opencode/opencode.json",
    shape: ({ command, args, env }) => ({ type: "local", command: [command, ...args], environment: env }),
  },
  cline: { ...usual, file: ".cline/data/settings/cline_mcp_settings.json", shape: typed },
  goose: {
    ...syntaxes.yaml,
    file: ".config/goose/config.yaml",
    key: "extensions",
    text: YAML,
    shape: ({ command, args, env }) => ({
      ...{ enabled: true, type: "stdio", name: "postern", description: "Your MCP servers, through Postern" },
      ...{ cmd: command, args, envs: env },
    }),
  },
};

const launch = (home, ...flags) => ({
  command: fs.realpathSync(POSTERN),
  args: ["stdio", ...flags],
  env: { POSTERN_HOME: home.data },
});

/** One client in a home. */
function clientIn(home, name) {
  const client = CLIENTS[name];
  const read = () => home.read(client.file);
  const tree = () => client.parse(read().replace(/^\ufeff/, ""));
  return {
    read,
    tree,
    path: home.path(client.file),
    write: (text = client.text, mode) => home.write(client.file, text, mode),
    servers: () => tree()[client.key],
    connect: (flags = "") => home.runExpectSuccess(`clients connect ${name} ${flags}`.trim()),
    disconnect: () => home.runExpectSuccess(`clients disconnect ${name}`),
    row: async () => (await home.json("clients list")).find((row) => row.name === name),
  };
}

/** Every byte of `before` is still there, in its order. */
function assertOnlyAdded(before, after) {
  let at = 0;
  for (const character of before) {
    at = after.indexOf(character, at) + 1;
    assert.ok(at, `something was taken out of:\n${before}\nto give:\n${after}`);
  }
}

for (const [name, { file, key, text, shape, parse, edit, broken }] of Object.entries(CLIENTS)) {
  describe(name, { concurrency: true }, () => {
    test("a missing file is made, private, and goes again; an empty one is emptied", async (t) => {
      const home = createHome(t);
      const client = clientIn(home, name);
      await client.connect("--dry-run");
      assert.ok(!fs.existsSync(client.path));
      await client.connect();
      assert.deepEqual(client.tree(), { [key]: { postern: shape(launch(home)) } });
      assert.equal(fs.statSync(client.path).mode & 0o777, 0o600);
      const { installed, connected, profile } = await client.row();
      assert.deepEqual([installed, connected, profile], [true, true, "default"]);
      await client.disconnect();
      assert.deepEqual([fs.existsSync(client.path), (await client.row()).connected], [false, false]);

      for (const empty of ["", "\n"]) {
        client.write(empty);
        await client.connect();
        assert.deepEqual(client.servers(), { postern: shape(launch(home)) });
        await client.disconnect();
        assert.equal(client.read(), empty);
      }
    });

    test("a file keeps its bytes, link and mode, and a second connect writes nothing", async (t) => {
      const home = createHome(t);
      const client = clientIn(home, name);
      home.folder(path.dirname(file));
      fs.symlinkSync(home.path("dotfiles/real"), client.path);
      for (const before of [text, windows(text), text.trimEnd()]) {
        const real = home.write("dotfiles/real", before, 0o640);
        await client.connect();
        const after = client.read();
        const expected = parse(text);
        expected[key].postern = shape(launch(home));
        assert.deepEqual(client.tree(), expected);
        assertOnlyAdded(before, after);
        assert.doesNotMatch(after, before.includes("\r") ? /(?<!\r)\n/ : /\r/);
        if (name === "gemini") assert.doesNotMatch(after.replaceAll(/\/\/.*/g, ""), /,\s*[}\]]/);
        const { ino } = fs.statSync(real);
        assert.match(await client.connect(), /connected already/);
        assert.equal(fs.statSync(real).ino, ino);

        await client.disconnect();
        assert.equal(client.read(), before);
        assert.deepEqual([fs.readlinkSync(client.path), fs.statSync(real).mode & 0o777], [real, 0o640]);
        assert.deepEqual(fs.readdirSync(home.path("dotfiles")), ["real"]);
      }
    });

    test("what changed since is kept", async (t) => {
      const client = clientIn(createHome(t), name);
      for (const before of [text, windows(text)]) {
        client.write(before);
        await client.connect();
        client.write(edit(client.read()));
        await client.disconnect();
        assert.equal(client.read(), edit(before));
      }
    });

    test("imported servers are taken out and come back, and no secret is shown or left in the clear", async (t) => {
      const home = createHome(t);
      const client = clientIn(home, name);
      client.write();
      await home.runExpectSuccess("mcp import");
      assert.deepEqual((await client.row()).ungated, [{ name: "hub", file: client.path, imported: true }]);
      let shown = await client.connect("--remove-imported --dry-run");
      assert.equal(client.read(), text);
      assert.match(shown, /hub-mcp/);

      await client.connect();
      shown += await client.connect("--remove-imported --profile read-only");
      assert.deepEqual(client.servers().postern, shape(launch(home, "--profile", "read-only")));
      assert.doesNotMatch(client.read(), /hub|planted/);
      const { ungated, reaches, profile } = await client.row();
      assert.deepEqual([ungated, reaches, profile], [[], ["hub"], "read-only"]);
      assert.deepEqual(
        [home.filesWith("planted"), home.filesWith("GOOSE_MODEL"), home.filesWith("greeting")],
        [[], [], []],
      );
      await home.runExpectSuccess("stop");
      shown += await client.disconnect();
      assert.equal(client.read(), text);

      await client.connect("--remove-imported");
      client.write(edit(client.read()));
      shown += await client.disconnect();
      assert.deepEqual(client.tree(), parse(edit(text)));
      assert.doesNotMatch(shown, /planted/);
      assert.deepEqual(fs.readdirSync(home.path(home.data, "backups")), []);
    });

    test("a broken or read-only file is left alone", async (t) => {
      const home = createHome(t);
      const client = clientIn(home, name);
      client.write(broken);
      assert.match(
        await home.runExpectFailure(`clients connect ${name}`),
        new RegExp(`${path.basename(file)}: line [23]`),
      );
      assert.match((await client.row()).problem, /line [23]/);
      assert.equal(client.read(), broken);

      client.write(text, 0o444);
      const [why, snippet] = (await home.runExpectFailure(`clients connect ${name}`)).split("add:\n");
      assert.match(why, /read-only/);
      assert.deepEqual(parse(snippet), { [key]: { postern: shape(launch(home)) } });
      assert.equal(client.read(), text);
    });
  });
}

test("the list has every client, and a mistyped name or profile is refused", async (t) => {
  const home = createHome(t, { PATH: "/nowhere" });
  const rows = await home.json("clients list");
  assert.deepEqual(
    rows.map(({ name, connected }) => [name, connected]),
    Object.keys(CLIENTS).map((name) => [name, false]),
  );
  assert.match((await home.run("clients connect curser")).output, /did you mean `cursor`/);
  assert.match(await home.runExpectFailure("clients connect cursor --profile nope"), /nope/);
  assert.match(await home.runExpectSuccess("clients disconnect cursor"), /was not connected/);
  assert.ok(!fs.existsSync(home.path(".cursor")));
});

test("the written command serves MCP on its profile, with next to no variables", async (t) => {
  const home = createHome(t);
  const elsewhere = createHome(t);
  home.serve({ m: await createMockServer(home) });
  const cursor = clientIn(home, "cursor");
  await cursor.connect("--profile read-only");
  await home.runExpectSuccess("stop");
  const client = new Client({ name: "cursor-vscode", version: "1" });
  home.defer(() => client.close());
  const { env, ...entry } = cursor.servers().postern;
  await client.connect(
    new StdioClientTransport({ ...entry, env: { HOME: elsewhere.dir, SHELL: "/bin/sh", ...env }, cwd: "/" }),
  );
  assert.equal(getResultText(await client.callTool({ name: "m__echo", arguments: { text: "hello" } })), "hello");
  assert.ok((await client.listTools()).tools.every(({ name }) => name !== "m__write"));
  await waitUntil(async () => (await cursor.row()).last_call);
});

// opencode, for one, ends every descendant of a server when it exits.
test("the service that a client's bridge starts is no descendant of it", async (t) => {
  const home = createHome(t);
  const client = await createRawClient(home);
  await client.tools();
  const parentOf = (pid) => Number(execFileSync("ps", ["-o", "ppid=", "-p", pid], { encoding: "utf8" }));
  for (let { pid } = await home.json("status"); pid > 1; pid = parentOf(pid)) assert.notEqual(pid, client.child.pid);
});

test("a link on PATH is written instead of what it points to, and a command that is gone is mended", async (t) => {
  const home = createHome(t);
  const link = path.join(home.folder("my $bin"), "postern");
  fs.symlinkSync(POSTERN, link);
  const cursor = clientIn(home, "cursor");
  const mine = { command: "/gone/1.0/postern", args: ["stdio"], env: { LOG: "1" }, timeout: 5, disabled: true };
  cursor.write(json({ mcpServers: { gate: { ...mine, disabled: false } } }));
  assert.match((await cursor.row()).problem, /gone/);
  cursor.write(json({ mcpServers: { gate: mine } }));
  await home.runExpectSuccess("clients connect cursor", { env: { PATH: `${path.dirname(link)}:${home.env.PATH}` } });
  const env = { LOG: "1", POSTERN_HOME: home.data };
  assert.deepEqual(cursor.servers(), { gate: { ...mine, command: link, env, disabled: false } });
  await cursor.disconnect();
  assert.deepEqual(cursor.servers(), {});
});

test("the usual home is not written into the entry", async (t) => {
  const home = createHome(t, { POSTERN_HOME: undefined });
  const cursor = clientIn(home, "cursor");
  await cursor.connect();
  assert.deepEqual(Object.keys(cursor.servers().postern), ["command", "args"]);
});

test("a client's own variables move its file, and each edition is connected", async (t) => {
  const home = createHome(t);
  for (const [name, variable, value, file] of [
    ["claude-code", "CLAUDE_CONFIG_DIR", "a", "a/.claude.json"],
    ["codex", "CODEX_HOME", "b$x", "b$x/config.toml"],
    ["gemini", "GEMINI_CLI_HOME", "c", "c/.gemini/settings.json"],
    ["cline", "CLINE_MCP_SETTINGS_PATH", "d/mcp.json", "d/mcp.json"],
    ["zed", "XDG_CONFIG_HOME", "e", "e/zed/settings.json"],
  ]) {
    await home.runExpectSuccess(`clients connect ${name}`, { env: { [variable]: home.path(value) } });
    assert.match(home.read(file), /stdio/);
    await home.runExpectSuccess(`clients disconnect ${name}`);
    assert.ok(!fs.existsSync(home.path(file)), file);
  }
  const editions = ["Code", "Code - Insiders"].map((name) => `${home.folder(`.config/${name}/User`)}/mcp.json`);
  const jsonc = home.write(".config/opencode/opencode.jsonc", "// Mine\n");
  const files = async (name) => (await home.json(`clients connect ${name}`)).map(({ file }) => file);
  assert.deepEqual([await files("vscode"), await files("opencode")], [editions, [jsonc]]);
});

for (const [name, text] of [
  ["cursor", "{}"],
  ["cursor", '{"mcpServers":{"a":{"command":"a"}},"last":[1,2]}'],
  ["cursor", '{\n  "mcpServers": {},\n  "last": [1,2]\n}\n'],
  ["cursor", '{\n  "mcpServers": null\n}\n'],
  ["zed", '// Zed settings\n{\n  "last": [1,2] // no comma\n}\n'],
  ["codex", 'model = "o"'],
  ["codex", 'model = "o"\nmcp_servers = { a = { command = "a" } }\n'],
  ["codex", 'model = "o"\nmcp_servers.a.command = "a"\n'],
  ["codex", 'model = "o"\n\n[mcp_servers]\n\n[tui]\nx = 1\n# The end\n'],
  ["goose", "GOOSE_MODEL: o\n"],
  ["goose", "---\nextensions: {}\nGOOSE_MODEL: o\n"],
  ["goose", "extensions:\n  # none yet\nGOOSE_MODEL: o\n"],
]) {
  test(`${name} connects and disconnects with ${json(text)}`, async (t) => {
    const home = createHome(t);
    const client = clientIn(home, name);
    const { edit, parse, shape, key } = CLIENTS[name];
    client.write(text);
    await client.connect();
    assert.deepEqual(client.servers().postern, shape(launch(home)));
    await client.disconnect();
    assert.equal(client.read(), text);
    await client.connect();
    client.write(edit(client.read()));
    await client.disconnect();
    const withServers = (tree) => ({ ...tree, [key]: tree[key] ?? {} });
    assert.deepEqual(withServers(client.tree()), withServers(parse(edit(text))));
  });
}

test("opencode's second version keeps its shape, and Gemini's allowlist gets Postern", async (t) => {
  const home = createHome(t);
  const [opencode, gemini] = ["opencode", "gemini"].map((name) => clientIn(home, name));
  opencode.write('{"mcp": {"servers": {}}}');
  await opencode.connect();
  assert.deepEqual(opencode.servers(), { servers: { postern: CLIENTS.opencode.shape(launch(home)) } });

  gemini.write('{"mcp": {"allowed": ["a"]}}');
  await gemini.connect();
  assert.deepEqual(gemini.tree().mcp.allowed, ["a", "postern"]);
  gemini.write(gemini.read().replace('"a"', '"a", "b"'));
  await gemini.disconnect();
  assert.deepEqual(gemini.tree(), { mcp: { allowed: ["a", "b"] } });
});

test("Postern is not shown as connected while Gemini excludes it", async (t) => {
  const gemini = clientIn(createHome(t), "gemini");
  gemini.write('{"mcp": {"excluded": ["postern"]}}');
  await gemini.connect();
  const { connected, problem } = await gemini.row();
  assert.equal(connected && !problem, !gemini.tree().mcp?.excluded?.includes("postern"));
});

test("pre-approval is written in each client's way, once, and undone", async (t) => {
  const home = createHome(t);
  const settings = '{\n  "permissions": {\n    "allow": ["Bash(ls)"]\n  },\n  "env": {"API_KEY": "planted"}\n}\n';
  const claude = home.write(".claude/settings.json", settings);
  const cursor = home.path(".cursor/permissions.json");
  const names = ["claude-code", "cursor", "codex", "gemini"];
  for (const name of names) {
    assert.doesNotMatch(await home.runExpectSuccess(`clients connect ${name} --pre-approve`), /planted/);
    assert.deepEqual(await home.json(`clients connect ${name} --pre-approve`), []);
  }
  assert.deepEqual(JSON.parse(home.read(claude)).permissions.allow, ["Bash(ls)", "mcp__postern"]);
  assert.deepEqual(JSON.parse(home.read(cursor)), { mcpAllowlist: ["postern:*"] });
  assert.equal(clientIn(home, "codex").servers().postern.default_tools_approval_mode, "approve");
  assert.equal(clientIn(home, "gemini").servers().postern.trust, true);

  home.write(claude, home.read(claude).replace("(ls)", "(pwd)"));
  for (const name of names) await home.runExpectSuccess(`clients disconnect ${name}`);
  assert.deepEqual([home.read(claude), fs.existsSync(cursor)], [settings.replace("(ls)", "(pwd)"), false]);
});

test("pre-approval names the entry that is Postern's, and says where there is none to give", async (t) => {
  const home = createHome(t);
  clientIn(home, "claude-code").write(json({ mcpServers: { gate: launch(home), postern: { command: "other" } } }));
  await home.runExpectSuccess("clients connect claude-code --pre-approve");
  assert.deepEqual(JSON.parse(home.read(".claude/settings.json")).permissions.allow, ["mcp__gate"]);
  assert.match((await home.run("clients connect claude-desktop --pre-approve")).output, /approv/);
});

test("only what Postern has is taken out, and never from a project's file", async (t) => {
  const home = createHome(t);
  const cwd = path.dirname(home.folder("work/.git"));
  const claude = clientIn(home, "claude-code");
  const [a, b, c] = ["a", "b", "c"].map((command) => ({ command }));
  const committed = home.write("work/.mcp.json", json({ mcpServers: { c } }));
  claude.write(json({ mcpServers: { a }, projects: { [cwd]: { mcpServers: { b }, cost: 1 } } }, null, 2));
  await home.runExpectSuccess("mcp import", { cwd });
  claude.write(claude.read().replace('"command": "a"', '"command": "changed"'));
  const output = await home.runExpectSuccess("clients connect claude-code --remove-imported", { cwd });
  assert.match(output, /still reaches a, c directly/);
  assert.deepEqual([Object.keys(claude.servers()), claude.tree().projects[cwd].mcpServers], [["a", "postern"], {}]);
  assert.equal(home.read(committed), json({ mcpServers: { c } }));

  claude.write(json({ ...claude.tree(), starts: 2 }, null, 2));
  await claude.disconnect();
  const projects = { [cwd]: { mcpServers: { b }, cost: 1 } };
  assert.deepEqual(claude.tree(), { mcpServers: { a: { command: "changed" } }, projects, starts: 2 });
});

test("servers that were taken out in two goes all come back, and one written anew is kept", async (t) => {
  const home = createHome(t);
  const cursor = clientIn(home, "cursor");
  const add = (more) => cursor.write(json({ mcpServers: { ...cursor.servers(), ...more } }, null, 2));
  cursor.write("{}");
  for (const more of [{ a: { command: "a" }, b: { command: "b" } }, { c: { command: "c" } }]) {
    add(more);
    await home.runExpectSuccess("mcp import");
    await cursor.connect("--remove-imported");
    assert.deepEqual(Object.keys(cursor.servers()), ["postern"]);
  }
  add({ b: { command: "new" } });
  await cursor.disconnect();
  assert.deepEqual(cursor.servers(), { a: { command: "a" }, b: { command: "new" }, c: { command: "c" } });
});

test("a connect that fails does not spoil the way back", async (t) => {
  const home = createHome(t);
  const zed = clientIn(home, "zed");
  zed.write();
  await home.runExpectSuccess("mcp import");
  await zed.connect("--remove-imported");
  fs.chmodSync(zed.path, 0o444);
  await home.runExpectFailure("clients connect zed --profile coder");
  await home.runExpectFailure("clients disconnect zed");
  fs.chmodSync(zed.path, 0o644);
  await zed.disconnect();
  assert.equal(zed.read(), CLIENTS.zed.text);
});

test("when the backup is lost, disconnect says which servers it cannot bring back", async (t) => {
  const home = createHome(t);
  const cursor = clientIn(home, "cursor");
  cursor.write();
  await home.runExpectSuccess("mcp import");
  await cursor.connect("--remove-imported");
  const folder = home.path(home.data, "backups");
  const [backup] = fs.readdirSync(folder).map((name) => path.join(folder, name));
  assert.equal(fs.statSync(backup).mode & 0o777, 0o600);
  fs.truncateSync(backup, 40);
  assert.match((await home.run("clients disconnect cursor")).output, /backup[^]*hub|hub[^]*backup/);
  assert.equal(cursor.tree().greeting, "café ☕");
});

test("the diff hides secrets that are not a server's too", async (t) => {
  const home = createHome(t);
  const broken = { command: "x", url: "y", env: { PASSWORD: "planted-3" } };
  const extensionOwn = { settings: { api_key: "planted-4" } };
  let shown = "";
  for (const [name, text] of [
    ["claude-code", json({ primaryApiKey: "planted-1", oauthAccount: { accessToken: "planted-2" } }, null, 2)],
    ["cursor", json({ mcpServers: { broken } }, null, 2)],
    ["zed", json({ context_servers: { extensionOwn } }, null, 2)],
    ["codex", '[model_providers.a]\nexperimental_bearer_token = "planted-5"\n'],
    ["goose", "OPENAI_API_KEY: planted-6\n"],
    ["vscode", '{\n"servers": {\n// "old": {"args": ["--token", "planted-7"]}\n}\n}'],
  ]) {
    clientIn(home, name).write(text);
    shown += await home.runExpectSuccess(`clients connect ${name} --dry-run`);
  }
  assert.deepEqual(shown.match(/.*planted.*/g), null);
});

test("a key that is there twice, or is something else, is refused", async (t) => {
  const home = createHome(t);
  for (const [name, text, why] of [
    ["cursor", '{"mcpServers": {}, "mcpServers": {"a": {"command": "a"}}}', /`mcpServers` twice/],
    ["cursor", '{"mcpServers": null, "mcpServers": {"a": {"command": "a"}}}', /cannot edit/],
    ["cursor", '{"mcpServers": []}', /not a table/],
    ["cursor", "[]", /not a table/],
    ["cursor", '{"mcpServers": {"postern": {"command": "other"}}}', /another server named/],
    ["codex", '[mcp_servers.a]\ncommand = "a"\n[mcp_servers.a]\n', /line 3/],
    ["goose", "extensions: {}\nextensions: {}\n", /line 2/],
    ["goose", "extensions: {a: {cmd: a}}\n", /by hand/],
    ["cursor", Buffer.from("\ufeff{}", "utf16le"), /UTF-8/],
  ]) {
    const file = clientIn(home, name).write(text);
    assert.match(await home.runExpectFailure(`clients connect ${name}`), why);
    assert.deepEqual(fs.readFileSync(file), Buffer.from(text));
  }
});

test("a server that only mentions Postern's name is not taken for it", async (t) => {
  const cursor = clientIn(createHome(t), "cursor");
  const files = { command: "files-mcp", args: ["--root", "/src/postern", "--transport", "stdio"] };
  cursor.write(json({ mcpServers: { files } }));
  await cursor.connect();
  await cursor.disconnect();
  assert.deepEqual(cursor.servers(), { files });
});

for (const name of ["claude-code", "cline"]) {
  test(`${name}'s lock is waited for, what it wrote meanwhile is kept, and a stale lock is taken over`, async (t) => {
    const home = createHome(t);
    const client = clientIn(home, name);
    client.write("{}");
    const lock = home.folder(`${client.path}.lock`);
    const touch = (ms) => fs.utimesSync(lock, new Date(Date.now() + ms), new Date(Date.now() + ms));
    touch(60_000);
    const connecting = client.connect();
    // The backup is the last step before the lock.
    await waitUntil(() => home.filesWith(client.path).some((file) => file.endsWith("clients.json")));
    await sleep(100);
    assert.equal(client.read(), "{}");
    client.write('{"meanwhile": 1}');
    fs.rmdirSync(lock);
    await connecting;
    assert.deepEqual([client.tree().meanwhile, Object.keys(client.servers())], [1, ["postern"]]);
    assert.ok(!fs.existsSync(lock));

    home.folder(lock);
    touch(-60_000);
    await client.disconnect();
    assert.deepEqual([client.read(), fs.existsSync(lock)], ['{"meanwhile": 1}', false]);
  });
}

test("connects at the same time each keep their way back", async (t) => {
  const home = createHome(t);
  const clients = Object.keys(CLIENTS).map((name) => [name, clientIn(home, name)]);
  await home.runExpectSuccess("start");
  for (const [, client] of clients) client.write();
  const flags = { remove_imported: false, pre_approve: true, dry_run: false };
  await Promise.all([...clients, ...clients].map(([name]) => sendCommand(home, "connect_client", { name, ...flags })));
  assert.ok((await home.json("clients list")).every(({ connected }) => connected));
  await Promise.all(clients.map(([name]) => sendCommand(home, "disconnect_client", { name, dry_run: false })));
  for (const [name, client] of clients) assert.equal(client.read(), CLIENTS[name].text, name);
});

test("on a terminal, connect offers to take servers out and to pre-approve", async (t) => {
  const home = createHome(t);
  const gemini = clientIn(home, "gemini");
  gemini.write();
  await home.runExpectSuccess("mcp import");
  const { code, screen } = await runInTerminal(home, "clients connect gemini", [
    ["take the 1 server", ENTER],
    ["leave the asking", "n"],
  ]);
  assert.equal(code, 0, screen);
  assert.deepEqual(gemini.servers(), { postern: launch(home) });
});
