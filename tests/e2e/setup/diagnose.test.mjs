import assert from "node:assert/strict";
import { test } from "node:test";
import { createHomeWithMock, createHome, createMockServer } from "../../support/index.mjs";

const failures = (steps) => steps.filter(({ ok }) => !ok);

test("list --check connects, and gives each server's state and cause", async (t) => {
  const home = createHome(t);
  const [good, crash, off] = [
    await createMockServer(home),
    await createMockServer(home, { crash: "no database" }),
    await createMockServer(home, {}, { enabled: false }),
  ];
  home.serve({ good, crash, off, missing: { command: "no-such-uvx" } });
  const rows = Object.fromEntries((await home.json("mcp list --check")).map((row) => [row.name, row]));
  assert.deepEqual(
    ["good", "crash", "off", "missing"].map((name) => rows[name].state),
    ["connected", "failed", "disabled", "failed"],
  );
  assert.match(rows.missing.problem, /no-such-uvx.*not installed/);
  assert.match(JSON.stringify(rows.crash), /exited with\D*1.*no database/);
  assert.match(await home.runExpectSuccess("mcp list"), /✗ +crash/);
  assert.deepEqual(off.pids(), []);
});

for (const transport of ["stdio", "http", "sse"]) {
  test(`debug passes every step for a healthy ${transport} server`, async (t) => {
    const { home } = await createHomeWithMock(t, { transport });
    const steps = JSON.parse(await home.runExpectSuccess("mcp debug m --json"));
    assert.ok(steps.length > 1 && steps.every(({ step, ok, detail }) => step && ok && typeof detail === "string"));
  });
}

test("debug stops at the failure with the server's last lines, and tries afresh at once", async (t) => {
  const { home, server } = await createHomeWithMock(t, { crash: "no database" });
  assert.match(await home.runExpectFailure("mcp debug m"), /exited with\D*1.*no database/s);
  server.rescript({});
  await home.runExpectSuccess("mcp debug m");
});

for (const [how, crash] of [
  ["names it", "ACME_REGION is not set"],
  ["does not name it", "cannot start"],
]) {
  test(`debug finds the variable that was withheld from a server that ${how}`, async (t) => {
    const { home, server } = await createHomeWithMock(t, { crash, needs: "ACME_REGION" });
    const env = { A_DECOY: "1", ACME_REGION: "north", OTHER_TOKEN: "not-for-this-server", Z_DECOY: "1" };
    const fixes = failures(await home.json("mcp debug m", { env })).flatMap(({ fix }) => fix ?? []);
    assert.deepEqual(fixes, [{ kind: "pass-variable", server: "m", variable: "ACME_REGION" }]);
    assert.doesNotMatch(JSON.stringify(server.events()), /not-for-this-server/);
    home.serve({ m: { ...server.entry, inherit_env: ["ACME_REGION"] } });
    await home.runExpectSuccess("mcp debug m", { env });
  });
}

test("doctor passes a healthy home, and fails a broken config", async (t) => {
  const { home } = await createHomeWithMock(t);
  assert.deepEqual(failures(JSON.parse(await home.runExpectSuccess("doctor --json"))), []);
  home.configure("[oops");
  assert.match(await home.runExpectFailure("doctor"), /config\.toml/);
});
