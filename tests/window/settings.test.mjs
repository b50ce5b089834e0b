import assert from "node:assert/strict";
import test from "node:test";
import { createHome, createMockServer, connectSdkClient, getResultText } from "../support/index.mjs";
import { openWindow } from "./window.mjs";

test("a token is shown once, carries its profile, and ends when revoked", async (t) => {
  const home = createHome(t);
  home.serve({ mock: await createMockServer(home) });
  const window = await openWindow(home);

  await window.click("Settings");
  await window.click("Create token");
  await window.fill("Name", "editor");
  await window.choose("Profile", "read-only");
  await window.click("Create");
  await window.sees("pst_");
  await window.check("token-created");
  const http = { token: await window.text("[aria-label=Token] pre"), url: await window.text("[aria-label=URL] pre") };
  await window.click("Done");
  await window.sees("editor Profile read-only");
  await window.seesNo(http.token);

  const client = await connectSdkClient(home, { http });
  const names = (await client.listTools()).tools.map(({ name }) => name);
  assert.ok(names.includes("mock__echo") && !names.includes("mock__write"), names.join());

  await window.click("Revoke editor");
  await window.click("Revoke");
  await window.sees("No tokens");
  await assert.rejects(client.listTools());
});

test("a secret is added, replaced and removed, and its value is never shown", async (t) => {
  const home = createHome(t);
  home.serve({ mock: await createMockServer(home, {}, { env: { KEY: "${secret:key}" } }) });
  const window = await openWindow(home);
  const given = async () => JSON.parse(getResultText(await home.json("mcp call mcp.mock.about"))).env.KEY;

  await window.click("Settings");
  await window.click("Secrets");
  await window.click("Add secret");
  await window.fill("Name", "key");
  await window.fill("Value", "the first value");
  await window.click("Save");
  await window.sees(/key Used by .*mock/);
  assert.equal(await given(), "the first value");

  await window.click("Replace key");
  assert.equal(await window.field("Value"), "");
  await window.fill("Value", "the second value");
  await window.click("Replace");
  await window.seesNo("Set secret");
  assert.equal(await given(), "the second value");

  await window.click("Remove key");
  await window.click("Remove");
  await window.sees("No secrets");
  assert.doesNotMatch(await home.runExpectSuccess("secrets list"), /^key\b/m);
});
