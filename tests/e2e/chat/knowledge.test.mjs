// A workspace's notes, and the queue of facts that may become notes.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import {
  createToolCallStep,
  sendCommand,
  expectCommandError,
  callToolForJson,
  createHomeWithProject,
  createRawClient,
  repeatResults,
  connectSdkClient,
  getResultText,
  runTurn,
} from "../../support/index.mjs";

const CONFIG = { profile: { default: { ask_timeout: 0, builtins: ["knowledge", "proposals"] } } };
const NOTES = {
  deploy: "---\ntitle: Deploying\ntype: how-to\npinned: true\n---\n\nRun make ship.\n",
  database: "# The database\n\nPostgres, which we keep out of deploying.\n",
  tabs: "---\ntype: Style\n---\nTabs, never spaces.\n",
  old: "---\npinned: true\nretired: true\n---\nDeploying is by FTP.\n",
};
const fileOf = (id) => `.postern/knowledge/${id}.md`;
const ids = (notes) => notes.map(({ id }) => id);

/** A project with these notes, under a profile that would refuse anything that asks. */
async function knowing(t, notes = NOTES, { trusted = true, config } = {}) {
  const files = Object.fromEntries(Object.entries(notes).map(([id, text]) => [fileOf(id), text]));
  const made = await createHomeWithProject(t, { files, config: { ...CONFIG, ...config } });
  const { home, here, project, model } = made;
  await home.runExpectSuccess(trusted ? "trust --yes" : "start", here);
  const client = await createRawClient(home, here);
  const scope = { workspace: project.dir };
  return {
    ...made,
    client,
    scope,
    use: (tool, args) => callToolForJson(client, `knowledge_${tool}`, args),
    propose: async (action, args) => (await callToolForJson(client, `proposals_${action}`, args)).id,
    list: () => sendCommand(home, "list_notes", { text: "" }, scope),
    /** The reply of a new chat with this script. */
    async chat(...script) {
      model.rescript(script);
      return (await runTurn(home, "go", [], here)).reply;
    },
  };
}

test("a note proposed in one chat is approved, then found by an outside client and by the next chat", async (t) => {
  const { home, here, project, chat } = await knowing(t, {});
  const outside = await connectSdkClient(home, here);
  const search = async () =>
    JSON.parse(getResultText(await outside.callTool({ name: "knowledge_search", arguments: { query: "staging" } })));
  const note = { title: "Staging: its port", text: "Staging listens on 8443.", type: "pitfall" };
  const { id } = JSON.parse(await chat(createToolCallStep("proposals_create_note", note), repeatResults));
  assert.match(
    await home.runExpectSuccess(`proposals show ${id}`),
    /staging-its-port\.md.*\+ ?Staging listens on 8443\./s,
  );
  assert.deepEqual([await search(), project.has(".postern/knowledge")], [[], false]);

  await home.runExpectSuccess(`proposals apply ${id}`);
  assert.deepEqual(await search(), [{ id: "staging-its-port", ...note, pinned: false, cut: false }]);
  assert.match(await chat(createToolCallStep("knowledge_get", { id: "staging-its-port" }), repeatResults), /8443/);
  await home.recorded("knowledge.search", "ok");
});

test("the tools read what is in the files now, but for retired notes", async (t) => {
  const { home, here, project, client, use } = await knowing(t);
  assert.deepEqual(ids(await use("search")), ["deploy", "tabs", "database"]);
  assert.deepEqual(ids(await use("search", { query: "DEPLOYING" })), ["deploy", "database"]);
  assert.deepEqual(ids(await use("search", { query: "deploying", limit: 1 })), ["deploy"]);
  assert.deepEqual(ids(await use("search", { type: "style" })), ["tabs"]);
  assert.deepEqual(ids(await use("pinned")), ["deploy"]);
  const used = (await use("list_types")).filter(({ notes }) => notes > 0);
  assert.deepEqual(Object.fromEntries(used.map(({ name, notes }) => [name, notes])), {
    fact: 1,
    "how-to": 1,
    style: 1,
  });
  assert.match(await client.failure("knowledge_get", { id: "old" }), /retired/);
  assert.match(
    await home.runExpectSuccess("notes", here),
    /deploy +how-to +pinned +Deploying\n.*retired.*The database/s,
  );
  assert.deepEqual(ids(await home.json("notes list postgres", here)), ["database"]);

  const long = `Café x${"é".repeat(1000)}`;
  project.write(fileOf("tabs"), long);
  assert.equal((await use("get", { id: "tabs" })).text, long);
  assert.equal((await use("search", { query: "CAFÉ" }))[0].cut, true);
  fs.rmSync(project.path(fileOf("tabs")));
  assert.match(await client.failure("knowledge_get", { id: "tabs" }), /no note `tabs`/);
});

