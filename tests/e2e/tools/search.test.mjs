// Finding tools: by their words, and by meaning with a tiny model from a stand-in hub.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";
import {
  isProcessAlive,
  beginCommand,
  sendCommand,
  Home,
  createHomeWithMock,
  createListOnlyServers,
  createHome,
  startMockModelHub,
  withTimeout,
  createRawClient,
  searchTools,
  sendSignal,
  startServiceWithControlledClock,
  createTinyModel,
  defineTool,
  waitUntil,
} from "../../support/index.mjs";

const described = (descriptions) =>
  Object.entries(descriptions).map(([name, description]) => defineTool(name, { description }));
const taking = (name, properties) => defineTool(name, { inputSchema: { type: "object", properties } });
const DEFERRED = { deferred: true };

describe("by words", () => {
  let home, client;
  const first = async (query) => (await searchTools(client, query)).names[0];

  before(async () => {
    home = new Home();
    const deferred = {
      code: described({
        getHTTPResponse: "",
        "merge-branches": "",
        list_issues: "Shows what is open",
        list_issues_by_label: "List issues. Lists the issues of a list of issues",
        clone: "Copies a repository",
        noisy: "Rings \x1b[2Jthe bell",
      }),
      shop: [
        taking("order", { zipCode: { type: "string" }, how: { enum: ["courier"], description: "The shipping" } }),
        taking("refund", { lines: { type: "array", items: { properties: { barcode: { type: "string" } } } } }),
        defineTool("t1", { title: "Print a receipt" }),
        ...described({ scan: "Reads a barcode", list_issues: "Complaints" }),
      ],
      asia: described({ a: "查询城市的天气预报", b: "预订火车票", c: "メールを送信します", d: "猫の写真を探す" }),
      bulk: Array.from({ length: 60 }, (_, n) =>
        defineTool(`t${n}`, { description: `Widget. ${"Lengthy. ".repeat(300)}` }),
      ),
    };
    home.serve({
      ...(await createListOnlyServers(home, deferred, DEFERRED)),
      ...(await createListOnlyServers(home, { listed: described({ bake: "Bakes bread" }) })),
    });
    client = await createRawClient(home, { args: ["--wait"] });
    await client.tools();
  });
  after(() => home.close());

  const cases = {
    "split names": { "http response": "code__getHTTPResponse", "MERGE Branches": "code__merge_branches" },
    "stems and short forms": { "merging a branch": "code__merge_branches", copied: "code__clone", repo: "code__clone" },
    "titles and servers": { receipt: "shop__t1", "shop issues": "shop__list_issues" },
    parameters: { zip: "shop__order", shipping: "shop__order", courier: "shop__order" },
    Chinese: { 明天天气怎么样: "asia__a", 我想买火车票: "asia__b" },
    Japanese: { メールを送りたい: "asia__c", ﾒｰﾙ: "asia__c", 猫: "asia__d" },
    "exact names first": {
      code__list_issues: "code__list_issues",
      "mcp.shop.list_issues": "shop__list_issues",
      gethttpresponse: "code__getHTTPResponse",
      "use list_issues_by_label on the shop's complaints": "code__list_issues_by_label",
    },
  };
  for (const [title, expected] of Object.entries(cases)) {
    test(title, async () => {
      for (const [query, name] of Object.entries(expected)) assert.equal(await first(query), name, query);
    });
  }

  test("a name comes before a text that repeats it, and a description before a parameter", async () => {
    assert.equal((await searchTools(client, "list issues")).names[2], "code__list_issues_by_label");
    assert.deepEqual((await searchTools(client, "barcode")).names, ["shop__scan", "shop__refund"]);
  });

  test("a query that matches nothing gets a hint", async () => {
    for (const query of ["xylophone", "", "  ", "the of", "_", ".*", "\0🙂\u202e", "x".repeat(60_000)]) {
      const { names, note } = await searchTools(client, query);
      assert.deepEqual(names, [], query.slice(0, 20));
      assert.match(note, /Nothing was found/);
    }
  });

  test("five are given unless more or fewer are asked for, up to 50, each whole", async () => {
    const count = async (limit) => (await searchTools(client, "widget", limit)).names.length;
    assert.deepEqual([await count(), await count(null), await count(1), await count(1e9)], [5, 5, 1, 50]);
  });

  test("the command line finds the same, and with --all the listed tools too", async () => {
    const ids = async (words) => (await home.json(`tools search ${words}`)).map(({ id }) => id);
    const { names } = await searchTools(client, "list issues");
    assert.deepEqual(
      await ids("list issues"),
      names.map((name) => `mcp.${name.replace("__", ".")}`),
    );
    assert.deepEqual([(await ids("widget")).length, (await ids("widget --limit 60")).length], [5, 60]);
    assert.deepEqual([await ids("bread"), await ids("bread --all")], [[], ["mcp.listed.bake"]]);
    assert.match((await home.run("tools search xylophone")).output, /Nothing was found/);
    const printed = await home.runExpectSuccess("tools search bell");
    assert.ok(/^mcp\.code\.noisy +Rings/.test(printed) && !printed.includes("\x1b"), printed);
    for (const wrong of ["", " a --limit -1", " a --limit many"]) {
      assert.equal((await home.run(`tools search${wrong}`)).code, 2);
    }
    assert.match((await home.run("tools search a --profile nobody")).stderr, /nobody/);
  });
});

