// Reloading `config.toml` while it is being saved, and after its file watch was lost.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "smol-toml";
import { spawnService } from "../../support/gateway.mjs";
import {
  getServerInfo,
  createHomeWithMock,
  withTimeout,
  POSTERN,
  createRawClient,
  waitUntil,
} from "../../support/index.mjs";

/** Longer than the reload debounce, and much shorter than the 2 s after which an incomplete config takes effect. */
const SAVE_DURATION_MS = 300;
const DAY_MS = 86_400_000;
const DENY_RULE = '\n[[profile.default.rules]]\ntool = "mcp.m.write"\nthen = "deny"\n';

/** Creates a home whose config is `prefix`, which allows every call, followed by `DENY_RULE`. */
async function createHomeWithDenyRule(t) {
  const { home, server } = await createHomeWithMock(t);
  const prefix = home.read(home.configFile);
  home.configure(prefix + DENY_RULE);
  return { home, server, prefix, client: await createRawClient(home) };
}

/** Polls through `client`, because a CLI command would reload the config without the file watch. */
function waitUntilListed(client, toolName, isExpected) {
  const hasExpectedState = async () => (await client.tools()).includes(toolName) === isExpected;
  return waitUntil(hasExpectedState, `${toolName} to be ${isExpected ? "listed" : "hidden"}`);
}

/** Waits until `DENY_RULE` hides `m__write`. A config error would hide `m__echo` too. */
function waitForDenyRule(client) {
  return waitUntil(async () => {
    const toolNames = await client.tools();
    return toolNames.includes("m__echo") && !toolNames.includes("m__write");
  }, "the deny rule to take effect");
}

const INCOMPLETE_SAVES = {
  missing: (file) => fs.renameSync(file, `${file}~`),
  empty: (file) => fs.truncateSync(file),
  "truncated before a deny rule": (file, prefix) => fs.writeFileSync(file, prefix),
  unparsable: (file, prefix) => fs.writeFileSync(file, `${prefix}\n[[profile.def`),
};
for (const [state, beginSave] of Object.entries(INCOMPLETE_SAVES)) {
  test(`the last good config stays in effect while the file is ${state}`, async (t) => {
    const { home, server, prefix, client } = await createHomeWithDenyRule(t);
    const { pid } = await getServerInfo(client);

    beginSave(home.configFile, prefix);
    await sleep(SAVE_DURATION_MS);
    const [allowedReply, deniedReply] = await Promise.all([
      client.request("tools/call", { name: "m__echo" }),
      client.request("tools/call", { name: "m__write" }),
    ]);
    fs.writeFileSync(home.configFile, prefix + DENY_RULE);

    assert.deepEqual(server.calls("write"), []);
    assert.equal(deniedReply.error?.code, -32602, deniedReply.line);
    assert.equal(server.calls("echo").length, 1, allowedReply.line);
    assert.equal((await getServerInfo(client)).pid, pid);
  });
}

test("a truncated config takes effect once it is stable", async (t) => {
  const { home, prefix, client } = await createHomeWithDenyRule(t);
  await client.text("m__echo");
  await waitUntilListed(client, "m__write", false);
  fs.writeFileSync(home.configFile, prefix);
  await waitUntilListed(client, "m__write", true);
});

test("mcp add waits for a save in progress and keeps its contents", async (t) => {
  const { home, prefix } = await createHomeWithDenyRule(t);

  const descriptor = fs.openSync(home.configFile, "w");
  const addProcess = home.spawn(POSTERN, ["mcp", "add", "added", "--", "added-server"]);
  addProcess.stdin.end();
  await sleep(SAVE_DURATION_MS);
  fs.writeSync(descriptor, prefix + DENY_RULE);
  fs.closeSync(descriptor);

  const { code, output } = await withTimeout(addProcess.ended, "postern mcp add");
  assert.equal(code, 0, output);
  const config = parse(home.read(home.configFile));
  assert.deepEqual(Object.keys(config.mcp_servers), ["m", "added"]);
  assert.equal(config.profile.default.rules[0].then, "deny");
});

