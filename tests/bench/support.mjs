// What the benchmarks share: their flags, statistics, goals and tables.
import fs from "node:fs";
import os from "node:os";
import { parseArgs } from "node:util";
import { Home } from "../support/index.mjs";

/** `--quick` only shows that a benchmark works: its sizes are too small for its figures to mean anything. */
export const { values: flags } = parseArgs({
  options: {
    quick: { type: "boolean" },
    rounds: { type: "string" },
    only: { type: "string" },
    chart: { type: "string" },
  },
});

export const rounds = (usual) => Number(flags.rounds ?? (flags.quick ? 1 : usual));

/** Those of `names` that `--only` asks for. */
export function chosen(names) {
  const asked = flags.only?.split(",") ?? names;
  const unknown = asked.find((name) => !names.includes(name));
  if (unknown === undefined) return names.filter((name) => asked.includes(name));
  console.error(`--only takes ${names.join(", ")}, not "${unknown}"`);
  process.exit(2);
}

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
export const median = (values) => quantile(values, 0.5);
export const range = (length, make) => Array.from({ length }, (_, n) => make(n));
export const show = (value) => value?.toLocaleString("en", { maximumSignificantDigits: 3 }) ?? "-";
export const machine = () => `${os.availableParallelism()} cores of ${os.cpus()[0].model}`;

/** The milliseconds that `work` takes. */
export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export async function medianTime(count, work) {
  const times = [];
  while (times.length < count) times.push(await timed(work));
  return median(times);
}

export async function inFreshHome(work) {
  const home = new Home();
  try {
    return await work(home);
  } finally {
    await home.close();
  }
}

/** A number from the `status` file of a process, or of a thread given as `PID/task/TID`. */
export function statusOf(pid, key) {
  return Number(new RegExp(`^${key}:\\s*(\\d+)`, "m").exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
}

/** Follows the resident MiB of some processes from now on. */
export function watchMemory(...pids) {
  const total = (key) => pids.reduce((sum, pid) => sum + statusOf(pid, key) / 1024, 0);
  // Makes the kernel forget the peak so far.
  for (const pid of pids) fs.writeFileSync(`/proc/${pid}/clear_refs`, "5");
  return { before: total("VmRSS"), peak: () => total("VmHWM"), now: () => total("VmRSS") };
}

/** One measured thing. A goal is `{text, holds(figure, the small case's figure)}`, and both cases must meet it. */
export const figure = (what, value, unit, goal) => ({ what, value, unit, goal });
export const under = (most) => ({ text: `under ${show(most)}`, holds: ({ value }) => value < most });
export const atLeast = (least) => ({ text: `at least ${show(least)}`, holds: ({ value }) => value >= least });
export const NONE = { text: "none", holds: ({ value }) => value === 0 };
/** The large case is ten times the small, and the rest is room for noise. */
export const LINEAR = { text: "at most 15 times the small", holds: ({ value }, small) => value <= 15 * small.value };

export const verdict = (met) => (met ? "met" : "MISSED");

/** The small size and the large. */
export const sizes = (large, quick = large / 10) => [10, 1].map((part) => (flags.quick ? quick : large) / part);

/** Table rows from the figures of a small case and of a large one. */
export function sideBySide(both, noun, [smalls, larges]) {
  return larges.map((large, at) => {
    const [small, { what, unit, goal }] = [smalls[at], large];
    return [
      unit ? `${what}, ${unit}` : what,
      `${both.map(show).join(" / ")} ${noun}`,
      ...[small, large].map(({ value, note }) => show(value) + (note ? ` (${note})` : "")),
      goal?.text ?? "",
      goal ? verdict([small, large].every((each) => goal.holds(each, small))) : "",
    ];
  });
}

/** Table rows from `measure(home, size)`, which gives a list of figures. */
export async function onEachSize(both, noun, measure) {
  const figures = [];
  for (const size of both) figures.push(await inFreshHome((home) => measure(home, size)));
  return sideBySide(both, noun, figures);
}

export function printTable(header, rows) {
  const widths = header.map((_, column) => Math.max(3, ...[header, ...rows].map((row) => row[column].length)));
  const line = (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  console.log(`\n${[header, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n")}`);
}

/** Prints a job's rows, or hands them to run.mjs if that started it. */
export function report(rows) {
  if (process.send) process.send(rows);
  else printTable(["", "cases", "small", "large", "goal", ""], rows);
}
