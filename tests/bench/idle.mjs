// What the service and a bridge do in a minute while a client that has listed its tools sits still: `idle.mjs [--quick]`.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createRawClient } from "../support/index.mjs";
import { cachedServers } from "./cases.mjs";
import { figure, flags, inFreshHome, NONE, report, sideBySide, statusOf, under, watchMemory } from "./support.mjs";

/** Tokio ends a spare thread after ten seconds, which is the last of the start. */
const [SETTLE_S, IDLE_S] = flags.quick ? [1, 2] : [12, 60];
const COUNTS = [3, 30];

/** Each thread's time on a core, and how often it left one. */
function threadsOf(pids) {
  const threads = pids.flatMap((pid) => fs.readdirSync(`/proc/${pid}/task`).map((id) => `${pid}/task/${id}`));
  const usage = (thread) => ({
    ms: fs.readFileSync(`/proc/${thread}/schedstat`, "utf8").split(" ")[0] / 1e6,
    switches: statusOf(thread, "voluntary_ctxt_switches") + statusOf(thread, "nonvoluntary_ctxt_switches"),
  });
  return new Map(threads.map((thread) => [thread, usage(thread)]));
}

async function measure(home, count) {
  const started = await cachedServers(home, count, 20);
  const client = await createRawClient(home);
  await client.tools();
  const pids = [(await home.json("status")).pid, client.child.pid];
  await sleep(SETTLE_S * 1000);
  const before = threadsOf(pids);
  await sleep(IDLE_S * 1000);
  const after = [...threadsOf(pids)];
  const rise = (key) => after.reduce((sum, [id, now]) => sum + now[key] - (before.get(id)?.[key] ?? 0), 0);
  return [
    figure(`idle for ${IDLE_S} s: CPU time`, rise("ms"), "ms", under(1)),
    figure("idle: context switches", rise("switches"), "", NONE),
    figure("idle: servers started", started(), "", NONE),
    figure("idle: memory of the service and a bridge", watchMemory(...pids).now(), "MiB"),
  ];
}

// Both at once, since neither should do anything.
const figures = await Promise.all(COUNTS.map((count) => inFreshHome((home) => measure(home, count))));
report(sideBySide(COUNTS, "servers", figures));
