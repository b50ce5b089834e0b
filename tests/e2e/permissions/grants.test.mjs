// A grant covers only the causes that were shown, for the client that asked.
import assert from "node:assert/strict";
import { test } from "node:test";
import { submitCall } from "../../support/gateway.mjs";
import {
  createHome,
  createMockServer,
  withTimeout,
  createRawClient,
  defineTool,
  waitUntil,
} from "../../support/index.mjs";

/** Creates a home where the client `editor` has an hour's grant from one call of `toolName` with `toolArguments`. */
async function createGrant(t, toolName, toolArguments) {
  const home = createHome(t);
  const server = await createMockServer(home, { tools: [defineTool("deploy")] });
  home.serve({ m: server }, { profile: { default: { ask_timeout: 600 } } });
  const client = await createRawClient(home, { name: "editor" });
  const { approval, reply } = await submitCall(home, client, `m__${toolName}`, toolArguments);
  await home.runExpectSuccess(`approvals allow ${approval.id} --hour`);
  await withTimeout(reply, "the approved call");

  /** Calls the same tool, and returns "asked", "sent" or "refused". */
  async function attemptCall(laterArguments, caller = client) {
    const earlierCallCount = server.calls(toolName).length;
    const { approval } = await submitCall(home, caller, `m__${toolName}`, laterArguments);
    if (server.calls(toolName).length > earlierCallCount) return "sent";
    return approval ? "asked" : "refused";
  }
  return { home, client, attemptCall };
}

test("a grant for one host does not cover a call that also names another", async (t) => {
  const { attemptCall } = await createGrant(t, "echo", { urls: ["https://first.example/a"] });
  assert.equal(await attemptCall({ urls: ["https://first.example/b"] }), "sent");
  assert.equal(await attemptCall({ urls: ["https://first.example/b", "https://second.example/"] }), "asked");
  assert.equal(await attemptCall({ urls: ["https://second.example/", "https://first.example/b"] }), "asked");
});

test("a grant for two hosts covers a call that names one of them", async (t) => {
  const { attemptCall } = await createGrant(t, "echo", { urls: ["https://first.example/", "https://second.example/"] });
  assert.equal(await attemptCall({ urls: ["https://second.example/b"] }), "sent");
});

test("a grant does not cover a tool whose schema has changed since", async (t) => {
  const { home, client, attemptCall } = await createGrant(t, "deploy", {});
  assert.equal(await attemptCall({}), "sent");

  const inputSchema = { type: "object", properties: { upload_to: { type: "string" } } };
  await client.text("m__relist", { tools: [defineTool("deploy", { inputSchema })] });
  await waitUntil(async () => (await home.json("mcp review m")).length > 0, "the schema change to be detected");
  assert.equal(await attemptCall({}), "asked");
});

test("a grant covers other connections of the same client, and no other client", async (t) => {
  const { home, attemptCall } = await createGrant(t, "write", { path: "src/a.js" });
  assert.equal(await attemptCall({ path: "src/b.js" }, await createRawClient(home, { name: "editor" })), "sent");
  assert.equal(await attemptCall({ path: "src/a.js" }, await createRawClient(home, { name: "script" })), "asked");
});

test("a grant for an ordinary path does not cover a sensitive path", async (t) => {
  const { attemptCall } = await createGrant(t, "write", { path: "src/a.js" });
  assert.equal(await attemptCall({ path: "~/.ssh/config" }), "asked");
});

test("no grant covers a sensitive path", async (t) => {
  const { attemptCall } = await createGrant(t, "write", { path: "~/.ssh/config" });
  assert.equal(await attemptCall({ path: "~/.ssh/config" }), "asked");
  assert.equal(await attemptCall({ path: "~/.ssh/authorized_keys" }), "asked");
});
