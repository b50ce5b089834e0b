// A client that hides nothing: it keeps every line as it came, and can send what no SDK would.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { createInterface } from "node:readline";
import { POSTERN } from "./home.mjs";
import { getResultText } from "./sdk-client.mjs";
import { withTimeout, waitUntil } from "./wait.mjs";

export const ERAS = ["legacy", "modern"];
export const REVISION = { legacy: "2025-11-25", modern: "2026-07-28" };
export const META = "io.modelcontextprotocol/";

class RawClient {
  /** Every message received, each with its text as `line`. */
  received = [];
  #waiting = new Map();
  #lastId = 0;

  constructor({ era = "legacy", revision = REVISION[era], name = "raw-client", capabilities = {}, answer }) {
    Object.assign(this, { modern: era === "modern", revision, info: { name, version: "1" }, capabilities, answer });
  }

  async handshake() {
    const params = { protocolVersion: this.revision, capabilities: this.capabilities, clientInfo: this.info };
    this.hello = await (this.modern ? this.result("server/discover") : this.result("initialize", params));
    if (!this.modern) await this.notify("notifications/initialized");
    return this;
  }

  async receive(line) {
    const message = { ...JSON.parse(line), line };
    this.received.push(message);
    if (!message.method) this.#waiting.get(message.id)?.(message);
    else if ("id" in message) {
      const result = await this.answer?.(message);
      await this.send({ id: message.id, ...(result ? { result } : { error: { code: -32601, message: "no" } }) });
    }
  }

  /** Sends a request without waiting: `{id, reply}`. `splice` is JSON text put in place of the string "SPLICE". */
  begin(method, params = {}, splice) {
    const id = ++this.#lastId;
    const envelope = this.modern && {
      [`${META}protocolVersion`]: this.revision,
      [`${META}clientCapabilities`]: this.capabilities,
      [`${META}clientInfo`]: this.info,
    };
    const reply = new Promise((resolve) => this.#waiting.set(id, resolve));
    this.send(
      { id, method, params: envelope ? { ...params, _meta: { ...envelope, ...params._meta } } : params },
      splice,
    );
    return { id, reply };
  }

  /** The whole reply: `{result, error, line}`. */
  request(method, params, splice) {
    return withTimeout(this.begin(method, params, splice).reply, `a reply to ${method} ${params?.name ?? ""}`);
  }

  /** The final result, after any rounds of `input_required`. */
  async result(method, params) {
    for (let retry; ;) {
      const { result, line } = await this.request(method, { ...params, ...retry });
      assert.ok(result, `${method} failed: ${line}`);
      if (result.resultType !== "input_required") return result;
      retry = { requestState: result.requestState, inputResponses: {} };
      for (const [key, request] of Object.entries(result.inputRequests ?? {})) {
        retry.inputResponses[key] = await this.answer(request);
      }
    }
  }

  call(name, args = {}, _meta) {
    return this.result("tools/call", { name, arguments: args, _meta });
  }

  /** The text of a call that must succeed. */
  async text(name, args, _meta) {
    const result = await this.call(name, args, _meta);
    assert.ok(!result.isError, `${name} failed: ${getResultText(result)}`);
    return getResultText(result);
  }

  /** The text of a call that must give a result with `isError`. */
  async failure(name, args) {
    const result = await this.call(name, args);
    assert.equal(result.isError, true, `${name} should fail: ${JSON.stringify(result).slice(0, 500)}`);
    return getResultText(result);
  }

  async tools() {
    return (await this.result("tools/list")).tools.map((tool) => tool.name);
  }

  notify(method, params) {
    return this.send({ method, params });
  }

  send(message, splice) {
    const line = JSON.stringify({ jsonrpc: "2.0", ...message });
    return this.write(splice ? line.replace('"SPLICE"', () => splice) : line, message);
  }

  cancel(requestId) {
    return this.notify("notifications/cancelled", { requestId });
  }

  /** Asks, in its era's way, for list changes and for updates of these resources. Returns how to stop the latter. */
  async subscribe(...uris) {
    if (!this.modern) {
      for (const uri of uris) await this.result("resources/subscribe", { uri });
      return () => Promise.all(uris.map((uri) => this.result("resources/unsubscribe", { uri })));
    }
    const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
    const { id } = this.begin("subscriptions/listen", { notifications: { ...lists, resourceSubscriptions: uris } });
    await waitUntil(() =>
      this.seen("subscriptions/acknowledged").some(({ _meta }) => _meta[`${META}subscriptionId`] === id),
    );
    return () => this.cancel(id);
  }

  /** The params of each `notifications/KIND` so far. */
  seen(kind) {
    return this.received.filter(({ method }) => method === `notifications/${kind}`).map(({ params }) => params ?? {});
  }

  notified(kind) {
    return waitUntil(() => this.seen(kind)[0], `notifications/${kind}`);
  }
}

class StdioClient extends RawClient {
  constructor(home, { args = [], entry = { command: POSTERN, args: ["stdio", ...args] }, env, cwd, ...options }) {
    super(options);
    this.child = home.spawn(entry.command, entry.args, { env, cwd, record: false });
    createInterface(this.child.stdout).on("line", (line) => this.receive(line));
  }

