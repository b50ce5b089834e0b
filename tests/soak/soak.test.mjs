// Keeps 20 clients calling 10 servers while servers and the service are killed and the config is rewritten.
// `SEED` picks the faults and the calls. How they interleave is the machine's doing.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { range, statusOf } from "../bench/support.mjs";
import {
  isProcessAlive,
  ERAS,
  createHome,
  createMockServer,
  createRawClient,
  sendSignal,
  getResultText,
  waitUntil,
} from "../support/index.mjs";

const KILLS = 200;
/** Until this kill, every second one is the service's. One service then lives on, so that a leak would show. */
const LAST_OF_THE_SERVICE = 100;
const CALLS_BETWEEN_KILLS = 200;

let seed = Number(process.env.SEED ?? 1);
const below = (count) => (seed = (seed * 48271) % 2147483647) % count;

/** Callers that each send one call at a time, with a number that no other call has. */
function startLoad(clients, names) {
  const load = { sent: 0, answered: new Set(), paused: false, busy: 0 };
  let over = false;
  async function callOnce(client) {
    const n = ++load.sent;
    const [tool, path] = [
      ["write", "open"],
      ["echo", "private/key"],
    ][below(10)] ?? ["echo", "open"];
    const params = { name: `${names[below(names.length)]}__${tool}`, arguments: { n, path, text: `call ${n}` } };
    const { result } = await client.request("tools/call", params);
    if (!result || result.isError) return sleep(5);
    assert.equal(getResultText(result), `call ${n}`, "a caller gets its own reply");
    load.answered.add(n);
  }
  const callers = Promise.all(
    clients.map(async (client) => {
      while (!over) {
        if (load.paused) await sleep(10);
        else await (load.busy++, callOnce(client)).finally(() => load.busy--);
      }
    }),
  );
  load.more = (count, from = load.answered.size) =>
    Promise.race([callers, waitUntil(() => load.answered.size >= from + count, "calls to succeed again")]);
  load.stop = () => ((over = true), callers);
  return load;
}

test("no call is repeated, unrecorded, wrongly allowed or left hanging", { timeout: 900_000 }, async (t) => {
  const home = createHome(t);
  const servers = await Promise.all(range(10, (n) => createMockServer(home, { era: ERAS[n % 2] })));
  const names = servers.map((_, n) => `s${n}`);
  const versions = servers.map(() => 0);
  const configure = () =>
    home.serve(
      Object.fromEntries(servers.map(({ entry }, n) => [names[n], { ...entry, env: { V: `${versions[n]}` } }])),
      {
        profile: {
          default: {
            level: "deny-writes",
            rules: [{ tool: "mcp.*.echo", then: "deny", when: [{ arg: "path", glob: "private/*" }] }],
          },
        },
      },
    );
  configure();
  await home.runExpectSuccess("mcp list --check");
  const clients = await Promise.all(range(20, (n) => createRawClient(home, { era: ERAS[n % 2] })));
  const load = startLoad(clients, names);
  home.defer(() => load.stop().catch(() => {}));
  const service = () => waitUntil(async () => (await home.json("status")).pid, "the service");
  const pidOf = async (name) => {
    const { result } = await clients[0].request("tools/call", { name: `${name}__about` });
    return result && !result.isError && JSON.parse(getResultText(result)).pid;
  };

  /** Taken at rest with every server up, so that two samples are alike. */
  async function sample() {
    load.paused = true;
    await waitUntil(() => load.busy === 0, "the calls in flight");
    for (const name of names) await waitUntil(() => pidOf(name), `${name} to run`);
    await sleep(3000);
    const pid = await service();
    load.paused = false;
    return { pid, handles: fs.readdirSync(`/proc/${pid}/fd`).length, kib: statusOf(pid, "RssAnon") };
  }

  let before;
  for (let kill = 1; kill <= KILLS; kill++) {
    await load.more(CALLS_BETWEEN_KILLS);
    const ofService = kill <= LAST_OF_THE_SERVICE && kill % 2 === 0;
    sendSignal(await (ofService ? service() : waitUntil(() => pidOf(names[below(10)]), "a running server")));
    if (kill % 3 === 0) {
      // A changed declaration replaces its server. A broken file must allow nothing new meanwhile.
      versions[below(10)]++;
      if (below(3) === 0) await sleep(50, home.configure("[profile.default\n"));
      configure();
    }
    if (kill === LAST_OF_THE_SERVICE + 25) before = await sample();
  }
  const after = await sample();
  await load.stop();
  t.diagnostic(JSON.stringify({ sent: load.sent, answered: load.answered.size, before, after }));

  const arrived = servers.flatMap((server) => server.received("tools/call")).map(({ params }) => params);
  const numbers = arrived.flatMap((call) => call.arguments?.n ?? []);
  assert.equal(new Set(numbers).size, numbers.length, "no call ran twice");
  assert.deepEqual(
    arrived.filter((call) => call.name === "write" || call.arguments?.path === "private/key"),
    [],
  );
  const rows = (await home.runExpectSuccess("audit export")).trim().split("\n");
  const onRecord = rows.flatMap((row) => JSON.parse(row).arguments?.n ?? []);
  const recorded = new Set(onRecord);
  assert.equal(recorded.size, onRecord.length, "no call is on record twice");
  assert.deepEqual(
    numbers.filter((n) => !recorded.has(n)),
    [],
  );

  assert.equal(after.pid, before.pid, "the service did not die by itself");
  assert.ok(after.handles <= before.handles + 5, "file handles stay flat");
  assert.ok(after.kib <= before.kib + 4096, "memory stays flat");

  await Promise.all(clients.map((client) => client.close()));
  await home.runExpectSuccess("stop");
  const started = servers.flatMap((server) => server.pids());
  await waitUntil(() => !started.some(isProcessAlive), "every server to end");
});
