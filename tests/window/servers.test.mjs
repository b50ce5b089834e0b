import assert from "node:assert/strict";
import test from "node:test";
import { createHome, createMockServer } from "../support/index.mjs";
import { KEY, openWindow } from "./window.mjs";

const ROWS = "[role=rowgroup]";
const ATTENTION = "[aria-label='Needs attention']";

test("the list follows the CLI, and its switch, filter, Remove and Undo work", async (t) => {
  const home = createHome(t);
  const { command, args } = (await createMockServer(home)).entry;
  const window = await openWindow(home);
  await window.sees("No servers yet");

  for (const name of ["alpha", "beta"]) await home.runExpectSuccess(["mcp", "add", name, "--", command, ...args]);
  await home.runExpectSuccess("mcp disable beta");
  await window.sees("Off beta", ROWS);
  await home.runExpectSuccess("mcp tools alpha");
  await window.sees("Connected alpha", ROWS);

  await window.click("Enable beta");
  await window.seesNo("Off beta", ROWS);
  assert.equal((await home.server("beta")).enabled, true);

  await window.fill("Filter servers", "beta");
  await window.seesNo("alpha", ROWS);
  await window.press(KEY.escape);
  await window.sees("alpha", ROWS);

  const before = home.read(home.configFile);
  await window.click("Remove alpha");
  await window.seesNo("alpha", ROWS);
  await window.click("Undo");
  await window.sees("alpha", ROWS);
  assert.equal(home.read(home.configFile), before);
});

test("what needs attention is counted, and carries the button that mends it", async (t) => {
  const home = createHome(t);
  const remote = await createMockServer(home, { transport: "http" });
  const keyed = await createMockServer(home, {}, { env: { KEY: "${secret:key}" } });
  home.configure({ mcp_servers: { remote: remote.entry, keyed: keyed.entry } });
  await home.run("mcp list --check");
  const window = await openWindow(home);
  await window.sees(/Servers 2/, "nav");

  await window.click(`Allow ${remote.host}`);
  await window.seesNo("remote", ATTENTION);
  await window.click("Set secret key");
  await window.fill("Value", "a long enough value");
  await window.click("Save");
  await window.seesNo("Needs attention");
  assert.deepEqual(
    (await home.json("mcp list --check")).map(({ state }) => state),
    ["connected", "connected"],
  );

  home.configure('[profile.default]\nlevle = "deny"\n');
  await window.sees(/config\.toml:2.*Open config/, ATTENTION);
});

test("the palette reaches a tool by keyboard", async (t) => {
  const home = createHome(t);
  home.serve({ mock: await createMockServer(home) });
  await home.runExpectSuccess("mcp tools mock");
  const window = await openWindow(home);

  await window.shortcut("k");
  await window.fill("Search", "blob");
  await window.sees("blob", "dialog [aria-selected=true]");
  await window.press(KEY.enter);
  await window.sees("mcp.mock.blob", "[role=tabpanel]");
});

test("the window says when the service went away, and carries on with a new one", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home);
  const window = await openWindow(home);
  await window.sees("No servers yet");

  // The banner is brief, so the page itself looks out for it.
  await window.run(() => {
    const look = () =>
      (document.body.dataset.told ||= document.body.innerText.includes("The service went away") ? "yes" : "");
    new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
  });
  await home.killService();
  home.serve({ later: server });
  await window.sees("later", ROWS);
  await window.seesNo("The service went away");
  assert.equal(await window.run(() => document.body.dataset.told), "yes");
});
