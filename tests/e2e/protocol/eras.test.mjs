// Every kind of client in front of every kind of server.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import {
  getServerInfo,
  ERAS,
  Home,
  createHomeWithMock,
  META,
  createMockServer,
  createRawClient,
  defineTool,
  waitUntil,
} from "../../support/index.mjs";

const SERVERS = [
  { era: "legacy", transport: "stdio" },
  { era: "modern", transport: "stdio" },
  { era: "legacy", transport: "http" },
  { era: "modern", transport: "http" },
  { era: "legacy", transport: "sse", revision: "2024-11-05" },
];
const QUESTIONS = {
  "elicitation/create": [
    { message: "Name?", requestedSchema: { type: "object", properties: {} } },
    { action: "accept", content: { name: "Ada" } },
  ],
  "sampling/createMessage": [
    { messages: [], maxTokens: 5 },
    { role: "assistant", model: "m", content: { type: "text", text: "hi" } },
  ],
};

function pairing(script, era, overHttp) {
  let home, server, client;
  const asked = [];
  const answer = ({ method, params }) => (asked.push(params), QUESTIONS[method][1]);

  before(async () => {
    home = new Home();
    server = await createMockServer(home, { ...script, instructions: "Mind the gap." }, { review_changes: false });
    home.serve({ m: server });
    await home.runExpectSuccess("mcp tools m");
    const http = overHttp && (await home.json("token create test"));
    client = await createRawClient(home, { era, http, capabilities: { elicitation: {}, sampling: {} }, answer });
  });
  after(() => home.close());

  test("each side sees only its own era", async () => {
    assert.match(client.hello.instructions, /Mind the gap/);
    const [list, result] = [await client.result("tools/list"), await client.call("m__echo")];
    const expected =
      era === "modern" ? ["complete", "complete", "private", "number"] : [undefined, undefined, undefined, "undefined"];
    assert.deepEqual([result.resultType, list.resultType, list.cacheScope, typeof list.ttlMs], expected);
    assert.equal(server.calls("echo")[0].line.includes(META), script.era === "modern");
  });

  test("prompts, resources, templates and completion", async () => {
    assert.equal((await client.result("prompts/list")).prompts[0].name, "m__greet");
    assert.equal(
      (await client.result("prompts/get", { name: "m__greet", arguments: { who: "Ada" } })).messages[0].content.text,
      "greet Ada",
    );
    assert.equal((await client.result("resources/list")).resources[0].uri, "mock://note");
    assert.equal(
      (await client.result("resources/templates/list")).resourceTemplates[0].uriTemplate,
      "mock://items/{id}",
    );
    assert.equal(
      (await client.result("resources/read", { uri: "mock://items/7" })).contents[0].text,
      "contents of mock://items/7",
    );
    const { error } = await client.request("resources/read", { uri: "mock://items/missing" });
    assert.equal(error.code, [era, script.era].includes("modern") ? -32602 : -32002);

    const complete = async (ref) =>
      (await client.result("completion/complete", { ref, argument: { name: "x", value: "A" } })).completion.values;
    assert.deepEqual(await complete({ type: "ref/prompt", name: "m__greet" }), ["mock greet A"]);
    assert.deepEqual(await complete({ type: "ref/resource", uri: "mock://items/{id}" }), ["mock mock://items/{id} A"]);
  });

  test("progress", async () => {
    await client.text("m__progress", {}, { progressToken: "mine" });
    assert.deepEqual(
      client.seen("progress").map(({ progressToken, progress }) => `${progressToken} ${progress}`),
      ["mine 1", "mine 2", "mine 3"],
    );
  });

  test("logging, at the client's level", async () => {
    if (era === "legacy") await client.result("logging/setLevel", { level: "warning" });
    await client.text("m__log", {}, era === "modern" ? { [`${META}logLevel`]: "warning" } : undefined);
    await client.notified("message");
    if (era === "modern") await client.text("m__log");
    assert.deepEqual(
      client.seen("message").map(({ data }) => data),
      ["error line"],
    );
  });

  for (const [method, [params, result]] of Object.entries(QUESTIONS)) {
    test(method, async () => {
      assert.deepEqual(JSON.parse(await client.text("m__ask", { request: { method, params } })), { result });
      assert.deepEqual(asked.splice(0), [params]);
    });
  }

  test("resource updates and list changes", async () => {
    await client.subscribe("mock://note");
    const touch = async () => (
      await client.text("m__touch", { uri: "mock://note" }),
      client.seen("resources/updated")[0]
    );
    assert.equal((await waitUntil(touch)).uri, "mock://note");
    for (const [list, item] of Object.entries({
      tools: defineTool("fresh"),
      prompts: { name: "fresh" },
      resources: { uri: "mock://fresh", name: "fresh" },
    })) {
      const told = client.seen(`${list}/list_changed`).length;
      await client.text("m__add", { list, item });
      await waitUntil(() => client.seen(`${list}/list_changed`).length > told, `word that the ${list} changed`);
      assert.ok(
        (await client.result(`${list}/list`))[list].some(({ name }) => name.endsWith("fresh")),
        list,
      );
    }
  });

  test("cancellation", async () => {
    const { id } = client.begin("tools/call", { name: "m__hold" });
    const upstream = await server.called("hold");
    await client.cancel(id);
    await waitUntil(() => server.events().some(({ cancelled }) => cancelled === upstream.id));
    await home.recorded("mcp.m.hold", "cancelled");
  });
}

