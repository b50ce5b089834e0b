import assert from "node:assert/strict";
import { test } from "node:test";
import { createHome, createMockServer, sendSignal, startBus, startKeyring } from "../../support/index.mjs";

const SECRET = "correct-horse-battery-staple";
const WAY_OUT = /store = "file"/;

async function keyringHome(t) {
  const home = createHome(t);
  const { entry } = await createMockServer(home);
  home.serve({ m: { ...entry, env: { TOKEN: "${secret:token}" } }, plain: entry }, { secrets: {} });
  return home;
}

test("the keyring holds one key for all secrets, and being locked never replaces it", async (t) => {
  const home = await keyringHome(t);
  await startBus(home);
  const keyring = await startKeyring(home);
  await home.runExpectSuccess("secrets set token", { input: SECRET });
  await home.runExpectSuccess("secrets set large", { input: "x".repeat(8192) });
  assert.equal(await keyring.count(), 1);
  await home.runExpectSuccess("stop");

  await keyring.lock();
  assert.match(await home.runExpectFailure("secrets set other", { input: "never-in-plain-text" }), /lock/i);
  assert.match(await home.runExpectFailure("mcp call mcp.m.about"), /keyring/);
  await home.runExpectSuccess("mcp call mcp.plain.echo");

  await keyring.stop();
  const unlocked = await startKeyring(home);
  assert.ok((await home.runExpectSuccess("mcp call mcp.m.about")).includes(SECRET));
  assert.equal(await unlocked.count(), 1);
  assert.deepEqual([...home.filesWith(SECRET), ...home.filesWith("never-in-plain-text")], []);
});

test("with no keyring, secrets fail and name the way out, while the rest works", async (t) => {
  const home = await keyringHome(t);
  const before = home.read(home.configFile);
  assert.match(await home.runExpectFailure("secrets set token", { input: SECRET }), WAY_OUT);
  assert.match(await home.runExpectFailure(`mcp add new --env API_TOKEN=${SECRET} -- x`), WAY_OUT);
  assert.equal(home.read(home.configFile), before);
  assert.deepEqual(home.filesWith(SECRET), []);
  await home.runExpectSuccess("mcp call mcp.plain.echo");

  home.configure(before.replace("[secrets]", '[secrets]\nstore = "file"'));
  await home.runExpectSuccess("secrets set token", { input: SECRET });
  assert.ok((await home.runExpectSuccess("mcp call mcp.m.about")).includes(SECRET));
});

test("a keyring that never answers holds up only what needs it, and not for ever", async (t) => {
  const home = await keyringHome(t);
  await startBus(home);
  sendSignal((await startKeyring(home)).pid, "SIGSTOP");
  const setting = home.runExpectFailure("secrets set token", { input: SECRET });
  const first = await Promise.race([setting, home.runExpectSuccess("mcp call mcp.plain.echo").then(() => "the call")]);
  assert.equal(first, "the call");
  assert.match(await setting, WAY_OUT);
});
