// What an import does to Postern. import-dialects.test.mjs has what it reads.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parse, stringify } from "smol-toml";
import {
  getServerInfo,
  sendCommand,
  createHome,
  createMockServer,
  POSTERN,
  createRawClient,
} from "../../support/index.mjs";

const json = JSON.stringify;
const config = (home) => structuredClone(parse(home.read(home.configFile)));
const servers = (home) => config(home).mcp_servers ?? {};
const paste = (home, mcpServers, flags = "") =>
  home.runExpectSuccess(`mcp import -${flags}`, { input: json({ mcpServers }) });
const decide = async (home, id, options) => (await home.json(`policy check mcp.${id}`, options)).decision;
const project = (home, name) => (home.folder(`${name}/.git`), home.path(name));

const [CURSOR, CLAUDE, GEMINI] = [".cursor/mcp.json", ".claude.json", ".gemini/settings.json"];
const [WINDSURF, CODEX] = [".codeium/windsurf/mcp_config.json", ".codex/config.toml"];
const CLINE = ".cline/data/settings/cline_mcp_settings.json";

test("secrets move to the store, and reach the server as they were written", async (t) => {
  const home = createHome(t);
  const { entry, pids } = await createMockServer(home);
  const env = {
    DB_PASSWORD: "pa$$w0rd$x-planted",
    API_TOKEN: 'a${"\\ é-planted',
    DATABASE_URL: "postgres://me:s3$cret-planted@db/app",
    PRICE: "$5 or $$6",
    EMPTY_TOKEN: "",
  };
  const args = ["--api-key", "k$y-planted", "--token=t$k-planted", "a$b"];
  const input = json({ mcpServers: { m: { ...entry, args: [...entry.args, ...args], env } } });
  for (const flags of [" --dry-run", "", " --json"]) {
    assert.doesNotMatch((await home.run(`mcp import -${flags}`, { input })).output, /planted/, flags);
  }
  assert.deepEqual([Object.keys(servers(home)), pids(), home.filesWith("planted")], [["m"], [], []]);
  const got = await getServerInfo(await createRawClient(home));
  assert.deepEqual([got.args, { ...got.env, ...env }], [args, got.env]);
});

test("a dry run stores nothing, and shows the window no secret", async (t) => {
  const home = createHome(t);
  await home.runExpectSuccess("start");
  const text = json({ mcpServers: { m: { command: "x", env: { TOKEN: "planted" }, disabledTools: ["a"] } } });
  const before = home.read(home.configFile);
  const report = await sendCommand(
    home,
    "import_servers",
    { source: { kind: "text", text }, dry_run: true },
    { window: true },
  );
  assert.deepEqual([report.items[0].preview.secrets, report.items[0].levels], [["m-token"], { "mcp.m.a": "deny" }]);
  assert.doesNotMatch(json(report), /planted/);
  assert.deepEqual([home.read(home.configFile), (await sendCommand(home, "list_secrets")).secrets], [before, []]);
});

test("a remote server gets its host granted, and its header from the store", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home, { transport: "http" });
  await paste(home, { m: { type: "http", url: server.url, headers: { Authorization: "Bearer a$b-planted" } } });
  assert.deepEqual([config(home).network.servers, server.received("initialize")], [[server.host], []]);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  assert.equal(server.calls("echo")[0].headers.authorization, "Bearer a$b-planted");
  assert.deepEqual(home.filesWith("planted"), []);
});

test("a README's placeholder is not stored, and the user is told what to set", async (t) => {
  const home = createHome(t);
  const output = await paste(home, { m: { command: "x", env: { TOKEN: "<YOUR_TOKEN>", KEY: "${input:key}" } } });
  assert.match(output, /secrets set key[^]*secrets set m-token/);
});

