import assert from "node:assert/strict";
import test from "node:test";
import { parse } from "smol-toml";
import { createHome, createMockServer, connectSdkClient, defineTool } from "../support/index.mjs";
import { KEY, openWindow } from "./window.mjs";

const profiles = (home) => structuredClone(parse(home.read(home.configFile)).profile ?? {});
const decision = async (home, id, profile = "default") =>
  (await home.json(["policy", "check", id, "--profile", profile])).decision;

async function start(t, script) {
  const home = createHome(t);
  const server = await createMockServer(home, script);
  home.serve({ m: server });
  await home.runExpectSuccess("mcp list --check");
  const window = await openWindow(home);
  await window.click("Permissions");
  return { home, server, window };
}

test("many tools change at once, in every profile, and go back to inheriting", async (t) => {
  const { home, window } = await start(t, { tools: [defineTool("drop_table"), defineTool("drop_index")] });
  await window.fill("Filter tools", "drop_");
  await window.sees(/drop_index.* from profile/, "[role=listitem]");
  await window.click("Select every tool shown");
  await window.click("Deny the selected tools");
  assert.equal(await decision(home, "mcp.m.drop_table"), "allow", "a draft is not in force");

  await window.click("Activity");
  await window.click("Permissions");
  await window.click("Apply to all…");
  await window.sees("Deny mcp.m.drop_index", "dialog");
  await window.click("Save and apply to all");
  await window.sees("Saved");
  const levels = { "mcp.m.drop_table": "deny", "mcp.m.drop_index": "deny" };
  for (const name of ["default", "read-only", "coder"]) assert.deepEqual(profiles(home)[name].levels, levels);

  await window.choose("Level of m", "ask");
  await window.fill("Filter tools", "drop_");
  await window.click("Let drop_table inherit");
  await window.sees(/drop_table.* from server/, "[role=listitem]");
  await window.press(KEY.control, "s");
  await window.seesNo("Discard");
  assert.deepEqual(profiles(home).default.levels, { "mcp.m": "ask", "mcp.m.drop_index": "deny" });
});

test("a draft is tested and replayed before it is saved, and outlives a change to the file", async (t) => {
  const { home, server, window } = await start(t);
  const client = await connectSdkClient(home);
  for (const name of ["m__echo", "m__write", "m__echo"]) await client.callTool({ name, arguments: {} });
  await window.fill("Filter tools", "mcp.m.write");
  await window.click("Deny write");

  await window.click("Test");
  await window.fill("Tool", "mcp.m.write");
  await window.press(KEY.enter);
  await window.sees(/Deny .*sets mcp\.m\.write to deny/, "[aria-label=Decision]");
  await window.click("Replay");
  await window.sees("1 of 3 calls would be decided differently");
  await window.sees(/Allow Deny mcp\.m\.write/, "dialog [role=listitem]");
  await window.click("Keep editing");
  assert.equal(server.calls("write").length, 1);

  home.serve({ m: server }, { profile: { default: { level: "allow", levels: { "mcp.m.echo": "ask" } } } });
  await window.click("Keep both changes");
  await window.click("Save");
  await window.sees("Saved");
  assert.deepEqual(profiles(home).default, { level: "allow", levels: { "mcp.m.echo": "ask", "mcp.m.write": "deny" } });
});

test("a profile is made, set up, copied, renamed, deleted and brought back", async (t) => {
  const { home, window } = await start(t);
  await window.click("New profile");
  await window.fill("Name", "review");
  await window.choose("Level", "deny-writes");
  await window.click("Create");
  await window.sees("review", "h2");

  await window.click("Hosts");
  await window.fill("Host", "https://docs.example/a");
  await window.click("Add host");
  await window.sees("docs.example", "[aria-label='Unsaved changes'] [role=alert]");
  await window.click("Remove https://docs.example/a");
  await window.fill("Host", "docs.example");
  await window.click("Add host");
  await window.click("Options");
  await window.click("Only these");
  await window.fill("Wait for an answer", "10");
  await window.click("Never");
  await window.click("Add variable");
  await window.fill("Name of variable 1", "LOG_LEVEL");
  await window.fill("Value of variable 1", "warn");
  await window.click("Save");
  await window.sees("Saved");
  const written = {
    level: "deny-writes",
    servers: ["mcp.m"],
    hosts: ["docs.example"],
    env: { LOG_LEVEL: "warn" },
    ask_timeout: 10,
    approve_in_client: false,
  };
  assert.deepEqual(profiles(home).review, written);

  const act = async (action) => (await window.click("Profile actions"), window.click(action));
  await act("Copy…");
  await window.click("Create");
  await window.sees("review-copy", "h2");
  await act("Rename…");
  await window.fill("Name", "audit");
  await window.click("Rename");
  await window.sees("audit", "h2");
  await act("Delete");
  await window.seesNo("audit", "[aria-label=Profiles]");
  assert.deepEqual(Object.keys(profiles(home)), ["default", "review"]);
  await window.click("Undo");
  await window.sees("audit", "[aria-label=Profiles]");
  assert.deepEqual(profiles(home).audit, written);
});

test("a rule's pickers follow the schema, and a bad rule is not taken", async (t) => {
  const properties = {
    state: { enum: ["open", "closed", "all"] },
    limit: { type: "integer" },
    label: { type: "string" },
  };
  const { home, window } = await start(t, {
    tools: [defineTool("list", { inputSchema: { type: "object", properties } })],
  });
  await window.click("Rules");
  await window.click("Add rule");
  await window.click("Deny these calls");
  await window.fill("Tool", "mcp.m.list");
  await window.press(KEY.enter);
  await window.click("Add condition");
  await window.choose("Test 1", "not one_of");
  await window.click("open");
  await window.click("Add condition");
  await window.fill("Least 2", "100");
  await window.click("Add condition");
  await window.choose("Test 3", "regex");
  await window.fill("Value 3", "(");
  await window.click("Add");
  await window.sees(/regex|regular/i, "dialog [role=alert]");
  await window.click("Remove condition 3");
  await window.click("Add");
  await window.click("Save");
  await window.sees("Saved");

  await window.click("Edit rule 1");
  await window.fill("Least 2", "50");
  await window.click("Done");
  await window.click("Save");
  await window.seesNo("Discard");
  const when = [
    { arg: "state", not: true, one_of: ["open"] },
    { arg: "limit", min: 50 },
  ];
  assert.deepEqual(profiles(home).default.rules, [{ tool: "mcp.m.list", then: "deny", when }]);
});

test("a suggested profile allows what a client did, and nothing else", async (t) => {
  const { home, window } = await start(t);
  await (await connectSdkClient(home, { name: "reader" })).callTool({ name: "m__echo", arguments: {} });
  await (await connectSdkClient(home, { name: "writer" })).callTool({ name: "m__write", arguments: {} });
  await window.click("Suggest");
  await window.sees("mcp.m.write", "dialog");
  await window.choose("Client", "reader");
  await window.seesNo("mcp.m.write", "dialog");
  await window.click("Create profile");
  await window.sees("reader", "h2");
  assert.equal(await decision(home, "mcp.m.echo", "reader"), "allow");
  assert.equal(await decision(home, "mcp.m.write", "reader"), "deny");
});
