import assert from "node:assert/strict";
import test from "node:test";
import { parse } from "smol-toml";
import { createHome, createMockServer, realServers, defineTool } from "../support/index.mjs";
import { openWindow } from "./window.mjs";

const RESULT = "[aria-label=Result]";
const BIG = "12345678901234567890";

async function openServer(home, name) {
  const window = await openWindow(home);
  await window.click(name);
  await window.click("Connect");
  await window.sees("Try it");
  return window;
}

test("the everything server's tools, prompts, resources, log and diagnosis", async (t) => {
  const home = createHome(t);
  home.serve({ everything: realServers.everything() });
  const window = await openServer(home, "everything");

  await window.click("get-sum");
  await window.fill("a", "2");
  await window.fill("b", "forty");
  await window.click("Run");
  await window.sees("Enter a number");
  await window.fill("b", "40");
  await window.click("Run");
  await window.sees("42", RESULT);

  await window.click("Prompts");
  await window.click("args-prompt");
  await window.fill("city", "Lisbon");
  await window.click("Get prompt");
  await window.sees("Lisbon", RESULT);

  await window.click("Resources");
  await window.click("architecture.md");
  await window.click("Read");
  await window.sees("Architecture", RESULT);

  await window.click("Logs");
  await window.sees(/Starting default \(STDIO\) server/, "[role=log]");

  await window.click("Diagnose");
  await window.click("Run checks");
  await window.sees("Every check passed");
});

test("try-it keeps 20-digit numbers, shows hidden characters, and can be cancelled", async (t) => {
  const home = createHome(t);
  const inputSchema = { type: "object", properties: { id: { type: "integer" } } };
  const server = await createMockServer(home, {
    tools: [defineTool("lookup", { inputSchema, description: "<b>Safe</b>\u202Etxt.exe" })],
  });
  home.serve({ mock: server });
  const window = await openServer(home, "mock");

  await window.fill("Filter tools", "lookup");
  await window.click("lookup");
  await window.sees("<b>Safe</b>U+202Etxt.exe");
  await window.fill("id", BIG);
  await window.click("Run");
  assert.match((await server.called("lookup")).line, new RegExp(`"id":${BIG}`));

  await window.fill("Filter tools", "raw");
  await window.click("raw");
  await window.click("JSON");
  await window.fill("Arguments", JSON.stringify({ json: `{"content":[],"n":${BIG}}` }));
  await window.click("Run");
  await window.sees(`"n": ${BIG}`, RESULT);

  await window.fill("Filter tools", "hold");
  await window.click("hold");
  await window.click("Run");
  await server.called("hold");
  await window.click("Cancel");
  await server.cancelled();
  await window.sees("Cancelled");
});

test("the log grows while it is open", async (t) => {
  const home = createHome(t);
  home.serve({ mock: await createMockServer(home) });
  const window = await openServer(home, "mock");

  await window.click("Logs");
  await home.run(["mcp", "call", "mcp.mock.exit", '{"last":"famous last words"}']);
  await window.sees("famous last words", "[role=log]");
});

test("Settings follows the file, and saves only what was changed", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home);
  home.serve({ mock: server });
  const window = await openServer(home, "mock");

  await window.click("Settings", "[role=tab]");
  home.serve({ mock: { ...server.entry, timeout: 7 } });
  await window.until(async () => (await window.field("Call time-out")) === "7");

  await window.fill("Start time-out", "30");
  await window.click("Record arguments and results");
  await window.click("Save");
  await window.sees("Saved");
  const { mcp_servers } = parse(home.read(home.configFile));
  assert.deepEqual({ ...mcp_servers.mock }, { ...server.entry, timeout: 7, start_timeout: 30, record: "metadata" });
});

test("Diagnose finds a withheld variable, and its button passes it", async (t) => {
  const home = createHome(t, { NEEDED_SETTING: "1" });
  home.serve({ needy: await createMockServer(home, { crash: "NEEDED_SETTING is not set", needs: "NEEDED_SETTING" }) });
  const window = await openWindow(home);

  await window.click("needy");
  await window.click("Diagnose", "[role=tab]");
  await window.click("Run checks");
  await window.click("Pass NEEDED_SETTING");
  await window.sees("Every check passed");
  assert.match(home.read(home.configFile), /inherit_env = \["NEEDED_SETTING"\]/);
});