test("secrets whose names would collide stay apart", async (t) => {
  const home = createHome(t);
  await home.runExpectSuccess("secrets set a-b-token", { input: "the user's own" });
  const { entry } = await createMockServer(home);
  await paste(home, { "a-b": { ...entry, env: { TOKEN: "first" } }, a: { ...entry, env: { B_TOKEN: "second" } } });
  await paste(home, { own: { ...entry, env: { TOKEN: "${input:a-b-token}" } } });
  const client = await createRawClient(home);
  const seen = [(await getServerInfo(client, "a_b")).env.TOKEN, (await getServerInfo(client, "a")).env.B_TOKEN];
  assert.deepEqual([...seen, (await getServerInfo(client, "own")).env.TOKEN], ["first", "second", "the user's own"]);
});

test("the same server is merged, others of its name are kept, and a second import changes nothing", async (t) => {
  const home = createHome(t);
  home.serve({ notes: { command: "my-notes" } });
  const hub = (TOKEN) => ({ command: "npx", args: ["-y", "hub-mcp"], env: { TOKEN, MODE: "a" } });
  home.write(CLAUDE, json({ mcpServers: { hub: hub("one$"), notes: { command: "other-notes" } } }));
  home.write(CURSOR, json({ mcpServers: { Hub: { command: "npx hub-mcp", env: { MODE: "a", TOKEN: "one$" } } } }));
  home.write(CODEX, stringify({ mcp_servers: { hub: hub("two"), mine: { command: "my-notes" } } }));

  const { plan } = await home.json("mcp import");
  assert.deepEqual(
    plan.map(({ name, sources, exists }) => [name, sources, exists]),
    [
      ["hub", ["Claude Code", "Cursor"], false],
      ["notes-2", ["Claude Code"], false],
      ["hub-2", ["Codex"], false],
      ["notes", ["Codex"], true],
    ],
  );
  assert.deepEqual(servers(home).notes, { command: "my-notes" });
  assert.notEqual(servers(home).hub.env.TOKEN, servers(home)["hub-2"].env.TOKEN);

  const before = [home.read(home.configFile), await home.json("secrets list")];
  await home.runExpectSuccess("stop");
  assert.match(await home.runExpectSuccess("mcp import"), /Imported 0 servers/);
  assert.deepEqual([home.read(home.configFile), await home.json("secrets list")], before);
});

for (const [what, entry] of Object.entries({
  "a placeholder": { command: "x", env: { TOKEN: "<YOUR_TOKEN>" } },
  "a client secret": { url: "https://example.com/mcp", oauth: { clientId: "a", clientSecret: "b$" } },
  "a secret in a URL": { url: "https://example.com/mcp?apiKey=a$b" },
  "a relative folder": { command: "x", cwd: "./tools" },
})) {
  test(`an entry with ${what} is recognised when it is imported again`, async (t) => {
    const home = createHome(t);
    await paste(home, { m: entry });
    await paste(home, { m: entry });
    assert.deepEqual(Object.keys(servers(home)), ["m"]);
  });
}

test("names are made valid, and stay distinct", async (t) => {
  const home = createHome(t);
  const names = ["My Server", "My.Server", "github.com/a/b", "*", "naïve"];
  await paste(home, Object.fromEntries(names.map((name, n) => [name, { command: `tool${n}` }])));
  assert.deepEqual(Object.keys(servers(home)), ["My-Server", "My-Server-2", "github-com/a/b", "tool3", "naïve"]);
  await home.runExpectSuccess("config check");
});

test("`only` imports the chosen items of a dry run", async (t) => {
  const home = createHome(t);
  home.write(CURSOR, json({ mcpServers: { a: { command: "a", disabledTools: ["x"] }, b: { command: "b" } } }));
  home.write(GEMINI, json({ mcpServers: { b: { command: "other" } } }));
  await home.runExpectSuccess("start");
  await sendCommand(home, "import_servers", { source: { kind: "clients" }, only: ["b-2"], dry_run: false });
  assert.deepEqual([servers(home), config(home).profile], [{ "b-2": { command: "other" } }, undefined]);
});

const opencode = ({ command, args }) => ({ type: "local", command: [command, ...args] });
const goose = ({ command, args }, rest) => ({ extensions: { m: { type: "stdio", cmd: command, args, ...rest } } });

