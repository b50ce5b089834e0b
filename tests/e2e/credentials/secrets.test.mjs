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

const SECRET = "correct-horse-battery-staple";
const needsSecret = { env: { TOKEN: "${secret:token}" } };

test("a secret of any size is stored, reaches its server, and can be replaced and removed", async (t) => {
  const { home } = await createHomeWithMock(t, {}, needsSecret);
  assert.match(await home.runExpectFailure("mcp call mcp.m.echo"), /secrets set token/);
  const large = `${SECRET}\n`.repeat(400) + "end";
  await home.runExpectSuccess("secrets set token", { input: `${large}\n` });
  await home.runExpectSuccess("stop");
  const client = await createRawClient(home);
  assert.equal((await getServerInfo(client)).env.TOKEN, large);
  await home.runExpectSuccess("secrets set token", { input: "a-newer-value" });
  await waitUntil(async () => (await getServerInfo(client)).env.TOKEN === "a-newer-value");

  assert.match(await home.runExpectSuccess("secrets list"), /token/);
  await home.runExpectSuccess("secrets remove token");
  assert.doesNotMatch(await home.runExpectSuccess("secrets list --json"), /token/);
  assert.match(await home.runExpectFailure("secrets remove token"), /token/);
});

test("the file store's key is for its owner only", async (t) => {
  const home = createHome(t);
  await home.runExpectSuccess("secrets set token", { input: SECRET });
  const files = fs.readdirSync(home.data, { recursive: true }).filter((name) => /key|secret/.test(name));
  assert.ok(files.length > 0);
  for (const name of files) assert.equal(fs.statSync(home.path(home.data, name)).mode & 0o077, 0, name);
});

test("a secret that a server gives away is masked in everything Postern keeps or prints", async (t) => {
  const { home, server } = await createHomeWithMock(t, {}, needsSecret);
  // JSON has to escape this one.
  await home.runExpectSuccess("secrets set quoted", { input: 'pass"word\\with-escapes' });
  await home.runExpectSuccess("secrets set token", { input: SECRET });
  const client = await createRawClient(home);
  assert.equal((await getServerInfo(client)).env.TOKEN, SECRET);
  await client.text("m__echo", { text: 'pass"word\\with-escapes' });
  await client.text("m__echo", { text: `${"x".repeat(65536 - 30)}${SECRET}, across the cut` });
  assert.doesNotMatch(await client.failure("m__exit", { last: `bad token ${SECRET}` }), /correct-horse/);
  server.rescript({ crash: `cannot log in with ${SECRET}` });

  for (const command of [
    "mcp debug m",
    "mcp list --check --json",
    "audit list --json",
    "secrets list --json",
    "doctor",
  ]) {
    const { output } = await home.run(command);
    assert.doesNotMatch(output, /correct-horse|with-escapes/, command);
    if (/debug|audit/.test(command)) assert.match(output, /\[secret\]/, command);
  }
  assert.deepEqual([...home.filesWith("correct-horse"), ...home.filesWith("with-escapes")], []);
});

test("values that look secret go from mcp add to the store, and still reach the server", async (t) => {
  const home = createHome(t);
  const [local, remote] = [await createMockServer(home), await createMockServer(home, { transport: "http" })];
  const database = "postgres://me:hunter2hunter2@127.0.0.1/db";
  const said = [
    await home.runExpectSuccess([
      "mcp",
      "add",
      "m",
      "--env",
      `API_TOKEN=${SECRET}`,
      "--env",
      "MODE=plain",
      "--",
      local.entry.command,
      ...local.entry.args,
      database,
    ]),
    await home.runExpectSuccess([
      "mcp",
      "add",
      "r",
      "--url",
      `${remote.url}?api_key=key-in-the-query`,
      "--header",
      "Authorization=Bearer opaque-bearer-value",
    ]),
  ];
  assert.match(home.read(home.configFile), /\$\{secret:.*"plain"/s);

  const client = await createRawClient(home);
  await client.text("r__echo");
  said.push(await home.runExpectSuccess("mcp list"), await home.runExpectSuccess("mcp debug r"));
  const { env, args } = await getServerInfo(client);
  const [{ headers, url }] = remote.calls("echo");
  assert.deepEqual(
    [env.API_TOKEN, args, headers.authorization, url],
    [SECRET, [database], "Bearer opaque-bearer-value", "/mcp?api_key=key-in-the-query"],
  );
  for (const value of [SECRET, "hunter2hunter2", "opaque-bearer-value", "key-in-the-query"]) {
    assert.deepEqual(home.filesWith(value), [], value);
    assert.ok(!said.join().includes(value), value);
  }
});

test("a server gets a small base environment, and more only by inherit_env", async (t) => {
  const home = createHome(t);
  const { entry } = await createMockServer(home);
  home.serve({ base: entry, named: { ...entry, inherit_env: ["ONE"] }, all: { ...entry, inherit_env: true } });
  const client = await createRawClient(home, { env: { ONE: "1", AWS_SECRET_ACCESS_KEY: "2", NO_PROXY: "3" } });
  const seen = async (name) => {
    const { env } = await getServerInfo(client, name);
    assert.deepEqual([env.HOME, env.LANG, env.NO_PROXY], [home.dir, "C.UTF-8", "3"]);
    return [env.ONE, env.AWS_SECRET_ACCESS_KEY];
  };
  assert.deepEqual(
    [await seen("base"), await seen("named"), await seen("all")],
    [
      [undefined, undefined],
      ["1", undefined],
      ["1", "2"],
    ],
  );
});

test("a secret in the name of a tool or of a client is masked too, and the name is cut short", async (t) => {
  const { home } = await createHomeWithMock(t);
  await home.runExpectSuccess("secrets set token", { input: SECRET });
  const client = await createRawClient(home, { name: SECRET });
  await client.request("tools/call", { name: SECRET + "x".repeat(1 << 20) });
  const rows = await home.runExpectSuccess("audit list --json");
  assert.ok(!rows.includes(SECRET) && rows.includes("[secret]"), rows.slice(0, 300));
  assert.ok(rows.length < 200_000, `${rows.length} bytes`);
});

test("a password in a server's URL goes to the store, and reaches the server as basic authentication", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home, { transport: "http" });
  await home.runExpectSuccess(`mcp add m --url ${server.url.replace("//", "//me:hunter2%40hunter2@")}`);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  assert.equal(server.calls("echo")[0].headers.authorization, `Basic ${btoa("me:hunter2@hunter2")}`);
  assert.deepEqual(home.filesWith("hunter2"), []);
});
