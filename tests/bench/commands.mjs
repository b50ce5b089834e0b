// Whole `postern` processes, with the service up and all lists cached: `commands.mjs [--rounds N] [--quick]`.
import assert from "node:assert/strict";
import { POSTERN } from "../support/index.mjs";
import { cachedServers, rules } from "./cases.mjs";
import { figure, median, NONE, onEachSize, report, rounds, sizes, under } from "./support.mjs";

/** Bash keeps the time, because Node takes milliseconds to start a process. */
async function processTime(home, args) {
  const script = `for ((n = 0; n <= ${rounds(31)}; n++)); do
    began=\${EPOCHREALTIME/./}; "$@" >/dev/null || exit; echo $((\${EPOCHREALTIME/./} - began))
  done`;
  const { code, stdout, output } = await home.spawn("bash", ["-c", script, "bash", POSTERN, ...args]).ended;
  assert.equal(code, 0, output);
  return median(stdout.trim().split("\n").slice(1).map(Number)) / 1000;
}

async function measure(home, count) {
  const profile = { default: { level: "ask-writes", rules: rules(count, (n) => `mcp.server${n}.echo`) } };
  const started = await cachedServers(home, count, 50, { profile });
  await home.runExpectSuccess("start");
  const lines = {
    "mcp list": [],
    "policy check": [`mcp.server${count - 1}.echo`, '{"text":"hello"}'],
    status: [],
  };
  const figures = [];
  for (const [name, args] of Object.entries(lines)) {
    const time = await processTime(home, [...name.split(" "), ...args]);
    figures.push(figure(`\`${name}\`, the whole process`, time, "ms", under(15)));
  }
  return [...figures, figure("servers that those start", started(), "", NONE)];
}

report(await onEachSize(sizes(100), "servers", measure));
