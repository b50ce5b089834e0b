// Postern beside no gateway and beside its peers: `peers.mjs [--only GATEWAY,…] [--rounds N] [--chart FILE] [--quick]`.
// Rounds are interleaved, so that a change in the machine's load falls on all alike.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { stringify } from "smol-toml";
import { freePort, POSTERN, waitUntil } from "../support/index.mjs";
import { server, starter, startPostern, yardstick } from "./cases.mjs";
import { chart } from "./chart.mjs";
import { chosen, flags, inFreshHome, machine, median, printTable, rounds, show, verdict } from "./support.mjs";

const installed = (file) => path.join(process.env.POSTERN_CACHE, "peers", file);
/** A peer's log is its audit, and goes to a file as Postern's does. */
const logged = (...line) => ["sh", "-c", 'exec "$@" >log 2>&1', "sh", ...line];

/** Each starts its gateway, and tells how to reach it. */
const GATEWAYS = {
  direct: () => ({ stdio: server() }),
  async "mcp-proxy"(home, start) {
    const port = await freePort();
    const config = {
      proxy: { name: "p", listen: { host: "127.0.0.1", port } },
      observability: { audit: true, log_level: "info,mcp::audit=info" },
      backends: [{ name: "y", transport: "stdio", ...server() }],
    };
    const { pid } = start(...logged(installed("bin/mcp-proxy"), "--config", home.write("p.toml", stringify(config))));
    return { pid, url: `http://127.0.0.1:${port}/` };
  },
  async "mcp-hub"(home, start) {
    // A catalog that looks fresh keeps it from fetching one.
    home.write(".mcp-hub/cache/registry.json", JSON.stringify({ registry: { servers: [{}] }, lastFetchedAt: 9e12 }));
    const [port, config] = [await freePort(), home.write("mcp.json", JSON.stringify({ mcpServers: { y: server() } }))];
    const node = [process.execPath, installed("mcp-hub/node_modules/mcp-hub/dist/cli.js")];
    const { pid } = start(...logged(...node, "--port", port, "--config", config));
    // mcp-hub writes a new bearer token to this file at each start.
    const headerFile = home.path(`.local/state/mcp-hub/auth/${port}.mcp.header`);
    const headerLine = await waitUntil(
      () => fs.existsSync(headerFile) && home.read(headerFile),
      "mcp-hub's header file",
    );
    const headers = Object.fromEntries([headerLine.trim().split(": ")]);
    return { pid, url: `http://127.0.0.1:${port}/mcp`, headers };
  },
  "postern-stdio": async (home, start) => ({
    pid: await startPostern(home, { start }),
    stdio: { command: POSTERN, args: ["stdio"] },
  }),
  async "postern-http"(home, start) {
    const pid = await startPostern(home, { start });
    const { token, url } = await home.json("token create bench");
    return { pid, url, headers: { Authorization: `Bearer ${token}` } };
  },
};
const [PEERS, DOORS] = [
  ["mcp-proxy", "mcp-hub"],
  ["postern-stdio", "postern-http"],
];

/** Waits for a gateway to list the server's tools, and has a few more clients do so. */
async function warm(home, { stdio, url, headers }) {
  async function lists() {
    const client = new Client({ name: "warm-up", version: "1" });
    const transport = stdio
      ? new StdioClientTransport({ ...stdio, env: home.env, cwd: home.dir })
      : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
    try {
      await client.connect(transport);
      const { tools } = await client.listTools();
      await transport.terminateSession?.();
      return tools.some(({ name }) => name.endsWith("echo"));
    } finally {
      await client.close();
    }
  }
  await waitUntil(() => lists().catch(() => false), "the gateway's first list");
  for (let n = 0; n < 3; n++) assert.ok(await lists());
}