  write(line) {
    this.child.stdin.write(`${line}\n`);
  }

  close() {
    this.child.stdin.end();
    return withTimeout(this.child.ended, "the bridge to exit");
  }
}

class HttpClient extends RawClient {
  /** Open requests by id. */
  streams = new Map();

  constructor(home, { http: { url, token }, ...options }) {
    super(options);
    this.url = url;
    this.headers = { accept: "application/json, text/event-stream", "content-type": "application/json" };
    if (token) this.headers.authorization = `Bearer ${token}`;
    home.defer(() => this.streams.forEach((request) => request.destroy()));
  }

  async handshake() {
    await super.handshake();
    if (!this.modern) await this.#exchange("GET", "GET", { accept: "text/event-stream" });
    return this;
  }

  write(line, { id, method, params }) {
    const name = params?.name ?? params?.uri;
    const routing = this.modern && { "mcp-method": method, ...(name && { "mcp-name": name }) };
    const version = method !== "initialize" && { "mcp-protocol-version": this.revision };
    return this.#exchange((method && id) ?? Symbol(), "POST", { ...routing, ...version }, line);
  }

  cancel(id) {
    return this.modern ? this.streams.get(id).destroy() : super.cancel(id);
  }

  #exchange(key, method, headers, body) {
    const request = http.request(this.url, { method, headers: { ...this.headers, ...headers }, agent: false });
    this.streams.set(key, request.end(body));
    return new Promise((resolve) => {
      // A broken stream shows as the reply that never comes.
      request.on("error", resolve).on("response", (response) => {
        const { "mcp-session-id": session, "content-type": type = "" } = response.headers;
        if (session) this.headers["mcp-session-id"] = session;
        const lines = createInterface(response).on("error", () => {});
        const pattern = type.includes("event-stream") ? /^data: ?(\{.*)/s : /^(\{.*)/s;
        lines.on("line", (line) => pattern.test(line) && this.receive(pattern.exec(line)[1]));
        resolve();
      });
    });
  }
}

/**
 * Connects to `postern stdio` (options `args`, `env`, `cwd`), or to the HTTP endpoint (`http`: what `token create`
 * printed). Other options: `era`, `revision`, `name`, `capabilities`, and `answer(request)` for a server's requests.
 * With a local server's `entry`, it talks to that server directly.
 */
export function createRawClient(home, options = {}) {
  const client = options.http ? new HttpClient(home, options) : new StdioClient(home, options);
  return options.handshake === false ? client : client.handshake();
}

/** One plain HTTP exchange. Unlike `fetch`, it can set `Host`. */
export async function sendHttpRequest(url, { method = "POST", headers, body } = {}) {
  const usual = { accept: "application/json, text/event-stream", "content-type": "application/json" };
  const request = http.request(url, { method, headers: { ...(body && usual), ...headers }, agent: false });
  const [response] = await once(request.end(typeof body === "object" ? JSON.stringify(body) : body), "response");
  request.on("error", () => {}); // A refusal may come before the whole body is sent.
  const text = Buffer.concat(await withTimeout(response.toArray(), `the body from ${url}`)).toString();
  return { status: response.statusCode, headers: response.headers, text };
}
