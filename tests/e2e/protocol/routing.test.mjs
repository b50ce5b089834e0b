// With several clients and servers, each message reaches the one that it is for.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  ERAS,
  createHomeWithMock,
  createHome,
  createMockServer,
  createRawClient,
  waitUntil,
} from "../../support/index.mjs";

const ELICIT = {
  method: "elicitation/create",
  params: { message: "?", requestedSchema: { type: "object", properties: {} } },
};
const SAMPLE = { method: "sampling/createMessage", params: { messages: [], maxTokens: 5 } };
const willing = (name) => ({
  capabilities: { elicitation: {}, sampling: {} },
  answer: () => ({ action: "accept", content: { name } }),
});
const ask = async (client, request) => JSON.parse(await client.text("m__ask", { request }));
const questions = (client) => client.received.filter((message) => message.method && "id" in message);

for (const script of [{ transport: "http" }, { era: "modern" }]) {
  test(`a question goes to the caller that caused it (${JSON.stringify(script)})`, async (t) => {
    const { home, server } = await createHomeWithMock(t, script);
    const [bystander, cause] = [
      await createRawClient(home, willing("bystander")),
      await createRawClient(home, willing("cause")),
    ];
    bystander.begin("tools/call", { name: "m__hold" });
    await server.called("hold");
    assert.equal((await ask(cause, ELICIT)).result.content.name, "cause");
    assert.deepEqual(questions(bystander), []);
  });
}

test("a question whose cause cannot be told is declined, not guessed", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const [one, other] = [await createRawClient(home, willing("one")), await createRawClient(home, willing("other"))];
  one.begin("tools/call", { name: "m__hold" });
  await server.called("hold");
  assert.equal((await ask(other, ELICIT)).result.action, "decline");
  assert.ok((await ask(other, SAMPLE)).error);
  assert.deepEqual([...questions(one), ...questions(other)], []);
});

for (const era of ERAS) {
  test(`a ${era} client is not asked what it cannot answer`, async (t) => {
    const { home } = await createHomeWithMock(t);
    const client = await createRawClient(home, { era });
    assert.equal((await ask(client, ELICIT)).result.action, "decline");
    assert.ok((await ask(client, SAMPLE)).error);
    assert.deepEqual(await ask(client, { method: "ping" }), { result: {} });
    assert.deepEqual(questions(client), []);
  });

  test(`a ${era} server's roots are the workspace, if its entry asks`, async (t) => {
    const { home, server } = await createHomeWithMock(t, { era }, { roots: true });
    const roots = async (cwd) =>
      (await ask(await createRawClient(home, { cwd }), { method: "roots/list" })).result?.roots.map(({ uri }) => uri) ??
      [];
    const projects = ["one", "two words"].map((name) => (home.folder(`${name}/.git`), home.path(name)));
    for (const project of projects) assert.deepEqual(await roots(project), [pathToFileURL(project).href]);
    home.serve({ m: { ...server.entry, roots: false } });
    await waitUntil(async () => (await roots(projects[0])).length === 0);
  });

  test(`the state of a ${era} server's question works once, for the same call only`, async (t) => {
    const { home } = await createHomeWithMock(t, { era });
    const client = await createRawClient(home, { era: "modern", ...willing() });
    const begin = async (call) => {
      const { requestState, inputRequests } = (await client.request("tools/call", call)).result;
      return {
        ...call,
        requestState,
        inputResponses: { [Object.keys(inputRequests)[0]]: { action: "accept", content: {} } },
      };
    };
    const accepted = async (who, retry) => (await who.request("tools/call", retry)).line.includes("accept");
    const call = { name: "m__ask", arguments: { request: ELICIT } };
    const retry = await begin(call);
    assert.deepEqual([await accepted(client, retry), await accepted(client, retry)], [true, false]);
    assert.equal(
      await accepted(client, { ...(await begin(call)), arguments: { request: ELICIT, changed: true } }),
      false,
    );
  });
}

test("progress under the same token is not mixed up", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const clients = { one: await createRawClient(home), other: await createRawClient(home) };
  const calls = Object.entries(clients).map(([label, client]) =>
    client.text("m__progress", { label, hold: true }, { progressToken: 1 }),
  );
  await server.called("progress", 2);
  server.release();
  await Promise.all(calls);
  for (const [label, client] of Object.entries(clients)) {
    assert.deepEqual(
      client.seen("progress").map(({ message }) => message),
      [label, label, label],
    );
  }
});

test("a subscription lasts while anyone holds it, and reaches only those who do", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const [leaver, stayer] = [await createRawClient(home), await createRawClient(home)];
  const [leave, leaveLast] = [await leaver.subscribe("mock://note"), await stayer.subscribe("mock://note")];
  await leave();
  await leaver.text("m__touch", { uri: "mock://note" });
  await stayer.notified("resources/updated");
  assert.deepEqual(leaver.seen("resources/updated"), []);
  await leaveLast();
  await waitUntil(() => server.received("resources/unsubscribe").length === 1);
});

test("a subscription outlasts a restart of its server", async (t) => {
  const { home } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  await client.subscribe("mock://note");
  await client.failure("m__exit");
  const touch = async () => (
    await client.call("m__touch", { uri: "mock://note" }),
    client.seen("resources/updated")[0]
  );
  assert.equal((await waitUntil(touch)).uri, "mock://note");
});

test("resources, completions and instructions find their own server", async (t) => {
  const home = createHome(t);
  const [a, b] = [
    await createMockServer(home, { scheme: "a", instructions: "From A." }),
    await createMockServer(home, { scheme: "b", instructions: "From B." }),
  ];
  home.serve({ a, b });
  await home.runExpectSuccess("mcp list --check");
  const client = await createRawClient(home);
  assert.match(client.hello.instructions, /From A.*From B/s);
  for (const uri of ["b://note", "a://items/1", "b://items/2"]) await client.result("resources/read", { uri });
  const read = (server) => server.received("resources/read").map(({ params }) => params.uri);
  assert.deepEqual([read(a), read(b)], [["a://items/1"], ["b://note", "b://items/2"]]);
  const ref = { type: "ref/prompt", name: "b__greet" };
  assert.deepEqual(
    (await client.result("completion/complete", { ref, argument: { name: "who", value: "A" } })).completion.values,
    ["b greet A"],
  );

  assert.match(await home.runExpectSuccess("mcp prompts"), /a\W.*greet.*b\W.*greet/s);
  assert.match(await home.runExpectSuccess("mcp resources"), /a:\/\/note.*b:\/\/items\/\{id\}/s);
  assert.match(await home.runExpectSuccess("mcp read b b://items/3"), /contents of b:\/\/items\/3/);
  assert.match(await home.runExpectFailure("mcp read b b://items/missing"), /no such resource/);
});

test("cancelling a call that was already answered changes nothing", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  await client.cancel((await client.request("tools/call", { name: "m__echo" })).id);
  await client.text("m__about");
  await home.recorded("mcp.m.echo", "ok");
  assert.deepEqual(server.received("notifications/cancelled"), []);
});
