// The main ways through the window, with sixty servers and without one click.
import assert from "node:assert/strict";
import test from "node:test";
import {
  createListOnlyServers,
  createHome,
  createMockServer,
  connectSdkClient,
  getResultText,
  defineTool,
  waitUntil,
} from "../support/index.mjs";
import { focused, THREAD } from "./chat.mjs";
import { threeClients } from "./onboarding.mjs";
import { projectHome } from "./tasks.mjs";
import { KEY, openWindow } from "./window.mjs";

const TREE = "[aria-label='Servers and tools']";
const SELECTED = "dialog [aria-selected=true]";

function keysOf(window) {
  const type = async (text) => {
    for (const key of text) await window.press(key);
  };
  /** Every stop on the way must be on show, and the way must be short. */
  const tabTo = async (label) => {
    const stops = [];
    while (stops.at(-1) !== label) {
      assert.ok(stops.length < 25, `Tab does not reach "${label}": ${stops.join(", ")}`);
      await window.press(KEY.tab);
      stops.push(
        await window.run(() => {
          const { ariaLabel, labels, innerText } = document.activeElement;
          return ariaLabel ?? (labels?.[0]?.innerText ?? innerText).split("\n")[0];
        }),
      );
      assert.ok(await window.run(() => document.activeElement.matches("body, :focus-visible")), stops.join(", "));
    }
  };
  const find = async (words, entry) => {
    await window.shortcut("k");
    await type(words);
    await window.sees(entry, SELECTED);
    await window.press(KEY.enter);
    await window.seesNo(/./, "[aria-label=Results]");
  };
  const choose = async (label) => {
    await window.armed(label);
    await tabTo(label);
    await window.press(KEY.enter);
  };
  return { type, tabTo, find, choose };
}

test("by keyboard alone, among sixty servers", async (t) => {
  const home = createHome(t);
  const lists = Array.from({ length: 60 }, (_, n) => [
    `team${n + 10}`,
    [defineTool("read"), defineTool(`deploy${n + 10}`)],
  ]);
  home.serve(await createListOnlyServers(home, Object.fromEntries(lists)), { profile: { default: { level: "ask" } } });
  home.write(".cursor/mcp.json", "{}\n");
  await home.runExpectSuccess("mcp list --check");
  const window = await openWindow(home);

  const { type, tabTo, find } = keysOf(window);

  await t.test("arrows lead from the filter down the servers, past those first drawn", async () => {
    await window.sees("team10");
    await window.check("sixty-servers");
    await window.press(KEY.control, "f");
    for (let n = 10; n <= 34; n++) {
      await window.press(KEY.down);
      await focused(window, `team${n}`);
    }
    await tabTo("Enable team34");
    await window.press(KEY.up);
    await focused(window, "Enable team33");
    await window.press(" ");
    await waitUntil(async () => (await home.server("team33")).enabled === false, "the server to be off");
  });

  await t.test("the palette's arrows go round, and Escape returns the focus", async () => {
    await window.shortcut("k");
    await type("deploy6");
    await window.sees("deploy60 team60", SELECTED);
    await window.press(KEY.down);
    await window.sees("deploy61 team61", SELECTED);
    await window.press(KEY.up);
    await window.press(KEY.up);
    await window.seesNo(/deploy6[01]/, SELECTED);
    await window.press(KEY.escape);
    await focused(window, "Enable team33");
  });

  await t.test("the tree starts folded, and a tool is found, denied and saved", async () => {
    await find("perm", "Permissions");
    await window.sees("team20", TREE);
    assert.doesNotMatch(await window.text(TREE), /deploy/);
    await window.check("sixty-tree");
    await window.press(KEY.control, "f");
    await type("deploy42");
    await window.sees("deploy42", TREE);
    await window.press(KEY.down);
    await window.press(KEY.down);
    await focused(window, "Select deploy42");
    await window.press(KEY.tab);
    await window.press(KEY.down);
    await focused(window, "Allow deploy42");
    await window.press(KEY.right);
    await window.press(KEY.right);
    await window.sees("1 change");
    await window.press(KEY.control, "s");
    await window.sees("Saved");
    assert.equal((await home.json("policy check mcp.team42.deploy42")).decision, "deny");
  });

  await t.test("a server is added", async () => {
    const { command, args } = (await createMockServer(home)).entry;
    await window.shortcut("n");
    await window.run((line) => document.execCommand("insertText", false, line), [command, ...args].join(" "));
    await window.press(KEY.enter);
    await window.armed("Save and connect");
    await window.press(KEY.enter);
    await window.sees("is connected");
    await window.press(KEY.enter);
    await window.seesNo("is connected");
    assert.equal((await home.json("mcp list")).length, 61);
  });

  await t.test("a client is connected", async () => {
    await find("clients", /^Clients$/);
    await window.sees("more servers");
    await window.check("sixty-clients");
    await find("connect cu", "Connect Cursor");
    await window.armed("Connect");
    await tabTo("Connect");
    await window.press(KEY.enter);
    await window.sees("Connected as default", "[aria-label=Cursor]");
  });

  await t.test("a call is allowed, and read in Activity", async () => {
    const call = (await connectSdkClient(home)).callTool({ name: "team11__read", arguments: {} });
    await window.inApproval(() => window.sees("mcp.team11.read"));
    await find("approvals", "Approvals");
    await window.armed("Allow once");
    await tabTo("Allow once");
    await window.press(KEY.enter);
    assert.equal(getResultText(await call), "team11/read");

    await find("activity", /^Activity$/);
    await window.sees("mcp.team11.read");
    await window.press(KEY.control, "f");
    await window.press(KEY.down);
    await window.press(KEY.down);
    await window.sees("team11/read", "[aria-label=Result]");
  });
});

