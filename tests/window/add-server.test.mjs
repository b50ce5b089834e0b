import assert from "node:assert/strict";
import test from "node:test";
import { createHome, createMockServer } from "../support/index.mjs";
import { KEY, openWindow } from "./window.mjs";

const SECRET = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB";

async function paste(window, { command, args }, name) {
  await window.click("Add server");
  await window.fill("Paste or search", [command, ...args].map((word) => `'${word}'`).join(" "));
  await window.press(KEY.enter);
  await window.fill("Name", name);
}

test("a failure shows the server's last lines and keeps the form, which can be mended", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home, { crash: "GITHUB_TOKEN is missing", needs: "GITHUB_TOKEN" });
  const window = await openWindow(home);

  await paste(window, server.entry, "needy");
  assert.deepEqual(server.pids(), []);
  await window.click("Save and connect");
  await window.sees(/did not connect.*GITHUB_TOKEN is missing/, "dialog [role=alert]");
  assert.equal(await window.field("Name"), "needy");
  assert.equal(await window.field("Arguments"), server.entry.args.join("\n"));
  await window.check("wizard-failed");

  await window.fill("Name", "mended");
  await window.click("Add variable");
  await window.fill("Name of variable 1", "GITHUB_TOKEN");
  await window.fill("Value of variable 1", SECRET);
  assert.equal(await window.field("Value of variable 1", "type"), "password");
  await window.sees("Kept in the secret store");
  await window.click("Save and connect");
  await window.sees("mended is connected");

  assert.deepEqual(
    (await home.json("mcp list")).map(({ name }) => name),
    ["mended"],
  );
  assert.match(home.read(home.configFile), /\$\{secret:/);
  assert.deepEqual(home.filesWith(SECRET), []);
});

test("connecting can be cancelled, and leaving then offers to remove the server", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home, { held: true });
  const window = await openWindow(home);

  await paste(window, server.entry, "slow");
  await window.click("Save and connect");
  await window.sees("Connecting to slow");
  await window.until(() => server.pids().length > 0);
  await window.click("Cancel");
  assert.equal(await window.field("Name"), "slow");

  await window.press(KEY.escape);
  await window.click("Remove it");
  await window.sees("No servers yet");
  assert.deepEqual(await home.json("mcp list"), []);
});

test("a remote server is added by hand, and never in place of another", async (t) => {
  const home = createHome(t);
  const [other, remote] = [await createMockServer(home), await createMockServer(home, { transport: "http" })];
  home.serve({ taken: other });
  const window = await openWindow(home);

  await window.click("Add server");
  await window.click("Set up by hand");
  await window.click("Remote");
  await window.fill("Name", "taken");
  await window.fill("URL", remote.url);
  await window.sees(remote.host, "[aria-label='What will be set up']");
  await window.click("Save and connect");
  await window.sees("taken", "dialog [role=alert]");
  assert.doesNotMatch(home.read(home.configFile), /url/);

  await window.fill("Name", "remote");
  await window.click("Add header");
  await window.fill("Name of header 1", "X-Team");
  await window.fill("Value of header 1", "blue");
  await window.click("Save and connect");
  await window.sees("remote is connected");
  assert.equal(remote.received("tools/list")[0].headers["x-team"], "blue");
});
