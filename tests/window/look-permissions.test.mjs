// The screens about permissions pass axe and hold their layout, in both themes and at the smallest size.
import test from "node:test";
import { stringify } from "smol-toml";
import {
  createHome,
  createMockServer,
  realServers,
  connectSdkClient,
  defineTool,
  waitUntil,
} from "../support/index.mjs";
import { KEY, openWindow, createScreenCheck } from "./window.mjs";

const LONG = "a_tool_with_a_name_that_goes_on_for_much_longer_than_any_column_could_ever_be_wide";
const inputSchema = { type: "object", properties: { sql: { type: "string" }, limit: { type: "integer" } } };
const query = defineTool("query", { inputSchema, description: "Runs one SQL statement" });

async function furnish(home) {
  const db = await createMockServer(home, { tools: [query, defineTool(LONG, { description: "כלי עם תיאור בעברית" })] });
  const rules = [
    {
      tool: "mcp.db.query",
      then: "allow",
      when: [
        { arg: "sql", sql: "read-only" },
        { arg: "limit", max: 500 },
      ],
    },
    { tool: "mcp.files.*", then: "deny", when: [{ arg: "path", glob: "**/.env" }] },
    { tool: "mcp.db.query", then: "ask", when: [{ arg: "table", equals: "users" }] },
  ];
  const levels = { "mcp.files.move_file": "deny", "mcp.files.create_directory": "allow" };
  home.configure({
    mcp_servers: { files: realServers.filesystem(home.folder("files")), db: db.entry },
    profile: { default: { ask_timeout: 300, hosts: ["docs.example"], levels, rules }, hasty: { ask_timeout: 0.05 } },
  });
  await home.runExpectSuccess("mcp list --check");
  const shop = { command: "shop-server", args: ["--stdio"], env: { TOKEN: "${secret:shop}" } };
  home.write(
    "shop/.postern/config.toml",
    stringify({ mcp_servers: { shop }, profile: { default: { levels: { "mcp.shop": "allow" } } } }),
  );
  await home.run("trust status", { cwd: home.path("shop") });

  const client = await connectSdkClient(home, { name: "editor" });
  const path = home.write("files/notes/list.txt", "milk\neggs\n");
  await client.callTool({ name: "files__read_text_file", arguments: { path } });
  await client.callTool({ name: "files__read_text_file", arguments: { path: home.path("files/.env") } });
  await client.callTool({ name: "db__query", arguments: { sql: "SELECT 1", limit: 5 } });
  await client.callTool({
    name: "db__add",
    arguments: { list: "tools", item: defineTool("purge", { description: "Empties a table" }) },
  });
  await home.run(["mcp", "call", "mcp.db.query", '{"sql":"DROP TABLE users"}', "--profile", "hasty"]);
  return { client, path };
}

test("permissions", async (t) => {
  const home = createHome(t);
  const window = await openWindow(home, { small: true });
  const visit = createScreenCheck(t, window);

  await visit("tree-first", ["Permissions"], "Whole profile");
  const { client, path } = await furnish(home);
  await visit("tree", ["Ask read_file"], "1 change");
  await visit("tree-selected", ["Select the tools of files"], "selected");
  await visit("replay", ["Deny the selected tools", "Replay"], "decided differently");
  await visit("every-profile", ["Keep editing", "Apply to all…"], "This goes into");
  await visit("rules", ["Cancel", "Discard", "Rules"], "only reads");
  await visit("rule", ["Edit rule 1"], "cannot be judged");
  await window.click("Tool", "input");
  await visit("rule-tools", [], "Every tool of files");
  await window.resize(1000, 600);
  const left = (selector) =>
    window.run((selector) => document.querySelector(selector).getBoundingClientRect().left, selector);
  await window.until(
    async () => (await left("[aria-label=Suggestions]")) === (await left("[aria-label=Tool]")),
    "the suggestions to follow their field",
  );
  await window.shrink();
  await window.press(KEY.escape);
  await visit("hosts", ["Cancel", "Hosts"], "docs.example");
  await visit("options", ["Options", "Only these"], "Environment");
  await visit("options-client-approval", ["Never"], "Approving in the client");
  await window.click("Discard");
  await window.click("Test");
  await window.fill("Tool", "db.query");
  await visit("test", ["mcp.db.query"], "not marked read-only");
  await visit("suggest", ["Suggest"], "mcp.files.read_text_file");
  await visit("new-profile", ["Cancel", "New profile"], "One word");

  await visit("calls", ["Cancel", "Activity"], "2 refused");
  await visit("make-rule", ["editor"], "with any arguments");
  await visit("retention", ["Retention…"], "for good");
  await visit("missed", ["Cancel", "Approvals"], "DROP TABLE");

  const edits = [{ oldText: "milk\neggs", newText: "milk\ntea\u202E" }];
  const calls = [client.callTool({ name: "files__edit_file", arguments: { path, edits } })];
  await waitUntil(async () => (await home.json("approvals list")).length > 0);
  calls.push(
    client.callTool({
      name: "db__query",
      arguments: { sql: "SELECT 1;\nDELETE FROM users WHERE name = 'x'", limit: 5 },
    }),
  );
  await window.inApproval(async () => {
    await window.shrink();
    await window.armed("Allow once");
    await visit("approval-edit", [], "1 of 2");
    await window.click("Always allow…");
    await window.armed("Always allow");
    await visit("approval-always", [], "is inside");
    await window.click("Back");
    await window.click("Allow for an hour");
    await visit("approval-query", [], "DELETE FROM");
    await window.click("Deny");
  });
  await Promise.all(calls);
  await visit("grants", ["Pause all calls"], "Every call is refused");

  await window.click("Resume");
  await window.seesNo("Every call is refused");
  await visit("review", ["Servers", "Review changes"], "Empties a table");
  await visit("switcher", ["Not now", "Switch workspace"], "Not trusted");
  await visit("trust", ["shop"], "shop-server");
  await visit("attention", ["Not now"], "config of its own");
  await visit("workspaces", ["Settings", "Workspaces"], "Not trusted");
});
