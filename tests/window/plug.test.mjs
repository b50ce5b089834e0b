import assert from "node:assert/strict";
import test from "node:test";
import { connectSdkClient } from "../support/index.mjs";
import { begin, chatHome, converse, echo, focused, openConversation, POPUP, say, THREAD } from "./chat.mjs";
import { KEY, openWindow } from "./window.mjs";

const LIST = "[aria-label='Calls made']";
const CALLS = `${LIST} [role=listitem]`;

/** Runs in the page. */
function measure() {
  const box = (selector) => document.querySelector(selector).getBoundingClientRect();
  const [popup, icon] = [box("dialog[open]"), box("[aria-haspopup=dialog][aria-expanded=true]")];
  return {
    inside: popup.left >= 0 && popup.top >= 0 && popup.right <= innerWidth && popup.bottom <= innerHeight,
    side: popup.bottom <= icon.top ? "above" : popup.top >= icon.bottom ? "below" : "over",
    roomy: popup.height >= 200,
  };
}

async function close(window) {
  await window.press(KEY.escape);
  await window.seesNo(/./, POPUP);
}

test("the popup of 500 calls", async (t) => {
  const calls = Array.from({ length: 500 }, (_, n) => echo(`call ${n + 1}.`));
  const { home } = await chatHome(t, [{ calls }, "Done."]);
  const [window] = await Promise.all([openWindow(home), converse(home, "many")]);
  await openConversation(window, "many");
  const open = async () => {
    await window.click("Show 500 calls");
    await window.sees("mcp.m.echo Allow Done", CALLS);
  };

  await t.test("opens below its icon, scrolls to the last call, and Escape returns the focus", async () => {
    await open();
    assert.deepEqual(await window.run(measure), { inside: true, side: "below", roomy: true });
    assert.ok((await window.texts(CALLS)).length < 60, "only the rows in view are drawn");
    await window.until(async () => {
      await window.run((list) => document.querySelector(list).scrollTo(0, 1e6), LIST);
      return window.text("[aria-posinset='500']");
    }, "the last call");
    await window.click("mcp.m.echo", "[aria-posinset='500'] button");
    await window.sees(/Arguments.*call \d+\..*Result.*call \d+\./, "[aria-posinset='500']");
    await close(window);
    await focused(window, "Show 500 calls");
  });

  await t.test("stays inside a window that shrinks", async () => {
    await open();
    await window.resize(720, 480);
    await window.until(async () => (await window.run(measure)).inside, "the popup to fit");
    await close(window);
  });

  for (const size of [
    [720, 480],
    [1100, 760],
  ]) {
    await t.test(`stays inside at every corner of ${size.join("×")}, above the icon at the bottom`, async () => {
      await window.resize(...size);
      for (const [inset, side] of [
        ["0 auto auto 0", "below"],
        ["0 0 auto auto", "below"],
        ["auto auto 0 0", "above"],
        ["auto 0 0 auto", "above"],
      ]) {
        // No message lies in the very corner, so its icon is put there.
        await window.run((inset) => {
          const { style } = document.querySelector("[aria-label='Show 500 calls']");
          Object.assign(style, { position: "fixed", zIndex: 50, inset });
        }, inset);
        await open();
        assert.deepEqual(await window.run(measure), { inside: true, side, roomy: true }, inset);
        await close(window);
      }
    });
  }
});

test("two runs at once never show each other's calls, and each updates live", async (t) => {
  const script = ({ said, results }) => {
    if (results.length === 0) return { calls: [echo(`for ${said}`), { name: "m__hold", arguments: { said } }] };
    return results.length === 2 && said === "left" ? { calls: [echo("more for left")] } : "Finished.";
  };
  const { home, server } = await chatHome(t, script);
  const window = await openWindow(home);
  await begin(home, "right");
  await window.click("Chat");
  await say(window, "left");
  await server.called("hold", 2);

  for (const [own, other] of [
    ["right", "left"],
    ["left", "right"],
  ]) {
    await openConversation(window, own);
    await window.click("Show 2 calls");
    await window.sees("mcp.m.hold Allow Running", CALLS);
    for (const tool of ["mcp.m.echo", "mcp.m.hold"]) await window.click(tool);
    await window.sees(`"text": "for ${own}"`, POPUP);
    await window.sees(`"said": "${own}"`, POPUP);
    assert.equal((await window.texts(CALLS)).length, 2);
    assert.ok(!(await window.text(POPUP)).includes(other));
    if (own === "right") await close(window);
  }
  server.release();
  await window.sees(/Message with 3 calls.*released/, POPUP);
  await close(window);
  await window.sees("Finished.", THREAD);

  await t.test("Activity groups by run, by a client's turn, and else by burst", async () => {
    const client = await connectSdkClient(home, { name: "editor" });
    const marked = { ...echo("marked"), _meta: { "x-codex-turn-metadata": { turn_id: "1" } } };
    await client.callTool(marked);
    for (let n = 0; n < 4; n++) await client.callTool(echo("unmarked"));
    await window.click("Activity");
    for (const [icon, title, count] of [
      ["Show 4 calls", "Burst of 4 calls editor", 4],
      ["Show 1 call", "Message with 1 call editor", 1],
      ["Show 3 calls", "Message with 3 calls", 3],
      ["Show 2 calls", "Message with 2 calls", 2],
    ]) {
      await window.click(icon);
      await window.sees(title, POPUP);
      await window.until(async () => (await window.texts(CALLS)).length === count, `${count} calls`);
      await close(window);
      await focused(window, icon);
    }

    await window.press(KEY.up);
    await window.sees("unmarked", "[aria-label=Call]");
    await window.press(KEY.enter);
    await window.sees("Burst of 4 calls", POPUP);
    await close(window);
    await focused(window, "Calls");

    // Tab stops at the plug of the selected call's group, and at no other.
    await window.press(KEY.end);
    await window.press(KEY.tab);
    await focused(window, "Show 2 calls");
    await window.press(KEY.enter);
    await window.sees("Message with 2 calls", POPUP);
    await close(window);
    await window.press(KEY.tab);
    await focused(window, "Retention…");
  });
});
