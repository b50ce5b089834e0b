// Idle connections and unread replies use a bounded number of descriptors and a bounded amount of memory.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { getPeakMemoryMib, spawnService } from "../../support/gateway.mjs";
import {
  createHomeWithMock,
  withTimeout,
  createRawClient,
  startServiceWithControlledClock,
  waitUntil,
} from "../../support/index.mjs";

const MIB = 1 << 20;
/** A write that takes longer means that the service applies backpressure. */
const WRITE_TIMEOUT_MS = 1000;

/** Opens a TCP connection to the HTTP endpoint at `url`, and discards what it receives. */
async function openConnection(home, url) {
  const { hostname, port } = new URL(url);
  const socket = net.connect(Number(port), hostname).resume();
  home.defer(() => socket.destroy());
  await withTimeout(once(socket, "connect"), `a connection to ${url}`);
  // The service may close it with a reset.
  socket.on("error", () => {});
  return socket;
}

test("a connection without a complete header is closed, and an authenticated stream stays open", async (t) => {
  const { home } = await createHomeWithMock(t);
  const advanceClock = await startServiceWithControlledClock(home);
  const http = await home.json("token create test");
  const silentSocket = await openConnection(home, http.url);
  const partialSocket = await openConnection(home, http.url);
  partialSocket.write("POST /mcp HTTP/1.1\r\nHost: localhost\r\n");
  const client = await createRawClient(home, { http });
  await client.subscribe("mock://note");

  await advanceClock(11);
  await waitUntil(() => silentSocket.closed && partialSocket.closed, "both idle connections to be closed");
  await client.text("m__touch", { uri: "mock://note" });
  await client.notified("resources/updated");
});

test("more idle connections than descriptors do not lock out a client with a token", async (t) => {
  const descriptorLimit = 1024;
  const { home } = await createHomeWithMock(t);
  const { pid } = await spawnService(home);
  const http = await home.json("token create test");
  const earlierClient = await createRawClient(home, { http });
  await earlierClient.subscribe("mock://note");
  execFileSync("prlimit", [`--pid=${pid}`, `--nofile=${descriptorLimit}`]);

  const idleSockets = [];
  for (let index = 0; index < descriptorLimit + 50; index++) idleSockets.push(await openConnection(home, http.url));

  const laterClient = await withTimeout(createRawClient(home, { http }), "the handshake of a client with a token");
  await laterClient.text("m__touch", { uri: "mock://note" });
  await earlierClient.notified("resources/updated");
  assert.deepEqual([idleSockets[0].closed, idleSockets.at(-1).closed], [true, false]);
});

test("the limit on unread replies also applies to batches", async (t) => {
  const batchCount = 48;
  const { home, server } = await createHomeWithMock(t);
  const otherClient = await createRawClient(home);
  const blockedClient = await createRawClient(home, { revision: "2025-03-26" });
  await blockedClient.text("m__echo");
  blockedClient.child.stdout.pause();
  home.defer(() => blockedClient.child.stdout.destroy());

  const params = { name: "m__blob", arguments: { bytes: 8 * MIB } };
  for (let index = 0; index < batchCount; index++) {
    blockedClient.write(JSON.stringify([{ jsonrpc: "2.0", id: `batch-${index}`, method: "tools/call", params }]));
    // The server replies in order, so this also waits for the replies to earlier batches.
    await otherClient.text("m__echo");
  }
  const sentCount = server.calls("blob").length;
  assert.ok(sentCount > 0 && sentCount <= 40, `${sentCount} of ${batchCount} calls with 8 MiB replies were sent`);
});

test("error replies to a client that never reads do not accumulate", async (t) => {
  const { home } = await createHomeWithMock(t);
  const { pid } = await spawnService(home);
  const socket = net.connect(home.path(home.data, "run/service.sock"));
  home.defer(() => socket.destroy());
  const context = { name: "test", is_window: false, scope: {}, folder: home.dir, env: home.env };
  socket.write(`${JSON.stringify({ context, purpose: { mcp: { wait: false, resumed: false } } })}\n`);
  // The service may disconnect this client.
  socket.on("error", () => {});

  // Each reply repeats the id of its request.
  const padding = "x".repeat(MIB);
  let sentCount = 0;
  for (; sentCount < 640; sentCount++) {
    const line = `{"jsonrpc":"2.0","id":"${sentCount}-${padding}","method":"no/such/method"}\n`;
    const write = new Promise((resolve) => socket.write(line, (error) => resolve(!error)));
    const isWritten = await Promise.race([write, sleep(WRITE_TIMEOUT_MS, false)]);
    if (!isWritten) break;
  }

  assert.ok(sentCount > 0, "the service read no request");
  await home.runExpectSuccess("mcp call mcp.m.echo");
  const peakMemoryMib = getPeakMemoryMib(pid);
  assert.ok(peakMemoryMib < 512, `the service's peak memory is ${peakMemoryMib} MiB after ${sentCount} requests`);
});
