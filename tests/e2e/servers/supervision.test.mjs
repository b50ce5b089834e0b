import assert from "node:assert/strict";
import { test } from "node:test";
import {
  getServerInfo,
  isProcessAlive,
  createHomeWithMock,
  createHome,
  createMockServer,
  createRawClient,
  sendSignal,
  waitUntil,
} from "../../support/index.mjs";

const worksAgain = (client) => waitUntil(async () => !(await client.call("m__echo")).isError);

for (const habit of ["noisy", "chatty"]) {
  test(`a ${habit} server keeps its link`, async (t) => {
    const { home, server } = await createHomeWithMock(t, { [habit]: true });
    const client = await createRawClient(home);
    for (const text of ["one", "two", "three"]) assert.equal(await client.text("m__echo", { text }), text);
    assert.equal(server.pids().length, 1);
    const lastWords = await client.failure("m__exit");
    assert.ok(lastWords.length < 65_536, "only a tail of its output is kept");
  });
}

const ENDINGS = {
  "postern stop": (home) => home.runExpectSuccess("stop"),
  "SIGKILL of the service": (home) => home.killService(),
  "mcp disable": (home) => home.runExpectSuccess("mcp disable m"),
  "the server's own crash": (home) => home.runExpectFailure("mcp call mcp.m.exit"),
};
for (const [ending, end] of Object.entries(ENDINGS)) {
  test(`no child or grandchild outlives ${ending}, even if it ignores EOF and SIGTERM`, async (t) => {
    const { home, server } = await createHomeWithMock(t, { stubborn: true });
    await home.runExpectSuccess("mcp call mcp.m.echo");
    const family = [server.pids()[0], server.events().find(({ child }) => child).child];
    assert.ok(family.every(isProcessAlive));
    await end(home);
    await waitUntil(() => !family.some(isProcessAlive));
  });
}

test("a server gets time to tidy up after its input closes", async (t) => {
  const { home, server } = await createHomeWithMock(t, { lingers: true });
  await home.runExpectSuccess("mcp call mcp.m.echo");
  await home.runExpectSuccess("stop");
  await waitUntil(() => !isProcessAlive(server.pids()[0]));
  assert.ok(server.events().some(({ tidied }) => tidied));
});

test("a server stays up while a caller that used it is connected, then stops, and starts again on use", async (t) => {
  const { home, server } = await createHomeWithMock(t, {}, { idle_timeout: 0 });
  const client = await createRawClient(home);
  const { pid } = await getServerInfo(client);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  assert.equal((await getServerInfo(client)).pid, pid);
  await client.close();
  await waitUntil(() => !isProcessAlive(pid));
  assert.equal((await home.server("m")).state, "idle");
  await home.runExpectSuccess("mcp call mcp.m.echo");
  assert.notEqual(server.pids().at(-1), pid);
});

test("shared = false gives each connection a process, which ends with it", async (t) => {
  const { home } = await createHomeWithMock(t, {}, { shared: false });
  const [one, other] = [await createRawClient(home), await createRawClient(home)];
  const pids = [(await getServerInfo(one)).pid, (await getServerInfo(other)).pid];
  assert.notEqual(...pids);
  await one.close();
  await waitUntil(() => !isProcessAlive(pids[0]));
  assert.equal((await getServerInfo(other)).pid, pids[1]);
});

test("a crash fails the calls in flight, with its last words; none is sent again, and the server returns", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  const held = client.failure("m__hold");
  await server.called("hold");
  assert.match(await client.failure("m__exit", { last: "out of cheese" }), /exited with\D*3.*out of cheese/s);
  await held;
  await worksAgain(client);
  assert.deepEqual([server.calls("hold").length, server.calls("exit").length], [1, 1]);
  await home.recorded("mcp.m.hold", "failed");
});

test("a server that exits on every start is backed off, and returns once mended", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  await home.runExpectSuccess("mcp tools m");
  await home.runExpectSuccess("stop");
  server.rescript({ crash: "bad config" });
  const client = await createRawClient(home);
  for (let call = 0; call < 30; call++) assert.match(await client.failure("m__echo"), /bad config/);
  assert.ok(server.pids().length < 10, `started ${server.pids().length} times`);
  assert.equal((await home.server("m")).state, "failed");
  server.rescript({});
  await worksAgain(client);
});

test("a start that never ends is stopped at start_timeout", async (t) => {
  const { home, server } = await createHomeWithMock(t, { held: true }, { start_timeout: 1 });
  assert.match(await home.runExpectFailure("mcp tools m"), /1 s|time/);
  await waitUntil(() => !server.pids().some(isProcessAlive));
});

test("a call that times out is cancelled, and never sent again", async (t) => {
  const { home, server } = await createHomeWithMock(t, {}, { timeout: 1 });
  const client = await createRawClient(home);
  assert.match(await client.failure("m__hold"), /time/);
  await server.cancelled();
  server.release();
  await worksAgain(client);
  assert.deepEqual([server.calls("hold").length, server.pids().length], [1, 1]);
  await home.recorded("mcp.m.hold", "timed-out");
});

test("a frozen server costs only its own calls, and is replaced", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home, {}, { timeout: 1 });
  home.serve({ m: server, good: await createMockServer(home) });
  const client = await createRawClient(home);
  const { pid } = await getServerInfo(client);
  sendSignal(pid, "SIGSTOP");
  // More than a pipe holds, so that writing to it blocks.
  const stuck = client.failure("m__write", { text: "x".repeat(1 << 20) });
  await client.text("good__echo");
  await stuck;
  assert.notEqual((await getServerInfo(client)).pid, pid);
  await waitUntil(() => !isProcessAlive(pid));
  assert.deepEqual(server.calls("write"), []);
});

test("a client that stops reading costs only its own calls", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const [deaf, other] = [await createRawClient(home), await createRawClient(home)];
  deaf.child.stdout.pause();
  const calls = Array.from({ length: 20 }, () => deaf.text("m__blob", { bytes: 1 << 20 }));
  await server.called("blob", 20);
  assert.equal(await other.text("m__echo", { text: "still here" }), "still here");
  deaf.child.stdout.resume();
  await Promise.all(calls);
});

test("a server that floods costs only its own calls", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home);
  home.serve({ m: server, good: await createMockServer(home) });
  const [victim, other] = [await createRawClient(home), await createRawClient(home)];
  victim.child.stdout.pause();
  victim.begin("tools/call", { name: "m__flood" });
  await server.called("flood");
  for (let call = 0; call < 20; call++) await other.text("good__echo");
  await home.recorded("mcp.good.echo", "ok");
});