function measure(name, { oneCore }) {
  return inFreshHome(async (home) => {
    const start = (...line) => starter(home)(...(oneCore ? ["taskset", "-c", "0"] : []), ...line);
    const gateway = await GATEWAYS[name](home, start);
    await warm(home, gateway);
    const { pid, stdio, url, headers = {} } = gateway;
    const figures = await yardstick(
      start,
      // On one core only the small call counts, and the short run has thousands of those.
      ...(flags.quick || oneCore ? ["--quick"] : []),
      ...(pid ? ["--pid", pid] : []),
      ...Object.entries(headers).flatMap((header) => ["--header", header.join(":")]),
      ...(stdio ? ["--", stdio.command, ...stdio.args] : ["--url", url]),
    );
    if (DOORS.includes(name)) assert.equal((await home.json("audit list --limit 1")).length, 1, "the audit is on");
    return pid ? figures : { ...figures, rss_mb: undefined };
  });
}

const names = chosen(Object.keys(GATEWAYS));
const samples = Object.fromEntries(names.map((name) => [name, []]));
for (let round = 1; round <= rounds(5); round++) {
  for (const name of names) {
    console.error(`round ${round} of ${rounds(5)}: ${name}`);
    const [free, pinned] = [await measure(name, { oneCore: false }), await measure(name, { oneCore: true })];
    samples[name].push({ ...free, one_core_us: pinned.echo_p50_us });
  }
}

const COLUMNS = {
  echo_p50_us: "p50 µs",
  echo_p99_us: "p99 µs",
  one_core_us: "p50 µs, one core",
  calls_per_s: "calls/s",
  blob_1mb_ms: "1 MiB ms",
  rows_5000_ms: "5,000 rows ms",
  list_ms: "500 tools ms",
  rss_mb: "memory MiB",
  first_list_ms: "first list ms",
};
const measured = (name, key) => median(samples[name].map((sample) => sample[key]));

console.log(`\nMedians of ${rounds(5)} rounds on ${machine()}`);
printTable(
  ["", ...Object.values(COLUMNS)],
  names.map((name) => [name, ...Object.keys(COLUMNS).map((key) => show(measured(name, key)))]),
);

/** `times` is the goal for each door, as a multiple of the best peer's figure. */
const GOALS = [
  { what: "calls per second", key: "calls_per_s", times: [3, 2], more: true },
  { what: "added to a small call on one core, µs", key: "one_core_us", added: true },
  { what: "added to 1 MiB, ms", key: "blob_1mb_ms", added: true },
  { what: "added to 5,000 rows, ms", key: "rows_5000_ms", added: true },
  { what: "added to a list of 500 tools, ms", key: "list_ms", added: true },
  { what: "memory after the run, MiB", key: "rss_mb" },
  { what: "from a client's start to its first list, ms", key: "first_list_ms", times: [0.5] },
].filter(({ added }) => !added || samples.direct);
const value = (name, { key, added }) => measured(name, key) - (added ? measured("direct", key) : 0);
const [peers, doors] = [PEERS, DOORS].map((all) => all.filter((name) => samples[name]));

function goalRow(goal) {
  const { what, more, times = [0.5, 0.5] } = goal;
  const best = peers.toSorted((a, b) => value(a, goal) - value(b, goal)).at(more ? -1 : 0);
  const cells = doors.flatMap((door) => {
    const [ours, theirs, wanted] = [value(door, goal), value(best, goal), times[DOORS.indexOf(door)]];
    const shown = show(ours) + (theirs > 0 ? ` (${(ours / theirs).toFixed(2)}×)` : "");
    if (!wanted) return [shown, ""];
    return [
      shown,
      `${more ? "≥" : "≤"} ${wanted}×: ${verdict(more ? ours >= wanted * theirs : ours <= wanted * theirs)}`,
    ];
  });
  return [what, `${show(value(best, goal))} (${best})`, ...cells];
}

if (peers.length > 0 && doors.length > 0) {
  printTable(["", "best peer", ...doors.flatMap((door) => [door, "goal"])], GOALS.map(goalRow));
}
if (flags.chart) {
  const bars = (goal) =>
    [...doors, ...peers].map((name) => ({ name, value: value(name, goal), ours: doors.includes(name) }));
  fs.writeFileSync(flags.chart, chart(GOALS.map((goal) => ({ title: goal.what, more: goal.more, bars: bars(goal) }))));
}
