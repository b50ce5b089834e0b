// Runs the benchmarks that need no window or data set: `run.mjs [--only JOB,…] [--rounds N] [--chart FILE] [--quick]`.
// Each job is a file here that also runs alone. Each has a process of its own, so that none inherits another's heap.
import { fork } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { chosen, flags, report } from "./support.mjs";

const JOBS = ["peers", "rules", "commands", "lists", "activity", "chat", "builtins", "idle", "crowd"];
const passedOn = Object.entries(flags)
  .filter(([name]) => name !== "only")
  .map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`));

const rows = [];
for (const job of chosen(JOBS)) {
  const began = performance.now();
  const child = fork(path.join(import.meta.dirname, `${job}.mjs`), passedOn);
  child.on("message", (more) => rows.push(...more));
  const [code] = await once(child, "close");
  console.error(`${job}: ${code === 0 ? "done" : "FAILED"} in ${Math.round((performance.now() - began) / 1000)} s`);
  if (code !== 0) process.exitCode = 1;
}
if (rows.length > 0) report(rows);
console.log("\nThe window is measured by `make bench-window`, and tool search by `make bench-search`.");
