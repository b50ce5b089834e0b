import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import http from "node:http";
import net from "node:net";
import { test } from "node:test";
import {
  freePort,
  createHomeWithMock,
  listen,
  createHome,
  createMockServer,
  createRawClient,
  waitUntil,
} from "../../support/index.mjs";

const requests = (server) => server.events().filter((event) => event.http);

/** Stands between Postern and a server, to break the connections that are open. */
async function relay(home, server) {
  const pairs = [];
  const listener = net.createServer((near) => {
    const far = net.connect(new URL(server.url).port, "127.0.0.1");
    pairs.push([near, far].map((socket) => socket.on("error", () => {})));
    near.pipe(far).pipe(near);
  });
  const cut = () => pairs.flat().forEach((socket) => socket.destroy());
  home.defer(() => (cut(), listener.close()));
  return {
    url: `http://127.0.0.1:${await listen(listener)}/mcp`,
    cut,
    blackhole: () => pairs.flat().forEach((socket) => socket.unpipe()),
  };
}

test("a host gets no request until it is granted, with its port", async (t) => {
  const { home, server } = await createHomeWithMock(t, { transport: "http" });
  home.serve({ m: server }, { network: { servers: ["127.0.0.1", "127.0.0.1:1"] } });
  const { state, problem } = await home.server("m", "--check");
  assert.equal(state, "blocked");
  assert.ok(problem.includes(server.host), problem);
  await home.runExpectFailure("mcp call mcp.m.echo");
  assert.deepEqual(requests(server), []);

  home.serve({ m: server }, { network: {}, profile: { granted: { level: "allow", hosts: [server.host] } } });
  await home.runExpectSuccess("mcp call mcp.m.echo --profile granted");
  await home.runExpectFailure("mcp call mcp.m.echo");
  assert.equal(server.calls("echo").length, 1, "another profile does not ride on the open connection");
});

test("no header follows a redirect to another origin", async (t) => {
  const home = createHome(t);
  const elsewhere = await createMockServer(home, { transport: "http" });
  const server = await createMockServer(
    home,
    { transport: "http", redirect: elsewhere.url },
    { headers: { "X-Key": "for-one-origin" } },
  );
  home.serve({ m: server }, { network: { servers: [server.host, elsewhere.host] } });
  await home.run("mcp tools m");
  assert.equal(requests(server)[0].headers["x-key"], "for-one-origin");
  assert.doesNotMatch(JSON.stringify(requests(elsewhere)), /for-one-origin/);
});

test("callers share a session; a lost one is opened again and the refused call retried once", async (t) => {
  const { home, server } = await createHomeWithMock(t, { transport: "http" });
  const [one, other] = [await createRawClient(home), await createRawClient(home)];
  await one.text("m__echo");
  await other.text("m__forget");
  assert.equal(server.received("initialize").length, 1);
  assert.equal(await one.text("m__write"), "written");
  assert.equal(server.received("initialize").length, 2);
  assert.ok(server.calls("write").length <= 2);
});

for (const transport of ["http", "sse"]) {
  test(`${transport}: a call whose connection breaks fails, is not sent again, and the next one works`, async (t) => {
    const home = createHome(t);
    const server = await createMockServer(home, { transport });
    const { url, cut } = await relay(home, server);
    home.serve({ m: { url } });
    const client = await createRawClient(home);
    const held = client.failure("m__hold");
    await server.called("hold");
    cut();
    await held;
    await waitUntil(async () => !(await client.call("m__echo")).isError);
    assert.equal(server.calls("hold").length, 1);
  });

  test(`${transport}: connections that went silent, as after sleep, are replaced`, async (t) => {
    const home = createHome(t);
    const { url, blackhole } = await relay(home, await createMockServer(home, { transport }));
    home.serve({ m: { url, timeout: 2 } });
    const client = await createRawClient(home);
    await client.text("m__echo");
    blackhole();
    await client.call("m__echo");
    assert.equal(await client.text("m__echo", { text: "awake" }), "awake");
  });
}

