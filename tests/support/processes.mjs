import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";

/** A zombie counts as gone: a container may have no init to collect it. */
export function isProcessAlive(pid) {
  return /^\s*[^\sZ]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout);
}

/** Signals a process, or with a negative id a group, that may have ended already. */
export function sendSignal(pid, name = "SIGKILL") {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

/** Puts a server on a free loopback port and returns the port. */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

export async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}