test("by keyboard alone, in a project", async (t) => {
  const { home, project, here, model } = await projectHome(t);
  project.write(".postern/config.toml", '[profile.default]\nhosts = ["docs.example"]\n');
  const window = await openWindow(home);
  const { type, tabTo, find, choose } = keysOf(window);

  await t.test("it is entered and trusted", async () => {
    await find("project", "project");
    await window.sees("Hosts docs.example", "dialog");
    await choose("Trust");
    await waitUntil(async () => (await home.json("trust status", here)).state === "trusted", "the trust");
  });

  await t.test("a message is sent", async () => {
    model.rescript(["Hello to you."]);
    await find("chat", /^Chat$/);
    await focused(window, "Message");
    await type("hello");
    await window.armed("Send");
    await window.press(KEY.enter);
    await window.sees("Hello to you.", THREAD);
  });

  await t.test("a task is added and run", async () => {
    model.rescript(["Painted."]);
    await find("tasks", /^Tasks$/);
    await choose("New task");
    await window.sees("What to do", "dialog");
    await type("paint");
    await choose("Add task");
    await choose("Run");
    await window.sees("Painted.", THREAD);
  });

  await t.test("a secret is stored", async () => {
    await find("secrets", "Secrets");
    await choose("Add secret");
    await window.sees("Value", "dialog");
    await type("key");
    await tabTo("Value");
    await type("hush");
    await window.press(KEY.enter);
    await waitUntil(async () => (await home.runExpectSuccess("secrets list")).includes("key"), "the secret");
  });
});

test("by keyboard alone, the first run", async (t) => {
  const home = createHome(t);
  await threeClients(home);
  const window = await openWindow(home);
  const { choose } = keysOf(window);
  await choose("Import 4 servers");
  await window.sees("3 of 3 connected");
  await choose("Continue");
  await choose("Connect 3 clients");
  await waitUntil(async () => (await home.json("clients list")).filter(({ connected }) => connected).length === 3);
  assert.equal((await home.json("mcp list")).length, 4);
});