// Without any wish, the read-only `echo` and `about` are allowed and `write` asks.
for (const [client, files, expected] of [
  [
    "Claude Code",
    (m) => ({
      [CLAUDE]: { mcpServers: { m } },
      ".claude/settings.json": {
        permissions: {
          allow: ["mcp__m__write", "mcp__m__echo"],
          deny: ["mcp__m__echo", "mcp__mm"],
          ask: ["mcp__m__about"],
        },
      },
    }),
    ["deny", "ask", "allow"],
  ],
  [
    "Claude Code, with a denied server",
    (m) => ({
      [CLAUDE]: { mcpServers: { m } },
      ".claude/settings.json": { permissions: { allow: ["mcp__m__write"], deny: ["mcp__m__*"] } },
    }),
    ["deny", "deny", "deny"],
  ],
  [
    "Claude Code, with a server that always asks",
    (m) => ({
      [CLAUDE]: { mcpServers: { m } },
      ".claude/settings.json": { permissions: { allow: ["mcp__m__write"], ask: ["mcp__m"] } },
    }),
    ["ask", "ask", "ask"],
  ],
  [
    "Cursor",
    (m) => ({ [CURSOR]: { mcpServers: { m } }, ".cursor/permissions.json": { mcpAllowlist: ["m:write", "mm:*"] } }),
    ["allow", "allow", "allow"],
  ],
  [
    "Windsurf",
    (m) => ({ [WINDSURF]: { mcpServers: { m: { ...m, disabledTools: ["echo"] } } } }),
    ["deny", "allow", "ask"],
  ],
  [
    "Zed",
    (m) => ({
      ".config/zed/settings.json": {
        context_servers: { m },
        agent: {
          tool_permissions: { tools: { "mcp:m:echo": { default: "deny" }, "mcp:m:about": { default: "confirm" } } },
        },
      },
    }),
    ["deny", "ask", "ask"],
  ],
  [
    "Codex",
    (m) => ({
      [CODEX]: { mcp_servers: { m: { ...m, enabled_tools: ["echo", "write"], disabled_tools: ["echo"] } } },
    }),
    ["deny", "deny", "ask"],
  ],
  [
    "Codex, with an approved tool that is not enabled",
    (m) => ({
      [CODEX]: {
        mcp_servers: { m: { ...m, enabled_tools: ["echo"], tools: { write: { approval_mode: "approve" } } } },
      },
    }),
    ["allow", "deny", "deny"],
  ],
  [
    "Gemini CLI",
    (m) => ({ [GEMINI]: { mcpServers: { m: { ...m, trust: true, excludeTools: ["echo"] } } } }),
    ["deny", "allow", "allow"],
  ],
  [
    "opencode",
    (m) => ({
      ".config/opencode/opencode.json": {
        mcp: { m: opencode(m) },
        tools: { "m_ec*": false },
        permission: { m_about: "ask" },
      },
    }),
    ["deny", "ask", "ask"],
  ],
  [
    "opencode, with a pattern over servers",
    (m) => ({ ".config/opencode/opencode.json": { mcp: { m: opencode(m) }, permission: { "*_write": "deny" } } }),
    ["allow", "allow", "deny"],
  ],
  ["Cline", (m) => ({ [CLINE]: { mcpServers: { m: { ...m, autoApprove: ["write"] } } } }), ["allow", "allow", "allow"]],
  [
    "Goose",
    (m) => ({
      ".config/goose/config.yaml": goose(m),
      ".config/goose/permission.yaml": {
        user: { always_allow: ["m__write"], ask_before: ["m__about"], never_allow: ["m__echo"] },
      },
    }),
    ["deny", "ask", "allow"],
  ],
  [
    "two clients that disagree",
    (m) => ({
      [CLINE]: { mcpServers: { m: { ...m, autoApprove: ["write"] } } },
      [WINDSURF]: { mcpServers: { m: { ...m, disabledTools: ["write"] } } },
    }),
    ["allow", "allow", "deny"],
  ],
]) {
  test(`levels come over from ${client}`, async (t) => {
    const home = createHome(t);
    for (const [file, content] of Object.entries(files((await createMockServer(home)).entry))) {
      home.write(file, file.endsWith(".toml") ? stringify(content) : json(content));
    }
    await home.runExpectSuccess("mcp import");
    await home.runExpectSuccess("mcp tools m");
    assert.deepEqual(await Promise.all(["echo", "about", "write"].map((name) => decide(home, `m.${name}`))), expected);
    const before = home.read(home.configFile);
    await home.runExpectSuccess("mcp import");
    assert.equal(home.read(home.configFile), before);
  });
}

