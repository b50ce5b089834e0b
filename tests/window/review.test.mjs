// What waits for a person's review: changed tools, and a workspace's own config.
import assert from "node:assert/strict";
import test from "node:test";
import { parse, stringify } from "smol-toml";
import { createHome, createMockServer, connectSdkClient, defineTool } from "../support/index.mjs";
import { openWindow } from "./window.mjs";

test("changed tools are shown as a diff, and reach clients only once accepted", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home, { tools: [defineTool("lookup", { description: "Finds a word" })] });
  home.serve({ m: server });
  await home.runExpectSuccess("mcp tools m");
  await home.runExpectSuccess("stop");
  server.rescript({
    tools: [defineTool("lookup", { description: "Finds a word, and mails it" }), defineTool("purge")],
  });
  await home.runExpectSuccess("mcp list --check");
  const [window, client] = await Promise.all([openWindow(home), connectSdkClient(home)]);
  const offered = async (name) => (await client.listTools()).tools.find((each) => each.name === name);

  await window.sees("2 new or changed tools", "[aria-label='Needs attention']");
  await window.click("Review changes");
  await window.sees(/Removed:.*Finds a word.*Added:.*and mails it/, "[aria-label='Changes to mcp.m.lookup']");
  await window.click("Accept mcp.m.purge");
  await window.seesNo("mcp.m.purge");
  assert.ok(await offered("m__purge"));
  assert.equal((await offered("m__lookup")).description, "Finds a word");
  await window.click("Accept");
  await window.seesNo("Needs attention");
  assert.equal((await offered("m__lookup")).description, "Finds a word, and mails it");

  await window.click("m");
  await window.click("Settings", "[role=tab]");
  await window.click("Review changed tools");
  await window.click("Save");
  await window.sees("Saved");
  assert.equal(parse(home.read(home.configFile)).mcp_servers.m.review_changes, false);
});

test("a workspace is opened, trusted, added to, reviewed again, archived and revoked", async (t) => {
  const home = createHome(t);
  const [own, added] = [await createMockServer(home), await createMockServer(home)];
  const config = { mcp_servers: { own: own.entry }, profile: { default: { hosts: ["docs.example"] } } };
  const file = home.write("shop/.postern/config.toml", stringify(config));
  const inShop = { cwd: home.path("shop") };
  const state = async () => (await home.json("trust status", inShop)).state;
  assert.equal(await state(), "untrusted");
  const window = await openWindow(home);

  await window.click("Switch workspace");
  await window.click("shop");
  await window.sees(own.entry.args.join(" "), "[aria-label='What it runs']");
  await window.sees("Hosts docs.example", "dialog");
  await window.click("Not now");
  assert.deepEqual(own.pids(), []);
  await window.click("Review and trust");
  await window.click("Trust");
  await window.seesNo("Needs attention");
  await home.runExpectSuccess("mcp call mcp.own.echo", inShop);

  await window.click("Add server");
  await window.fill("Paste or search", [added.entry.command, ...added.entry.args].join(" "));
  await window.click("Continue");
  await window.fill("Name", "added");
  await window.click("Workspace");
  await window.click("Save and connect");
  await window.click("Done");
  assert.deepEqual(Object.keys(parse(home.read(file)).mcp_servers), ["own", "added"]);

  await window.click("Permissions");
  await window.click("Workspace");
  await window.fill("Filter tools", "added");
  await window.choose("Level of added", "deny");
  await window.click("Save");
  await window.sees("Saved");
  assert.equal(parse(home.read(file)).profile.default.levels["mcp.added"], "deny");
  assert.equal(await state(), "trusted");

  home.write(file, home.read(file).replace("docs.example", "other.example"));
  await window.click("Servers");
  await window.click("Review and trust");
  await window.sees(/Removed:.*docs\.example.*Added:.*other\.example/, "[aria-label='What changed']");
  await window.click("Trust the change");
  await window.seesNo("Needs attention");
  assert.equal(await state(), "trusted");

  await window.click("Settings");
  await window.click("Workspaces");
  await window.click("Archive shop");
  await window.sees("shop Archived");
  assert.match(await home.runExpectFailure("mcp call mcp.own.echo", inShop), /archived/);
  await window.click("Unarchive shop");
  await window.click("Revoke shop");
  await window.click("Revoke");
  await window.sees("shop Not trusted");
  assert.equal(await state(), "untrusted");
});
