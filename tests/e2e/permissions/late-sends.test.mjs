// No call is sent to a server after its caller cancelled or a pause returned.
import assert from "node:assert/strict";
import { test } from "node:test";
import { suspendProcess } from "../../support/gateway.mjs";
import {
  getServerInfo,
  sendCommand,
  createHomeWithMock,
  createHome,
  createMockServer,
  waitForApproval,
  withTimeout,
  createRawClient,
  waitUntil,
} from "../../support/index.mjs";

/** Larger than the buffer of a server's stdin, so that later calls stay queued in the service. */
const PIPE_FILLER_BYTES = 4 << 20;

/** Suspends the server `m`, and queues three calls of `write` for it. */
async function queueCallsForSuspendedServer(t) {
  const home = createHome(t);
  const server = await createMockServer(home);
  home.serve({ m: server, other: await createMockServer(home) });
  const client = await createRawClient(home);
  const resumeServer = suspendProcess(home, (await getServerInfo(client)).pid);

  client.begin("tools/call", { name: "m__blob", arguments: { bytes: 1, filler: "x".repeat(PIPE_FILLER_BYTES) } });
  await home.recorded("mcp.m.blob", "running");
  // A round trip to another server gives the service time to dispatch the earlier requests.
  await client.text("other__echo");
  const calls = [1, 2, 3].map((index) => client.begin("tools/call", { name: "m__write", arguments: { index } }));
  await client.text("other__echo");
  return { home, server, client, calls, resumeServer };
}

const listWrites = (server) => server.calls("write").map(({ params }) => params.arguments);

test("calls cancelled while queued for a suspended server are not sent", async (t) => {
  const { home, server, client, calls, resumeServer } = await queueCallsForSuspendedServer(t);
  await client.cancel(calls[0].id);
  await client.cancel(calls[2].id);
  const countCancelled = async () =>
    (await home.json("audit list")).filter((row) => row.outcome === "cancelled").length;
  await waitUntil(async () => (await countCancelled()) === 2, "two cancelled calls in the audit");

  resumeServer();
  await withTimeout(calls[1].reply, "the call that was not cancelled");
  await client.text("m__echo");
  assert.deepEqual(listWrites(server), [{ index: 2 }]);
});

test("calls queued for a suspended server are not sent after a pause", async (t) => {
  const { home, server, calls, resumeServer } = await queueCallsForSuspendedServer(t);
  await home.runExpectSuccess("pause");

  resumeServer();
  const replies = await withTimeout(Promise.all(calls.map(({ reply }) => reply)), "the queued calls");
  assert.deepEqual(listWrites(server), []);
  for (const { result, line } of replies) assert.equal(result?.isError, true, line);
});

test("a call that waits for logging/setLevel is not sent after a pause", async (t) => {
  const { home, server } = await createHomeWithMock(t, { holdLogLevel: true });
  const client = await createRawClient(home);
  await client.result("logging/setLevel", { level: "debug" });
  const pendingResult = client.call("m__write");
  await waitUntil(() => server.received("logging/setLevel").length > 0, "the server to receive logging/setLevel");

  await sendCommand(home, "set_paused", { paused: true });
  server.release();
  const result = await pendingResult;
  assert.deepEqual(listWrites(server), []);
  assert.equal(result.isError, true);
});

test("a batch that waits for approval is withdrawn when its HTTP client disconnects", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  home.serve({ m: server }, { profile: { default: { ask_timeout: 600 } } });
  const client = await createRawClient(home, { http: await home.json("token create test"), revision: "2025-03-26" });
  const request = { jsonrpc: "2.0", id: "batched", method: "tools/call", params: { name: "m__write" } };
  client.write(JSON.stringify([request]), request);
  const approval = await waitForApproval(home);

  client.streams.get(request.id).destroy();
  await waitUntil(
    async () => (await sendCommand(home, "list_approvals")).waiting.length === 0,
    "the approval to be withdrawn",
  );
  await home.runExpectFailure(`approvals allow ${approval.id}`);
  await client.text("m__echo");
  assert.deepEqual(listWrites(server), []);
});