test("pinned notes go into each run, and those that do not fit are named", async (t) => {
  const { model, tasks, chat } = await knowing(t, { ...NOTES, big: `---\npinned: yes\n---\n${"word ".repeat(8000)}` });
  await chat("Hello.");
  model.rescript(["Done."]);
  await tasks.runExpectSuccess("run", await tasks.add("Ship"));
  assert.equal(model.requests.length, 2);
  for (const { system } of model.requests) {
    assert.match(system, /Deploying \(how-to\)\n\nRun make ship\..*knowledge_get: big/s);
    assert.doesNotMatch(system, /Postgres|FTP|word word/);
  }
});

test("notes need their workspace's trust", async (t) => {
  const { home, here, model, client, chat, propose } = await knowing(t, NOTES, { trusted: false });
  const note = { title: "New", text: "Text." };
  assert.match(await home.runExpectFailure("notes", here), /postern trust/);
  for (const [tool, args] of Object.entries({ search: {}, pinned: {}, list_types: {}, get: { id: "deploy" } }))
    assert.match(await client.failure(`knowledge_${tool}`, args), /postern trust/);
  assert.match(await client.failure("proposals_create_note", note), /postern trust/);
  await chat("Hello.");
  assert.doesNotMatch(model.requests[0].system, /make ship/);

  await home.runExpectSuccess("trust --yes", here);
  const id = await propose("create_note", note);
  await home.runExpectSuccess("trust revoke", here);
  assert.match(await home.runExpectFailure(`proposals apply ${id}`), /postern trust/);
  assert.match((await home.run("notes")).output, /belong to a workspace/);
});

test("a client has the tools only if its profile names them, and no tool writes a note", async (t) => {
  const { home, here, project, client, list } = await knowing(t, NOTES, {
    config: { profile: { ...CONFIG.profile, coder: { level: "allow" } } },
  });
  const offered = async (client) => (await client.tools()).filter((name) => name.startsWith("knowledge_")).sort();
  assert.deepEqual(
    await offered(client),
    ["get", "list_types", "pinned", "search"].map((name) => `knowledge_${name}`),
  );
  assert.deepEqual(await offered(await createRawClient(home, { ...here, args: ["--profile", "read-only"] })), []);
  assert.ok((await list()).unshared.includes("read-only"));
  await (await project.client()).failure("fs_write", { path: fileOf("deploy"), content: "Mine." });
  assert.equal(project.read(fileOf("deploy")), NOTES.deploy);
});

test("a file that cannot be a note is named with the cause, and costs only itself", async (t) => {
  const { home, here, project, client, use } = await knowing(t, {
    good: "Good.",
    flag: "---\npinned: perhaps\n---\n",
    huge: "x".repeat(257 << 10),
    "folder/inner": "Inner.",
    ".draft": "Hidden.",
  });
  fs.symlinkSync(home.write("private.md", "Private."), project.path(fileOf("outside")));
  fs.symlinkSync(project.write(".env", "KEY=Private."), project.path(fileOf("key")));
  project.write("README.md", "Read me.");
  assert.deepEqual(ids(await use("search")), ["good"]);
  const { output } = await home.run("notes", here);
  for (const cause of [/flag\.md: `pinned`/, /huge\.md: .*256 KiB/, /folder: /, /outside\.md: /, /key\.md: /])
    assert.match(output, cause);
  for (const id of ["outside", "key", "../../README", ".draft", "folder/inner", ""]) {
    assert.doesNotMatch(await client.failure("knowledge_get", { id }), /Private|Read me/);
    await client.failure("proposals_update_note", { id, text: "Mine." });
  }
});

test("a note is read the same however an editor saved it", async (t) => {
  const usual = "---\ntitle: Café rules\ntype: convention\npinned: true\n---\n\nNo crumbs.\n";
  const forms = {
    usual,
    windows: `\ufeff${usual.replaceAll("\n", "\r\n")}`,
    spaces: `\n${usual.replaceAll("\n", " \t\n")}`,
    unended: usual.trim(),
    mac: usual.replaceAll("\n", "\r"),
    capitals: "---\nTitle: 'Café rules'\nType: Convention\nPinned: Yes # for now\n---\nNo crumbs.",
    colon: '---\ntitle: "Café rules"\nsummary: in short: none\ntype: convention\npinned: true\n---\nNo crumbs.',
  };
  const { use } = await knowing(t, forms);
  for (const id of Object.keys(forms)) {
    const expected = { id, title: "Café rules", type: "convention", pinned: true, text: "No crumbs.", cut: false };
    assert.deepEqual(await use("get", { id }), expected);
  }
});

test("text between two rules at the top is not taken for front matter", async (t) => {
  const { use } = await knowing(t, { ruled: "---\n\nNever deploy on Fridays.\n\n---\n\nAsk Ada.\n" });
  assert.match((await use("get", { id: "ruled" })).text, /Never deploy on Fridays\..*Ask Ada\./s);
});

