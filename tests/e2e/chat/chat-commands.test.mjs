// Messages that start with `/`: a server's prompts, and `/mcp`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "smol-toml";
import {
  LONG_APPROVAL_TIMEOUT_CONFIG,
  beginCommand,
  sendCommand,
  createHomeWithModel,
  createHome,
  listMessages,
  createMockServer,
  waitForApproval,
  runTurn,
  waitUntil,
} from "../../support/index.mjs";

const REVIEW = {
  name: "review",
  description: "Reviews a change",
  arguments: [{ name: "number", required: true }, { name: "who" }],
};

const acceptNewPrompt = (home) => waitUntil(async () => (await home.json("mcp review m --accept")).length > 0);

/** The server `m` has the prompts `greet WHO` and `review NUMBER [WHO]`, which give their name and `who`. */
async function withPrompts(t, config) {
  const made = await createHomeWithModel(t, () => "Noted.", {}, config);
  await made.home.runExpectSuccess(["mcp", "call", "mcp.m.add", JSON.stringify({ list: "prompts", item: REVIEW })]);
  await acceptNewPrompt(made.home);
  const filled = () => made.server.received("prompts/get").map(({ params }) => params.arguments);
  return { ...made, filled, say: (text, ...flags) => made.home.run(["run", "-p", text, ...flags]) };
}

test("words fill a prompt's arguments in order, the last takes the rest, and the result is the message", async (t) => {
  const { home, model, filled } = await withPrompts(t);
  const typed = "/mcp.m.review  42 the error  handling";
  const { conversation } = await runTurn(home, typed);
  await runTurn(home, "/mcp.m.review 7");
  assert.deepEqual(filled(), [{ number: "42", who: "the error  handling" }, { number: "7" }]);
  assert.equal(model.requests[0].said, "review the error  handling");
  const [message] = await listMessages(home, conversation);
  assert.deepEqual([message.role, message.text, message.typed], ["user", model.requests[0].said, typed]);
  await home.recorded("mcp.m.prompt:review", "ok");

  const commands = await sendCommand(home, "list_chat_commands");
  assert.deepEqual(
    commands.find(({ name }) => name === "/mcp.m.review"),
    { name: "/mcp.m.review", arguments: "NUMBER [WHO]", description: REVIEW.description },
  );
});

test("a wrong command shows its usage, sends nothing, keeps nothing and exits with 2", async (t) => {
  const { home, model, filled, say } = await withPrompts(t);
  for (const [text, usage] of [
    ["/mcp.m.review", /\/mcp\.m\.review NUMBER \[WHO\]/],
    ["/mcp.m.reveiw 42", /\/mcp\.m\.review/],
    ["/mcp.nobody.review 42", /\/mcp\./],
    ["/mcp.m", /\/mcp\./],
    ["/mcp frobnicate", /\/mcp list/],
    ["/mcp add lonely", /\/mcp add NAME/],
    ["/mcp remove", /\/mcp remove NAME/],
    ["/mcp read m", /\/mcp read SERVER URI/],
  ]) {
    const { code, output } = await say(text);
    assert.equal(code, 2, `${text}: ${output}`);
    assert.match(output, usage);
  }
  assert.deepEqual([filled(), model.requests, await home.json("conversations list")], [[], [], []]);
});

test("other text that starts with a slash is a message", async (t) => {
  const { home, model } = await createHomeWithModel(t, () => "Noted.");
  const texts = ["/etc/hosts is what?", "/mcpherson was a general"];
  for (const text of texts) await runTurn(home, text);
  assert.deepEqual(
    model.requests.map(({ said }) => said),
    texts,
  );
});

test("a prompt or a resource passes the gate under the run's profile", async (t) => {
  const { home, server, model, configure, filled, say } = await withPrompts(t);
  const asks = { ...LONG_APPROVAL_TIMEOUT_CONFIG.profile.default, level: "ask" };
  configure({ profile: "shut" }, { profile: { shut: { level: "deny" }, asks } });
  assert.notEqual((await say("/mcp.m.greet Ada")).code, 0);
  assert.notEqual((await say("/mcp read m mock://note")).code, 0);
  assert.deepEqual([filled(), server.received("resources/read"), model.requests], [[], [], []]);

  const { ended } = beginCommand(home, "send_message", { text: "/mcp.m.greet Ada", profile: "asks" });
  const { id, tool } = await waitForApproval(home);
  assert.equal(tool, "mcp.m.prompt:greet");
  await home.runExpectSuccess(`approvals allow ${id}`);
  assert.ok((await ended).reply);
  assert.equal((await model.requested()).said, "greet Ada");
});

test("`/mcp` lists and reads without the agent, which sees the answers later", async (t) => {
  const { home, model } = await createHomeWithModel(t, () => "Noted.");
  const { conversation, run, reply } = await home.json(["run", "-p", "/mcp list"]);
  assert.equal(run, null);
  assert.match(reply, /\bm\b/);
  const say = (text) => home.runExpectSuccess(["run", "-p", text, "--conversation", String(conversation)]);
  assert.match(await say("/mcp resources"), /mock:\/\/note/);
  assert.match(await say("/mcp read m mock://note"), /contents of mock:\/\/note/);
  await home.recorded("mcp.m.resource:read", "ok");
  assert.deepEqual(model.requests, []);

  await say("what does it say?");
  assert.match(JSON.stringify(model.requests[0].messages), /contents of mock:\/\/note/);
  assert.match(await home.runExpectFailure(["run", "-p", "/mcp read m mock://items/missing"]), /no such resource/);
});

test("`/mcp add` and `/mcp remove` edit the config, and a typed secret stays out of the conversation", async (t) => {
  const { home } = await createHomeWithModel(t, () => "Noted.");
  const [local, remote] = [await createMockServer(home), await createMockServer(home, { transport: "http" })];
  const say = (text) => home.runExpectSuccess(["run", "-p", text]);
  const secret = `ghp_${"a1B2".repeat(9)}`;
  await say(`/mcp add near GITHUB_TOKEN=${secret} ${local.entry.command} ${local.entry.args.join(" ")}`);
  await say(`/mcp add far ${remote.url}`);
  for (const name of ["near", "far"]) await home.runExpectSuccess(`mcp call mcp.${name}.echo`);
  assert.notEqual((await home.run(["run", "-p", `/mcp add near ${remote.url}`])).code, 0);

  await say("/mcp remove near");
  assert.deepEqual(Object.keys(parse(home.read(home.configFile)).mcp_servers), ["m", "far"]);
  await home.runExpectSuccess("stop");
  assert.deepEqual(home.filesWith(secret), []);
});

test("what an agent or a prompt says is never a command", async (t) => {
  const { home, model } = await createHomeWithModel(t, () => "/mcp remove m");
  await home.runExpectSuccess([
    "mcp",
    "call",
    "mcp.m.add",
    JSON.stringify({ list: "prompts", item: { ...REVIEW, name: "/mcp" } }),
  ]);
  await acceptNewPrompt(home);
  await runTurn(home, "/mcp.m./mcp 1 remove m");
  assert.equal(model.requests[0].said, "/mcp remove m");
  assert.ok(await home.server("m"));
});

test("a piped message adds no server", async (t) => {
  const home = createHome(t);
  const { code, output } = await home.run("run -p -", { input: " /mcp  add q some-command\n" });
  assert.deepEqual([code, await home.json("mcp list")], [2, []]);
  assert.match(output, /piped message/);
});
