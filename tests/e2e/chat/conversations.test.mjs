// Keeping, finding and removing conversations.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import {
  beginCommand,
  sendCommand,
  expectCommandError,
  createHomeWithModel,
  listMessages,
  sendMessage,
  runTurn,
  waitUntil,
} from "../../support/index.mjs";

const DATABASE = ".postern/chat/chat.db";
const found = async (home, words, options) =>
  (await home.json(["conversations", "list", ...words], options)).map(({ id }) => id);

test("conversations outlast the service, newest first, and are found by the words of either side", async (t) => {
  const { home } = await createHomeWithModel(t, ["Try sourdough.", "Take the ferry.", "With rye."]);
  const { conversation: bread } = await runTurn(home, "what to bake?");
  const { conversation: trip } = await runTurn(home, "how to reach Åland?");
  assert.deepEqual(await found(home, []), [trip, bread]);
  await runTurn(home, "which flour?", ["--conversation", bread]);
  await home.killService();

  assert.deepEqual(await found(home, []), [bread, trip]);
  assert.deepEqual(await found(home, ["BAKE"]), [bread]);
  assert.deepEqual(await found(home, ["sourd"]), [bread]);
  assert.deepEqual(await found(home, ["åland"]), [trip]);
  assert.deepEqual(await found(home, ["ferry", "rye"]), []);
  for (const odd of ['"zebra', "zebra OR bake", "NEAR(zebra", "text:zebra", "zebra%", "'; DROP TABLE x"])
    assert.deepEqual(await found(home, [odd]), [], odd);
  await found(home, ["*"]);
  assert.match((await home.json("conversations list ferry"))[0].snippet, /Take the ferry/);
  assert.match(
    await home.runExpectSuccess(`conversations show ${bread}`),
    /what to bake\?.*sourdough.*which flour\?.*With rye/s,
  );
});

test("a workspace lists its own conversations, and one goes on in its own workspace", async (t) => {
  const { home } = await createHomeWithModel(
    t,
    ({ results }) => results[0]?.text ?? { calls: [{ name: "workspace_get_info" }] },
  );
  const [here, there] = ["here", "there"].map((name) => (home.folder(`${name}/.git`), { cwd: home.path(name) }));
  const [one, two] = [await runTurn(home, "one", [], here), await runTurn(home, "two", [], there)];
  assert.deepEqual(await found(home, [], here), [one.conversation]);
  assert.deepEqual(await found(home, []), [two.conversation, one.conversation]);
  const { reply } = await runTurn(home, "where?", ["--conversation", one.conversation], there);
  assert.ok(reply.includes(here.cwd) && !reply.includes(there.cwd), reply);
});

test("a conversation is read in pages from its end", async (t) => {
  const { home } = await createHomeWithModel(t, ({ said }) => said.toUpperCase());
  let conversation;
  for (const text of "abc") {
    const sent = await sendMessage(home, text, { conversation });
    await sent.ended();
    ({ conversation } = sent);
  }
  const last = await sendCommand(home, "read_conversation", { id: conversation, limit: 4 });
  const first = await sendCommand(home, "read_conversation", {
    id: conversation,
    limit: 4,
    before: last.messages[0].id,
  });
  assert.deepEqual(
    [first, last].map(({ messages, earlier }) => [messages.map(({ text }) => text).join(""), earlier]),
    [
      ["aA", false],
      ["bBcC", true],
    ],
  );
});

test("renaming and removing are announced, and removing stops the run and can be undone", async (t) => {
  const { home, model } = await createHomeWithModel(t, [{ hold: true }]);
  const { conversation: id } = await sendMessage(home, "a long job");
  const request = await model.requested();
  const watching = beginCommand(home, "watch");
  await waitUntil(async () => {
    await sendCommand(home, "rename_conversation", { id, title: "Spring cleaning" });
    return JSON.stringify(watching.frames).includes('"chat"');
  });
  assert.deepEqual(await found(home, ["spring"]), [id]);

  await sendCommand(home, "remove_conversation", { id, removed: true });
  await waitUntil(() => request.gone);
  assert.deepEqual([await found(home, []), await found(home, ["job"])], [[], []]);
  assert.equal(
    (await expectCommandError(home, "send_message", { conversation: id, text: "hello?" })).code,
    "not-found",
  );
  await sendCommand(home, "remove_conversation", { id, removed: false });
  await waitUntil(async () => (await listMessages(home, id))[1].run.state === "stopped");
});

test("a removed conversation's run number is not used again, so no later run shows its calls", async (t) => {
  const { home } = await createHomeWithModel(t, [{ calls: [{ name: "m__echo" }] }, "Echoed.", "Hello."]);
  const first = await runTurn(home, "forget this");
  await home.runExpectSuccess(`conversations remove ${first.conversation}`);
  await home.runExpectSuccess("restart");
  for (const line of ["show", "remove"]) await home.runExpectFailure(`conversations ${line} ${first.conversation}`);
  const next = await runTurn(home, "hello");
  assert.notEqual(next.run, first.run);
  assert.deepEqual(next.calls, []);
});

test("what a user or a model wrote is shown as text", async (t) => {
  const { home } = await createHomeWithModel(t, ["\x1b]0;title\x07 reply"]);
  const { conversation } = await runTurn(home, "\x1b[2J question");
  const shown =
    (await home.runExpectSuccess("conversations list reply")) +
    (await home.runExpectSuccess(`conversations show ${conversation}`));
  assert.ok(shown.includes("question") && !shown.includes("\x1b") && !shown.includes("\x07"), shown);
});

test("a newer database is refused untouched, and the gate works on", async (t) => {
  const { home } = await createHomeWithModel(t, () => "Hello.");
  await runTurn(home, "hello");
  await home.runExpectSuccess("stop");
  execFileSync("sqlite3", [home.path(DATABASE), "PRAGMA user_version = 99"]);
  const before = fs.readFileSync(home.path(DATABASE));
  assert.match(await home.runExpectFailure("run -p hello"), /newer/);
  assert.match(await home.runExpectFailure("conversations list"), /newer/);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  await home.runExpectSuccess("stop");
  assert.ok(before.equals(fs.readFileSync(home.path(DATABASE))));
});

test("a damaged database is kept aside, and new runs do not show the old ones' calls", async (t) => {
  const { home } = await createHomeWithModel(t, [{ calls: [{ name: "m__echo" }] }, "Echoed.", "Hello."]);
  await runTurn(home, "hello");
  await home.runExpectSuccess("stop");
  const damage = "this was a database once ".repeat(100);
  for (const name of fs.readdirSync(home.path(".postern/chat"))) fs.rmSync(home.path(".postern/chat", name));
  home.write(DATABASE, damage);
  const { conversation, calls } = await runTurn(home, "hello");
  assert.deepEqual([await found(home, []), calls], [[conversation], []]);
  assert.equal(home.filesWith(damage).length, 1);
});