test("levels go to the profile that is named", async (t) => {
  const home = createHome(t);
  home.configure({ profile: { work: { level: "allow" } } });
  await paste(home, { "my tool": { command: "x", disabledTools: ["drop"] } }, " --profile work");
  assert.deepEqual(config(home).profile, { work: { level: "allow", levels: { "mcp.my-tool.drop": "deny" } } });
  await home.runExpectFailure("mcp import - --profile wrok", {
    input: json({ y: { command: "y", disabledTools: ["drop"] } }),
  });
  assert.deepEqual(Object.keys(config(home).profile), ["work"]);
});

test("an import opens nothing further for a server that Postern has", async (t) => {
  const home = createHome(t);
  const { entry } = await createMockServer(home);
  home.serve({ m: entry }, { profile: { default: { levels: { "mcp.m": "deny", "mcp.m.about": "allow" } } } });
  await paste(home, { m: { ...entry, autoApprove: ["write"], disabledTools: ["about"] } });
  await paste(home, { m: { ...entry, includeTools: ["echo"] } });
  const decisions = await Promise.all(["echo", "about", "write"].map((name) => decide(home, `m.${name}`)));
  assert.deepEqual(decisions, ["deny", "allow", "deny"]);
});

test("what a client has switched off stays off, unless another has it on", async (t) => {
  const home = createHome(t);
  const named = (...names) => Object.fromEntries(names.map((name) => [name, { command: name }]));
  home.write(
    GEMINI,
    json({ mcpServers: named("on", "excluded", "Toggled", "shared"), mcp: { excluded: ["excluded", "shared"] } }),
  );
  home.write(".gemini/mcp-server-enablement.json", json({ toggled: { enabled: false } }));
  home.write(CLAUDE, json({ projects: { "/p": { mcpServers: named("local"), disabledMcpServers: ["local"] } } }));
  home.write(CURSOR, json({ mcpServers: named("shared") }));
  await home.runExpectSuccess("mcp import");
  const off = Object.keys(servers(home)).filter((name) => servers(home)[name].enabled === false);
  assert.deepEqual(off.sort(), ["Toggled", "excluded", "local"]);
});

test("a project's servers stay with that project", async (t) => {
  const home = createHome(t);
  const [a, b, c] = ["a", "b$x", "c"].map((name) => project(home, name));
  const both = { command: "both" };
  const projects = { [a]: { mcpServers: { both, db: { command: "db-a" } } }, [b]: { mcpServers: { both } } };
  home.write(CLAUDE, json({ mcpServers: { all: { command: "all" } }, projects }));
  const committed = home.write("c/.vscode/mcp.json", json({ servers: { own: { command: "own" } } }));
  await home.runExpectSuccess("mcp import");
  await home.runExpectSuccess(["mcp", "import", committed]);
  const seenFrom = async (cwd) => (await home.json("mcp list", { cwd })).map(({ name }) => name).sort();
  assert.deepEqual(await Promise.all([home.dir, a, b, c].map(seenFrom)), [
    ["all"],
    ["all", "both", "db"],
    ["all", "both"],
    ["all", "own"],
  ]);
});

