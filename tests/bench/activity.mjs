// Reading, exporting and replaying a long audit: `activity.mjs [--rounds N] [--quick]`.
import assert from "node:assert/strict";
import { stringify } from "smol-toml";
import { beginCommand, sendCommand, POSTERN, waitUntil } from "../support/index.mjs";
import { fillAudit, rules } from "./cases.mjs";
import {
  atLeast,
  figure,
  LINEAR,
  medianTime,
  onEachSize,
  report,
  rounds,
  sizes,
  statusOf,
  timed,
  under,
  watchMemory,
} from "./support.mjs";

/** As the window asks. */
const [PAGE, BUCKETS] = [200, 60];
const STREAMS = under(32);

/** The reply to a command, however long it takes. */
async function finished({ ended }) {
  const { reply, error } = await ended;
  assert.ok(!error, error?.message);
  return reply;
}

async function reading(home, calls) {
  const page = (filter) => async () =>
    assert.notDeepEqual(await sendCommand(home, "list_calls", { filter, limit: PAGE }), []);
  const chart = (filter) => () => sendCommand(home, "chart_calls", { filter, buckets: BUCKETS });
  const readings = {
    "Activity's first page": page({}),
    "its chart": chart({}),
    "its totals": () => sendCommand(home, "summarize_audit"),
    "a filter that many calls match": page({ client: "client-1", outcome: "refused" }),
    "that filter's chart": chart({ client: "client-1", outcome: "refused" }),
    "a filter that only the oldest match": page({ client: "long-gone" }),
    "a search for a word in one call": page({ text: `number${calls / 2 + 1}` }),
    "a search for a word in every call": page({ text: "call" }),
    "that search's chart": chart({ text: "call" }),
  };
  const figures = [];
  for (const [what, read] of Object.entries(readings)) {
    figures.push(figure(what, await medianTime(rounds(5), read), "ms", under(100)));
  }
  return figures;
}

async function exporting(home, calls, service) {
  const memory = watchMemory(service);
  const child = home.spawn(POSTERN, ["audit", "export"], { record: false });
  let [lines, commandPeak] = [0, 0];
  child.stdout.on("data", (bytes) => {
    const before = lines;
    for (let at = -1; (at = bytes.indexOf("\n", at + 1)) >= 0;) lines++;
    // Late, but while it still has more to write than its pipe holds.
    if (before < calls - 2000 && lines >= calls - 2000) commandPeak = statusOf(child.pid, "VmHWM") / 1024;
  });
  const took = await timed(() => child.ended);
  assert.equal(lines, calls, child.output());
  const rise = memory.peak() - memory.before;

  // The command shows progress only on a terminal.
  const again = beginCommand(home, "export_calls", { filter: {}, format: "jsonl" });
  const first = await timed(() => waitUntil(() => again.events("progress")[0], "the export's progress"));
  again.cancel();
  return [
    figure("export", took, "ms", LINEAR),
    figure("export: to its first progress event", first, "ms", under(1000)),
    figure("export: rise of the service's memory", rise, "MiB", STREAMS),
    figure("export: the command's peak memory", commandPeak, "MiB", STREAMS),
  ];
}

async function replaying(home, calls, service) {
  const text = stringify({
    profile: { default: { level: "allow", rules: rules(1000, (n) => `mcp.y.tool_${n % 50}`) } },
  });
  const memory = watchMemory(service);
  const replay = beginCommand(home, "replay_file", { path: "draft.toml", text });
  const took = await timed(async () => {
    const { total, changed } = await finished(replay);
    assert.ok(total === calls && changed > 0, `${changed} of ${total} calls changed`);
  });
  return [
    figure("replay under 1,000 rules", took, "ms", LINEAR),
    figure("the same, for each 100,000 calls", (took * 100_000) / calls, "ms", under(1000)),
    figure("replay: progress events", replay.events("progress").length, "", atLeast(1)),
    figure("replay: rise of the service's memory", memory.peak() - memory.before, "MiB", STREAMS),
  ];
}

/** A fresh service, or memory that an earlier job freed would hide what the next one takes. */
async function restart(home) {
  await home.runExpectSuccess("stop");
  await home.runExpectSuccess("audit list --limit 1");
  return (await home.json("status")).pid;
}

async function measure(home, calls) {
  await fillAudit(home, calls, { searchable: true });
  await home.runExpectSuccess("start");
  // A search waits for the index.
  const indexing = await timed(() => finished(beginCommand(home, "list_calls", { filter: { text: "ok" }, limit: 1 })));
  return [
    ...(await reading(home, calls)),
    figure("a search when no call is indexed yet", indexing, "ms", LINEAR),
    ...(await exporting(home, calls, await restart(home))),
    ...(await replaying(home, calls, await restart(home))),
  ];
}

report(await onEachSize(sizes(1_000_000, 200_000), "calls", measure));