test("with nothing deferred, the command line searches all tools, Postern's own among them", async (t) => {
  const home = createHome(t);
  home.serve(await createListOnlyServers(home, { s: described({ bake: "Bakes bread" }) }));
  await home.runExpectSuccess("mcp tools s");
  assert.deepEqual(await home.json("tools search baking"), [
    { id: "mcp.s.bake", server: "s", name: "bake", description: "Bakes bread", access: "allow" },
  ]);
  assert.equal((await home.json("tools search web fetch --profile coder"))[0].id, "web.fetch");
});

const SYNONYMS = [
  ["weather", "umbrella"],
  ["mail", "letter"],
  ["photo", "picture"],
];
const MODEL = createTinyModel(SYNONYMS);
const POOLING = "1_Pooling/config.json";
const TOOLS = described({ send: "Sends mail", forecast: "Tells the weather", crop: "Cuts a photo", add: "Sums" });
const WEIGHTS = "model.safetensors";
const WAITING = { words: "umbrella", limit: 1, all: false, wait: true };

/** A home with the model switched on, and the hub that has it. */
async function withModel(t, search) {
  const home = createHome(t);
  const hub = await startMockModelHub(home, MODEL);
  const configure = async (search, lists = { s: TOOLS }) =>
    home.serve(await createListOnlyServers(home, lists, DEFERRED), { search: { semantic: true, ...search } });
  await configure(search);
  const connect = async () => {
    const client = await createRawClient(home, { args: ["--wait"] });
    await client.tools();
    return client;
  };
  return { home, hub, configure, connect };
}

/** No tool has the query's word, so only the model finds this one. */
async function findsByMeaning(client) {
  const { names, note } = await searchTools(client, "umbrella");
  assert.deepEqual([names[0], note], ["s__forecast", undefined]);
}

async function findsByWordsAlone(client, why) {
  const { names, note } = await searchTools(client, "weather");
  assert.deepEqual(names, ["s__forecast"]);
  assert.match(note, /words alone/);
  assert.match(note, why);
}

async function modelProcesses(home) {
  const { pid } = await home.json("status");
  const table = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" });
  return [...table.matchAll(new RegExp(`^ *(\\d+) +${pid} .* embed$`, "gm"))].map((match) => Number(match[1]));
}

