import assert from "node:assert/strict";
import test from "node:test";
import {
  createHome,
  createMockServer,
  realServers,
  connectSdkClient,
  getResultText,
  waitUntil,
} from "../support/index.mjs";
import { KEY, openWindow } from "./window.mjs";

const ARGUMENTS = "[aria-label=Arguments]";

async function start(t, profile = {}) {
  const home = createHome(t);
  const server = await createMockServer(home);
  const files = realServers.filesystem(home.folder("files"));
  home.serve({ m: server, files }, { profile: { default: profile } });
  const [window, client] = await Promise.all([openWindow(home), connectSdkClient(home)]);
  const write = (text) => client.callTool({ name: "m__write", arguments: { text } });
  const waiting = (count) => waitUntil(async () => (await home.json("approvals list")).length === count);
  return { home, server, window, client, write, waiting };
}

test("calls queue up, no key approves one, and Allow arms afresh for each", async (t) => {
  const { server, window, write, waiting } = await start(t);
  const first = write("the first");
  await waiting(1);
  const second = write("the second");

  await window.inApproval(async () => {
    await window.sees("1 of 2");
    await window.sees("the first", ARGUMENTS);
    await window.sees(/sdk-client asks to run 0:\d\d/);
    await window.armed("Allow once");
    await window.press(KEY.enter);
    await window.press(" ");
    await window.run(() => {
      // Notes whether anything could be allowed at the moment that the second call was first drawn.
      new MutationObserver(() => {
        if (!document.body.textContent.includes("the second")) return;
        window.armedAtOnce ??= [...document.querySelectorAll("button:enabled")].some((each) =>
          /allow/i.test(each.innerText),
        );
      }).observe(document.body, { childList: true, subtree: true });
    });
    await window.fill("Note to the agent", "use the other table");
    await window.click("Deny");
    await window.sees("the second", ARGUMENTS);
    assert.equal(await window.run(() => window.armedAtOnce), false);
    assert.equal(await window.field("Note to the agent"), "");
    await window.click("Allow once");
  });

  assert.match(getResultText(await first), /use the other table/);
  assert.equal(getResultText(await second), "written");
  assert.deepEqual(
    server.calls("write").map(({ params }) => params.arguments.text),
    ["the second"],
  );
});

test("an edit shows as a diff, and Always allow opens one folder", async (t) => {
  const { home, window, client } = await start(t);
  const note = home.write("files/notes/a.txt", "buy milk\n");
  const edit = (path, oldText, newText) => ({ path, edits: [{ oldText, newText }] });
  const call = client.callTool({ name: "files__edit_file", arguments: edit(note, "buy milk", "buy tea") });
  await window.inApproval(async () => {
    await window.sees(/Removed: buy milk.*Added: buy tea/, "[aria-label='The edit']");
    await window.click("Always allow…");
    await window.sees(`is inside ${home.path("files/notes")}`, "label:has(:checked)");
    await window.click("Always allow");
  });
  await call;
  await client.callTool({ name: "files__edit_file", arguments: edit(note, "tea", "rice") });
  assert.equal(home.read(note), "buy rice\n");
  const outside = JSON.stringify(edit(home.path("files/b.txt"), "a", "b"));
  assert.equal((await home.json(["policy", "check", "mcp.files.edit_file", outside])).decision, "ask");
});

test("a missed call can be allowed for one retry, and an hour's grant can be revoked", async (t) => {
  const { window, write } = await start(t, { ask_timeout: 0.05 });
  assert.equal((await write("late")).isError, true);
  await window.sees(/Activity 1 to attend to/, "nav");
  await window.click("Activity");
  await window.click("Approvals");
  await window.click("Allow this exact call if it is retried");
  await window.sees("One exact retry");
  assert.equal((await write("another")).isError, true);
  assert.equal(getResultText(await write("late")), "written");

  await window.sees("another", ARGUMENTS);
  await window.click("Allow for an hour");
  await window.sees("Similar calls are allowed");
  assert.equal(getResultText(await write("anything")), "written");
  await window.click("Revoke mcp.m.write");
  await window.seesNo("Similar calls are allowed");
  assert.equal((await write("anything")).isError, true);
});

test("try-it shows that its call waits, and a tool's level is set beside it", async (t) => {
  const { home, server, window } = await start(t);
  await home.runExpectSuccess("mcp tools m");
  await window.click("m");
  await window.click("write");
  await window.click("Run");
  await window.sees("Waiting for your approval");
  await window.sees("asks to run", "[aria-label=Approval]");
  await window.check("try-it-waits");
  await window.click("Allow once");
  await window.sees("written", "[aria-label=Result]");

  await window.click("Deny write");
  await window.sees("sets mcp.m.write to deny");
  await home.runExpectFailure("mcp call mcp.m.write");
  assert.equal(server.calls("write").length, 1);
});

test("Pause refuses every call, and says so until it is resumed", async (t) => {
  const { window, write } = await start(t, { level: "allow" });
  await window.click("Pause all calls");
  await window.sees("Every call is refused");
  assert.equal((await write("x")).isError, true);
  await window.click("Resume");
  await window.seesNo("Every call is refused");
  assert.equal(getResultText(await write("x")), "written");
});
