import assert from "node:assert/strict";
import test from "node:test";
import { parse } from "smol-toml";
import { sendCommand, createHome, MODEL_KEY, startScriptedModel } from "../support/index.mjs";
import { say, THREAD } from "./chat.mjs";
import { openWindow } from "./window.mjs";

const PRESETS = "[aria-label=Presets] li";
const AGENTS = "[aria-label=Agents]";

test("agents are set up by clicking", async (t) => {
  const home = createHome(t);
  const model = await startScriptedModel(home, () => "Hello.");
  home.write("bin/claude", "#!/bin/sh\n", 0o755);
  home.env.PATH = `${home.path("bin")}:${home.env.PATH}`;
  const window = await openWindow(home);
  const agents = () => structuredClone(parse(home.read(home.configFile)).agent ?? {});
  const save = async () => {
    await window.click("Save");
    await window.seesNo(/./, "dialog");
  };

  await t.test("an empty Chat offers presets, found ones first, and a key goes to the store", async () => {
    await window.click("Chat");
    await window.sees(/^Claude.*Found$/m, PRESETS);
    const found = (await window.texts(PRESETS)).map((text) => text.endsWith("Found"));
    assert.equal(found.lastIndexOf(true) + 1, found.indexOf(false));
    await window.click("Something else");
    await window.fill("Name", "local");
    await window.fill("Base URL", `${model.url}/v1`);
    await window.fill("API key", MODEL_KEY);
    assert.equal(await window.field("API key", "type"), "password");
    await window.click("Save");
    await window.sees("model", "[role=alert]");
    await window.fill("Model", "small");
    await save();
    assert.match(agents().local.api_key, /^\$\{secret:/);

    await say(window, "hi");
    await window.sees("Hello.", THREAD);
    assert.equal(model.requests[0].key, MODEL_KEY);
    assert.deepEqual(home.filesWith(MODEL_KEY), []);
  });

  await t.test("an edit keeps the key, and sets the profile and the tool groups", async () => {
    const before = agents().local;
    await window.click("Settings");
    await window.click("Agents");
    await window.click("Edit local");
    await window.choose("Profile", "coder");
    await window.click("proposals");
    await save();
    const groups = (await sendCommand(home, "list_agents")).groups.map(({ name }) => name);
    const tool_groups = groups.filter((name) => name !== "proposals");
    assert.deepEqual(agents().local, { ...before, profile: "coder", tool_groups });
  });

  await t.test("another backend drops the keys of the last, and Chat tells of its own tools", async () => {
    await window.click("Edit local");
    await window.click("CLI");
    await window.fill("Command", "echo");
    await window.paste("Arguments", "${prompt}");
    await save();
    assert.deepEqual(Object.keys(agents().local).sort(), ["args", "backend", "command", "profile", "tool_groups"]);
    await window.sees("Has its own tools", AGENTS);
    await window.click("Chat");
    await window.sees("Postern neither checks nor records their use");
  });

  await t.test("removing can be undone", async () => {
    const before = agents();
    await window.click("Settings");
    await window.click("Agents");
    await window.click("Remove local");
    await window.sees("No agents");
    await window.click("Undo");
    await window.sees("local", AGENTS);
    assert.deepEqual(agents(), before);
  });

  await t.test("a profile can offer clients the groups that need no run", async () => {
    await window.click("Permissions");
    await window.fill("Filter tools", "proposals");
    await window.click("Offer proposals");
    await window.click("Save");
    await window.seesNo("Discard");
    assert.deepEqual(parse(home.read(home.configFile)).profile.default.builtins, ["proposals"]);
  });
});
