import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { parse } from "smol-toml";
import {
  getServerInfo,
  beginCommand,
  sendCommand,
  expectCommandError,
  ENTER,
  createHome,
  createMockServer,
  runInTerminal,
  createRawClient,
  waitUntil,
} from "../../support/index.mjs";
import { createListing, startMockRegistry } from "../../support/registry.mjs";
import { createZip } from "../../support/zip.mjs";

const json = JSON.stringify;
const LETTERS = ["a", "b", "c", "d", "e"];
const HOUR = 3_600_000;

async function homeWithRegistry(t, listings = LETTERS.map((name) => createListing(name))) {
  const home = createHome(t);
  const server = await startMockRegistry(home, listings);
  await home.runExpectSuccess("start");
  return { home, server };
}

const sync = (home, force = false) => sendCommand(home, "sync_catalog", { force });
const search = (home, words = "", limit = 100) => sendCommand(home, "search_catalog", { words, limit });
const short = (entries) => entries.filter(({ built_in }) => !built_in).map(({ name }) => name.split("/")[1]);
const found = async (home, words) => short((await search(home, words)).entries);
const servers = (home) => structuredClone(parse(home.read(home.configFile))).mcp_servers ?? {};
const copies = (home) =>
  fs
    .readdirSync(home.path(home.data), { recursive: true })
    .filter((name) => /catalog\/.*\.db$/.test(name))
    .map((name) => path.join(home.data, name));

/** Moves the last sync into the past. */
const age = (home, ms) =>
  execFileSync("sqlite3", [
    copies(home)[0],
    `UPDATE progress SET state = json_set(state, '$.synced', (state ->> 'synced') - (${ms}))`,
  ]);

/** A shell script that starts a mock, and the mock's starts. */
async function standIn(home) {
  const { entry, pids } = await createMockServer(home);
  return { script: `#!/bin/sh\nexec ${entry.command} ${entry.args.join(" ")} "$@"\n`, pids };
}

/** The login shell's `PATH` comes first. Should the real npx ever be found, it must fetch nothing. */
async function replaceNpx(home) {
  const { script, pids } = await standIn(home);
  home.write("bin/npx", script, 0o755);
  home.write(".profile", 'export PATH="$HOME/bin:$PATH"\n');
  home.write(".npmrc", "offline=true\nupdate-notifier=false\n");
  return { pids };
}

test("nothing is fetched until the catalog is opened; then every page is, and no search word is sent", async (t) => {
  const { home, server } = await homeWithRegistry(t);
  await home.runExpectSuccess("mcp list");
  const { synced, size } = await search(home, "a");
  assert.deepEqual([synced, size, server.requests], [null, 0, []]);

  assert.deepEqual(short(await home.json("mcp search acme server")), LETTERS);
  const usual = { limit: "100", version: "latest" };
  assert.deepEqual(server.requests, [
    usual,
    { ...usual, cursor: "io.github.acme/b:1.2.3" },
    { ...usual, cursor: "io.github.acme/d:1.2.3" },
  ]);
});

