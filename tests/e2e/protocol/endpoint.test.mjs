import assert from "node:assert/strict";
import net from "node:net";
import { test } from "node:test";
import {
  getServerInfo,
  ERAS,
  freePort,
  createHomeWithMock,
  sendHttpRequest,
  listen,
  createHome,
  createMockServer,
  createRawClient,
  waitUntil,
} from "../../support/index.mjs";

const INITIALIZE = {
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "x", version: "1" } },
};
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const statusOf = async (url, headers, body = INITIALIZE) => (await sendHttpRequest(url, { headers, body })).status;

test("it listens on loopback only while a token exists, and stores no token", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  home.serve({ m: server }, { http: { port: await freePort() } });
  await home.runExpectSuccess("start");
  assert.ok(!(await home.json("status")).url);

  const { token, url } = await home.json("token create editor");
  assert.match(token, /^pst_/);
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  assert.match(await home.runExpectFailure("token create editor"), /editor/);
  await home.runExpectSuccess("restart");
  assert.equal((await home.json("status")).url, url);
  await (await createRawClient(home, { http: { url: new URL(`/t/${token}/mcp`, url) } })).text("m__echo");
  const listed = await home.runExpectSuccess("token list --json");
  assert.ok(listed.includes("editor") && !listed.includes(token));
  assert.deepEqual(home.filesWith(token.slice(4)), []);

  await home.runExpectSuccess("token revoke editor");
  await waitUntil(() =>
    sendHttpRequest(url).then(
      () => false,
      ({ code }) => code === "ECONNREFUSED",
    ),
  );
  assert.ok(!(await home.json("status")).url);
});

test("a missing or wrong token gets 401, and a foreign Origin or Host 403", async (t) => {
  const { home } = await createHomeWithMock(t);
  const { token, url } = await home.json("token create test");
  assert.equal(await statusOf(url, bearer(token)), 200);
  assert.equal(await statusOf(url, { ...bearer(token), host: `localhost:${new URL(url).port}` }), 200);
  assert.equal(await statusOf(url), 401);
  assert.equal(await statusOf(url, bearer(token.slice(0, -1))), 401);
  assert.equal(await statusOf(new URL("/t/pst_wrong/mcp", url)), 401);
  for (const foreign of [
    { origin: "https://site.invalid" },
    { origin: "null" },
    { origin: "http://localhost.site.invalid" },
    { host: "site.invalid" },
  ]) {
    assert.equal(await statusOf(url, { ...bearer(token), ...foreign }), 403, JSON.stringify(foreign));
  }
  const info = await sendHttpRequest(url, { method: "GET", headers: bearer(token) });
  assert.equal(info.status, 200);
  assert.match(info.text, /postern/i);
});

test("a token brings its profile and workspace, and its session serves no other token", async (t) => {
  const { home, server } = await createHomeWithMock(t, {}, { env: { WHERE: "${workspace}" } });
  const project = home.folder("project");
  const full = await createRawClient(home, { http: await home.json(`token create full --workspace ${project}`) });
  const http = await home.json(`token create reader --profile read-only --workspace ${project}`);
  const reader = await createRawClient(home, { http });
  assert.equal((await getServerInfo(reader)).env.WHERE, project);
  const write = { jsonrpc: "2.0", id: 9, method: "tools/call", params: { name: "m__write" } };
  assert.equal((await reader.request(write.method, write.params)).error.code, -32602);
  await statusOf(http.url, { ...full.headers, ...bearer(http.token) }, write);
  assert.deepEqual(server.calls("write"), []);
  assert.equal(await full.text("m__write"), "written");

  await home.runExpectSuccess("token revoke full");
  assert.equal(await statusOf(http.url, full.headers, write), 401);
});

test("a discovery token lists and never calls", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const client = await createRawClient(home, { http: await home.json("token create catalog --discovery") });
  assert.ok((await client.tools()).includes("m__echo"));
  for (const [method, params] of [
    ["tools/call", { name: "m__echo" }],
    ["prompts/get", { name: "m__greet" }],
    ["resources/read", { uri: "mock://note" }],
  ]) {
    assert.match((await client.request(method, params)).line, /discovery/);
    assert.deepEqual(server.received(method), []);
  }
});

for (const era of ERAS) {
  test(`${era}: /mcp/SERVER serves one server under its own names, through the gate`, async (t) => {
    const home = createHome(t);
    home.serve({ m: await createMockServer(home), other: await createMockServer(home) });
    const { token, url } = await home.json("token create test --profile read-only");
    const client = await createRawClient(home, { era, http: { token, url: `${url}/m` } });
    const tools = await client.tools();
    assert.ok(tools.includes("echo") && !tools.some((name) => /__|write/.test(name)), `${tools}`);
    assert.equal(await client.text("echo", { text: "hi" }), "hi");
    for (const name of ["write", "other__echo"])
      assert.equal((await client.request("tools/call", { name })).error.code, -32602);
    await home.recorded("mcp.m.echo", "ok");
  });
}

test("a legacy session needs no version header, survives a dropped request, and ends with DELETE", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const http = await home.json("token create test");
  const client = await createRawClient(home, { http });
  const ping = { jsonrpc: "2.0", id: "ping", method: "ping" };
  assert.equal(await statusOf(http.url, client.headers, ping), 200);

  const { id } = client.begin("tools/call", { name: "m__hold" });
  await server.called("hold");
  client.streams.get(id).destroy();
  await client.text("m__echo");
  server.release();
  await home.recorded("mcp.m.hold", "ok");

  assert.ok((await sendHttpRequest(http.url, { method: "DELETE", headers: client.headers })).status < 300);
  assert.equal(await statusOf(http.url, client.headers, ping), 404);
});

test("a taken port is reported, and stdio goes on working", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const squatter = net.createServer();
  const port = await listen(squatter);
  home.defer(() => squatter.close());
  home.serve({ m: server }, { http: { port } });
  const taken = new RegExp(`${port}.*(taken|in use)|(taken|in use).*${port}`);
  assert.match((await home.run("token create test")).output, taken);
  assert.match(await home.runExpectSuccess("status"), taken);
  assert.match(await home.runExpectFailure("doctor"), taken);
  await (await createRawClient(home)).text("m__echo");

  home.serve({ m: server });
  await waitUntil(async () => (await home.json("status")).url);
});
