import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { createHomeWithMock, createHome, POSTERN, waitUntil } from "../../support/index.mjs";

test("logs is empty for a new home, and does not start the service", async (t) => {
  const home = createHome(t);
  assert.deepEqual(await home.json("logs"), []);
  assert.equal((await home.json("status")).running, false);
});

test("logs shows service and server events after the service has stopped", async (t) => {
  const { home } = await createHomeWithMock(t);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  await home.runExpectSuccess("stop");
  assert.match(
    await home.runExpectSuccess("logs"),
    /service started[^]*started as process \d+ server="m"[^]*service stopped/,
  );
});

test("POSTERN_LOG sets the filter, and an invalid filter is reported", async (t) => {
  const home = createHome(t);
  await home.runExpectSuccess("start", { env: { POSTERN_LOG: "postern=warn" } });
  await home.runExpectSuccess("stop");
  assert.deepEqual(await home.json("logs"), []);

  await home.runExpectSuccess("start", { env: { POSTERN_LOG: "postern=loud" } });
  await home.runExpectSuccess("stop");
  assert.match(await home.runExpectSuccess("logs"), /WARN .*POSTERN_LOG[^]*service started/);
});

test("a stored secret is redacted in the log", async (t) => {
  const home = createHome(t);
  const secret = "s3cr3t-4f81c09e27";
  await home.runExpectSuccess("secrets set program", { input: secret });
  await home.runExpectSuccess("restart");
  home.serve({ broken: { command: "/nonexistent/${secret:program}" } });
  await home.runExpectFailure("mcp call mcp.broken.echo");
  await home.runExpectSuccess("stop");
  assert.match(await home.runExpectSuccess("logs"), /nonexistent.*server="broken"/);
  assert.deepEqual(home.filesWith(secret), []);
});

test("the log rotates at 1 MiB, and --follow continues across the rotation", async (t) => {
  const home = createHome(t);
  const logPath = path.join(home.data, "service.log");
  const previousContent = `${"x".repeat(1023)}\n`.repeat(1024);
  fs.writeFileSync(logPath, previousContent);
  const follower = home.spawn(POSTERN, ["logs", "--follow"]);
  await waitUntil(() => follower.output() === previousContent);

  await home.runExpectSuccess("start");
  await waitUntil(() => follower.output().includes("service started"));
  assert.equal(fs.readFileSync(`${logPath}.1`, "utf8"), previousContent);
  assert.ok(fs.statSync(logPath).size < 1024);
  assert.ok((await home.runExpectSuccess("logs")).startsWith(previousContent));
});
