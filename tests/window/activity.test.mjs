import assert from "node:assert/strict";
import test from "node:test";
import { parse } from "smol-toml";
import { createHome, createMockServer, connectSdkClient } from "../support/index.mjs";
import { CALL, openWindow } from "./window.mjs";

test("a long history is paged in, and new calls do not move what is being read", async (t) => {
  const home = createHome(t);
  home.serve({ mock: await createMockServer(home) });
  const client = await connectSdkClient(home);
  const echo = (text) => client.callTool({ name: "mock__echo", arguments: { text } });
  for (let n = 1; n <= 450; n++) await echo(`call ${n}.`);
  const window = await openWindow(home);
  await window.click("Activity");
  await window.sees("call 450.", CALL);
  assert.ok((await window.texts(CALL)).length < 100, "only the rows in view are drawn");

  const scroll = (top) => window.run((top) => document.querySelector("[role=grid]").scrollTo(0, top), top);
  await window.until(async () => (await scroll(1e6), (await window.text(CALL)).includes("call 1.")), "the oldest call");

  await scroll(3200);
  await window.sees("call 345.", CALL);
  const list = () =>
    window.run(() => ({
      height: document.querySelector("[role=grid]").scrollHeight,
      row: document.elementFromPoint(600, 300).closest("[aria-selected]")?.textContent,
    }));
  const before = await list();
  assert.match(before.row, /call 3\d\d\./);
  await echo("a newcomer");
  await window.until(async () => (await list()).height > before.height, "the new call");
  assert.equal((await list()).row, before.row);
});

test("an open call gets its result when it ends", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home);
  home.serve({ mock: server });
  const window = await openWindow(home);
  await window.click("Activity");

  const call = (await connectSdkClient(home)).callTool({ name: "mock__hold" });
  await window.click("sdk-client", CALL);
  await window.sees("Running", "[aria-label=Call]");
  server.release();
  await call;
  await window.sees("released", "[aria-label=Result]");
});

test("calls are filtered, searched, exported and turned into a rule", async (t) => {
  const home = createHome(t);
  home.serve({ m: await createMockServer(home) }, { profile: { default: { ask_timeout: 0 } } });
  const [window, editor, robot] = await Promise.all([
    openWindow(home),
    connectSdkClient(home, { name: "editor" }),
    connectSdkClient(home, { name: "robot" }),
  ]);
  await editor.callTool({ name: "m__echo", arguments: { text: "quince jam" } });
  await robot.callTool({ name: "m__echo", arguments: { text: "medlar jam" } });
  await robot.callTool({ name: "m__write", arguments: { text: "quince pie" } });
  const shows = (pattern) => window.sees(pattern, CALL);

  await window.click("Activity");
  await window.sees("3 calls 1 refused", "figcaption");
  await window.fill("Search calls", "quin");
  await shows(/^robot.*quince pie.*\neditor.*quince jam.*$/);
  await window.choose("Client", "editor");
  await shows(/^editor.*quince jam.*$/);
  await window.sees("1 call 0 refused", "figcaption");

  for (const [format, name, content] of [
    ["JSON Lines", "calls.jsonl", /^\{.*"quince jam".*\}\n$/],
    ["CSV", "calls.csv", /^.*tool.*\r?\n.*quince jam.*\r?\n$/],
  ]) {
    await window.click("Export");
    await window.click(format);
    await window.pick("Save File", home.path(name));
    await window.sees(`Exported 1 call to ${home.path(name)}`);
    assert.match(home.read(name), content);
    await window.click("Dismiss");
  }

  await window.click("Clear");
  await window.choose("Outcome", "refused");
  await shows(/^robot.*quince pie.*$/);
  await window.click("robot", CALL);
  await window.click("Allow: This tool, with any arguments");
  await window.sees("Added to profile");
  assert.ok(!(await robot.callTool({ name: "m__write", arguments: {} })).isError);

  await window.click("Retention…");
  await window.fill("Keep calls for", "7");
  await window.click("Save");
  await window.sees("4 calls kept, each for 7 days");
  assert.equal(parse(home.read(home.configFile)).audit.keep_days, 7);
});
