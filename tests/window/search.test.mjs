import assert from "node:assert/strict";
import test from "node:test";
import {
  sendCommand,
  createListOnlyServers,
  createHome,
  startMockModelHub,
  createRawClient,
  createTinyModel,
  defineTool,
  waitUntil,
} from "../support/index.mjs";
import { KEY, openWindow } from "./window.mjs";

const OFFER = "[aria-label='Large servers']";
const ROWS = "[role=rowgroup]";
const SELECTED = "dialog [aria-selected=true]";
const WEIGHTS = "model.safetensors";

/** A home with one small server, two large ones, and a hub that has a model. */
async function searchHome(t) {
  const home = createHome(t);
  const hub = await startMockModelHub(home, createTinyModel([["weather", "umbrella"]]));
  const many = (count) =>
    Array.from({ length: count }, (_, n) => defineTool(`t${n}`, { description: "word ".repeat(200) }));
  const sky = [defineTool("forecast", { description: "Tells the weather" })];
  home.serve(await createListOnlyServers(home, { sky, github: many(40), linear: many(20) }));
  await home.runExpectSuccess("mcp list --check");
  return { home, hub };
}

test("large servers are deferred with one click, in their settings or by a profile", async (t) => {
  const { home } = await searchHome(t);
  const [window, client] = [await openWindow(home), await createRawClient(home)];
  const lists = (...servers) =>
    waitUntil(
      async () => `${[...new Set((await client.tools()).map((name) => name.split("_")[0]))].sort()}` === `${servers}`,
      `a list of ${servers}`,
    );

  await window.sees(/github and linear take about [\d.]+k tokens/, OFFER);
  for (const answer of ["Undo", "Dismiss"]) {
    await window.seesNo("deferred", ROWS);
    await window.click("Defer 2 servers");
    await window.sees(/github.*k deferred.*linear.*k deferred/, ROWS);
    await window.seesNo("tokens", OFFER);
    await window.click(answer);
  }
  await lists("sky", "tools");

  await window.click("sky");
  await window.click("Settings", "[role=tab]");
  await window.click("Defer its tools");
  await window.click("Save");
  await lists("tools");

  await window.click("Permissions");
  await window.click("Options");
  await window.click("Defer none");
  await window.click("Save");
  await lists("github", "linear", "sky");
});

test("the model is switched on, cancelled, fails and is tried again, and the palette then uses it", async (t) => {
  const { home, hub } = await searchHome(t);
  const window = await openWindow(home);
  await window.shortcut("k");
  await window.fill("Search", "weather");
  await window.sees("forecast sky", SELECTED);
  await window.fill("Search", "umbrella");
  await window.sees("Nothing matches");
  await window.press(KEY.escape);

  hub.faults[WEIGHTS] = hub.hold;
  await window.click("Settings");
  await window.click("Search", "[role=tab]");
  await window.sees((await sendCommand(home, "read_search")).model);
  assert.deepEqual(hub.requests, []);
  await window.click("Search by meaning");
  await window.sees(/Fetching the model… (49|50)%/);
  await window.click("Cancel");
  await window.seesNo("Fetching");
  await waitUntil(() => hub.abandoned, "the download to end");
  assert.equal((await sendCommand(home, "read_search")).semantic, false);

  hub.faults[WEIGHTS] = (response) => response.writeHead(503).end();
  await window.click("Search by meaning");
  await window.sees("503", "[role=alert]");
  hub.faults = {};
  await window.click("Try again");
  await window.sees("The model is ready");

  await window.shortcut("k");
  await window.fill("Search", "umbrella");
  await window.sees("forecast sky", SELECTED);
  await window.press(KEY.enter);
  await window.sees("mcp.sky.forecast", "[role=tabpanel]");
});

test("deferring and search", async (t) => {
  const { home, hub } = await searchHome(t);
  await sendCommand(home, "defer_servers", { names: ["linear"], deferred: true });
  const window = await openWindow(home, { small: true });
  const check = async (name, text, where) => {
    await window.sees(text, where);
    await window.check(name);
  };
  await check("defer-offer", "Defer 1 server", OFFER);
  home.folder(".cursor");
  await home.runExpectSuccess("clients connect cursor");
  await check("defer-not-offered", "Cursor can search tools already", OFFER);
  assert.doesNotMatch(await window.text(`${OFFER} button`), /Defer/);
  await window.click("Hide this advice");
  await window.reload();
  await window.sees("deferred", ROWS);
  await window.seesNo("tokens", OFFER);
  await sendCommand(home, "defer_servers", { names: ["linear"], deferred: false });
  await window.sees("github and linear take", OFFER);

  hub.faults[WEIGHTS] = (response) => response.writeHead(404).end();
  await window.click("Settings");
  await window.click("Search", "[role=tab]");
  await window.click("Search by meaning");
  await check("search-problem", "404", "[role=alert]");
  hub.faults[WEIGHTS] = hub.hold;
  await window.click("Try again");
  await check("search-fetching", /Fetching the model… (49|50)%/);
  hub.release();
  await window.sees("The model is ready");
  await window.shortcut("k");
  await window.fill("Search", "umbrella");
  await check("palette-related", "forecast sky", SELECTED);
});
