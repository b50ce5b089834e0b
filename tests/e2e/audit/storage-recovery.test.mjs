// Recovery from a corrupt audit database, and from files that are deleted while the service runs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { spawnService } from "../../support/gateway.mjs";
import { isProcessAlive, createHomeWithMock, createRawClient, waitUntil } from "../../support/index.mjs";

const AUDIT_DATABASE = ".postern/audit/audit.db";
const SOCKET = ".postern/run/service.sock";

/** Overwrites the root page of the table or index `objectName` with zeros. */
function zeroRootPage(databaseFile, objectName) {
  const queryNumber = (sql) => Number(execFileSync("sqlite3", [databaseFile, sql], { encoding: "utf8" }));
  const pageSize = queryNumber("PRAGMA page_size");
  const pageNumber = queryNumber(`SELECT rootpage FROM sqlite_schema WHERE name = '${objectName}'`);
  assert.ok(pageNumber > 1, `${databaseFile} has no table or index named ${objectName}`);
  const contents = fs.readFileSync(databaseFile);
  fs.writeFileSync(databaseFile, contents.fill(0, (pageNumber - 1) * pageSize, pageNumber * pageSize));
}

for (const objectName of ["calls", "running_calls", "payloads"]) {
  test(`an audit database with a zeroed page in ${objectName} is kept aside, and calls are recorded`, async (t) => {
    const { home } = await createHomeWithMock(t);
    await home.runExpectSuccess("mcp call mcp.m.echo");
    await home.recorded("mcp.m.echo", "ok");
    await home.runExpectSuccess("stop");
    zeroRootPage(home.path(AUDIT_DATABASE), objectName);

    await home.runExpectSuccess("mcp call mcp.m.write");
    const isDamagedCopy = (name) => /^damaged-\d+\.db$/.test(name);
    await waitUntil(() => fs.readdirSync(home.path(".postern/audit")).some(isDamagedCopy), "audit.db to be kept aside");
    await home.recorded("mcp.m.write", "ok");
  });
}

for (const deletedPath of [AUDIT_DATABASE, ".postern/audit"]) {
  test(`calls are recorded durably after ${deletedPath} is deleted`, async (t) => {
    const { home } = await createHomeWithMock(t);
    const client = await createRawClient(home);
    await client.text("m__echo");
    await home.recorded("mcp.m.echo", "ok");

    fs.rmSync(home.path(deletedPath), { recursive: true, maxRetries: 5 });
    await client.text("m__write");
    await home.recorded("mcp.m.write", "ok");
    await home.runExpectSuccess("restart");
    assert.equal((await home.json("audit list --tool mcp.m.write")).length, 1);
  });
}

for (const deletedPath of [SOCKET, ".postern/run"]) {
  async function deleteUnderService(t) {
    const { home, server } = await createHomeWithMock(t);
    const service = await spawnService(home);
    const client = await createRawClient(home);
    await client.text("m__echo");
    fs.rmSync(home.path(deletedPath), { recursive: true, maxRetries: 5 });
    return { home, server, service, client };
  }

  test(`the running service recreates its socket after ${deletedPath} is deleted`, async (t) => {
    const { home, service } = await deleteUnderService(t);
    await waitUntil(() => fs.existsSync(home.path(SOCKET)), "the socket to be recreated");
    await waitUntil(async () => (await home.json("status")).pid === service.pid, "the original service to answer");
    assert.equal(fs.statSync(home.path(".postern/run")).mode & 0o077, 0);
  });

  test(`a pause right after ${deletedPath} is deleted applies to connected clients`, async (t) => {
    const { home, server, service, client } = await deleteUnderService(t);
    await home.runExpectSuccess("pause");
    await client.failure("m__write");
    assert.deepEqual(server.calls("write"), []);
    assert.partialDeepStrictEqual(await home.json("status"), { pid: service.pid, paused: true });
  });

  test(`a second service started right after ${deletedPath} is deleted exits`, async (t) => {
    const { home, service } = await deleteUnderService(t);
    await home.run("serve");
    assert.ok(isProcessAlive(service.pid));
    await waitUntil(async () => (await home.json("status")).pid === service.pid, "the original service to answer");
  });
}
