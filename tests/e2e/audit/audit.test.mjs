import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { createHomeWithMock, POSTERN, createRawClient, getResultText, waitUntil } from "../../support/index.mjs";

test("a row says who called what, and how it went; newest first", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const client = await createRawClient(home, { name: "my-editor" });
  await client.text("m__echo", { text: "hello" });
  await client.call("m__raw", { json: '{"content":[],"isError":true}' });
  await client.request("tools/call", { name: "m__error", arguments: { error: { code: 7, message: "no" } } });
  client.begin("tools/call", { name: "m__hold" });
  await server.called("hold");

  const rows = await home.json("audit list");
  assert.deepEqual(
    rows.map((row) => `${row.tool} ${row.outcome}`),
    ["mcp.m.hold running", "mcp.m.error error", "mcp.m.raw error", "mcp.m.echo ok"],
  );
  const first = rows.at(-1);
  assert.deepEqual(
    [first.client, first.profile, first.decision, first.arguments],
    ["my-editor", "default", "allow", { text: "hello" }],
  );
  assert.equal(getResultText(first.result), "hello");
  assert.equal((await home.json("audit list --limit 2")).length, 2);
  assert.match(await home.runExpectSuccess("audit list"), /mcp\.m\.echo/);
});

test("every call that the server got is on record after a SIGKILL under load", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  await client.text("m__about");
  const { pid } = await home.json("status");
  let sent = 0;
  const pump = async () => {
    while (sent < 500) await client.request("tools/call", { name: "m__echo", arguments: { n: ++sent } });
  };
  await Promise.race(Array.from({ length: 16 }, pump));
  process.kill(pid, "SIGKILL");

  const numbers = async () => (await home.json("audit list --limit 1000")).map((row) => row.arguments?.n);
  await waitUntil(async () => (await home.json("status")).pid !== pid);
  // In this order, since calls that the bridge had not yet sent may still be on their way through the next service.
  const received = server.calls("echo").map(({ params }) => params.arguments.n);
  const recorded = await numbers();
  assert.ok(received.length > 400);
  assert.deepEqual(
    received.filter((n) => !recorded.includes(n)),
    [],
  );
  assert.equal(new Set(received).size, received.length, "no call was sent twice");
  assert.equal(new Set(recorded).size, recorded.length, "no call was recorded twice");
});

test("a call that cannot be recorded is refused, until there is room again", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  // With SIGXFSZ ignored, a limit on file size looks like a full disk, even to root.
  const { pid } = home.spawn("sh", ["-c", `trap '' XFSZ; exec "$0" serve`, POSTERN]);
  const limitFiles = (size) => execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${size}:`]);
  await waitUntil(async () => (await home.json("status")).running);
  const client = await createRawClient(home);
  await client.text("m__echo");

  limitFiles(0);
  assert.match(await client.failure("m__write"), /record|audit/);
  limitFiles("unlimited");
  await client.text("m__about");
  assert.deepEqual(server.calls("write"), []);
  await home.recorded("mcp.m.about", "ok");
});

test("the audit is a versioned SQLite database, and calls do not wait for it", async (t) => {
  const { home } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  await client.text("m__echo");
  await home.recorded("mcp.m.echo", "ok");

  const [file] = home
    .filesWith("SQLite format 3")
    .filter((name) => name.includes("audit"))
    .sort();
  const sqlite = home.spawn("sqlite3", ["-cmd", ".timeout 30000", home.path(home.data, file)]);
  sqlite.stdin.write("BEGIN EXCLUSIVE; PRAGMA user_version;\n");
  assert.ok(Number(await waitUntil(sqlite.output)) >= 1, sqlite.output());
  await client.text("m__write");
  sqlite.stdin.end();
  await sqlite.ended;
  await home.recorded("mcp.m.write", "ok");
});

test("a row keeps 64 KiB of a large payload, and its full size", async (t) => {
  const { home } = await createHomeWithMock(t);
  const text = "é".repeat(200_000);
  assert.equal(await (await createRawClient(home)).text("m__echo", { text }), text);
  const row = JSON.stringify(await home.recorded("mcp.m.echo", "ok"));
  assert.ok(Buffer.byteLength(row) > 100_000 && Buffer.byteLength(row) < 135_000);
  assert.match(row, /\b400011\b/);
});

test('record = "metadata" keeps no arguments or results anywhere', async (t) => {
  const { home } = await createHomeWithMock(t, {}, { record: "metadata" });
  await (await createRawClient(home)).text("m__echo", { text: "for-nobody-else" });
  await home.recorded("mcp.m.echo", "ok");
  assert.deepEqual(home.filesWith("for-nobody-else"), []);
});
