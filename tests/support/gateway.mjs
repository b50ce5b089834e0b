// Queries for the gateway's decisions, and control of its service process.
import fs from "node:fs";
import { beginCommand, sendCommand } from "./api.mjs";
import { POSTERN } from "./home.mjs";
import { sendSignal } from "./processes.mjs";
import { waitUntil } from "./wait.mjs";

/** Returns the verdict of `postern policy check`: "allow", "ask" or "deny". `options` are those of `home.run`. */
export async function getVerdict(home, toolId, toolArguments, { profile = "default", ...options } = {}) {
  const commandLine = ["policy", "check", toolId, "-", "--profile", profile];
  const { decision } = await home.json(commandLine, { input: JSON.stringify(toolArguments), ...options });
  return decision;
}

/**
 * Sends a tool call and waits until it is either answered or queued for approval.
 * Returns `{approval, reply}`: the queued approval, if there is one, and a promise of the JSON-RPC response.
 */
export async function submitCall(home, client, name, toolArguments) {
  const listWaiting = async () => (await sendCommand(home, "list_approvals")).waiting;
  const earlierIds = new Set((await listWaiting()).map(({ id }) => id));
  const { reply } = client.begin("tools/call", { name, arguments: toolArguments });
  let isAnswered = false;
  reply.then(() => (isAnswered = true));
  let approval;
  await waitUntil(async () => {
    approval = (await listWaiting()).find(({ id }) => !earlierIds.has(id));
    return approval || isAnswered;
  }, `a reply or an approval request for ${name}`);
  return { approval, reply };
}

/** Starts `postern serve` as a child process, which is killed when `home` closes, even if it is unresponsive. */
export async function spawnService(home) {
  const service = home.spawn(POSTERN, ["serve"]);
  home.defer(async () => {
    service.kill("SIGKILL");
    await service.ended;
  });
  await waitUntil(async () => "reply" in (await beginCommand(home, "status").ended), "the service to start");
  return service;
}

/** Sends SIGSTOP to `pid`. Returns a function that sends SIGCONT, which is also called when `home` closes. */
export function suspendProcess(home, pid) {
  const resumeProcess = () => sendSignal(pid, "SIGCONT");
  home.defer(resumeProcess);
  sendSignal(pid, "SIGSTOP");
  return resumeProcess;
}

/** Returns the peak resident set size of `pid` in MiB. */
export function getPeakMemoryMib(pid) {
  const [, kibibytes] = /^VmHWM:\s+(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"));
  return Number(kibibytes) / 1024;
}
