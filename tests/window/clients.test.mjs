import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { createHome, createMockServer, getResultText } from "../support/index.mjs";
import { CONFIGS, startAsCursor, threeClients, TOKEN } from "./onboarding.mjs";
import { KEY, openWindow } from "./window.mjs";

test("three clients' configs lead to a first real call in at most six clicks", async (t) => {
  const home = createHome(t);
  const { note, github, search, old } = await threeClients(home);
  const window = await openWindow(home, { heading: "Welcome to Postern" });
  await window.run(() => {
    window.clicks = 0;
    addEventListener("mousedown", () => (window.clicks += 1), true);
  });

  await window.sees("We found 4 servers in Claude Desktop, Cursor and Codex");
  await window.sees(github.entry.args[1]);
  await window.sees("Deny echo", "[aria-label='Levels of search']");
  assert.ok(!(await window.text()).includes(TOKEN));
  assert.deepEqual([...github.pids(), ...search.pids()], [], "nothing runs before the user confirms");
  await window.click("Import 4 servers");
  await window.sees("3 of 3 connected");
  assert.deepEqual(
    [github, search, old].map((server) => server.pids().length),
    [1, 1, 0],
  );

  await window.click("Continue");
  await window.click("Connect 3 clients");
  await window.sees("Waiting for a call");
  const client = await startAsCursor(home);
  const names = (await client.listTools()).tools.map(({ name }) => name);
  assert.ok(names.includes("github__echo") && !names.includes("search__echo"), String(names));
  const read = await client.callTool({ name: "files__read_text_file", arguments: { path: note } });
  assert.equal(getResultText(read), "the gate is open");
  await window.sees(/Allow mcp\.files\.read_text_file Done From cursor/, "[aria-label='The call']");
  const clicks = await window.run(() => window.clicks);
  assert.ok(clicks > 0 && clicks <= 6, `${clicks} clicks`);
  assert.ok(!home.read(CONFIGS.claude).includes(TOKEN));
  assert.deepEqual(home.filesWith(TOKEN), []);

  const starters = () => fs.readdirSync(home.folder(".config/autostart"));
  assert.deepEqual(starters(), []);
  await window.click("Start at login");
  await window.until(() => starters().length === 1);
  await window.click("Done");
  await window.click("Clients");
  await window.sees(/Running Connected as default · 3 servers · Last call: /, "[aria-label=Cursor]");
  await window.sees("No call yet", "[aria-label=Codex]");
  await window.seesNo("ngated");
  home.write(CONFIGS.codex, `${home.read(CONFIGS.codex)}\n[mcp_servers.later]\ncommand = "later-mcp"\n`);
  await window.sees("Ungated: later", "[aria-label=Codex]");
  await window.click("Settings");
  await window.click("Service");
  await window.click("Start at login");
  await window.until(() => starters().length === 0);
});

test("first run can be skipped, and Clients imports, previews, connects and undoes to the byte", async (t) => {
  const home = createHome(t);
  await threeClients(home);
  const configs = () => Object.values(CONFIGS).map((file) => home.read(file));
  const before = configs();
  const window = await openWindow(home, { heading: "Welcome to Postern" });
  for (const step of ["We found", "Connect your clients", "Make your first call"]) {
    await window.sees(step);
    await window.click("Skip");
  }
  await window.sees(/No servers yet We found 4 servers/);
  assert.deepEqual(configs(), before);

  await window.click("Clients");
  await window.sees("Not connected Connect Ungated: files", "[aria-label=Cursor]");
  await window.click("Import from Cursor");
  await window.click("Import 1 server");
  await window.sees("1 of 1 connected");
  await window.click("Done");
  assert.deepEqual(
    (await home.json("mcp list")).map(({ name }) => name),
    ["files"],
  );
  const reached = () => window.text("[data-reached=true]");
  assert.equal(await reached(), "");

  const diff = "[aria-label='Changes to mcp.json']";
  await window.click("Connect Cursor");
  await window.sees(/Removed:.*server-filesystem/, diff);
  await window.sees("postern:*", "[aria-label='Changes to permissions.json']");
  assert.deepEqual(configs(), before);
  await window.click("Connect");
  await window.sees("Connected as default", "[aria-label=Cursor]");
  assert.deepEqual(Object.keys(JSON.parse(home.read(CONFIGS.cursor)).mcpServers), ["postern"]);
  await window.until(async () => (await reached()) === "files");
  await window.click("Undo");
  await window.sees("Not connected", "[aria-label=Cursor]");
  assert.deepEqual(configs(), before);

  await window.shortcut("k");
  await window.fill("Search", "connect cursor");
  await window.click("Connect Cursor");
  await window.sees("postern:*");
  await window.choose("Profile", "read-only");
  await window.click("Take imported servers out");
  await window.click("Pre-approve Postern");
  await window.sees("read-only", diff);
  await window.seesNo("postern:*");
  await window.click("Connect");
  await window.sees(/Connected as read-only.*Ungated: files Take out/, "[aria-label=Cursor]");
  assert.ok(!fs.existsSync(home.path(".cursor/permissions.json")));

  const files = () =>
    [CONFIGS.cursor, ".cursor/permissions.json"].map((file) => fs.existsSync(home.path(file)) && home.read(file));
  const disconnect = async () => {
    await window.click("Disconnect Cursor");
    await window.sees(/Removed:.*"postern"/, diff);
    await window.click("Disconnect");
    await window.sees("Not connected", "[aria-label=Cursor]");
    assert.deepEqual(configs(), before);
  };
  const disconnectAndUndo = async (row) => {
    const connected = files();
    await disconnect();
    await window.click("Undo");
    await window.sees(row, "[aria-label=Cursor]");
    await window.until(() => `${files()}` === `${connected}`, "its files to be as they were");
  };
  await disconnectAndUndo(/Connected as read-only.*Ungated: files/);

  await window.click("Change Cursor");
  await window.click("Pre-approve Postern");
  await window.sees("postern:*");
  await window.click("Save");
  await window.seesNo("Ungated", "[aria-label=Cursor]");
  await disconnectAndUndo("Connected as read-only");
});

test("a client's file that cannot be read says why, and is left alone", async (t) => {
  const home = createHome(t);
  home.serve({ m: await createMockServer(home) });
  home.write(CONFIGS.cursor, '{"mcpServers": {');
  const window = await openWindow(home);

  await window.click("Clients");
  await window.sees("line 1", "[aria-label=Cursor]");
  await window.click("Connect Cursor");
  await window.sees("line 1", "dialog [role=alert]");
  await window.check("connect-failed");
  await window.press(KEY.enter);
  assert.equal(home.read(CONFIGS.cursor), '{"mcpServers": {');
});