for (const script of SERVERS) {
  for (const era of ERAS) {
    for (const via of ["stdio", "http"]) {
      describe(`${era} ${via} client, ${script.era} ${script.transport} server`, () =>
        pairing(script, era, via === "http"));
    }
  }
}

for (const revision of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
  test(`${revision} is spoken on both sides`, async (t) => {
    const { home, server } = await createHomeWithMock(t, { transport: "http", json: true, revision });
    const client = await createRawClient(home, { revision });
    assert.equal(client.hello.protocolVersion, revision);
    await client.text("m__echo");
    assert.equal(server.calls("echo")[0].headers["mcp-protocol-version"] ?? revision, revision);
  });
}

test("content that an old client does not know becomes text", async (t) => {
  const { home } = await createHomeWithMock(t);
  const content = [
    { type: "audio", data: "AA==", mimeType: "audio/wav" },
    { type: "resource_link", uri: "mock://note", name: "note" },
  ];
  const types = async (revision) => {
    const result = await (
      await createRawClient(home, { revision })
    ).call("m__raw", { json: JSON.stringify({ content }) });
    return result.content.map(({ type }) => type);
  };
  assert.deepEqual(await types("2024-11-05"), ["text", "text"]);
  assert.deepEqual(await types("2025-03-26"), ["audio", "text"]);
  assert.deepEqual(await types("2025-06-18"), ["audio", "resource_link"]);
});

test("a 2025-03-26 client may send a batch", async (t) => {
  const { home } = await createHomeWithMock(t);
  const client = await createRawClient(home, { revision: "2025-03-26" });
  client.write(
    JSON.stringify(["a", "b"].map((id) => ({ jsonrpc: "2.0", id, method: "tools/call", params: { name: "m__echo" } }))),
  );
  const { line } = await waitUntil(() => client.received.find(({ line }) => line.startsWith("[")));
  assert.deepEqual(
    JSON.parse(line)
      .map(({ id }) => id)
      .sort(),
    ["a", "b"],
  );
});

test("an unknown revision is answered with the known ones", async (t) => {
  const { home } = await createHomeWithMock(t);
  assert.equal((await createRawClient(home, { revision: "1999-01-01" })).hello.protocolVersion, "2025-11-25");
  const { error } = await createRawClient(home, { era: "modern", revision: "2099-01-01", handshake: false }).request(
    "tools/list",
  );
  assert.equal(error.code, -32022);
  assert.ok(error.data.supported.includes("2026-07-28"));
});

test("a server of both eras is spoken to in its caller's", async (t) => {
  const { home } = await createHomeWithMock(t, { era: "both", transport: "http" });
  for (const era of ERAS)
    assert.equal((await getServerInfo(await createRawClient(home, { era }))).modern, era === "modern");
});

test("a legacy server that ignores server/discover still serves a modern client", async (t) => {
  const { home } = await createHomeWithMock(t, { deafToDiscover: true });
  assert.equal(
    await (await createRawClient(home, { era: "modern", args: ["--wait"] })).text("m__echo", { text: "hi" }),
    "hi",
  );
});

test("arguments marked x-mcp-header become headers, and a tool that marks them wrongly is withheld", async (t) => {
  const marked = (name, header) =>
    defineTool(name, {
      inputSchema: { type: "object", properties: { region: { type: "string", "x-mcp-header": header } } },
    });
  const { home, server } = await createHomeWithMock(t, {
    era: "modern",
    transport: "http",
    tools: [marked("good", "Region"), marked("bad", "no spaces")],
  });
  const client = await createRawClient(home);
  assert.ok(!(await client.tools()).includes("m__bad"));
  for (const region of ["north", "Zürich"]) await client.text("m__good", { region });
  assert.deepEqual(
    server.calls("good").map(({ headers }) => headers["mcp-param-region"]),
    ["north", `=?base64?${Buffer.from("Zürich").toString("base64")}?=`],
  );
});