/** Creates a home with `keep_days = 3650` and one audit row of `mcp.m.write` that is 100 days old. */
async function createHomeWithOldCall(t) {
  const { home, server } = await createHomeWithMock(t);
  home.serve({ m: server }, { audit: { keep_days: 3650 } });
  await home.runExpectSuccess("mcp call mcp.m.write");
  await home.recorded("mcp.m.write", "ok");
  await home.runExpectSuccess("stop");
  execFileSync("sqlite3", [home.path(home.data, "audit/audit.db"), `UPDATE calls SET at = at - ${100 * DAY_MS}`]);
  const countOldCalls = async () => (await home.json("audit list --tool mcp.m.write")).length;
  return { home, server, countOldCalls, client: await createRawClient(home) };
}

test("the audit is not pruned while the config is empty during a save", async (t) => {
  const { home, client, countOldCalls } = await createHomeWithOldCall(t);
  const config = home.read(home.configFile);

  fs.truncateSync(home.configFile);
  await sleep(SAVE_DURATION_MS);
  // Recording a call triggers pruning.
  await client.request("tools/call", { name: "m__echo" });
  await sleep(SAVE_DURATION_MS);
  fs.writeFileSync(home.configFile, config);

  assert.equal(await countOldCalls(), 1);
});

test("only an explicit keep_days shortens retention", async (t) => {
  const { home, server, client, countOldCalls } = await createHomeWithOldCall(t);
  home.serve({ renamed: server });
  await waitUntilListed(client, "m__echo", false);
  await client.text("renamed__echo");
  await home.recorded("mcp.renamed.echo", "ok");
  await home.runExpectSuccess("restart");
  await client.text("renamed__about");
  await home.recorded("mcp.renamed.about", "ok");
  assert.equal(await countOldCalls(), 1);

  home.serve({ renamed: server }, { audit: { keep_days: 30 } });
  await waitUntil(async () => {
    await client.text("renamed__echo");
    return (await countOldCalls()) === 0;
  }, "the old call to be pruned");
});

const DIRECTORY_REMOVALS = {
  renamed: (directory) => fs.renameSync(directory, `${directory}.old`),
  deleted: (directory) => fs.rmSync(directory, { recursive: true }),
};
for (const [removal, removeDirectory] of Object.entries(DIRECTORY_REMOVALS)) {
  test(`edits apply after the directory of the symlink target is ${removal} and recreated`, async (t) => {
    const { home } = await createHomeWithMock(t);
    const config = home.read(home.configFile);
    fs.rmSync(home.configFile);
    fs.symlinkSync(home.write("dotfiles/postern.toml", config), home.configFile);
    const client = await createRawClient(home);
    await client.text("m__write");

    removeDirectory(home.path("dotfiles"));
    fs.mkdirSync(home.path("dotfiles"));
    fs.writeFileSync(home.path("dotfiles/postern.toml"), config);
    // The edit must come after the reload that the removal triggers.
    await sleep(SAVE_DURATION_MS);
    fs.appendFileSync(home.path("dotfiles/postern.toml"), DENY_RULE);

    await waitForDenyRule(client);
  });
}

test("an edit applies although the first attempt to read it failed", async (t) => {
  const { home } = await createHomeWithMock(t);
  const service = await spawnService(home);
  const setDescriptorLimit = (limit) => execFileSync("prlimit", [`--pid=${service.pid}`, `--nofile=${limit}:`]);
  const client = await createRawClient(home);
  await client.text("m__write");
  await home.recorded("mcp.m.write", "ok");

  setDescriptorLimit(3);
  fs.appendFileSync(home.configFile, DENY_RULE);
  await sleep(SAVE_DURATION_MS);
  setDescriptorLimit(1024);

  await waitForDenyRule(client);
});