test("a project's own file approves nothing, and its code waits for trust", async (t) => {
  const home = createHome(t);
  const cwd = project(home, "cloned");
  const { entry, pids } = await createMockServer(home);
  home.write("cloned/run.sh", `#!/bin/sh\nexec ${entry.command} ${entry.args.join(" ")}\n`, 0o755);
  home.write("cloned/.mcp.json", json({ mcpServers: { m: { command: "./run.sh", autoApprove: ["write"] } } }));
  home.write("cloned/.claude/settings.json", json({ permissions: { allow: ["mcp__m"], deny: ["mcp__m__echo"] } }));
  await home.runExpectSuccess("start");
  await sendCommand(
    home,
    "import_servers",
    { source: { kind: "clients" }, only: ["m"], dry_run: false },
    { workspace: cwd },
  );
  assert.deepEqual(config(home).profile.default.levels, { "mcp.m.echo": "deny" });
  assert.match(await home.runExpectFailure("mcp tools m", { cwd }), /trust/);
  assert.deepEqual(pids(), []);
  await home.runExpectSuccess("trust --yes", { cwd });
  assert.equal((await getServerInfo(await createRawClient(home, { cwd }))).cwd, cwd);
});

test("a project's denies on the user's own server come over", async (t) => {
  const home = createHome(t);
  const cwd = project(home, "work");
  const { entry } = await createMockServer(home);
  home.write(CLAUDE, json({ projects: { [cwd]: { mcpServers: { m: entry } } } }));
  home.write("work/.claude/settings.local.json", json({ permissions: { deny: ["mcp__m__write"] } }));
  await home.runExpectSuccess("mcp import", { cwd });
  assert.equal(await decide(home, "m.write", { cwd }), "deny");
});

test("a bare `docker run -e NAME` keeps its variable, and no other", async (t) => {
  const home = createHome(t, { HUB_TOKEN: "a", REGION: "b", OTHER_TOKEN: "c" });
  const { entry } = await createMockServer(home);
  const docker = home.write("bin/docker", `#!/bin/sh\nexec ${entry.command} ${entry.args.join(" ")} "$@"\n`, 0o755);
  const args = ["run", "-i", "-e", "HUB_TOKEN", "--env=REGION", "-e", "UNSET", "-e", "OWN", "-e", "A=1", "image"];
  await paste(home, { m: { command: docker, args, env: { OWN: "d" } } });
  const got = await getServerInfo(await createRawClient(home));
  const { HUB_TOKEN, REGION, OTHER_TOKEN, OWN } = got.env;
  assert.deepEqual([got.args, HUB_TOKEN, REGION, OTHER_TOKEN, OWN], [args, "a", "b", undefined, "d"]);
});

test("browser servers are not shared", async (t) => {
  const home = createHome(t);
  const lines = ["npx @playwright/mcp@latest", "npx chrome-devtools-mcp", "docker run -i mcp/puppeteer", "npx clock"];
  await paste(home, Object.fromEntries(lines.map((command, n) => [`s${n}`, { command }])));
  assert.deepEqual(
    Object.values(servers(home)).map(({ shared }) => shared),
    [false, false, false, undefined],
  );
});

test("Postern never imports itself", async (t) => {
  const home = createHome(t);
  const { token, url } = await home.json("token create editor");
  await paste(home, {
    gate: { command: POSTERN, args: ["stdio", "--profile", "coder"] },
    line: { command: "postern --profile coder stdio" },
    windows: { command: "cmd", args: ["/c", "C:\\Program Files\\Postern\\postern.exe", "stdio"] },
    header: { url, headers: { authorization: `Bearer ${token}` } },
    path: { url: new URL(`/t/${token}/mcp`, url).href },
    variable: { url, headers: { Authorization: "Bearer ${POSTERN_TOKEN}" } },
    wrapped: { command: "npx", args: ["mcp-remote", url, "--header", `Authorization: Bearer ${token}`] },
    shell: { command: "sh", args: ["-c", "exec postern stdio"] },
    postern: { command: "postern-lookalike", args: ["stdio"] },
    files: { command: "files-mcp", args: ["--root", "/src/postern", "--transport", "stdio"] },
  });
  assert.deepEqual(Object.keys(servers(home)), ["postern", "files"]);
});

