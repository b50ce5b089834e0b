import assert from "node:assert/strict";
import fs from "node:fs";
import net from "node:net";
import { test } from "node:test";
import {
  getServerInfo,
  isProcessAlive,
  ERAS,
  createHomeWithMock,
  createHome,
  withTimeout,
  POSTERN,
  createRawClient,
  sendSignal,
  waitUntil,
} from "../../support/index.mjs";

test("status starts nothing; start, restart and stop do what they say", async (t) => {
  const home = createHome(t);
  assert.match(await home.runExpectSuccess("status"), /not running|stopped/i);
  assert.equal((await home.json("status")).running, false);

  await home.runExpectSuccess("start");
  const first = await home.json("status");
  assert.ok(first.running && isProcessAlive(first.pid));
  await home.runExpectSuccess("start");
  assert.equal((await home.json("status")).pid, first.pid);

  await home.runExpectSuccess("restart");
  const second = await home.json("status");
  assert.notEqual(second.pid, first.pid);
  await home.runExpectSuccess("stop");
  assert.equal((await home.json("status")).running, false);
  await waitUntil(() => !isProcessAlive(first.pid) && !isProcessAlive(second.pid));
  await home.runExpectSuccess("stop");
});

test("serve stays in the foreground, alone, and ends its servers on SIGTERM", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const service = home.spawn(POSTERN, ["serve"]);
  await waitUntil(async () => (await home.json("status")).pid === service.pid);
  assert.match((await home.run("serve")).output, /already/i);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  service.kill("SIGTERM");
  assert.equal((await withTimeout(service.ended, "the service to end")).code, 0);
  await waitUntil(() => !isProcessAlive(server.pids()[0]));
});

test("ten clients racing to start share one service and one server", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const race = async () => (await getServerInfo(await createRawClient(home))).pid;
  assert.deepEqual([...new Set(await Promise.all(Array.from({ length: 10 }, race)))], server.pids());
  assert.equal(server.pids().length, 1);
  assert.equal((await home.json("status")).clients.length, 10);
});

test("the service outlives the client that started it", async (t) => {
  const { home } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  const { pid } = await home.json("status");
  assert.equal((await client.close()).code, 0);
  assert.equal((await home.json("status")).pid, pid);
});

test("two homes share nothing", async (t) => {
  const { home } = await createHomeWithMock(t);
  const other = createHome(t);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  assert.deepEqual(await other.json("mcp list"), []);
  assert.deepEqual(await other.json("audit list"), []);
  assert.notEqual((await other.json("status")).pid, (await home.json("status")).pid);
});

test("a client with a stripped environment finds the service from its home alone", async (t) => {
  const { home } = await createHomeWithMock(t);
  await home.runExpectSuccess("start");
  const env = Object.fromEntries(Object.keys(home.env).map((name) => [name, name === "HOME" ? home.dir : undefined]));
  assert.equal(await (await createRawClient(home, { env })).text("m__echo", { text: "hi" }), "hi");
  assert.equal((await home.json("audit list")).length, 1);
});

test("a first run needs no files, and keeps its own from other users", async (t) => {
  const home = createHome(t);
  fs.rmSync(home.data, { recursive: true });
  assert.deepEqual(await (await createRawClient(home)).tools(), []);
  assert.match((await home.run("mcp list")).output, /mcp add/);
  assert.equal(fs.statSync(home.data).mode & 0o077, 0);
});

for (const era of ERAS) {
  test(`${era}: after SIGKILL in mid-call the call fails once, is on record, and the client carries on`, async (t) => {
    const { home, server } = await createHomeWithMock(t);
    const client = await createRawClient(home, { era });
    await client.subscribe("mock://note");
    const pending = client.request("tools/call", { name: "m__hold", arguments: { mark: 1 } });
    await server.called("hold");
    await home.killService();

    const reply = await pending;
    assert.ok(reply.error || reply.result.isError, reply.line);
    assert.equal(await client.text("m__echo", { text: "back" }), "back");
    assert.deepEqual((await home.recorded("mcp.m.hold", "interrupted")).arguments, { mark: 1 });
    assert.equal(server.calls("hold").length, 1);

    await waitUntil(
      async () => (await client.text("m__touch", { uri: "mock://note" }), client.seen("resources/updated")[0]),
    );
    const replies = client.received.filter(({ method }) => !method).map(({ id }) => id);
    assert.deepEqual(replies, [...new Set(replies)], "the replayed handshake is not answered twice");
  });
}

test("a client that dies costs the others nothing", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const [doomed, other] = [await createRawClient(home), await createRawClient(home)];
  doomed.begin("tools/call", { name: "m__hold" });
  await server.called("hold");
  sendSignal(doomed.child.pid);
  await server.cancelled();
  await home.recorded("mcp.m.hold", "cancelled");
  assert.equal((await getServerInfo(other)).pid, server.pids()[0]);
});

test("wrong usage exits with 2 and a failure with 1", async (t) => {
  const { home } = await createHomeWithMock(t);
  for (const line of ["frobnicate", "mcp tools", "mcp list --nope", "audit list --limit many", "mcp add x"]) {
    assert.equal((await home.run(line)).code, 2, line);
  }
  for (const command of ["tools", "remove", "enable", "disable", "debug"]) {
    assert.match(await home.runExpectFailure(`mcp ${command} ghost`), /ghost/);
  }
});

test("a script that pipes its requests in gets every reply before the bridge exits", async (t) => {
  const { home } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  const { reply } = client.begin("tools/call", { name: "m__echo", arguments: { text: "last" } });
  await client.close();
  assert.match((await withTimeout(reply, "the last reply")).line, /last/);
});

test("an idle client does not undo postern stop, and its next call works", async (t) => {
  const { home } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  await client.text("m__echo");
  await home.runExpectSuccess("stop");
  assert.equal((await home.json("status")).running, false);
  await client.text("m__echo");
});

test("stop waits for a service that still greets after it has agreed to stop", async (t) => {
  const home = createHome(t);
  const lock = home.spawn("flock", [home.write(".postern/run/service.lock", ""), "sh", "-c", "echo held; cat"]);
  fs.chmodSync(home.folder(".postern/run"), 0o700);
  await waitUntil(() => lock.output());
  let greeted = 0;
  const lingering = net.createServer((socket) => {
    greeted++;
    socket.on("error", () => {}).end('{"build":{"version":[9],"modified":0},"pid":1}\n{"reply":null}\n');
  });
  lingering.listen(home.path(".postern/run/service.sock"));
  const stop = home.spawn(POSTERN, ["stop"]);
  const waitsForLock = () =>
    new RegExp(`-> FLOCK +\\w+ +WRITE +${stop.pid} `).test(fs.readFileSync("/proc/locks", "utf8"));
  await waitUntil(() => stop.exitCode !== null || (greeted === 2 && waitsForLock()));
  lingering.close();
  assert.equal(stop.exitCode, null);
  lock.stdin.end();
  assert.equal((await stop.ended).code, 0);
});

test("a home too long for a socket's path still works", async (t) => {
  const home = createHome(t);
  home.env.POSTERN_HOME = home.folder("long-".repeat(30));
  await home.runExpectSuccess("mcp add m -- x");
  assert.equal((await home.server("m")).layer, "user");
});
