import assert from "node:assert/strict";
import { test } from "node:test";
import {
  createHomeWithMock,
  createHome,
  createMockServer,
  createRawClient,
  defineTool,
  waitUntil,
} from "../../support/index.mjs";

async function listAfterRestart(home, options) {
  await home.runExpectSuccess("stop");
  const client = await createRawClient(home, options);
  const tools = await client.tools();
  for (const list of ["prompts/list", "resources/list", "resources/templates/list"]) await client.result(list);
  await client.close();
  return tools;
}

test("cached lists start nothing, until the command, arguments or environment change", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const first = await listAfterRestart(home);
  assert.ok(first.includes("m__echo"));
  assert.deepEqual(await listAfterRestart(home), first);
  assert.deepEqual(await listAfterRestart(home, { era: "modern", cwd: home.folder("elsewhere") }), first);
  assert.equal((await home.server("m")).tools, first.length);
  assert.equal(server.pids().length, 1);

  const changes = [{ command: "node" }, { args: [...server.entry.args, "x"] }, { env: { A: "1" } }];
  for (const [index, change] of changes.entries()) {
    home.serve({ m: { ...server.entry, ...change } });
    await listAfterRestart(home);
    assert.equal(server.pids().length, index + 2, JSON.stringify(change));
  }
});

test("cached lists send no request, until the URL or headers change", async (t) => {
  const { home, server } = await createHomeWithMock(t, { transport: "http" });
  for (const [change, lists] of [
    [{}, 1],
    [{}, 1],
    [{ url: `${server.url}?v=2` }, 2],
    [{ headers: { A: "1" } }, 3],
  ]) {
    home.serve({ m: { ...server.entry, ...change } });
    await listAfterRestart(home);
    assert.equal(server.received("tools/list").length, lists, JSON.stringify(change));
  }
});

test("a slow server neither blocks the list nor is killed for it, and joins by a list change", async (t) => {
  const home = createHome(t);
  const slow = await createMockServer(home, { held: true });
  home.serve({ slow, good: await createMockServer(home) });
  const [client, waiting] = [
    await createRawClient(home),
    createRawClient(home, { args: ["--wait"] }).then((ci) => ci.tools()),
  ];
  await waitUntil(async () => (await client.tools()).includes("good__echo"));
  assert.equal((await home.server("slow")).state, "starting");

  const told = client.seen("tools/list_changed").length;
  slow.release();
  await waitUntil(() => client.seen("tools/list_changed").length > told);
  assert.ok((await client.tools()).includes("slow__echo"));
  assert.ok((await waiting).includes("slow__echo"), "--wait lists only once every server is up");
  assert.equal(slow.pids().length, 1);
});

test("stdio --wait fails when a server does", async (t) => {
  const { home } = await createHomeWithMock(t, { crash: "no licence" });
  const client = createRawClient(home, { args: ["--wait"], handshake: false });
  const listed = client.handshake().then(() => client.tools());
  const said = await Promise.race([
    client.child.ended.then(({ code, output }) => code && output),
    listed.then(String, String),
  ]);
  assert.match(said, /no licence/);
});

test("500 tools in many pages are served as one", async (t) => {
  const { home } = await createHomeWithMock(t, {
    pageSize: 40,
    tools: Array.from({ length: 500 }, (_, n) => defineTool(`t${n}`)),
  });
  const { tools, nextCursor } = await (await createRawClient(home)).result("tools/list");
  assert.equal(tools.filter(({ name }) => /^m__t\d+$/.test(name)).length, 500);
  assert.equal(nextCursor, undefined);
});

test("listing stops at a repeated cursor", async (t) => {
  const { home } = await createHomeWithMock(t, { pageSize: 2, stuckCursor: true });
  assert.deepEqual(await (await createRawClient(home)).tools(), ["m__echo", "m__write"]);
});

test("wire names fit every client, never collide, and stay the same", async (t) => {
  const home = createHome(t);
  const names = [
    "a.b",
    "a_b",
    "a-b",
    "naïve tool",
    "日本",
    "中国",
    `${"long".repeat(17)}_1`,
    `${"long".repeat(17)}_2`,
    "x__y",
  ];
  const server = await createMockServer(
    home,
    { tools: names.map((name) => defineTool(name, { description: name })) },
    { review_changes: false },
  );
  home.serve({
    "my-server": server,
    my_server: server,
    my_server__x: await createMockServer(home, { tools: [defineTool("y", { description: "y" })] }),
  });

  async function wireNames() {
    const client = await createRawClient(home, { args: ["--wait"] });
    const { tools } = await client.result("tools/list");
    assert.equal(new Set(tools.map(({ name }) => name)).size, tools.length);
    const odd = tools.filter(({ description }) => [...names, "y"].includes(description));
    assert.equal(odd.length, 2 * names.length + 1);
    for (const { name, description } of odd) {
      assert.match(name, /^\w{1,46}$/);
      assert.equal(await client.text(name), description);
    }
    await client.close();
    return Object.fromEntries(odd.map(({ name, description }) => [name, description]));
  }
  const before = await wireNames();
  await home.runExpectSuccess("stop");
  server.rescript({ tools: names.toReversed().map((name) => defineTool(name, { description: name })) });
  await home.runExpectSuccess("mcp list --check");
  assert.deepEqual(await wireNames(), before);
});

test("a tool with a bad schema is withheld only from the clients that would reject it, with the reason", async (t) => {
  const tools = [
    { name: "bad_missing" },
    defineTool("bad_untyped", { inputSchema: { properties: {} } }),
    defineTool("bad_any_of", { inputSchema: { type: "object", anyOf: [{ required: ["a"] }] } }),
    defineTool("bad_array", { inputSchema: { type: "object", properties: { list: { type: "array" } } } }),
    { description: "has no name" },
    "7",
  ];
  const { home } = await createHomeWithMock(t, { tools });
  const offered = {
    other: ["any_of", "array"],
    "claude-code": ["array"],
    "Visual Studio Code": ["any_of"],
    "gemini-cli-mcp-client": ["any_of"],
  };
  for (const [name, expected] of Object.entries(offered)) {
    const listed = await (await createRawClient(home, { name })).tools();
    assert.ok(listed.includes("m__echo"));
    assert.deepEqual(
      listed.filter((id) => id.includes("bad")).sort(),
      expected.map((id) => `m__bad_${id}`),
      name,
    );
  }
  const rows = await home.json("mcp tools m");
  assert.match(rows.find(({ id }) => id === "mcp.m.bad_any_of").withheld, /anyOf/);
  assert.match(rows.find(({ id }) => id === "mcp.m.bad_untyped").withheld, /object/);
});

test("a server limited to some workspaces is offered only there", async (t) => {
  const { home } = await createHomeWithMock(t, {}, { workspaces: ["~/app"] });
  for (const [folder, offered] of Object.entries({ app: true, app2: false })) {
    assert.equal(
      (await (await createRawClient(home, { cwd: home.folder(folder) })).tools()).includes("m__echo"),
      offered,
      folder,
    );
  }
});
