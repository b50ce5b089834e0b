// An MCP server that misbehaves to order: `node mock-server.mjs FOLDER`. It follows FOLDER/script.json and appends
// what happens to FOLDER/log. It uses no SDK, so that it can send what an SDK would not.
//
//   transport      "stdio" (default), "http", or "sse" for the 2024-11-05 transport
//   era            "legacy" (default), "modern" or "both";  revision: the one legacy revision that it speaks
//   tools          more tool definitions, as objects or JSON text;  pageSize, stuckCursor: how it lists them
//   prompts        more prompt definitions
//   holdLogLevel   answers `logging/setLevel` only once FOLDER/released exists
//   instructions   passed in the handshake;  scheme: of its resources ("mock")
//   held           reads nothing until FOLDER/released exists
//   deafToDiscover never answers `server/discover`
//   crash          writes this to stderr and exits with 1 at the start;  needs: only if that variable is unset
//   noisy          writes other things to stdout;  chatty: 1 MiB to stderr, before each message
//   stubborn       it and a child of its own ignore EOF and SIGTERM;  lingers: takes a moment to tidy up after EOF
//   json           answers HTTP requests without a stream;  tls: {key, cert};  redirect: sends every request there
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const META = "io.modelcontextprotocol/";
const folder = process.argv[2];
const script = JSON.parse(fs.readFileSync(`${folder}/script.json`, "utf8"));
const { era = "legacy", transport = "stdio", scheme = "mock" } = script;
const log = (event) => fs.appendFileSync(`${folder}/log`, `${JSON.stringify(event)}\n`);
const text = (value) => ({
  content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }],
});
const fault = (code, message, data) => ({ error: { code, message, data } });
const never = new Promise(() => {});

async function released() {
  while (!fs.existsSync(`${folder}/released`)) await sleep(10);
}

const added = { tools: [...(script.tools ?? [])], prompts: [...(script.prompts ?? [])], resources: [] };
/** Legacy sessions by id: `{push, uris, capabilities}`. */
const sessions = new Map();
/** Modern `subscriptions/listen` requests. */
const listeners = new Set();
const running = new Map();
const asked = new Map();

function broadcast(kind, params, wanted) {
  const method = `notifications/${kind}`;
  for (const { push, uris } of sessions.values()) if (!params.uri || uris.has(params.uri)) push?.({ method, params });
  for (const { id, send, filter } of listeners) {
    if (wanted(filter)) send({ method, params: { ...params, _meta: { [`${META}subscriptionId`]: id } } });
  }
}

/** All but `write` are marked read-only. A string that one returns is sent as the result's JSON text. */
const tools = {
  echo: (args) => text(args.text ?? args),
  write: () => text("written"),
  about: (_, { modern }) =>
    text({ pid: process.pid, cwd: process.cwd(), env: process.env, args: process.argv.slice(3), modern }),
  raw: ({ json }) => json,
  error: ({ error }) => ({ error }),
  blob: ({ bytes }) => text("x".repeat(bytes)),
  hold: () => released().then(() => text("released")),
  exit: ({ last = "going down" }) => (fs.writeSync(2, `${last}\n`), process.exit(3)),
  forget: () => (sessions.clear(), text("forgotten")),
  async flood() {
    const lines =
      `${serialize({ method: "notifications/message", params: { level: "error", data: "again" } })}\n`.repeat(1000);
    for (;;) if (!process.stdout.write(lines)) await once(process.stdout, "drain");
  },
  async endless() {
    for (const chunk = "x".repeat(1 << 20); ;) if (!process.stdout.write(chunk)) await once(process.stdout, "drain");
  },
  async progress({ label, hold }, { params, send }) {
    const { progressToken } = params._meta;
    for (const progress of [1, 2, 3])
      send({ method: "notifications/progress", params: { progressToken, progress, total: 3, message: label } });
    if (hold) await released();
    return text("done");
  },
  log(_, { params, send, modern }) {
    const levels = ["debug", "info", "notice", "warning", "error"];
    const least = modern ? params._meta[`${META}logLevel`] : "debug";
    for (const level of ["debug", "error"]) {
      if (least && levels.indexOf(level) >= levels.indexOf(least))
        send({ method: "notifications/message", params: { level, data: `${level} line` } });
    }
    return text("logged");
  },
  /** Puts `request` to the client in its era's way, and returns the answer. */
  async ask({ request }, { params, send, modern }) {
    if (!modern) {
      const id = randomUUID();
      const answer = new Promise((resolve) => asked.set(id, resolve));
      send({ id, ...request });
      return text(await answer);
    }
    if (params.requestState === "asked") return text({ result: params.inputResponses?.question });
    return { resultType: "input_required", inputRequests: { question: request }, requestState: "asked" };
  },
  add({ list, item }) {
    added[list].push(item);
    broadcast(`${list}/list_changed`, {}, (filter) => filter[`${list}ListChanged`]);
    return text("added");
  },
  /** Puts these in place of the script's `tools`, as if it had been updated while running. */
  relist({ tools }) {
    added.tools = tools;
    broadcast("tools/list_changed", {}, (filter) => filter.toolsListChanged);
    return text("relisted");
  },
  touch({ uri }) {
    broadcast("resources/updated", { uri }, (filter) => filter.resourceSubscriptions?.includes(uri));
    return text("touched");
  },
};

