// Every screen passes axe and holds its layout, in both themes and at the smallest size.
import assert from "node:assert/strict";
import test from "node:test";
import { createHome, createMockServer, realServers, connectSdkClient, defineTool } from "../support/index.mjs";
import { pretendDark } from "./looks.mjs";
import { KEY, openWindow, createScreenCheck } from "./window.mjs";

const LONG = "a-server-with-a-name-that-goes-on-for-much-longer-than-any-column-could-ever-be-wide";

async function furnish(home) {
  const note = home.write("files/note.txt", "Buy milk.\nלקנות חלב.");
  const odd = await createMockServer(home, {
    tools: [defineTool(LONG, { description: "כלי עם תיאור בעברית\u200B, ועוד." })],
  });
  const broken = await createMockServer(home, { crash: "Error: cannot reach the database" });
  home.configure({
    mcp_servers: {
      files: realServers.filesystem(home.path("files")),
      everything: realServers.everything(),
      [LONG]: odd.entry,
      שרת: { ...odd.entry, enabled: false },
      broken: broken.entry,
    },
    profile: { default: { ask_timeout: 0, levels: { "mcp.files.move_file": "deny" } } },
  });
  await home.run("mcp list --check");
  await home.runExpectSuccess("secrets set github", { input: "a value for the list" });
  await home.runExpectSuccess("token create editor --discovery");
  await home.run(["mcp", "call", "mcp.files.move_file", "{}"]);
  const client = await connectSdkClient(home);
  await client.callTool({ name: "files__write_file", arguments: { path: note, content: "\u202Eevil" } });
  await client.callTool({ name: "files__read_text_file", arguments: { path: note } });
}

test("every screen", async (t) => {
  const home = createHome(t);
  const window = await openWindow(home, { small: true });
  const visit = createScreenCheck(t, window);
  const go = (place) => window.click(place, "nav button");

  await visit("servers-empty", [], "No servers yet");
  await visit("activity-empty", ["Activity"], "Connect a client");
  await go("Servers");
  await visit("wizard-source", ["Add server"], "Paste or search");
  const { command, args } = realServers.filesystem(home.dir);
  await window.fill("Paste or search", `API_TOKEN=sk-0123456789abcdefghij '${command}' '${args.join("' '")}'`);
  await visit("wizard-configure", ["Continue"], "Postern will run");
  await visit("wizard-connected", ["Save and connect"], "is connected");
  await window.click("Done");

  await furnish(home);
  await visit("servers", [], "Needs attention");
  await window.shortcut("k");
  await window.fill("Search", "file");
  await visit("palette", [], "read_text_file");
  await window.press(KEY.escape);

  await visit("diagnose", ["Diagnose"], /checks? failed/);
  await visit("not-connected", ["Tools"], "did not connect");
  for (const [name, server, controls, text] of [
    ["tools", "files", ["read_text_file"], "mcp.files.read_text_file"],
    ["long-names", LONG, [], "Try it"],
    ["prompts", "everything", ["Prompts", "simple-prompt", "Get prompt"], "Result"],
  ]) {
    await go("Servers");
    await window.fill("Filter servers", server);
    await visit(name, [server, ...controls], text);
  }
  await visit("resources", ["Resources"], "Try it");
  await visit("logs", ["Logs"], "STDIO");
  await visit("entry", ["Settings"], "Connection");

  await visit("activity", ["Activity"], "mcp.files.read_text_file");
  await visit("call", ["sdk-client"], "Reason");
  await visit("tokens", ["Settings"], "Discovery only");
  await visit("token-form", ["Create token"], "Usually the client");
  await visit("secrets", ["Cancel", "Secrets"], "github");
  await visit("secret-form", ["Add secret"], "never shown again");
  await visit("service", ["Cancel", "Service"], /Version.*No problems/);
  await window.click("Run checks");
  await window.sees("Run again");
  await window.until(() => window.shows("section > p[role=status]"), "the verdict to come into view");
  await visit("doctor", [], "Run again");
});

test("a dark system gives the colours that the other tests check as dark", async (t) => {
  const [light, dark] = await Promise.all([openWindow(createHome(t)), openWindow(createHome(t), { dark: true })]);
  const colours = (window) =>
    window.run(() => {
      const { color, backgroundColor } = getComputedStyle(document.body);
      return { color, backgroundColor };
    });
  assert.notDeepEqual(await colours(light), await colours(dark));
  await light.run(pretendDark, true);
  assert.deepEqual(await colours(light), await colours(dark));
});