test("a company CA is trusted through SSL_CERT_FILE, and without it the cause is named", async (t) => {
  const home = createHome(t);
  const certify = (name, more) =>
    execFileSync(
      "openssl",
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem${more}`.split(
        " ",
      ),
      { cwd: home.dir, stdio: "pipe" },
    );
  certify("ca", "");
  certify("leaf", " -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE");
  home.serve({
    m: await createMockServer(home, {
      transport: "http",
      tls: { key: home.read("leaf.key"), cert: home.read("leaf.pem") },
    }),
  });

  assert.match(await home.runExpectFailure("mcp tools m"), /certificate/i);
  await home.runExpectSuccess("mcp debug m", { env: { SSL_CERT_FILE: home.path("ca.pem") } });
});

test("a proxy is honoured, and loopback is never proxied", async (t) => {
  const home = createHome(t);
  const proxied = [];
  const proxy = http.createServer((request, response) => (proxied.push(request.url), response.writeHead(502).end()));
  home.defer(() => proxy.close().closeAllConnections());
  const env = { HTTP_PROXY: `http://127.0.0.1:${await listen(proxy)}` };
  // Only the proxy ever sees this name: nothing looks it up.
  home.serve({ local: await createMockServer(home, { transport: "http" }), far: { url: "http://far.invalid/mcp" } });

  await home.runExpectSuccess("mcp call mcp.local.echo", { env });
  assert.deepEqual(proxied, []);
  assert.match(await home.runExpectFailure("mcp tools far", { env }), /502/);
  assert.equal(proxied[0], "http://far.invalid/mcp");
});

test("a server that is down, or is no MCP server, is reported as such", async (t) => {
  const home = createHome(t);
  const site = http.createServer(({ url }, response) =>
    response.writeHead(Number(url.slice(1)), { "content-type": "text/html" }).end("<html>"),
  );
  home.defer(() => site.close().closeAllConnections());
  const base = `http://127.0.0.1:${await listen(site)}`;
  home.serve({
    down: { url: `http://127.0.0.1:${await freePort()}/mcp` },
    absent: { url: `${base}/404` },
    page: { url: `${base}/200` },
    broken: { url: `${base}/500` },
  });
  for (const [name, cause] of Object.entries({
    down: /refused|listen/i,
    absent: /404/,
    page: /html|MCP/i,
    broken: /500/,
  })) {
    assert.match(await home.runExpectFailure(`mcp tools ${name}`), cause);
  }
});

test("credentials go over plain http only to a near address, or one that is granted with its port", async (t) => {
  const home = createHome(t);
  const headers = { Authorization: "Bearer abc" };
  const mcp_servers = {
    far: { url: "http://far.invalid/mcp", headers },
    signsIn: { url: "http://far.invalid/other", oauth: true },
    inQuery: { url: "http://far.invalid/mcp?apiKey=${UNSET:-abc123}" },
    inFront: { url: "http://me:${UNSET:-abc123}@far.invalid/mcp" },
    open: { url: "http://far.invalid/open" },
    near: { url: "http://nas.local/mcp", headers },
    meant: { url: "http://meant.invalid/mcp", headers },
  };
  home.configure({ mcp_servers, network: { servers: ["far.invalid", "nas.local", "meant.invalid:80"] } });
  const blocked = (await home.json("mcp list")).filter(({ state }) => state === "blocked");
  assert.deepEqual(
    blocked.map(({ name }) => name),
    ["far", "signsIn", "inQuery", "inFront"],
  );
  assert.match(blocked[0].problem, /unencrypted.*"far\.invalid:80"/);

  const agent = { backend: "model", model: "m", base_url: "http://far.invalid/v1", api_key: "abc" };
  home.configure({ agent: { agent } });
  assert.match(await home.runExpectFailure("run -p hello"), /unencrypted/);
});