test("an update keeps the rest of the file, and a retired note stays on disk", async (t) => {
  const mine = "---\r\n# mine\r\ntags:\r\n  - a\r\ntitle: Deploying\r\n---\r\n\r\nRun make ship.\r\n";
  const { home, project, propose, use } = await knowing(t, { deploy: mine });
  const pin = await propose("update_note", { id: "deploy", pinned: true });
  assert.match(await home.runExpectSuccess(`proposals show ${pin}`), /every run/);
  project.write(fileOf("deploy"), mine.replace("ship", "sail"));
  await home.runExpectSuccess(`proposals apply ${pin}`);
  const pinned = mine.replace("Deploying", "Deploying\r\npinned: true").replace("ship", "sail");
  assert.equal(project.read(fileOf("deploy")), pinned);

  await home.runExpectSuccess(`proposals apply ${await propose("retire_note", { id: "deploy" })}`);
  assert.equal(project.read(fileOf("deploy")), pinned.replace("true", "true\r\nretired: true"));
  assert.deepEqual(await use("search"), []);
});

test("each proposal about a note has its own schema, and is checked", async (t) => {
  const { home, client } = await knowing(t);
  const { tools } = await client.result("tools/list");
  const keys = (action) => Object.keys(tools.find(({ name }) => name === `proposals_${action}`).inputSchema.properties);
  assert.deepEqual(
    ["create_note", "update_note", "retire_note"].map((action) => keys(action).sort().join(" ")),
    ["pinned reason text title type", "id pinned reason text title type", "id reason"],
  );
  for (const [action, args, cause] of [
    ["create_note", { title: "Deploy", text: "Again." }, /already/],
    ["create_note", { title: " ", text: "Text." }, /needs a title/],
    ["create_note", { title: "New", text: "Text.", type: "two words" }, /one word/],
    ["create_note", { title: "New", text: "x".repeat(129 << 10) }, /KiB/],
    ["update_note", { id: "nothing", text: "Text." }, /no note nothing/],
    ["retire_note", { id: "nothing" }, /no note nothing/],
  ])
    assert.match(await client.failure(`proposals_${action}`, args), cause);
  assert.deepEqual(await home.json("proposals list"), []);
});

test("saving a note overwrites neither another of its title nor an editor's change", async (t) => {
  const { home, project, scope } = await knowing(t, {});
  const draft = { title: '../"No": #1', type: "fact", pinned: false, retired: false, text: "---\npinned: true\n---\n" };
  const save = (input) => sendCommand(home, "save_note", { draft, ...input }, scope);
  const [first, second] = [await save(), await save()];
  assert.notEqual(first.id, second.id);
  assert.deepEqual(first, { ...first, ...draft, id: "no-1" });

  const { id, digest } = await save({
    replaces: { id: first.id, digest: first.digest },
    draft: { ...draft, text: "A" },
  });
  project.write(fileOf(id), "From the editor.");
  assert.equal((await expectCommandError(home, "save_note", { replaces: { id, digest }, draft }, scope)).code, "stale");
  assert.equal(project.read(fileOf(id)), "From the editor.");
});

test("a run queues facts or marks them stale, and the user makes notes of them", async (t) => {
  const { home, here, chat, use } = await knowing(t, {});
  const queue = (args) => chat(createToolCallStep("chat_update_extraction_queue", args), repeatResults);
  const add = [{ text: "Staging listens on 8443.", type: "pitfall" }, { text: "Ada is on call." }];
  const [port, call] = JSON.parse(await queue({ add }));
  await queue({ add: add.slice(0, 1), stale: [call.id] });
  assert.match(await queue({ add: [{ text: "Lost." }], stale: [404] }), /no fact 404/);
  assert.match(await queue({ add: [{ text: " " }] }), /needs a text/);
  assert.match(await queue({ add: Array.from({ length: 199 }, (_, at) => ({ text: `${at}` })) }), /200 facts/);
  assert.deepEqual(
    (await home.json("notes facts", here)).map(({ text, stale }) => [text, stale]),
    add.map(({ text }, index) => [text, index === 1]),
  );
  assert.deepEqual(await use("search"), []);
  assert.deepEqual(await home.json("notes facts", { cwd: home.folder("elsewhere") }), []);

  await home.runExpectSuccess(`notes keep ${port.id}`, here);
  await home.runExpectSuccess(`notes dismiss ${call.id}`, here);
  const [{ title, type, text }, ...others] = await use("search");
  assert.deepEqual([title, type, text, others], ["Staging listens on 8443", "pitfall", add[0].text, []]);
  assert.deepEqual(await home.json("notes facts", here), []);
  for (const verb of ["keep", "dismiss"])
    assert.match(await home.runExpectFailure(`notes ${verb} 404`, here), /no fact 404/);
});

test("the queue is not offered with `extraction = false`", async (t) => {
  const { home, here, model, chat } = await knowing(t, {}, { config: { chat: { extraction: false } } });
  await chat(createToolCallStep("chat_update_extraction_queue", { add: [{ text: "A fact." }] }), "Refused.");
  assert.deepEqual(
    model.requests[0].tools.filter((name) => name.startsWith("chat_")),
    ["chat_get_conversation"],
  );
  assert.deepEqual(await home.json("notes facts", here), []);
});