function listTools({ cursor }, { modern }) {
  const define = (name) => ({
    name,
    description: `The ${name} tool`,
    inputSchema: { type: "object" },
    annotations: { readOnlyHint: name !== "write" },
  });
  const all = [...Object.keys(tools).map(define), ...added.tools];
  // The second page's cursor is "", which is valid and easily mistaken for none.
  const size = script.pageSize ?? all.length;
  const start = cursor === undefined || script.stuckCursor ? 0 : Number(cursor || size);
  const next = start + size < all.length ? (start ? String(start + size) : "") : undefined;
  const page = all.slice(start, start + size).map((item) => (typeof item === "string" ? item : JSON.stringify(item)));
  const rest = {
    nextCursor: script.stuckCursor ? "again" : next,
    ...(modern && { resultType: "complete", ...uncached }),
  };
  return JSON.stringify({ tools: "PAGE", ...rest }).replace('"PAGE"', () => `[${page}]`);
}

const serverInfo = { name: "mock", version: "1.2.3" };
const uncached = { ttlMs: 0, cacheScope: "public" };
const hello = {
  capabilities: {
    tools: { listChanged: true },
    prompts: { listChanged: true },
    resources: { listChanged: true, subscribe: true },
    completions: {},
    logging: {},
  },
  instructions: script.instructions,
};

const methods = {
  "tools/list": listTools,
  "tools/call": ({ name, arguments: args = {} }, call) =>
    Object.hasOwn(tools, name) ? tools[name](args, call) : text(name),
  "prompts/list": () => ({
    prompts: [{ name: "greet", arguments: [{ name: "who", required: true }] }, ...added.prompts],
  }),
  "prompts/get": ({ name, arguments: args }) => ({
    messages: [{ role: "user", content: { type: "text", text: `${name} ${args?.who}` } }],
  }),
  "resources/list": () => ({ resources: [{ uri: `${scheme}://note`, name: "note" }, ...added.resources] }),
  "resources/templates/list": () => ({ resourceTemplates: [{ uriTemplate: `${scheme}://items/{id}`, name: "item" }] }),
  "resources/read": ({ uri }, { modern }) =>
    uri.endsWith("/missing")
      ? fault(modern ? -32602 : -32002, "no such resource", { uri })
      : { contents: [{ uri, text: `contents of ${uri}` }] },
  "completion/complete": ({ ref, argument }) => ({
    completion: { values: [`${scheme} ${ref.name ?? ref.uri} ${argument.value}`] },
  }),
};
const legacyMethods = {
  ...methods,
  initialize: ({ protocolVersion }) => ({ protocolVersion: script.revision ?? protocolVersion, serverInfo, ...hello }),
  ping: () => ({}),
  "logging/setLevel": () => (script.holdLogLevel ? released().then(() => ({})) : {}),
  "resources/subscribe": ({ uri }, { session }) => (session.uris.add(uri), {}),
  "resources/unsubscribe": ({ uri }, { session }) => (session.uris.delete(uri), {}),
};
const modernMethods = {
  ...methods,
  "server/discover": () => ({
    supportedVersions: ["2026-07-28"],
    ...hello,
    _meta: { [`${META}serverInfo`]: serverInfo },
  }),
  "subscriptions/listen"({ notifications }, call) {
    listeners.add(Object.assign(call, { filter: notifications }));
    call.send({
      method: "notifications/subscriptions/acknowledged",
      params: { notifications, _meta: { [`${META}subscriptionId`]: call.id } },
    });
    return never;
  },
};

const isModern = ({ params }) => era !== "legacy" && Boolean(params?._meta?.[`${META}protocolVersion`]);
const serialize = (message) => (typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message }));

function cancel(call) {
  if (call && !listeners.delete(call)) log({ cancelled: call.id });
}

