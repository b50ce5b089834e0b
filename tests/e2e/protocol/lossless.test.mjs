import assert from "node:assert/strict";
import { test } from "node:test";
import { ERAS, createHomeWithMock, createRawClient, waitUntil } from "../../support/index.mjs";

// Parsing and printing again would change every one of these.
const ODD = '{"z":12345678901234567890,"a":1.10,"10":1E3,"2":-0,"s":"\\u00e9\\/\\ud83d\\ude00"}';
const FIELDS = `"zeta":${ODD},"content":[{"type":"text","text":"hi","future":${ODD}}],"structuredContent":${ODD}`;
const TOOL = `"x-vendor":${ODD},"inputSchema":{"type":"object","maximum":12345678901234567890},"annotations":{"future":1}`;

const assertHolds = (line, part) => assert.ok(line.includes(part), `${line}\nlacks\n${part}`);

for (const [serverEra, transport] of [
  ["legacy", "stdio"],
  ["modern", "stdio"],
  ["legacy", "http"],
  ["modern", "http"],
  ["legacy", "sse"],
]) {
  test(`nothing is lost to or from a ${serverEra} ${transport} server`, async (t) => {
    const { home, server } = await createHomeWithMock(t, {
      era: serverEra,
      transport,
      tools: [`{"name":"odd",${TOOL}}`],
    });
    const endpoint = await home.json("token create test");
    for (const options of ERAS.flatMap((era) => [{ era }, { era, http: endpoint }])) {
      const client = await createRawClient(home, options);
      assertHolds((await client.request("tools/list")).line, TOOL);

      const json = `{${FIELDS},"_meta":{"vendor/trace":${ODD}}}`;
      const { line } = await client.request("tools/call", { name: "m__raw", arguments: { json } });
      assertHolds(line, FIELDS);
      assertHolds(line, `"vendor/trace":${ODD}`);

      await client.request(
        "tools/call",
        { name: "m__odd", arguments: "SPLICE", future: 1, _meta: { "vendor/trace": 2 } },
        ODD,
      );
      const sent = server.calls("odd").at(-1);
      assertHolds(sent.line, `"arguments":${ODD}`);
      assert.deepEqual([sent.params.future, sent.params._meta["vendor/trace"]], [1, 2]);

      const error = { code: 4711, message: "no", data: { why: [1] } };
      assert.deepEqual((await client.request("tools/call", { name: "m__error", arguments: { error } })).error, error);
    }
  });
}

test("the CLI and the audit keep a 20-digit number", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const number = '{"n":12345678901234567890}';
  await home.runExpectSuccess(["mcp", "call", "mcp.m.echo", number]);
  assertHolds(server.calls("echo")[0].line, number);
  assert.match(await home.runExpectSuccess("audit list --json"), /"n": ?12345678901234567890/);
  const json = `{"content":[],"structuredContent":${number}}`;
  assert.match(
    await home.runExpectSuccess(["mcp", "call", "mcp.m.raw", JSON.stringify({ json }), "--json"]),
    /"n": ?12345678901234567890/,
  );
});

test("request ids come back as they were sent, and two clients may use the same ones", async (t) => {
  const { home } = await createHomeWithMock(t);
  const clients = [await createRawClient(home), await createRawClient(home)];
  const ids = ["0", '"0"', '"a\\"b"', "12345678901234567890"];
  for (const [text, client] of clients.entries()) {
    for (const id of ids)
      client.send(
        { id: "SPLICE", method: "tools/call", params: { name: "m__echo", arguments: { text: `c${text}` } } },
        id,
      );
  }
  for (const [text, client] of clients.entries()) {
    for (const id of ids) {
      const reply = await waitUntil(() => client.received.find(({ line }) => line.includes(`"id":${id},`)));
      assertHolds(reply.line, `c${text}`);
    }
  }
});