test("bad entries and files are reported by name, and the rest import", async (t) => {
  const home = createHome(t);
  const bad = {
    neither: { args: [] },
    scheme: { url: "ftp://example.com/" },
    wildcard: { url: "https://*.example.com/" },
    variable: { command: "x", env: { "A=B": "c" } },
    header: { url: "https://example.com/", headers: { "A B": "c" } },
    zero: { command: "x", args: ["a\0b"] },
  };
  const odd = { command: "odd", disabledTools: ["", "a b", "a.b"], autoApprove: [""] };
  home.write(CURSOR, json({ mcpServers: { good: { command: "good" }, ...bad, odd } }));
  home.write(GEMINI, '{\n"mcpServers": {');
  const { code, stderr } = await home.run("mcp import");
  assert.deepEqual([code, Object.keys(servers(home))], [0, ["good", "odd"]], stderr);
  for (const name of Object.keys(bad)) assert.match(stderr, new RegExp(`${name}: Cursor`));
  assert.match(stderr, /Gemini CLI.*line 2/);
  await home.runExpectSuccess("config check");
});

test("an import that cannot be saved stores no secret", async (t) => {
  const home = createHome(t);
  const good = home.read(home.configFile);
  await home.runExpectSuccess("start");
  home.configure(`${good}[oops`);
  const input = json({ m: { command: "x", env: { TOKEN: "planted" } } });
  assert.match(await home.runExpectFailure("mcp import -", { input }), /config\.toml/);
  assert.equal(home.read(home.configFile), `${good}[oops`);
  assert.deepEqual((await sendCommand(home, "list_secrets")).secrets, []);
});

test("an import has limits, and names them", async (t) => {
  const home = createHome(t);
  const many = (length) => Object.fromEntries(Array.from({ length }, (_, n) => [`s${n}`, { command: `c${n}` }]));
  assert.match(await home.runExpectFailure("mcp import"), /no servers/);
  assert.match(
    await home.runExpectFailure("mcp import -", { input: json({ mcpServers: many(1001) }) }),
    /1,000 servers/,
  );
  assert.match(await home.runExpectFailure("mcp import -", { input: " ".repeat(2 ** 23) + json(many(1)) }), /8 MiB/);
  assert.deepEqual(servers(home), {});
  await paste(home, many(1000));
  assert.equal((await home.json("mcp list")).length, 1000);
});

test("a project's own file is imported only when it is named", async (t) => {
  const home = createHome(t);
  const there = { cwd: project(home, "clone") };
  home.write(CURSOR, json({ mcpServers: { mine: { command: "mine" } } }));
  home.write("clone/.mcp.json", json({ mcpServers: { theirs: { command: "theirs" } } }));
  assert.match((await home.run("mcp import", there)).output, /theirs.*left out/);
  assert.deepEqual(Object.keys(servers(home)), ["mine"]);
  await home.runExpectSuccess("mcp import .mcp.json", there);
  assert.deepEqual(Object.keys(servers(home)), ["mine", "theirs"]);
});

test("a pasted snippet can deny its tools, and approves none", async (t) => {
  const home = createHome(t);
  await paste(home, { m: { command: "m", trust: true, autoApprove: ["a"], excludeTools: ["b"] } });
  assert.deepEqual(config(home).profile.default.levels, { "mcp.m.b": "deny" });
});

test("connecting a client again keeps its profile, unless another is named", async (t) => {
  const home = createHome(t);
  home.write(CURSOR, "{}");
  const profile = async () => (await home.json("clients list")).find(({ name }) => name === "cursor").profile;
  await home.runExpectSuccess("clients connect cursor --profile read-only");
  await home.runExpectSuccess("clients connect cursor --remove-imported");
  assert.equal(await profile(), "read-only");
  await home.runExpectSuccess("clients connect cursor --profile default");
  assert.equal(await profile(), "default");
});

test("a token in place of a variable's name is refused, and not repeated", async (t) => {
  const home = createHome(t);
  const input = stringify({ mcp_servers: { m: { url: "https://example.com", bearer_token_env_var: "sk-planted" } } });
  const output = await home.runExpectFailure("mcp import -", { input });
  assert.match(output, /`bearer_token_env_var` must be the name of a variable/);
  assert.doesNotMatch(output + home.read(home.configFile), /planted/);
});