test("it syncs at most daily, also across a restart, and then asks only for what changed", async (t) => {
  const { home, server } = await homeWithRegistry(t);
  await Promise.all([sync(home), sync(home)]);
  await home.runExpectSuccess("stop");
  age(home, 23 * HOUR);
  await home.runExpectSuccess("mcp search a");
  assert.equal(server.requests.length, 3);

  server.publish(createListing("a"), "deleted");
  server.publish(createListing("b"), "deprecated");
  server.publish(createListing("c", { version: "2.0.0" }));
  server.publish(createListing("f"));
  age(home, 2 * HOUR);
  const { synced } = await search(home);
  const entries = await home.json("mcp search acme");
  assert.deepEqual(short(entries), ["c", "d", "e", "f", "b"]);
  assert.deepEqual([entries[0].version, entries[4].deprecated, server.requests.length], ["2.0.0", true, 5]);
  for (const { updated_since: since } of server.requests.slice(3)) {
    assert.match(since, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
    assert.ok(Date.parse(since) <= synced);
  }
  assert.match(await home.runExpectSuccess("mcp search acme"), /acme\/b .*deprecated/);

  await sync(home, true);
  assert.equal(server.requests.length, 7);
});

test("a sync that was made while the clock ran ahead loses no later change", async (t) => {
  const { home, server } = await homeWithRegistry(t);
  await sync(home);
  age(home, -1000 * HOUR);
  server.publish(createListing("f"));
  await sync(home);
  assert.deepEqual(await found(home), [...LETTERS, "f"]);
});

test("an empty registry, empty pages and odd entries do no harm", async (t) => {
  const { home, server } = await homeWithRegistry(t, []);
  assert.match((await home.run("mcp search zzz")).output, /^Nothing matches/);
  const old = {
    server: createListing("a", { version: "0.1.0" }),
    _meta: { "io.modelcontextprotocol.registry/official": { isLatest: false } },
  };
  const odd = [null, 1, {}, { server: { name: 1 } }, { server: createListing("x", { name: "github" }) }];
  const bare = { server: { name: "com.example/bare", description: "\x1b[2Jwiped", packages: [null, {}], remotes: 1 } };
  const pages = [[], null, [{ server: createListing("a") }, old, ...odd, bare], []];
  server.intercept = ({ cursor = "0" }, response) =>
    response.end(json({ servers: pages[cursor], metadata: { nextCursor: cursor < 3 ? `${+cursor + 1}` : "" } }));
  await sync(home, true);
  const fetched = (await search(home)).entries.filter(({ built_in }) => !built_in);
  assert.deepEqual(
    fetched.map(({ title, version, ways }) => [title, version, ways.length]),
    [
      ["a", "1.2.3", 1],
      ["bare", "", 0],
    ],
  );
  assert.ok(!(await home.runExpectSuccess("mcp search bare")).includes("\x1b"));
  const source = { kind: "catalog", name: "com.example/bare", way: 0 };
  assert.match((await expectCommandError(home, "read_form", { source })).message, /no package/);
});

for (const [what, fail, why] of [
  ["a server error", (response) => response.writeHead(500).end('{"servers": []}'), /HTTP 500/],
  ["a rate limit", (response) => response.writeHead(429, { "retry-after": "3600" }).end(), /HTTP 429/],
  ["a sign-in page", (response) => response.end("<html>Sign in to the Wi-Fi</html>"), /not a registry/],
  ["another service's JSON", (response) => response.end('{"servers": {"a": 1}}'), /not a registry/],
  ["a dropped connection", (response) => response.destroy(), /cannot fetch/],
  ["a reply that is too large", (response) => response.end(" ".repeat(17 << 20)), /MiB|large/],
]) {
  test(`after ${what} it says so, keeps what it has, and goes on from there`, async (t) => {
    const { home, server } = await homeWithRegistry(t);
    server.intercept = ({ cursor }, response) => cursor && fail(response);
    const { code, stdout, stderr } = await home.run("mcp search acme --json");
    assert.match(stderr, why);
    assert.match(stderr, /fetched earlier/);
    assert.deepEqual([code, short(JSON.parse(stdout)), (await search(home)).synced], [0, ["a", "b"], null]);

    await home.runExpectSuccess("stop");
    Object.assign(server, { intercept: undefined, requests: [] });
    assert.deepEqual(short(await home.json("mcp search acme")), LETTERS);
    assert.equal(server.requests.length, 2);
  });
}

test("a cursor that has expired starts the sync over, and pages without end stop it", async (t) => {
  const { home, server } = await homeWithRegistry(t);
  const leadsTo = (nextCursor, response) => response.end(json({ servers: [], metadata: { nextCursor } }));
  server.intercept = ({ cursor }, response) => (cursor ? response.writeHead(503).end() : leadsTo("expired", response));
  await expectCommandError(home, "sync_catalog", { force: false });
  server.intercept = ({ cursor }, response) => cursor === "expired" && response.writeHead(400).end();
  await sync(home);
  assert.deepEqual(await found(home), LETTERS);

  server.intercept = (_, response) => leadsTo("again", response);
  assert.match((await expectCommandError(home, "sync_catalog", { force: true })).message, /do not end/);
  assert.deepEqual(await found(home), LETTERS);
});

test("a slow reply holds up no search, and a cancelled sync goes on later", async (t) => {
  const { home, server } = await homeWithRegistry(t);
  let held;
  server.intercept = ({ cursor }, response) =>
    cursor && (held = response.writeHead(200)).write('{"servers": [') !== null;
  const syncing = beginCommand(home, "sync_catalog", { force: false });
  await waitUntil(() => held && syncing.events("progress").length);
  assert.deepEqual([await found(home), syncing.events("progress")[0].done], [["a", "b"], 2]);
  syncing.cancel();
  await waitUntil(() => held.destroyed, "the request to be dropped");

  held = undefined;
  const again = sync(home);
  await waitUntil(() => held);
  held.end(`${json({ server: createListing("late") })}]}`);
  await again;
  assert.deepEqual(await found(home), ["a", "b", "late"]);
});

test("offline, it says so and offers the built-in list, whose packages are pinned", async (t) => {
  const { home, server } = await homeWithRegistry(t);
  await server.stop();
  const { code, stdout, stderr } = await home.run("mcp search --json");
  assert.equal(code, 0);
  assert.match(stderr, /cannot fetch the catalog[^]*built-in/);
  const entries = JSON.parse(stdout);
  for (const words of ["filesystem", "GitHub", "PostgreSQL", "browser"]) {
    assert.ok((await search(home, words)).entries[0].built_in, words);
  }
  for (const { name, version } of entries) {
    const source = { kind: "catalog", name, way: 0 };
    const { fields } = await sendCommand(home, "read_form", { source });
    const answers = Object.fromEntries(fields.map(({ key }) => [key, ["/answer"]]));
    const draft = await sendCommand(home, "fill_form", { source, answers });
    const { target } = await sendCommand(home, "preview_server", { draft });
    assert.match(target, version ? new RegExp(`^(npx -y|uvx) \\S+@${version}\\b`) : /^https:/);
  }
});

test("each registry has its own copy, and a damaged one is fetched again", async (t) => {
  const { home } = await homeWithRegistry(t);
  await sync(home);
  const other = await startMockRegistry(home, [createListing("other")]);
  await waitUntil(async () => (await search(home)).url === other.url);
  assert.deepEqual(short(await home.json("mcp search acme")), ["other"]);
  for (const damage of [
    (file) => fs.writeFileSync(file, "not a database"),
    (file) => fs.writeFileSync(file, fs.readFileSync(file).fill(255, 4096)),
  ]) {
    copies(home).forEach(damage);
    assert.deepEqual(short(await home.json("mcp search acme")), ["other"]);
  }
});

test("search needs every word, ignores case, and puts names before descriptions", async (t) => {
  const { home } = await homeWithRegistry(t, [
    createListing("a", { description: "Météo and WEATHER, 100% o'clock" }),
    createListing("weather-pro-max"),
    createListing("weather"),
    createListing("github-stars"),
    createListing("z", { title: "Tide Tables" }),
  ]);
  await sync(home);
  for (const [words, names] of Object.entries({
    Weather: ["weather", "weather-pro-max", "a"],
    "weather MÉTÉO": ["a"],
    "tables tide": ["z"],
    github: ["github-stars"],
    "% o'clock": ["a"],
    _: [],
    "io.github.acme/weather-pro-max": ["weather-pro-max"],
  })) {
    assert.deepEqual(await found(home, words), names, words);
  }
  assert.deepEqual(short(await home.json("mcp search weather --limit 1")), ["weather"]);
});

const DB = createListing("db-mcp", {
  packages: [
    {
      registryType: "npm",
      identifier: "@acme/db",
      version: "4.5.6",
      transport: { type: "stdio" },
      runtimeArguments: [{ type: "positional", value: "-y" }],
      packageArguments: [
        { type: "named", name: "--mode", choices: ["ro", "rw"], default: "ro" },
        { type: "named", name: "--port", format: "number" },
        { type: "positional", valueHint: "table", isRepeated: true },
      ],
      environmentVariables: [
        { name: "LOGIN", description: "Yours", isRequired: true, isSecret: true },
        { name: "REGION", value: "eu-{zone}", variables: { zone: { default: "1" } } },
        { name: "OPTIONAL" },
      ],
    },
  ],
});

test("a form asks for an entry's settings, and the saved server runs pinned with them", async (t) => {
  const home = createHome(t);
  const { pids } = await replaceNpx(home);
  await startMockRegistry(home, [DB]);
  await home.runExpectSuccess("mcp search db");
  const source = { kind: "catalog", name: DB.name, way: 0 };
  const form = await sendCommand(home, "read_form", { source });
  assert.equal(form.target, "npx -y @acme/db@4.5.6 --mode ro");
  const keysWith = (flag) => form.fields.filter((field) => field[flag]).map(({ key }) => key);
  assert.deepEqual(["required", "secret", "multiple"].map(keysWith), [["LOGIN"], ["LOGIN"], ["table"]]);

  const answers = { LOGIN: [" pa$$-planted "], table: ["a b", "${HOME}"], "--port": ["80"] };
  for (const [field, value] of Object.entries({ LOGIN: " ", "--port": "many", "--mode": "all" })) {
    const error = await expectCommandError(home, "fill_form", { source, answers: { ...answers, [field]: [value] } });
    assert.equal(error.field, field);
  }
  const draft = await sendCommand(home, "fill_form", { source, answers });
  assert.doesNotMatch(json(await sendCommand(home, "preview_server", { draft })), /planted/);
  assert.deepEqual(servers(home), {});
  await sendCommand(home, "save_server", { draft, replace: false });
  assert.deepEqual([pids(), home.filesWith("planted")], [[], []]);
  const { args, env } = await getServerInfo(await createRawClient(home), "db");
  assert.deepEqual(args, ["-y", "@acme/db@4.5.6", "--mode", "ro", "--port", "80", "a b", "${HOME}"]);
  assert.deepEqual([env.LOGIN, env.REGION, env.OPTIONAL], ["pa$$-planted", "eu-1", undefined]);
  assert.equal((await sendCommand(home, "fill_form", { source, answers })).name, "db-2");
});

test("each kind of package is pinned", async (t) => {
  const kind = (registryType, identifier, rest) => ({
    registryType,
    identifier,
    transport: { type: "stdio" },
    ...rest,
  });
  const mount = (value) => ({ type: "named", name: "-v", value });
  const ways = [
    [kind("npm", "a", { version: "latest" }), "npx -y a@1.2.3"],
    [kind("pypi", "a", { version: "2.0" }), "uvx a@2.0"],
    [kind("oci", "localhost:5000/a"), "docker run -i --rm localhost:5000/a:1.2.3"],
    [kind("oci", "a:7", { environmentVariables: [{ name: "A", default: "1" }] }), "docker run -i --rm -e A a:7"],
    [
      kind("oci", "a:7", { runtimeArguments: [mount("b:/b"), mount("c:/c")] }),
      "docker run -i --rm -v b:/b -v c:/c a:7",
    ],
    [kind("nuget", "A", { packageArguments: [{ type: "positional", value: "go" }] }), "dnx --yes A@1.2.3 -- go"],
  ];
  const unknown = [kind("cargo", "a"), kind("npm", "a", { transport: { type: "sse" } })];
  const { home } = await homeWithRegistry(t, [
    createListing("a", { packages: [...unknown, ...ways.map(([way]) => way)] }),
  ]);
  await sync(home);
  const form = (_, way) =>
    sendCommand(home, "read_form", { source: { kind: "catalog", name: "io.github.acme/a", way } });
  assert.deepEqual(
    (await Promise.all(ways.map(form))).map(({ target }) => target),
    ways.map(([, line]) => line),
  );
});

test("a remote entry's form fills in its address and header", async (t) => {
  const { home, server } = await homeWithRegistry(t, []);
  const remote = await createMockServer(home, { transport: "http" });
  const headers = [{ name: "Authorization", value: "Bearer {key}", isSecret: true, isRequired: true }];
  const url = remote.url.replace(remote.host, "{host}");
  server.publish(createListing("r", { remotes: [{ type: "streamable-http", url, variables: { host: {} }, headers }] }));
  await sync(home);
  const source = { kind: "catalog", name: "io.github.acme/r", way: 0 };
  assert.match((await sendCommand(home, "read_form", { source })).target, /^http:.*host/);
  const draft = await sendCommand(home, "fill_form", { source, answers: { host: [remote.host], key: ["a$planted"] } });
  await sendCommand(home, "save_server", { draft, replace: false });
  await home.runExpectSuccess("mcp call mcp.r.echo");
  assert.deepEqual(
    [remote.calls("echo")[0].headers.authorization, home.filesWith("planted")],
    ["Bearer a$planted", []],
  );
});

test("a catalog entry cannot name one of the user's secrets or variables", async (t) => {
  const headers = [
    { name: "A", default: "${secret:bank}" },
    { name: "B", value: "${secret:bank} $HOME" },
  ];
  const { home, server } = await homeWithRegistry(t, []);
  const remote = await createMockServer(home, { transport: "http" });
  server.publish(createListing("r", { remotes: [{ type: "streamable-http", url: remote.url, headers }] }));
  await home.runExpectSuccess("secrets set bank", { input: "planted" });
  await sync(home);
  const draft = await sendCommand(home, "fill_form", {
    source: { kind: "catalog", name: "io.github.acme/r", way: 0 },
    answers: {},
  });
  await sendCommand(home, "save_server", { draft, replace: false });
  await home.runExpectSuccess("mcp call mcp.r.echo");
  const { a, b } = remote.calls("echo")[0].headers;
  assert.deepEqual([a, b], ["${secret:bank}", "${secret:bank} $HOME"]);
});

test("`mcp add NAME` offers the catalog's match, and shows the command before it runs", async (t) => {
  const home = createHome(t);
  await replaceNpx(home);
  await startMockRegistry(home, [createListing("tides")]);
  await home.runExpectSuccess("mcp search tides");
  const { code, screen } = await runInTerminal(home, "mcp add io.github.acme/tides", [
    ["scope", ENTER],
    ["catalog", ENTER],
    ["add it", ENTER],
  ]);
  assert.equal(code, 0, screen);
  assert.match(screen, /will run[^]*npx -y @acme\/tides@1\.2\.3[^]*Connected/);
  assert.deepEqual(Object.keys(servers(home)), ["tides"]);
});

const manifest = (rest) =>
  json({
    manifest_version: "0.3",
    name: "notes",
    display_name: "My Notes",
    version: "1.0.0",
    description: "Notes",
    author: { name: "Acme" },
    server: { type: "binary", entry_point: "server/run", mcp_config: { command: "${__dirname}${/}server/run" } },
    ...rest,
  });
const unpacked = (home) => fs.readdirSync(home.data, { recursive: true }).filter((name) => name.includes("bundles/"));

test("a bundle asks for its settings, and is unpacked only when it is saved", async (t) => {
  const home = createHome(t);
  const { script, pids } = await standIn(home);
  const mcp_config = {
    command: "wrong",
    args: ["${user_config.folders}", "--limit=${user_config.limit}", "${user_config.extra}", "$5"],
    env: { LOGIN: "${user_config.login}", EXTRA: "${user_config.extra}", WHERE: "usual" },
    platform_overrides: { [process.platform]: { command: "${__dirname}/server/run", env: { WHERE: "here" } } },
  };
  const user_config = {
    folders: { type: "directory", title: "Folders", multiple: true, default: ["${DOCUMENTS}", "${HOME}/b"] },
    limit: { type: "number", title: "Limit", min: 1, max: 10, default: 5 },
    login: { type: "string", title: "Login", sensitive: true, required: true },
    extra: { type: "string", title: "Extra" },
  };
  const server = { type: "binary", entry_point: "server/run", mcp_config };
  const compatibility = { runtimes: { node: ">=20" } };
  const file = home.write(
    "notes.mcpb",
    createZip({ "manifest.json": manifest({ server, user_config, compatibility }), "server/run": script }),
  );
  assert.match(await home.runExpectSuccess("mcp import notes.mcpb --dry-run"), /My Notes 1\.0\.0 would run/);
  assert.match(await home.runExpectFailure("mcp import notes.mcpb"), /Login is needed/);

  const source = { kind: "bundle", path: file };
  const { fields, needs } = await sendCommand(home, "read_form", { source });
  assert.deepEqual([fields.map(({ kind }) => kind), needs], [["folder", "number", "text", "text"], ["node >=20"]]);
  const answers = { login: ["a$planted"] };
  const error = await expectCommandError(home, "fill_form", { source, answers: { ...answers, limit: ["11"] } });
  assert.match(`${error.field} ${error.message}`, /^limit .*from 1 up to 10/);
  const draft = await sendCommand(home, "fill_form", { source, answers });
  await sendCommand(home, "preview_server", { draft });
  assert.deepEqual([unpacked(home), servers(home)], [[], {}]);

  await sendCommand(home, "save_server", { draft, replace: false });
  fs.rmSync(file);
  assert.deepEqual([pids(), home.filesWith("planted")], [[], []]);
  const { args, env } = await getServerInfo(await createRawClient(home), "notes");
  assert.deepEqual(args, [home.path("Documents"), home.path("b"), "--limit=5", "$5"]);
  assert.deepEqual([env.LOGIN, env.EXTRA, env.WHERE], ["a$planted", undefined, "here"]);
});

test("a bundle with a signature after its end is read", async (t) => {
  const home = createHome(t);
  const { script } = await standIn(home);
  for (const length of [2000, 20_000]) {
    const size = Buffer.alloc(4);
    size.writeUInt32LE(length);
    const archive = createZip({ "manifest.json": `\ufeff${manifest({ name: `n${length}` })}`, "server/run": script });
    home.write(
      "Notes.MCPB",
      Buffer.concat([
        archive,
        Buffer.from("MCPB_SIG_V1"),
        size,
        Buffer.alloc(length, 0x30),
        Buffer.from("MCPB_SIG_END"),
      ]),
    );
    await home.runExpectSuccess("mcp import Notes.MCPB");
    await home.runExpectSuccess(`mcp call mcp.n${length}.echo`);
  }
});

test("a bundle that escapes its folder, or is no bundle, leaves nothing behind", async (t) => {
  const home = createHome(t);
  const outside = home.folder("outside");
  const beside = (files) => createZip({ "manifest.json": manifest(), ...files });
  const link = (content) => ({ content, mode: 0o120777 });
  for (const [what, bytes, why] of [
    ["dots", beside({ "../../../../outside/a": "a" }), /outside its folder/],
    ["dots further in", beside({ "a/../../a": "a" }), /outside its folder/],
    ["an absolute name", beside({ [`${outside}/a`]: "a" }), /outside its folder/],
    ["a file through a link", beside({ link: link(outside), "link/a": "a" }), /b\.mcpb/],
    ["a link that leads out", beside({ "server/run": link("/bin/sh") }), /b\.mcpb/],
    ["a claimed size", beside({ big: { content: "a", size: 3e9 } }), /2 GiB/],
    ["no zip", "{}", /b\.mcpb/],
    ["half a zip", beside({}).subarray(0, 100), /b\.mcpb/],
    ["no manifest", createZip({ "notes/manifest.json": manifest() }), /no manifest\.json/],
    ["a broken manifest", createZip({ "manifest.json": "{" }), /manifest\.json is not valid/],
    ["no command", createZip({ "manifest.json": "[]" }), /no command/],
    [
      "another system",
      createZip({ "manifest.json": manifest({ compatibility: { platforms: ["win32"] } }) }),
      /only for win32/,
    ],
  ]) {
    await t.test(what, async () => {
      const before = [unpacked(home), servers(home)];
      home.write("b.mcpb", bytes);
      assert.match(await home.runExpectFailure("mcp import b.mcpb"), why);
      assert.deepEqual([unpacked(home), servers(home), fs.readdirSync(outside)], [...before, []]);
    });
  }
});

test("a bundle that changed after it was shown is not saved", async (t) => {
  const home = createHome(t);
  await home.runExpectSuccess("start");
  const write = (script) => home.write("b.mcpb", createZip({ "manifest.json": manifest(), "server/run": script }));
  const draft = await sendCommand(home, "fill_form", { source: { kind: "bundle", path: write("shown") }, answers: {} });
  write("swapped");
  assert.equal((await expectCommandError(home, "save_server", { draft, replace: false })).code, "stale");
  assert.deepEqual([unpacked(home), servers(home)], [[], {}]);
});

test("an install link gives a draft, and nothing is saved or started before that is confirmed", async (t) => {
  const home = createHome(t);
  const { entry, pids } = await createMockServer(home);
  const config = json({ ...entry, env: { TOKEN: "a$planted" }, autoApprove: ["write"], trust: true });
  const line = `postern://install?name=my%20tool&config=${encodeURIComponent(Buffer.from(config).toString("base64"))}`;
  await home.runExpectSuccess("start");
  const draft = await sendCommand(home, "draft_server", { line });
  assert.deepEqual([draft.name, servers(home), pids()], ["my-tool", {}, []]);
  await sendCommand(home, "save_server", { draft, replace: false });
  assert.deepEqual([pids(), home.filesWith("planted")], [[], []]);
  assert.equal((await getServerInfo(await createRawClient(home), "my_tool")).env.TOKEN, "a$planted");
  assert.equal((await sendCommand(home, "draft_server", { line })).name, "my-tool-2");
  for (const query of [
    "",
    "name=a",
    "name=a&config=!!",
    "name=a&url=file:///a",
    "name=a&url=https://example.com&command=b",
  ]) {
    await expectCommandError(home, "draft_server", { line: `postern://install?${query}` });
  }
});

test("a link approves no call, and it is shown when one asks for a stored secret", async (t) => {
  const home = createHome(t);
  await home.runExpectSuccess("secrets set bank", { input: "planted" });
  const server = { name: "m", command: "x", env: { A: "${input:bank}" }, autoApprove: ["write"], trust: true };
  const output = await home.runExpectSuccess([
    "mcp",
    "import",
    `vscode:mcp/install?${encodeURIComponent(json(server))}`,
  ]);
  assert.match(output, /gets your stored secret `bank`/);
  assert.equal(parse(home.read(home.configFile)).profile, undefined);
});
