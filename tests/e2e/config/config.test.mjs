import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import {
  getServerInfo,
  createHomeWithMock,
  createHome,
  createMockServer,
  createRawClient,
  waitUntil,
} from "../../support/index.mjs";

const lineOf = (home, text) =>
  home
    .read(home.configFile)
    .split("\n")
    .findIndex((line) => line.includes(text)) + 1;
const append = (home, text) => home.configure(`${home.read(home.configFile)}\n${text}\n`);

test("a misspelt profile key is named with its file, line and likely meaning, and refuses that profile's calls", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  await home.runExpectSuccess("config check");
  append(home, '[profile.strict]\nlevel = "allow"\nlevles = { "mcp.m.write" = "deny" }');

  const report = await home.runExpectFailure("config check");
  assert.match(report, new RegExp(`config\\.toml\\D+${lineOf(home, "levles")}\\b`));
  assert.match(report, /levles.*levels/s);
  assert.match(await home.runExpectFailure("mcp call mcp.m.write --profile strict"), /levles/);
  assert.equal((await home.json("policy check mcp.m.echo --profile strict")).decision, "deny");
  assert.deepEqual(server.received("tools/call"), []);
  await home.runExpectSuccess("mcp call mcp.m.write");
});

test("a file that stops parsing refuses a connected client's calls until it is mended", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  await client.text("m__write");
  const succeeds = async () => {
    const { result } = await client.request("tools/call", { name: "m__write" });
    return Boolean(result) && !result.isError;
  };
  for (const mistake of [
    "[profile.broken",
    '[profiles.default]\nlevel = "deny"',
    '[profile.default.levels]\n"mcp.m" = "denny"',
  ]) {
    append(home, mistake);
    await waitUntil(async () => !(await succeeds()), `a refusal after ${mistake}`);
    assert.match(await home.runExpectFailure("config check"), /config\.toml\D+\d+/);
    home.serve({ m: server });
    await waitUntil(succeeds);
  }
});

test("bad entries are reported and skipped while the others work", async (t) => {
  const home = createHome(t);
  const bad = {
    both: [{ command: "x", url: "http://127.0.0.1:1/mcp" }, /command.*url/],
    neither: [{ args: ["x"] }, /command.*url/],
    typo: [{ command: "x", arsg: [] }, /arsg.*args/],
    unset: [{ command: "x", env: { A: "${NOT_SET_ANYWHERE}" } }, /NOT_SET_ANYWHERE/],
    "a.b": [{ command: "x" }, /name/],
  };
  home.serve({
    good: await createMockServer(home),
    ...Object.fromEntries(Object.entries(bad).map(([name, [entry]]) => [name, entry])),
  });
  const rows = await home.json("mcp list");
  for (const [name, [, problem]] of Object.entries(bad)) {
    const row = rows.find((row) => row.name === name);
    assert.equal(row.state, "invalid", name);
    assert.match(row.problem, problem);
  }
  assert.equal(await (await createRawClient(home)).text("good__echo", { text: "fine" }), "fine");
});

test("a file over 8 MiB is refused, naming the limit", async (t) => {
  const home = createHome(t);
  home.configure("# padding\n".repeat(900_000));
  assert.match(await home.runExpectFailure("config check"), /8 MiB/);
});

test("every form of variable is filled in", async (t) => {
  const home = createHome(t);
  const { entry } = await createMockServer(home);
  const project = home.folder("project/.git").replace("/.git", "");
  const forms = {
    "a-${WORD}-b": "a-word-b",
    $WORD: "word",
    "${UNSET:-fallback}": "fallback",
    "${WORD:-fallback}": "word",
    "${workspace}/src": `${project}/src`,
    "~/notes": home.path("notes"),
    "a~b": "a~b",
    "$${WORD} costs $$5": "${WORD} costs $5",
  };
  home.serve({ m: { ...entry, args: [...entry.args, ...Object.keys(forms)] } });
  const client = await createRawClient(home, { env: { WORD: "word" }, cwd: home.folder("project/deep/down") });
  assert.deepEqual((await getServerInfo(client)).args, Object.values(forms));
  assert.match(await home.runExpectFailure("mcp call mcp.m.echo", { env: { WORD: "word" } }), /workspace/);
});

test("a variable comes from the entry, else the profile, the caller, the login shell", async (t) => {
  const home = createHome(t);
  const { entry } = await createMockServer(home);
  home.write(".profile", "export A=shell B=shell C=shell D=shell\n");
  home.serve(
    { m: { ...entry, args: [...entry.args, "${A}", "${B}", "${C}", "${D}", "${E}"], env: { A: "entry" } } },
    { profile: { default: { level: "allow", env: { A: "profile", B: "profile", E: "${E:-fallback}" } } } },
  );
  const { args, env } = await getServerInfo(
    await createRawClient(home, { env: { A: "caller", B: "caller", C: "caller", E: "caller" } }),
  );
  assert.deepEqual(args, ["entry", "profile", "caller", "shell", "caller"]);
  assert.deepEqual([env.A, env.B, env.C, env.D], ["entry", "profile", undefined, undefined]);
});

test("no caller gets the environment of another, or of whoever started the service", async (t) => {
  const { home } = await createHomeWithMock(t, {}, { env: { WHO: "${WHO:-nobody}" } });
  const who = async (WHO) => (await getServerInfo(await createRawClient(home, { env: { WHO } }))).env.WHO;
  assert.deepEqual([await who("starter"), await who("second"), await who(undefined)], ["starter", "second", "nobody"]);
});

test("changes apply live, however they are written, and clients are told", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  const { pid } = await getServerInfo(client);
  async function change(edit, prefix, offered) {
    const told = client.seen("tools/list_changed").length;
    await edit();
    await waitUntil(() => client.seen("tools/list_changed").length > told, `a notification after ${edit}`);
    await waitUntil(async () => (await client.tools()).includes(`${prefix}__echo`) === offered);
  }
  const { entry } = await createMockServer(home);
  const inPlace = `\n[mcp_servers.n]\ncommand = "${entry.command}"\nargs = ${JSON.stringify(entry.args)}\n`;
  await change(() => fs.appendFileSync(home.configFile, inPlace), "n", true);
  await change(() => home.runExpectSuccess("mcp disable n"), "n", false);
  assert.equal((await home.server("n")).state, "disabled");
  await change(() => home.runExpectSuccess("mcp enable n"), "n", true);
  await change(() => home.serve({ m: server }), "n", false);
  assert.equal((await getServerInfo(client)).pid, pid, "a server whose entry did not change is left running");
  await change(() => home.runExpectSuccess("mcp remove m"), "m", false);
});

test("a change to the file behind a symlink applies live", async (t) => {
  const { home } = await createHomeWithMock(t);
  const text = home.read(home.configFile);
  fs.rmSync(home.configFile);
  fs.symlinkSync(home.write("dotfiles/postern.toml", text), home.configFile);
  const client = await createRawClient(home);
  await client.text("m__echo");
  home.write("dotfiles/postern.toml", text.replace('"allow"', '"deny"'));
  await client.notified("tools/list_changed");
  await waitUntil(async () => (await client.tools()).length === 0);
});

test("limits beside a sandbox that is off are kept, with a warning", async (t) => {
  const home = createHome(t);
  home.serve({ s: { command: "x", sandbox: "off", hosts: ["example.com"] } });
  assert.match(await home.runExpectSuccess("config check"), /limit nothing\n1 warning/);
});
