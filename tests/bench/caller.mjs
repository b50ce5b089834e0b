// Calls an echo tool at a steady rate until its input ends: `caller.mjs POSTERN TOOL CALLS_PER_SECOND`.
// It is a process of its own, so that what else a benchmark does is not counted as a wait. It prints a line once it
// has begun, and at the end `{perSecond, median, p99, longest}`, with the waits in milliseconds.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const MAX_IN_FLIGHT_COUNT = 256;
const [postern, name, rate] = process.argv.slice(2);

const bridge = spawn(postern, ["stdio"], { stdio: ["pipe", "pipe", "inherit"] });
const lines = createInterface(bridge.stdout);
const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const call = (id) => line({ id, method: "tools/call", params: { name, arguments: { text: `steady ${id}` } } });

const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "steady", version: "1" } };
bridge.stdin.write(line({ id: "hello", method: "initialize", params }));
await once(lines, "line");
bridge.stdin.write(line({ method: "notifications/initialized" }) + call("first"));
await once(lines, "line");

const [began, inFlight, waits] = [performance.now(), new Map(), []];
lines.on("line", (text) => {
  const { id, result } = JSON.parse(text);
  if (!inFlight.has(id)) return;
  assert.equal(result?.content[0].text, `steady ${id}`, text);
  waits.push(performance.now() - inFlight.get(id));
  inFlight.delete(id);
});

let [sent, ending] = [0, false];
const timer = setInterval(() => {
  const now = performance.now();
  if (ending) return inFlight.size === 0 && finish(now);
  let batch = "";
  for (; sent < ((now - began) * rate) / 1000 && inFlight.size < MAX_IN_FLIGHT_COUNT; sent++) {
    inFlight.set(sent, now);
    batch += call(sent);
  }
  if (batch) bridge.stdin.write(batch);
}, 1);

function finish(now) {
  clearInterval(timer);
  bridge.stdin.end();
  waits.sort((a, b) => a - b);
  const [median, p99, longest] = [0.5, 0.99, 1].map((share) => waits[Math.ceil(share * waits.length) - 1]);
  console.log(JSON.stringify({ perSecond: (1000 * waits.length) / (now - began), median, p99, longest }));
}

process.stdin.resume().on("end", () => (ending = true));
lines.once("line", () => console.log("begun"));
