// An agent that does as it is told: `node mock-agent.mjs FOLDER ARGS…`. It follows FOLDER/script.json and appends what
// happens to FOLDER/log. It makes no MCP calls: a test makes them, with the token that it logs.
//
//   acp      speaks the Agent Client Protocol;  otherwise it prints its reply
//   answers  with `acp`, a `{result}` or `{error}` by method, in place of the usual one
//   deaf     ignores `session/cancel`, SIGTERM and the end of its input
//   steps    its work on the prompt, in order. Each has one of these keys:
//     say      a part of the reply;  bytes: the same as numbers;  stderr: a line there. "TOKEN" stands for its token
//     hold     waits until FOLDER/released exists
//     child    starts a process that would outlive it
//     exit     exits with this code
//     update   sends this `session/update`;  line: writes this as it is
//     ask      asks permission for this tool call;  request: sends this {method, params}. The answer is logged
import { spawn } from "node:child_process";
import fs from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const [folder, ...args] = process.argv.slice(2);
const script = JSON.parse(fs.readFileSync(`${folder}/script.json`, "utf8"));
const log = (event) => fs.appendFileSync(`${folder}/log`, `${JSON.stringify(event)}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const sessionId = "the-session";
const OPTIONS = ["allow_always", "allow_once", "reject_always", "reject_once"];
const answers = new Map();
let cancelled = false;

async function request(message) {
  const id = answers.size;
  const answer = new Promise((resolve) => answers.set(id, resolve));
  send({ id, ...message });
  log({ answer: await answer });
}

const update = (update) => send({ method: "session/update", params: { sessionId, update } });
const steps = {
  say: (text) =>
    script.acp
      ? update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } })
      : process.stdout.write(text),
  bytes: (bytes) => process.stdout.write(Buffer.from(bytes)),
  stderr: (line) => fs.writeSync(2, `${line}\n`),
  async hold() {
    while (!cancelled && !fs.existsSync(`${folder}/released`)) await sleep(10);
  },
  child() {
    const child = spawn("sleep", ["600"], { stdio: "inherit" });
    child.unref();
    log({ child: child.pid });
  },
  exit: (code) => new Promise(() => process.stdout.write("", () => process.exit(code))),
  update,
  line: (line) => console.log(line),
  request,
  ask: (toolCall) =>
    request({
      method: "session/request_permission",
      params: {
        sessionId,
        toolCall: { toolCallId: "call", ...toolCall },
        options: OPTIONS.map((kind) => ({ optionId: kind, name: kind, kind })),
      },
    }),
};

async function work(url, authorization, about) {
  const token = authorization.replace(/^Bearer /, "");
  log({ started: { pid: process.pid, args, env: process.env, cwd: process.cwd(), url, token, ...about } });
  for (const step of JSON.parse(JSON.stringify(script.steps ?? []).replaceAll("TOKEN", token))) {
    const [[kind, value]] = Object.entries(step);
    await steps[kind](value);
  }
}

function speakAcp() {
  let session;
  const methods = {
    initialize: () => ({ protocolVersion: 1, agentCapabilities: { mcpCapabilities: { http: true } } }),
    "session/new": (params) => ((session = params), { sessionId }),
    async "session/prompt"({ prompt }) {
      const [{ url, headers }] = session.mcpServers;
      const { value } = headers.find(({ name }) => /^authorization$/i.test(name));
      await work(url, value, { session, prompt: prompt.map(({ text }) => text).join("") });
      return { stopReason: cancelled ? "cancelled" : "end_turn" };
    },
  };
  createInterface(process.stdin).on("line", async (line) => {
    const { id, method, params, ...answer } = JSON.parse(line);
    if (!method) return answers.get(id)(answer);
    log({ method, params });
    if (method === "session/cancel") cancelled = !script.deaf;
    else send({ id, ...(script.answers?.[method] ?? { result: await methods[method](params) }) });
  });
}

if (script.deaf) process.on("SIGTERM", () => {});
if (script.acp) speakAcp();
else {
  const file = args.findLast((arg) => arg.endsWith(".json"));
  const config = JSON.parse(fs.readFileSync(file, "utf8"));
  const { url, headers } = config.mcpServers.postern;
  const input = Buffer.concat(await process.stdin.toArray()).toString();
  await work(url, headers.Authorization, { file, mode: fs.statSync(file).mode & 0o777, config, input });
}
