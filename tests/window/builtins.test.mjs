// Built-in tools and the sandbox, set up by clicking, in both themes and at the smallest size.
import assert from "node:assert/strict";
import test from "node:test";
import { parse } from "smol-toml";
import {
  waitForBlockedHostRecord,
  createHome,
  createMockServer,
  connectSdkClient,
  getResultText,
  waitUntil,
} from "../support/index.mjs";
import { startAsCursor } from "./onboarding.mjs";
import { CALL, openWindow } from "./window.mjs";

const config = (home) => structuredClone(parse(home.read(home.configFile)));
const offered = async (client) => (await client.listTools()).tools.map(({ name }) => name);

async function save(window) {
  await window.click("Save");
  await window.seesNo("Discard");
  // In a small window the toast covers controls. It also goes by itself, so it cannot be waited for.
  await window.run(() => document.querySelector("[aria-label=Dismiss]")?.click());
}

test("built-in tools and the sandbox", async (t) => {
  const home = createHome(t);
  const window = await openWindow(home, { small: true });

  const cwd = home.folder("project");
  home.write("project/list.txt", "milk\n");

  await t.test("a group that is switched on is offered, and reaches the profile's folders", async () => {
    const client = await connectSdkClient(home, { cwd });
    const read = async (path) => getResultText(await client.callTool({ name: "fs_read", arguments: { path } }));
    const note = home.write("notes/note.txt", "eggs\n");
    assert.deepEqual(await offered(client), []);
    await window.click("Permissions");
    await window.sees("No servers yet");
    await window.click("Offer fs");
    await window.armed("fs");
    await window.check("built-ins");
    await save(window);
    await waitUntil(async () => (await offered(client)).includes("fs_read"));
    assert.match(await read("list.txt"), /milk/);
    assert.doesNotMatch(await read(note), /eggs/);

    await window.click("Options");
    await window.click("Off");
    await window.sees("every file that you can");
    await window.click("Strict");
    await window.fill("Folders", "~/notes");
    await window.check("profile-sandbox");
    await save(window);
    assert.deepEqual(config(home).profile.default, { builtins: ["fs"], folders: ["~/notes"], sandbox: "strict" });
    await waitUntil(async () => /eggs/.test(await read(note)));
  });

  await t.test("a blocked host shows in Activity, and Allow grants it", async () => {
    home.configure({ profile: { online: { level: "allow", builtins: ["shell"] } } });
    const client = await connectSdkClient(home, { cwd, args: ["--profile", "online"] });
    await client.callTool({ name: "shell_run", arguments: { command: "curl -s http://packages.invalid/" } });
    await window.click("Activity");
    await window.sees("Blocked host packages.invalid", CALL);
    await window.fill("Search calls", "network");
    await window.seesNo("shell.run", CALL);
    await window.click((await waitForBlockedHostRecord(home, "packages.invalid")).client, CALL);
    await window.armed("Allow");
    assert.doesNotMatch(await window.text("[aria-label=Call]"), /Next time/);
    await window.check("blocked-host");
    await window.click("Allow");
    await window.sees("Granted to profile online");
    assert.deepEqual(config(home).profile.online.hosts, ["packages.invalid"]);
  });

  await t.test("a server's sandbox is switched on, and keeps its lists while it is off", async () => {
    home.serve({ notes: await createMockServer(home) });
    const written = () => {
      const { sandbox, folders, hosts } = config(home).mcp_servers.notes;
      return { sandbox, folders, hosts };
    };
    const lists = { folders: ["~/notes"], hosts: ["api.invalid"] };
    const marks = () => window.run(() => document.querySelectorAll("[aria-label='In the standard sandbox']").length);
    const openSettings = async () => {
      await window.click("notes");
      await window.click("Settings", "[role=tab]");
    };
    await window.click("Servers");
    await openSettings();
    await window.click("Standard");
    await window.fill("Folders it may write", "~/notes");
    await window.fill("Hosts it may reach", "api.invalid");
    await window.check("server-sandbox");
    await save(window);
    assert.deepEqual(written(), { sandbox: "standard", ...lists });

    await window.click("Servers");
    await window.until(marks, "the sandbox's mark");
    await window.check("sandboxed-server");
    await openSettings();
    await window.click("Off");
    await save(window);
    assert.deepEqual(written(), { sandbox: "off", ...lists });
    await window.until(async () => (await marks()) === 0, "the mark to go");
  });
});

test("coder starts from all its groups, and Options says why there is no sandbox", async (t) => {
  const home = createHome(t);
  const window = await openWindow(home, { env: { POSTERN_BWRAP: "/bin/false" } });
  await window.click("Permissions");
  await window.click("coder");
  await window.sees("coder", "h2");
  await window.click("Profile actions");
  await window.click("Copy…");
  await window.click("Create");
  await window.sees("coder-copy", "h2");
  const all = ["fs", "search", "shell", "git", "web", "skill", "gateway"];
  assert.deepEqual(config(home).profile["coder-copy"].builtins, all);

  await window.click("coder");
  await window.seesNo("coder-copy", "h2");
  await window.click("Offer fs");
  await save(window);
  assert.deepEqual(config(home).profile.coder.builtins, all.slice(1));

  await window.click("Options");
  await window.sees("This machine has no sandbox");
  await window.check("no-sandbox");
});

test("Connect offers a client the built-in tools", async (t) => {
  const home = createHome(t);
  const window = await openWindow(home);
  home.write(".cursor/mcp.json", "{}\n");
  await window.click("Clients");
  await window.click("Connect Cursor");
  await window.click("Offer built-in tools");
  await window.sees("coder", "[aria-label='Changes to mcp.json']");
  await window.check("connect-built-ins");
  await window.click("Connect");
  await window.sees("Connected as coder", "[aria-label=Cursor]");
  assert.ok((await offered(await startAsCursor(home))).includes("fs_read"));
});
