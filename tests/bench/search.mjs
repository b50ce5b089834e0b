// Measures tool search: `search.mjs DATA [--model NAME|FOLDER] [--no-model] [--tools N] [--queries N]`.
// Each folder in DATA is a set. Its tools.json is a list of {server, name, description, inputSchema}, and its
// queries.jsonl has a {query, relevant: ["SERVER/NAME"]} on each line. Queries go through `postern stdio`.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import {
  beginCommand,
  sendCommand,
  Home,
  createListOnlyServers,
  createRawClient,
  searchTools,
} from "../support/index.mjs";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string" },
    "no-model": { type: "boolean" },
    tools: { type: "string", default: "10000" },
    queries: { type: "string", default: "200" },
  },
});
/** Without the model, the goal is the hit@5 of plain BM25. */
const GOALS = {
  metatool: { words: 0.692, model: 0.83 },
  livemcpbench: { words: 0.553, model: 0.65, listed: 0.02 },
};
const MAX_MEDIAN_MS = { words: 2, model: 40 };
const WAYS = flags["no-model"] ? ["words"] : ["words", "model"];
const PASSED_ON = /^(HF_|SSL_CERT_|(HTTPS?|ALL|NO)_PROXY$)/i;

function readSets(data) {
  const read = (name, file) => fs.readFileSync(path.join(data, name, file), "utf8");
  const names = data && fs.existsSync(data) ? fs.readdirSync(data) : [];
  return names
    .filter((name) => fs.existsSync(path.join(data, name, "tools.json")))
    .map((name) => ({
      name,
      tools: JSON.parse(read(name, "tools.json")),
      queries: read(name, "queries.jsonl")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    }));
}

const sets = readSets(positionals[0]);
if (sets.length === 0) {
  console.error("Usage: make bench-search DATA=FOLDER, where each set is a folder with tools.json and queries.jsonl");
  process.exit(2);
}

const home = new Home(Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name))));
const show = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
const whole = (value) => value.toLocaleString("en");
const mean = (values) => values.reduce((a, b) => a + b) / values.length;
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
const spread = (values, count) => values.filter((_, at) => at % Math.ceil(values.length / count) === 0);
const goals = [];

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Declares these tools, and has them listed. Returns how to start the service afresh for one way of searching. */
async function offer(tools) {
  const lists = {};
  for (const { server, ...definition } of tools) (lists[server] ??= []).push(definition);
  const servers = await createListOnlyServers(home, lists, { review_changes: false });
  const profile = { default: { level: "allow", deferred: true }, listed: { level: "allow" } };
  async function use(way) {
    await home.runExpectSuccess("stop");
    home.serve(servers, { profile, search: { semantic: way === "model", ...(flags.model && { model: flags.model }) } });
    await home.runExpectSuccess("start");
  }
  await use("words");
  await home.runExpectSuccess("mcp list --check");
  return use;
}

/** Waits for the model to be fetched and to have read every tool. */
async function prepare() {
  const input = { words: "file", limit: 5, all: false, wait: true };
  const { reply, error } = await beginCommand(home, "search_tools", input).ended;
  assert.equal(error?.message ?? reply.note, null);
}

async function search(client, query) {
  const { names, note } = await searchTools(client, query, 5);
  assert.doesNotMatch(note ?? "", /words alone/);
  return names;
}

async function quality({ name: set, tools, queries }) {
  const [use, rows] = [await offer(tools), []];
  const listedBytes = async (profile) => {
    const client = await createRawClient(home, { args: ["--wait", "--profile", profile] });
    const { tools } = await client.result("tools/list");
    await client.close();
    return Buffer.byteLength(JSON.stringify(tools));
  };
  const [full, deferred] = [await listedBytes("listed"), await listedBytes("default")];
  const share = `${show((100 * deferred) / full)}%`;
  const size = [set, whole(tools.length), whole(full), whole(deferred), share];
  const most = GOALS[set]?.listed;
  if (most)
    goals.push([`${set}: the deferred list is under ${100 * most}% of the full`, share, deferred < most * full]);

  for (const way of WAYS) {
    console.error(`${set}, by ${way}`);
    await use(way);
    const [preparing, client, labels, shares] = [await timed(prepare), await createRawClient(home), new Map(), []];
    for (const { query, relevant } of queries) {
      const names = await search(client, query);
      // A tool answers with its label, which a shortened name would not give away.
      for (const name of names) labels.set(name, labels.get(name) ?? (await client.text("tools_call", { name })));
      shares.push(names.filter((name) => relevant.includes(labels.get(name))).length / relevant.length);
    }
    await client.close();
    const [hits, least] = [mean(shares.map(Math.ceil)), GOALS[set]?.[way]];
    rows.push([set, whole(queries.length), way, hits.toFixed(3), mean(shares).toFixed(3), show(preparing / 1000)]);
    if (least) goals.push([`${set}: hit@5 by ${way} is at least ${least}`, hits.toFixed(3), +hits.toFixed(3) >= least]);
  }
  return { size, rows };
}