test("the model is fetched once it is switched on and needed, at a fixed revision, and only once", async (t) => {
  const { home, hub, connect } = await withModel(t, { semantic: false });
  home.env.HF_TOKEN = "planted";
  const client = await connect();
  assert.deepEqual((await searchTools(client, "umbrella")).names, []);
  await sendCommand(home, "set_semantic", { semantic: true });
  await client.text("tools_call", { name: "s__add" });
  assert.deepEqual([hub.requests, await modelProcesses(home)], [[], []]);

  await Promise.all([client, await connect(), client].map(findsByMeaning));
  const { model, ...status } = await sendCommand(home, "read_search");
  assert.deepEqual(status, { semantic: true, problem: null });
  assert.deepEqual(
    hub.requests.map(({ url }) => url.replace(/\/[0-9a-f]{40}\//, "/COMMIT/")).sort(),
    [...Object.keys(MODEL), POOLING].map((name) => `/${model}/resolve/COMMIT/${name}`).sort(),
  );
  assert.doesNotMatch(JSON.stringify(hub.requests), /planted|umbrella/);
  assert.deepEqual(fs.readFileSync(home.path(home.data, "models", model, WEIGHTS)), MODEL[WEIGHTS]);

  await client.close();
  await home.runExpectSuccess("stop");
  assert.equal((await home.json("tools search a letter"))[0].id, "mcp.s.send");
  assert.equal(hub.requests.length, 4);
  await sendCommand(home, "set_semantic", { semantic: false });
  assert.deepEqual(await home.json("tools search a letter"), []);
});

test("with the model, words and names still count, and hidden tools stay hidden", async (t) => {
  const { home, connect } = await withModel(t);
  const client = await connect();
  const expected = { picture: "s__crop", sums: "s__add", s__send: "s__send", ["letter ".repeat(9000)]: "s__send" };
  for (const [query, name] of Object.entries(expected)) {
    assert.equal((await searchTools(client, query)).names[0], name, query.slice(0, 20));
  }
  assert.equal((await searchTools(client, 'a "letter"\n\0\u2028')).names[0], "s__send");
  assert.deepEqual((await searchTools(client, " ")).names, []);

  home.write(home.configFile, `${home.read(home.configFile)}\n[profile.default.levels]\n"mcp.s.forecast" = "deny"\n`);
  await waitUntil(async () => !(await searchTools(client, "umbrella", 50)).names.includes("s__forecast"));
});

test("another model comes from the hub, through a redirect, or from a folder with no request", async (t) => {
  const { home, hub, configure, connect } = await withModel(t, { model: "someone/tiny" });
  const storage = await startMockModelHub(home, MODEL);
  home.env.HF_ENDPOINT = `${hub.url}/`;
  hub.faults[WEIGHTS] = (response) => response.writeHead(302, { location: `${storage.url}/${WEIGHTS}` }).end();
  const client = await connect();
  await findsByMeaning(client);
  assert.ok(hub.requests.every(({ url }) => url.startsWith("/someone/tiny/resolve/main/")));
  assert.equal(storage.requests.length, 1);

  for (const [name, bytes] of Object.entries(createTinyModel([["photo", "umbrella"]])))
    home.write(`my model/${name}`, bytes);
  await configure({ model: "~/my model" });
  await waitUntil(
    async () => (await searchTools(client, "umbrella")).names[0] === "s__crop",
    "the other model's answer",
  );
  assert.equal(hub.requests.length, 4);
});

test("a RoBERTa model counts its positions from after the padding", async (t) => {
  const { home, connect } = await withModel(t);
  await startMockModelHub(home, createTinyModel(SYNONYMS, { roberta: true }));
  await findsByMeaning(await connect());
});

test("a model whose pooling file asks for the first token is read by that alone", async (t) => {
  const { home, connect } = await withModel(t);
  await startMockModelHub(home, { ...MODEL, [POOLING]: Buffer.from('{"pooling_mode_cls_token":true}') });
  // In the tiny model that token is the same for every text, so only the words tell the tools apart.
  const client = await connect();
  const [byMeaning, byNothing] = [await searchTools(client, "umbrella"), await searchTools(client, "zebra")];
  assert.deepEqual([byMeaning.names, byMeaning.note], [byNothing.names, undefined]);
  assert.notEqual(byMeaning.names[0], "s__forecast");
});

test("while the model is fetched, progress is told, calls go on, and a search need not wait", async (t) => {
  const { home, hub, connect } = await withModel(t);
  hub.faults[WEIGHTS] = hub.hold;
  const client = await connect();
  const waiting = beginCommand(home, "search_tools", WAITING);
  const { length } = MODEL[WEIGHTS];
  const halfway = ({ stage, done, total }) => stage === "downloading" && done === length >> 1 && total === length;
  await waitUntil(() => waiting.events("preparing").some(halfway));

  assert.equal(await client.text("tools_call", { name: "s__add" }), "s/add");
  const meanwhile = await sendCommand(home, "search_tools", { ...WAITING, words: "weather", wait: false });
  assert.equal(meanwhile.tools[0].id, "mcp.s.forecast");
  assert.match(meanwhile.note, /still being prepared/);

  hub.release();
  const { reply } = await withTimeout(waiting.ended, "the search");
  assert.deepEqual([reply.tools[0].id, reply.note], ["mcp.s.forecast", null]);
});

test("switching the model off ends its download, and is no failure", async (t) => {
  const { home, hub, configure, connect } = await withModel(t);
  hub.faults[WEIGHTS] = hub.hold;
  const client = await connect();
  const waiting = beginCommand(home, "search_tools", WAITING);
  await waitUntil(() => hub.release);
  await sendCommand(home, "set_semantic", { semantic: false });
  await waitUntil(() => hub.abandoned, "the download to end");
  await withTimeout(waiting.ended, "the search");

  hub.faults = {};
  await configure();
  await waitUntil(async () => (await sendCommand(home, "read_search")).semantic);
  await findsByMeaning(client);
});

const PAGE = "\n<!doctype html><title>Sign in to this network</title>";
const FAULTS = [
  ["is missing", "tokenizer.json", (response) => response.writeHead(404).end(), /tokenizer\.json.*404/],
  ["is a web page", "config.json", (response) => response.end(PAGE), /web page/],
  ["is a web page", WEIGHTS, (response) => response.end(PAGE), /cannot be used/],
  ["is empty", "tokenizer.json", (response) => response.end(), /cannot be used/],
  [
    "is cut short",
    WEIGHTS,
    (response, bytes) =>
      response.writeHead(200, { "content-length": bytes.length }).write(bytes.subarray(9), () => response.destroy()),
    /model\.safetensors/,
  ],
  ["is too large", WEIGHTS, (response) => response.writeHead(200, { "content-length": 2 ** 32 }).write("x"), /2 GiB/],
  ["redirects for ever", WEIGHTS, (response) => response.writeHead(302, { location: WEIGHTS }).end(), /redirect/],
];
for (const [what, file, fault, why] of FAULTS) {
  test(`if ${file} ${what}, words are searched and a note says why, until it is tried again`, async (t) => {
    const { home, hub, connect } = await withModel(t);
    hub.faults[file] = fault;
    const client = await connect();
    await findsByWordsAlone(client, why);
    assert.match((await sendCommand(home, "read_search")).problem, why);

    hub.faults = {};
    const { length } = hub.requests;
    const { code, stdout, stderr } = await home.run("tools search weather --json");
    assert.deepEqual([code, JSON.parse(stdout)[0].id, hub.requests.length], [0, "mcp.s.forecast", length]);
    assert.match(stderr, why);

    await sendCommand(home, "set_semantic", { semantic: true });
    await findsByMeaning(client);
    assert.equal((await sendCommand(home, "read_search")).problem, null);
  });
}

test("a failure that no search waited for is tried again too", async (t) => {
  const { home, hub, connect } = await withModel(t);
  hub.faults[WEIGHTS] = (response) => response.writeHead(503).end();
  const client = await connect();
  await sendCommand(home, "search_tools", { ...WAITING, wait: false });
  await waitUntil(async () => (await sendCommand(home, "read_search")).problem);
  hub.faults = {};
  await sendCommand(home, "set_semantic", { semantic: true });
  await findsByMeaning(client);
});

test("a search that does not wait starts no server", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  await home.runExpectSuccess("start");
  assert.deepEqual((await sendCommand(home, "search_tools", { ...WAITING, words: "echo", wait: false })).tools, []);
  assert.equal((await home.server("m")).state, "idle");
  assert.deepEqual(server.pids(), []);
});

test("a folder that holds no usable model is named, and left as it is", async (t) => {
  const { home, hub, connect } = await withModel(t, { model: "~/model" });
  const client = await connect();
  await findsByWordsAlone(client, /~\/model.*config\.json/);
  for (const [file, content, why] of [
    ["config.json", '{"model_type":"gpt2"}', /not a BERT model/],
    [WEIGHTS, MODEL[WEIGHTS].subarray(0, 5000), /cannot be used/],
  ]) {
    for (const [name, bytes] of Object.entries({ ...MODEL, [file]: content })) home.write(`model/${name}`, bytes);
    await sendCommand(home, "set_semantic", { semantic: true });
    await findsByWordsAlone(client, why);
    assert.equal(fs.readdirSync(home.path("model")).length, 3);
  }
  assert.deepEqual(hub.requests, []);
});

test("wrong settings are reported", async (t) => {
  const home = createHome(t);
  for (const [search, expected] of [
    [{ semantic: "yes" }, /semantic.*true or false/],
    [{ sematic: true }, /`semantic`/],
    ...["", "tiny", "../up", "a/../b", "https://example.com/a"].map((model) => [{ model }, /model.*OWNER\/NAME/]),
  ]) {
    home.configure({ search });
    assert.match(await home.runExpectFailure("config check"), expected);
  }
});

test("vectors are kept by definition, and a damaged cache is made again", async (t) => {
  const { home, configure } = await withModel(t);
  const cache = home.path(home.data, "cache/vectors.db");
  async function rowsAfterSearch() {
    await home.runExpectSuccess("mcp list --check");
    assert.equal((await home.json("tools search umbrella"))[0]?.id, "mcp.s.forecast");
    await home.runExpectSuccess("stop");
    // A row that is written again gets another rowid.
    return execFileSync("sqlite3", [cache, "SELECT rowid, key FROM vectors ORDER BY rowid"], { encoding: "utf8" });
  }
  const rows = await rowsAfterSearch();
  assert.equal(await rowsAfterSearch(), rows);
  await configure({}, { s: TOOLS, more: described({ draw: "Draws a picture" }) });
  const more = await rowsAfterSearch();
  assert.ok(more.startsWith(rows) && more.length > rows.length, more);

  home.write(cache, "not a database ".repeat(100));
  await rowsAfterSearch();
});

test("a model that is stuck holds up no call, one that died is started again, and none outlives the service", async (t) => {
  const { home, connect } = await withModel(t);
  const client = await connect();
  await findsByMeaning(client);
  const [stuck, ...others] = await modelProcesses(home);
  assert.deepEqual(others, []);
  sendSignal(stuck, "SIGSTOP");
  const search = findsByMeaning(client);
  assert.equal(await client.text("tools_call", { name: "s__add" }), "s/add");
  sendSignal(stuck, "SIGCONT");
  await search;

  sendSignal(stuck);
  await waitUntil(() => !isProcessAlive(stuck));
  await findsByMeaning(client);
  const [next] = await modelProcesses(home);
  await client.close();
  await home.killService();
  await waitUntil(() => !isProcessAlive(next), "the model to end with the service");
});

test("a failure is tried again after five minutes, and the model ends a minute after its last use", async (t) => {
  const { home, hub, connect } = await withModel(t);
  const skip = await startServiceWithControlledClock(home);
  hub.faults[WEIGHTS] = (response) => response.writeHead(503).end();
  const client = await connect();
  await findsByWordsAlone(client, /503/);
  hub.faults = {};
  await skip(301);
  await findsByMeaning(client);

  const [pid] = await modelProcesses(home);
  assert.ok(isProcessAlive(pid));
  await skip(61);
  await waitUntil(() => !isProcessAlive(pid), "the model to end");
  await findsByMeaning(client);
});
