// Nothing from a server or a client becomes a terminal escape or a shell word.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import {
  getServerInfo,
  createHomeWithMock,
  createHome,
  createMockServer,
  createRawClient,
  defineTool,
} from "../../support/index.mjs";

const ESCAPES = "mark\x1b[2J\x1b]0;title\x07\x9b31m\rover\u202e";

test("no control character from a server or a client reaches the terminal", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(
    home,
    { tools: [defineTool(ESCAPES, { description: ESCAPES })] },
    { review_changes: false },
  );
  home.serve({ m: server, crash: await createMockServer(home, { crash: ESCAPES }) });
  const client = await createRawClient(home, { name: ESCAPES });
  await client.text("m__add", { list: "prompts", item: { name: ESCAPES, description: ESCAPES } });
  await client.text("m__add", { list: "resources", item: { uri: `mock://${ESCAPES}`, name: ESCAPES } });
  await client.request("tools/call", { name: ESCAPES });

  const commands = [
    ...[
      "mcp tools m",
      "mcp tools crash",
      "mcp debug crash",
      "mcp list --check",
      "mcp prompts",
      "mcp resources",
      "audit list",
      "status",
    ],
    ["mcp", "call", "mcp.m.echo", JSON.stringify({ text: ESCAPES })],
    ["mcp", "call", "mcp.m.error", JSON.stringify({ error: { code: 1, message: ESCAPES } })],
    ["mcp", "read", "m", `mock://${ESCAPES}`],
  ];
  for (const command of commands) {
    const { output } = await home.run(command);
    assert.match(output, /mark/, `${command} shows the text`);
    assert.doesNotMatch(output, /[^\P{Cc}\n\t]|\u202e/u, `${command}`);
  }
});

test("a line break in a description cannot forge a row", async (t) => {
  const { home } = await createHomeWithMock(t, {
    tools: [defineTool("real\nmcp.m.forged", { description: "one\nmcp.m.forged  two" })],
  });
  assert.doesNotMatch(await home.runExpectSuccess("mcp tools m"), /^mcp\.m\.forged/m);
});

test("arguments and variables reach a server as they are, with no shell between", async (t) => {
  const home = createHome(t);
  const { entry } = await createMockServer(home);
  const words = ["two words", "", "*", "a&b|c", "; touch ~/ran", "`touch ~/ran`", "'\"\\"];
  const value = "$(touch ~/ran) ${HOME} ${secret:x}";
  home.serve({ m: { ...entry, args: [...entry.args, ...words, "${VALUE}"] } });
  assert.deepEqual((await getServerInfo(await createRawClient(home, { env: { VALUE: value } }))).args, [
    ...words,
    value,
  ]);
  assert.ok(!fs.existsSync(home.path("ran")));
});