async function handle(call) {
  const { id, method, params = {}, send } = call;
  if (!method) return asked.get(id)?.({ result: call.result, error: call.error });
  if (method === "notifications/cancelled") return cancel(running.get(params.requestId));
  if (id === undefined || (method === "server/discover" && script.deafToDiscover)) return;

  const modern = (call.modern = isModern(call));
  if (era === "modern" && !modern)
    return send({ id, ...fault(-32022, "unsupported version", { supported: ["2026-07-28"] }) });
  running.set(id, call);
  const result = await ((modern ? modernMethods : legacyMethods)[method]?.(params, call) ??
    fault(-32601, "no such method"));
  running.delete(id);
  if (typeof result === "string") return send(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${result}}`);
  if (result.error) return send({ id, ...result });
  send({
    id,
    result: modern
      ? { resultType: "complete", ...(/(list|read|discover)$/.test(method) && uncached), ...result }
      : result,
  });
}

/** As real servers do, it skips a line that is not JSON. */
function parsed(line) {
  try {
    return JSON.parse(line);
  } catch {
    return log({ garbled: line });
  }
}

function serveStdio() {
  const send = (message) => {
    if (script.chatty) process.stderr.write(`${"chatter ".repeat(127)}\n`.repeat(1024));
    if (script.noisy) process.stdout.write('Listening on stdio...\n\n{"level":"info","msg":"not RPC"}\n[1]\n');
    process.stdout.write(`${serialize(message)}\n`);
  };
  const session = { push: send, uris: new Set() };
  sessions.set("stdio", session);
  createInterface(process.stdin)
    .on("line", (line) => {
      const message = parsed(line);
      if (!message) return;
      log({ line });
      if (isModern(message)) sessions.clear();
      if (message.method === "initialize" && era !== "modern") sessions.set("stdio", session);
      handle({ ...message, send, session });
    })
    .on("close", async () => {
      if (script.lingers) await sleep(500).then(() => log({ tidied: true }));
      if (!script.stubborn) process.exit();
    });
}

async function answerHttp(request, response) {
  const { headers, method } = request;
  const line = Buffer.concat(await request.toArray()).toString();
  log({ line, headers, http: method, url: request.url });
  const finish = (status, body) =>
    response.writeHead(status, body && { "content-type": "application/json" }).end(body && serialize(body));
  const stream = () => response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  const push = (message) => response.write(`event: message\ndata: ${serialize(message)}\n\n`);
  const open = (session, id = randomUUID()) => (sessions.set(id, { uris: new Set(), ...session }), id);
  const message = line && JSON.parse(line);

  if (script.redirect) return response.writeHead(307, { location: script.redirect }).end();
  if (transport === "sse") {
    if (method === "GET") return (stream(), response.write(`event: endpoint\ndata: /messages?${open({ push })}\n\n`));
    const session = sessions.get(request.url.split("?")[1]);
    finish(session ? 202 : 404);
    return session && handle({ ...message, send: session.push, session });
  }

  let session;
  if (isModern(message)) {
    const { name, uri } = message.params;
    const named = /^(tools\/call|prompts\/get|resources\/read)$/.test(message.method);
    if (headers["mcp-method"] !== message.method || (named && headers["mcp-name"] !== (name ?? uri))) {
      return finish(400, { id: message.id, ...fault(-32020, "headers do not match the body") });
    }
  } else if (era === "modern") {
    return finish(400, { id: message.id, ...fault(-32022, "unsupported version", { supported: ["2026-07-28"] }) });
  } else {
    if (message.method === "initialize") response.setHeader("mcp-session-id", open());
    const id = response.getHeader("mcp-session-id") ?? headers["mcp-session-id"];
    if (!(session = sessions.get(id))) return finish(id ? 404 : 400);
    if (method === "DELETE") return (sessions.delete(id), finish(200));
    if (method === "GET") return (stream(), (session.push = push));
  }

  if (!message.method || message.id === undefined) return (finish(202), handle(message));
  const json = script.json && message.method !== "subscriptions/listen";
  const call = { ...message, session, send: json ? (reply) => finish(200, reply) : push };
  if (!json) stream();
  response.on("close", () => call.modern && !response.writableEnded && cancel(call));
  await handle(call);
  response.end();
}

log({ started: process.pid, env: process.env });
if (script.crash && !process.env[script.needs]) {
  fs.writeSync(2, `${script.crash}\n`);
  process.exit(1);
}
if (script.stubborn) {
  const cling = 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1e6); console.log()';
  const child = spawn(process.execPath, ["-e", cling], { stdio: ["ignore", "pipe", "ignore"] });
  await once(child.stdout, "data");
  log({ child: child.pid });
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1e6);
}
if (script.held) await released();
if (transport === "stdio") serveStdio();
else {
  const protocol = script.tls ? "https" : "http";
  const server = (await import(`node:${protocol}`)).createServer(script.tls ?? {}, answerHttp);
  server.listen(0, "127.0.0.1", () => console.log(`${protocol}://127.0.0.1:${server.address().port}/mcp`));
}
