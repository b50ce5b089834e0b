import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { createHome, POSTERN, realServers, connectSdkClient, getResultText } from "../support/index.mjs";
import { CALL, KEY, openWindow } from "./window.mjs";

test("a server added by clicking serves a real client, and its calls appear live", async (t) => {
  const home = createHome(t);
  home.configure({ profile: { default: { ask_timeout: 0 } } });
  const note = home.write("files/note.txt", "the gate is open");
  const { command, args } = realServers.filesystem(home.path("files"));
  const window = await openWindow(home);

  await window.click("Add server");
  await window.fill("Paste or search", [command, ...args].map((word) => `'${word}'`).join(" "));
  await window.click("Continue");
  await window.fill("Name", "files");
  await window.sees(home.path("files"), "[aria-label='What will be set up']");
  assert.deepEqual(await home.json("mcp list"), [], "nothing is saved before the command was shown");
  await window.click("Save and connect");
  await window.sees("read_text_file", "[aria-label='Run without asking']");
  await window.sees("write_file", "[aria-label='Need your approval']");
  await window.click("Done");
  await window.sees(/Connected files/, "[role=row]");

  await window.click("Activity");
  await window.click("Connect a client");
  await window.click("Any other client", "summary");
  await window.sees(JSON.stringify(fs.realpathSync(POSTERN)), "[aria-label='Client configuration']");
  await window.click("Activity");

  const client = await connectSdkClient(home, { name: "sdk-client" });
  const read = await client.callTool({ name: "files__read_text_file", arguments: { path: note } });
  assert.equal(getResultText(read), "the gate is open");
  await window.sees(/Allow mcp\.files\.read_text_file.* Done/, CALL);

  const write = await client.callTool({ name: "files__write_file", arguments: { path: note, content: "changed" } });
  assert.equal(write.isError, true);
  assert.equal(home.read(note), "the gate is open");
  await window.sees(/Ask mcp\.files\.write_file.* (Refused|Missed)/, CALL);
  await window.sees("2 sdk-client Burst");

  await window.click("sdk-client", CALL);
  await window.sees("the gate is open", "[aria-label=Result]");
  await window.sees(note, "[aria-label=Arguments]");
  await window.press(KEY.up);
  await window.sees('"content": "changed"', "[aria-label=Arguments]");
  await window.sees("ask-writes", "[aria-label=Call]");
});
