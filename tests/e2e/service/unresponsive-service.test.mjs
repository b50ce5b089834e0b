// A service that is suspended with SIGSTOP.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { spawnService, suspendProcess } from "../../support/gateway.mjs";
import { isProcessAlive, createHomeWithMock, createRawClient, getResultText, waitUntil } from "../../support/index.mjs";

async function createSuspendedService(t) {
  const { home, server } = await createHomeWithMock(t);
  const { pid } = await spawnService(home);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  return { home, server, pid, resumeService: suspendProcess(home, pid) };
}

// Each test waits for a timeout, so they run concurrently.
describe("a suspended service", { concurrency: true }, () => {
  test("makes status and doctor fail, and is left running by both", async (t) => {
    const { home, pid, resumeService } = await createSuspendedService(t);
    await Promise.all([home.runExpectFailure("status"), home.runExpectFailure("doctor")]);
    resumeService();
    assert.equal((await home.json("status")).pid, pid);
  });

  test("is terminated by stop, with its servers", async (t) => {
    const { home, server, pid } = await createSuspendedService(t);
    await home.runExpectSuccess("stop");
    await waitUntil(() => ![pid, ...server.pids()].some(isProcessAlive), "the service and its server to exit");
    assert.equal((await home.json("status")).running, false);
  });

  test("is replaced by restart", async (t) => {
    const { home, pid } = await createSuspendedService(t);
    await home.runExpectSuccess("restart");
    assert.equal(isProcessAlive(pid), false);
    assert.equal((await home.json("status")).running, true);
    await home.runExpectSuccess("mcp call mcp.m.echo");
  });

  test("delivers a reply that arrived before the call's timeout once it resumes", async (t) => {
    const timeoutSeconds = 4;
    const { home, server } = await createHomeWithMock(t, {}, { timeout: timeoutSeconds });
    const { pid } = await spawnService(home);
    const client = await createRawClient(home);
    const pendingResult = client.call("m__hold");
    await server.called("hold");

    const resumeService = suspendProcess(home, pid);
    server.release();
    await sleep(timeoutSeconds * 1000 + 200);
    resumeService();

    assert.equal(getResultText(await pendingResult), "released");
    await home.recorded("mcp.m.hold", "ok");
  });
});
