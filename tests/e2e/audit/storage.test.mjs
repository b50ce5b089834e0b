// Postern's own files when they are damaged, come from a newer version, or cannot be written.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { sendCommand, createHomeWithMock, createHome, POSTERN } from "../../support/index.mjs";

const AUDIT = ".postern/audit/audit.db";

/** A home that has been used, with its service stopped. */
async function used(t) {
  const made = await createHomeWithMock(t);
  const { home } = made;
  await home.runExpectSuccess("mcp call mcp.m.echo");
  await home.recorded("mcp.m.echo", "ok");
  await home.runExpectSuccess("secrets set one", { input: "a-first-value" });
  await home.runExpectSuccess("token create one");
  home.write("project/.postern/config.toml", "[profile.mine]\n");
  await home.runExpectSuccess("trust --yes", { cwd: home.path("project") });
  await sendCommand(home, "set_paused", { paused: true });
  await sendCommand(home, "set_paused", { paused: false });
  await home.runExpectSuccess("stop");
  return made;
}

test("a damaged audit is kept aside, and calls are recorded again", async (t) => {
  const { home } = await used(t);
  const damage = "this was a database once ".repeat(100);
  for (const name of fs.readdirSync(home.path(".postern/audit"))) fs.rmSync(home.path(".postern/audit", name));
  home.write(AUDIT, damage);
  await home.runExpectSuccess("mcp call mcp.m.about");
  await home.recorded("mcp.m.about", "ok");
  assert.match(home.filesWith(damage).join(), /^audit\/damaged-\d+\.db$/);
});

test("a newer audit is left as it is, and no call goes unrecorded", async (t) => {
  const { home, server } = await used(t);
  execFileSync("sqlite3", [home.path(AUDIT), "PRAGMA user_version = 99"]);
  const before = fs.readFileSync(home.path(AUDIT));
  assert.match(await home.runExpectFailure("mcp call mcp.m.write"), /audit\.db.*newer/);
  assert.deepEqual(server.calls("write"), []);
  assert.ok(before.equals(fs.readFileSync(home.path(AUDIT))));
});

const CHANGES = {
  "secrets.json": "secrets set two",
  "tokens.json": "token create two",
  "workspaces.json": "trust revoke",
};
const FAULTS = {
  newer: (text) => JSON.stringify({ ...JSON.parse(text), version: 99 }),
  "half-written": (text) => text.slice(0, text.length >> 1),
};
for (const [name, change] of Object.entries(CHANGES)) {
  for (const [fault, spoil] of Object.entries(FAULTS)) {
    test(`a ${fault} ${name} is named, and never overwritten`, async (t) => {
      const { home } = await used(t);
      const file = `.postern/data/${name}`;
      const spoiled = spoil(home.read(file));
      home.write(file, spoiled, 0o600);
      const output = await home.runExpectFailure(change, { input: "a-second-value", cwd: home.path("project") });
      assert.ok(output.includes(name), output);
      assert.equal(/newer/.test(output), fault === "newer", output);
      await home.runExpectSuccess("stop");
      assert.equal(home.read(file), spoiled);
    });
  }
}

test("a home that cannot be written is named, used or not", async (t) => {
  for (const home of [createHome(t), (await used(t)).home]) {
    // A mount, because root ignores a folder's mode.
    const confined = ["--dev-bind", "/", "/", "--ro-bind", home.data, home.data, POSTERN];
    for (const args of [["start"], ["serve"], ["mcp", "list"]]) {
      const { code, output } = await home.spawn("bwrap", [...confined, ...args]).ended;
      assert.equal(code, 1, output);
      assert.ok(output.includes(home.data) && output.includes("Read-only"), output);
    }
  }
});
