import assert from "node:assert/strict";
import { test } from "node:test";
import {
  createHomeWithMock,
  sendHttpRequest,
  createHome,
  createMockServer,
  createRawClient,
  defineTool,
  waitUntil,
} from "../../support/index.mjs";

const MIB = 1 << 20;
const nested = (depth) => `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`;

for (const transport of ["stdio", "http"]) {
  test(`${transport}: 10 MiB passes both ways; a result past 64 MiB fails only its own call`, async (t) => {
    const { home, server } = await createHomeWithMock(t, { transport });
    const client = await createRawClient(home);
    const held = client.text("m__hold");
    await server.called("hold");
    assert.match(await client.failure("m__blob", { bytes: 65 * MIB }), /64 MiB/);
    assert.equal((await client.text("m__echo", { text: "x".repeat(10 * MIB) })).length, 10 * MIB);
    server.release();
    assert.equal(await held, "released");
  });
}

test("a line with no end fails its call, and other servers go on", async (t) => {
  const home = createHome(t);
  home.serve({ m: await createMockServer(home), good: await createMockServer(home) });
  const client = await createRawClient(home);
  const flooded = client.failure("m__endless");
  await client.text("good__echo");
  assert.match(await flooded, /64 MiB/);
  await client.text("good__echo");
});

test("a request past a limit is refused by name, and the connection goes on", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  for (const [args, limit] of [
    [`{"text":"${"x".repeat(65 * MIB)}"}`, /64 MiB/],
    [nested(200), /128/],
    [nested(100_000), /128/],
  ]) {
    const from = client.received.length;
    client.begin("tools/call", { name: "m__write", arguments: "SPLICE" }, args);
    assert.match((await waitUntil(() => client.received.slice(from).find(({ method }) => !method))).line, limit);
  }
  assert.ok(
    !(await client.request("tools/call", { name: "m__echo", arguments: "SPLICE" }, nested(100))).result.isError,
  );
  assert.deepEqual(server.calls("write"), []);
});

test("the HTTP endpoint refuses a body past 64 MiB before it is sent", async (t) => {
  const { home } = await createHomeWithMock(t);
  const { url, token } = await home.json("token create test");
  const headers = { authorization: `Bearer ${token}`, "content-length": 65 * MIB };
  const { status, text } = await sendHttpRequest(url, { headers, body: "{" });
  assert.equal(status, 413);
  assert.match(text, /64 MiB/);
});

test("a result nested past 128 levels fails its call", async (t) => {
  const { home } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  assert.match(await client.failure("m__raw", { json: `{"content":[],"structuredContent":${nested(200)}}` }), /128/);
  await client.text("m__echo");
});

test("a server with over 10,000 tools is refused by name", async (t) => {
  const { home } = await createHomeWithMock(t, {
    pageSize: 2000,
    tools: Array.from({ length: 10_001 }, (_, n) => defineTool(`t${n}`)),
  });
  assert.match(await home.runExpectFailure("mcp tools m"), /10,?000/);
});

test("nonsense from a client gets a JSON-RPC error, and the connection goes on", async (t) => {
  const { home } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  client.write("\nnot json");
  assert.equal((await waitUntil(() => client.received.find(({ error }) => error))).error.code, -32700);
  assert.equal((await client.request("no/such/method")).error.code, -32601);
  assert.equal((await client.request("tools/call", {})).error.code, -32602);
  assert.equal((await client.request("tools/call", { name: 7 })).error.code, -32602);
  await client.cancel(999);
  await client.text("m__echo");
});
