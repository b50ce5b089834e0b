// The command API on the service's socket, as the window uses it. The service must be running.
import assert from "node:assert/strict";
import net from "node:net";
import { createInterface } from "node:readline";
import { withTimeout } from "./wait.mjs";

/** Sends a command without waiting. `frames` fills with all that comes back; `ended` is `{reply}` or `{error}`. */
export function beginCommand(home, command, input = {}, { window = false, workspace, profile, env } = {}) {
  const socket = net.connect(home.path(home.data, "run/service.sock"));
  home.defer(() => socket.destroy());
  const context = {
    name: "test",
    is_window: window,
    scope: { workspace, profile },
    folder: home.dir,
    env: { ...home.env, ...env },
  };
  socket.write(`${JSON.stringify({ context, purpose: { command: { request: { command, input } } } })}\n`);

  const frames = [];
  const ended = new Promise((resolve) => {
    const lost = (why) => resolve({ error: { code: "unavailable", message: String(why) } });
    const lines = createInterface(socket).on("error", lost);
    lines.on("close", () => lost("the service closed the connection"));
    lines.on("line", (line) => {
      const frame = JSON.parse(line);
      frames.push(frame);
      if ("reply" in frame || "error" in frame) resolve(frame);
    });
  });
  const events = (kind) => frames.flatMap(({ event }) => (event?.kind === kind ? event : []));
  return { frames, events, ended, cancel: () => socket.destroy() };
}

/** The reply to a command that must succeed. */
export async function sendCommand(home, name, ...rest) {
  const { reply, error } = await withTimeout(beginCommand(home, name, ...rest).ended, name);
  assert.ok(!error, `${name} failed: ${error?.message}`);
  return reply;
}

/** The error of a command that must fail. */
export async function expectCommandError(home, name, ...rest) {
  const { reply, error } = await withTimeout(beginCommand(home, name, ...rest).ended, name);
  assert.ok(error, `${name} should fail: ${JSON.stringify(reply)}`);
  return error;
}