/**
 * The sets' tools, repeated. A copy's name gains only punctuation, which the model is not given, so its vector is in
 * the cache already. Every word is then in as many more tools, and each tool is still compared with the query.
 */
async function speed(count) {
  const originals = sets.flatMap(({ tools }) => tools);
  const tools = Array.from({ length: count }, (_, at) => {
    const tool = originals[at % originals.length];
    const copy = Math.floor(at / originals.length).toString(2);
    return { ...tool, name: `${tool.name}_${copy.replaceAll("0", "-").replaceAll("1", "_")}` };
  });
  const short = originals.map(({ description }) => description?.match(/^\s*(\S+\s+){2}\S+/)?.[0]).filter(Boolean);
  const kinds = [
    ["three words", short],
    ...sets.map(({ name, queries }) => [`${name}'s`, queries.map(({ query }) => query)]),
  ];
  const [use, rows, firsts] = [await offer(tools), [], []];
  for (const way of WAYS) {
    console.error(`${whole(count)} tools, by ${way}`);
    await use(way);
    await prepare();
    await use(way);
    const client = await createRawClient(home);
    await client.tools();
    firsts.push([way, show(await timed(() => search(client, short[0])))]);
    for (const [kind, queries] of kinds) {
      const [inside, trips] = [[], []];
      for (const words of spread(queries, Number(flags.queries))) {
        trips.push(await timed(() => search(client, words)));
        const { duration_us } = await sendCommand(home, "search_tools", { words, limit: 5, all: false, wait: true });
        inside.push(duration_us / 1000);
      }
      const median = quantile(inside, 0.5);
      rows.push([way, kind, ...[median, quantile(inside, 0.95), quantile(trips, 0.5)].map(show)]);
      const goal = `${whole(count)} tools by ${way}, ${kind}: the median is under ${MAX_MEDIAN_MS[way]} ms`;
      goals.push([goal, `${show(median)} ms`, median < MAX_MEDIAN_MS[way]]);
    }
    await client.close();
  }
  return { rows, firsts };
}

function printTable(header, rows) {
  const lines = [header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`);
  console.log(`\n${lines.join("\n")}`);
}

try {
  if (process.env.POSTERN_CACHE) {
    fs.symlinkSync(home.folder(path.resolve(process.env.POSTERN_CACHE, "search")), path.join(home.data, "models"));
  }
  const [measured, count] = [[], Number(flags.tools)];
  for (const set of sets) measured.push(await quality(set));
  const { rows, firsts } = await speed(count);

  const model = flags["no-model"] ? "no model" : (await sendCommand(home, "read_search")).model;
  console.log(`\nWith ${model}, on ${os.availableParallelism()} cores of ${os.cpus()[0].model}`);
  printTable(
    ["set", "queries", "by", "hit@5", "recall@5", "first search ever, s"],
    measured.flatMap(({ rows }) => rows),
  );
  printTable(
    ["set", "tools", "listed, bytes", "deferred, bytes", "share"],
    measured.map(({ size }) => size),
  );
  printTable([`${whole(count)} tools, by`, "queries", "median ms", "p95 ms", "median round trip, ms"], rows);
  printTable([`${whole(count)} tools, by`, "first result after a restart, ms"], firsts);
  printTable(
    ["goal", "measured", ""],
    goals.map(([goal, figure, met]) => [goal, figure, met ? "met" : "MISSED"]),
  );
} finally {
  await home.close();
}
