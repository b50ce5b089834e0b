// Expensive input from one caller does not block the others.
import assert from "node:assert/strict";
import { test } from "node:test";
import { stringify } from "smol-toml";
import { getPeakMemoryMib, getVerdict, spawnService } from "../../support/gateway.mjs";
import {
  createHomeWithMock,
  withTimeout,
  Project,
  createRawClient,
  defineTool,
  waitUntil,
} from "../../support/index.mjs";

/** Returns rules whose regular expressions are short and slow to compile. */
function createRegexRules(ruleCount) {
  return Array.from({ length: ruleCount }, (_, index) => ({
    tool: "mcp.m.write",
    then: "deny",
    when: [{ arg: "text", regex: `\\w{1,100}-${index}` }],
  }));
}

/** Starts a service whose default profile has `profileKeys`, and connects a client that has made one call. */
async function startGateway(t, profileKeys, serverOptions) {
  const { home, server } = await createHomeWithMock(t, {}, serverOptions);
  const project = new Project(home);
  home.serve({ m: server }, { profile: { default: { level: "allow", ask_timeout: 0, ...profileKeys } } });
  const { pid } = await spawnService(home);
  const client = await createRawClient(home);
  await client.text("m__echo");
  return { home, server, project, pid, client };
}

test("calls are answered while an untrusted config with many regex rules is loaded", async (t) => {
  const { home, project, client } = await startGateway(t);
  // Compiling these on the event loop would take longer than the timeout of a request.
  project.write(".postern/config.toml", stringify({ profile: { default: { rules: createRegexRules(2000) } } }));
  const workspaceClient = await createRawClient(home, { cwd: project.dir, handshake: false });
  workspaceClient.begin("tools/list");

  for (let index = 0; index < 20; index++) {
    assert.equal(await client.text("m__echo", { text: "answered" }), "answered");
    await home.runExpectSuccess("status");
  }
});

test("rules are not recompiled when a server's tool list changes", async (t) => {
  const { client } = await startGateway(t, { rules: createRegexRules(3) }, { review_changes: false });
  // Recompiling for each change would take longer than the timeout.
  async function changeToolList() {
    for (let index = 0; index < 100; index++) {
      await client.text("m__relist", { tools: [defineTool(`tool${index}`)] });
      await waitUntil(async () => (await client.tools()).includes(`m__tool${index}`), `tool${index} to be listed`);
    }
  }
  await withTimeout(changeToolList(), "100 changes of the tool list");
  await client.failure("m__write", { text: "word-2" });
  assert.equal(await client.text("m__write", { text: "word" }), "written");
});

test("a 24 KB pipeline gets its verdict in bounded memory", async (t) => {
  const rules = [{ tool: "mcp.m.write", then: "deny", when: [{ arg: "command", command: "git push" }] }];
  const { home, pid } = await startGateway(t, { rules });
  const pipeline = "ls|".repeat(8000);
  assert.equal(await getVerdict(home, "mcp.m.write", { command: `${pipeline}git push` }), "deny");
  // The trailing pipe is a syntax error, and a deny rule matches what cannot be parsed.
  assert.equal(await getVerdict(home, "mcp.m.write", { command: pipeline }), "deny");
  const peakMemoryMib = getPeakMemoryMib(pid);
  assert.ok(peakMemoryMib < 256, `the service's peak memory is ${peakMemoryMib} MiB`);
});

test("a later request is answered while 100,000 paths are checked against an inside rule", async (t) => {
  const rules = [{ tool: "mcp.m.write", then: "deny", when: [{ arg: "paths", inside: "~/private" }] }];
  const { home, server, client } = await startGateway(t, { rules });
  const paths = Array.from({ length: 100_000 }, (_, index) => home.path(`public/${index}`));
  paths.push(home.path("private/plan.txt"));

  // One connection, so that the service reads the ping after the call.
  const call = client.begin("tools/call", { name: "m__write", arguments: { paths } });
  const ping = client.begin("ping");
  const [{ result }] = await withTimeout(Promise.all([call.reply, ping.reply]), "the replies to the call and the ping");

  const replyIds = client.received.map(({ id }) => id).filter((id) => id === call.id || id === ping.id);
  assert.deepEqual(replyIds, [ping.id, call.id]);
  assert.equal(result.isError, true);
  assert.deepEqual(server.calls("write"), []);
});

test("calls are answered while a large search.text pattern is compiled", async (t) => {
  const { home, project, client } = await startGateway(t, { builtins: ["search"] });
  const searchClient = await createRawClient(home, { cwd: project.dir });
  const pattern = `(?i)${"[\\w&&\\pL]".repeat(20_000)}`;
  searchClient.begin("tools/call", { name: "search_text", arguments: { pattern } });

  await waitUntil(
    async () => (await home.json("audit list --tool search.text")).length > 0,
    "the search to be recorded",
  );
  assert.equal(await client.text("m__echo", { text: "answered" }), "answered");
});
