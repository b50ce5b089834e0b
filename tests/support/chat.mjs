// Agents for tests, and the ways to talk to one.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { sendCommand } from "./api.mjs";
import { createHome, POSTERN } from "./home.mjs";
import { createMockServer } from "./mock.mjs";
import { startScriptedModel } from "./model.mjs";
import { isProcessAlive, sendSignal } from "./processes.mjs";
import { createRawClient } from "./raw-client.mjs";
import { withTimeout, waitUntil } from "./wait.mjs";

const MOCK_AGENT = path.join(import.meta.dirname, "mock-agent.mjs");

/** Sets up mock-agent.mjs, which describes `script`. */
export function createMockAgent(home, script = {}) {
  const folder = home.folder(`agents/${randomUUID().slice(0, 8)}`);
  const log = home.write(`${folder}/log`, "");
  const events = () =>
    home
      .read(log)
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const logged = (key) => events().flatMap((event) => event[key] ?? []);
  const agent = {
    events,
    /** The values of one key of its log: `started`, `child`, `answer` or `method`. */
    logged,
    /** An `[agent.NAME]` table that runs it. */
    agent: ({ args = [], ...keys } = {}) => ({
      backend: script.acp ? "acp" : "cli",
      command: process.execPath,
      args: [MOCK_AGENT, folder, ...args],
      ...keys,
    }),
    /** Changes what it does from its next start. */
    rescript(next) {
      fs.rmSync(`${folder}/released`, { force: true });
      home.write(`${folder}/script.json`, JSON.stringify({ acp: script.acp, ...next }));
    },
    release: () => home.write(`${folder}/released`, ""),
    /** What it was given for the prompt with this number, counted from 1: `{pid, args, env, cwd, url, token, …}`. */
    started: (number = 1) => waitUntil(() => logged("started")[number - 1], `start ${number} of the agent`),
    /** A raw client with the token of that prompt. */
    client: async (number, options) => createRawClient(home, { http: await agent.started(number), ...options }),
  };
  agent.rescript(script);
  // Nothing else would end these if Postern failed to.
  const pids = () => [...logged("started").map(({ pid }) => pid), ...logged("child")];
  if (script.deaf || script.steps?.some((step) => step.child))
    home.defer(() =>
      pids()
        .filter(isProcessAlive)
        .forEach((pid) => sendSignal(pid)),
    );
  return agent;
}

/** A home with the mock server `m` and one agent, `default`. `configure(keys, config)` writes its config again. */
async function homeWith(t, make, keys, config) {
  const home = createHome(t);
  const [server, backend] = [await createMockServer(home), await make(home)];
  const configure = (keys, config) => home.serve({ m: server }, { agent: { default: backend.agent(keys) }, ...config });
  configure(keys, config);
  return { home, server, backend, configure };
}

/** `{home, server, model, configure}`, where every call is allowed and the agent is a scripted model. */
export async function createHomeWithModel(t, script, keys, config) {
  const { backend, ...rest } = await homeWith(t, (home) => startScriptedModel(home, script), keys, config);
  return { model: backend, ...rest };
}

/** `{home, server, agent, configure}`, the same with a mock agent. */
export async function createHomeWithAgent(t, script, keys, config) {
  const { backend, ...rest } = await homeWith(t, (home) => createMockAgent(home, script), keys, config);
  return { agent: backend, ...rest };
}

/** Begins `postern run --json`. `ended()` gives what it printed, with its exit `code`. */
export function beginTurn(home, text, flags = [], options = {}) {
  const child = home.spawn(POSTERN, ["run", "-p", text, ...flags.map(String), "--json"], options);
  child.stdin.end();
  async function ended() {
    const { code, stdout, output } = await withTimeout(child.ended, `the run on "${text.slice(0, 80)}"`);
    assert.match(stdout, /^\{/, `postern run printed no JSON:\n${output}`);
    return { code, ...JSON.parse(stdout) };
  }
  return { child, ended };
}

/** A turn that must end as `done`. */
export async function runTurn(...how) {
  const result = await beginTurn(...how).ended();
  assert.deepEqual([result.state, result.code], ["done", 0], JSON.stringify(result));
  return result;
}

/** A turn that must fail. */
export async function runFailingTurn(...how) {
  const result = await beginTurn(...how).ended();
  assert.deepEqual([result.state, result.code], ["failed", 1], JSON.stringify(result));
  return result;
}

/** Sends a message as the window does: `{conversation, run, ended()}`, where `ended` gives the agent's message. */
export async function sendMessage(home, text, input, options) {
  await home.runExpectSuccess("start");
  const { conversation, reply } = await sendCommand(home, "send_message", { text, ...input }, options);
  const run = reply.run?.id;
  return { conversation, run, reply, ended: () => sendCommand(home, "follow_run", { run, stop_on_leaving: false }) };
}

export const listMessages = async (home, id) =>
  (await sendCommand(home, "read_conversation", { id, limit: 500 })).messages;

/** A step of a model's script that makes one call. */
export const createToolCallStep = (name, args) => ({ calls: [{ name, arguments: args }] });

/** A step that replies with what the calls before it gave, a line for each. */
export const repeatResults = ({ results }) => results.map(({ text }) => text).join("\n");

/** A config whose `default` profile asks before a write, and waits longer than any test. */
export const LONG_APPROVAL_TIMEOUT_CONFIG = { profile: { default: { ask_timeout: 600 } } };
