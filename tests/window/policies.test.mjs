// Three policies, each made in the window alone and then enforced on a real client's calls.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import test from "node:test";
import {
  createHome,
  createMockServer,
  PYTHON,
  connectSdkClient,
  getResultText,
  defineTool,
} from "../support/index.mjs";
import { openWindow } from "./window.mjs";

const takes = (argument) => ({ inputSchema: { type: "object", properties: { [argument]: { type: "string" } } } });

async function openPermissions(home, servers) {
  home.configure({ mcp_servers: servers });
  await home.runExpectSuccess("mcp list --check");
  const window = await openWindow(home);
  await window.click("Permissions");
  return window;
}

async function save(window) {
  await window.click("Save");
  await window.sees("Saved");
}

/** Makes a call that must wait for a person, and denies it. */
async function assertAsks(window, client, call, shown) {
  const result = client.callTool(call);
  await window.inApproval(async () => {
    await window.sees(shown, "[aria-label=Arguments]");
    await window.click("Deny");
  });
  assert.equal((await result).isError, true);
}

test("screenshots yes, JavaScript no", async (t) => {
  const home = createHome(t);
  const browser = await createMockServer(home, {
    tools: [defineTool("take_screenshot"), defineTool("evaluate", takes("function"))],
  });
  const window = await openPermissions(home, { browser: browser.entry });

  await window.fill("Filter tools", "screenshot");
  await window.click("Allow take_screenshot");
  await window.fill("Filter tools", "evaluate");
  await window.click("Deny evaluate");
  await save(window);

  const client = await connectSdkClient(home);
  assert.equal(getResultText(await client.callTool({ name: "browser__take_screenshot" })), "take_screenshot");
  assert.ok(!(await client.listTools()).tools.some(({ name }) => name === "browser__evaluate"));
  await client.callTool({ name: "browser__evaluate", arguments: { function: "() => 1" } }).catch(() => undefined);
  await home.recorded("mcp.browser.evaluate", "refused");
  assert.deepEqual(browser.calls("evaluate"), []);
});

test("database reads yes, writes ask", async (t) => {
  const home = createHome(t);
  const file = home.path("shop.db");
  const sqlite = (query) => execFileSync("sqlite3", [file, query], { encoding: "utf8" }).trim();
  sqlite("CREATE TABLE fruit (name TEXT); INSERT INTO fruit VALUES ('quince')");
  const db = { command: path.join(path.dirname(PYTHON), "mcp-alchemy"), env: { DB_URL: `sqlite:///${file}` } };
  const window = await openPermissions(home, { db });

  await window.click("Rules");
  await window.click("Add rule");
  await window.click("Tool", "input");
  await window.click("mcp.db.execute_query");
  await window.click("Add condition");
  await window.choose("Test 1", "sql");
  await window.click("Add");
  await window.sees("Allow mcp.db.execute_query when query only reads", "[aria-label=Rules]");
  await save(window);

  const client = await connectSdkClient(home);
  const query = (query) => ({ name: "db__execute_query", arguments: { query } });
  assert.match(getResultText(await client.callTool(query("SELECT name FROM fruit"))), /quince/);
  await assertAsks(window, client, query("WITH x AS (SELECT 1) DELETE FROM fruit"), "DELETE FROM fruit");
  assert.equal(sqlite("SELECT count(*) FROM fruit"), "1");

  const insert = client.callTool(query("INSERT INTO fruit VALUES ('medlar')"));
  await window.inApproval(() => window.click("Allow once"));
  await insert;
  assert.equal(sqlite("SELECT count(*) FROM fruit"), "2");
});

test("fetch from these hosts, ask for others", async (t) => {
  const home = createHome(t);
  // The mock goes nowhere: it only notes the URL.
  const web = await createMockServer(home, { tools: [defineTool("fetch", takes("url"))] });
  const window = await openPermissions(home, { web: web.entry });

  await window.click("Rules");
  await window.click("Add rule");
  await window.fill("Tool", "fetch");
  await window.click("mcp.web.fetch");
  await window.click("Add condition");
  await window.fill("Value 1", "docs.example, *.code.example");
  await window.click("Add");
  await window.sees("when url is a URL at docs.example, *.code.example", "[aria-label=Rules]");
  await save(window);

  const client = await connectSdkClient(home);
  const fetch = (url) => ({ name: "web__fetch", arguments: { url } });
  const granted = ["https://docs.example/a", "https://api.code.example/b"];
  for (const url of granted) await client.callTool(fetch(url));
  await assertAsks(window, client, fetch("https://docs.example@other.example/"), "goes to other.example");
  assert.deepEqual(
    web.calls("fetch").map(({ params }) => params.arguments.url),
    granted,
  );
});
