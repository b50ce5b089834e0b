import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import http from "node:http";
import { POSTERN } from "./home.mjs";
import { createMockServer } from "./mock.mjs";
import { sendJson, serveHttp } from "./providers.mjs";
import { withTimeout, waitUntil } from "./wait.mjs";

/**
 * A mock server (`script`) that takes only the tokens of `provider`, at any path. Every tool needs the scope `read`.
 * Other options: `scopes` names more for a tool; `onlyCalls` lets all but `tools/call` in without a token;
 * `resource(origin)` is its name for itself; `hint: false` leaves the metadata's address out of its challenge.
 * On the result, `tokens` are those that it was sent, and `provider` and `redirect` (of all MCP requests) can be set.
 */
export async function startProtectedServer(home, provider, options = {}) {
  const { script, scopes = {}, onlyCalls, hint = true, resource = (origin) => `${origin}/mcp` } = options;
  const inner = await createMockServer(home, { transport: "http", ...script });

  const origin = await serveHttp(home, async (request, response) => {
    const { method, headers, url } = request;
    if (url === "/.well-known/oauth-protected-resource") {
      const metadata = { resource: resource(origin), authorization_servers: [server.provider.issuer] };
      return sendJson(response, 200, { ...metadata, scopes_supported: ["read"] });
    }
    const body = Buffer.concat(await request.toArray()).toString();
    const [message, token] = [body && JSON.parse(body), headers.authorization?.replace(/^Bearer /, "")];
    if (token) server.tokens.push(token);
    if (server.redirect) return response.writeHead(307, { location: server.redirect }).end();

    const challenge = (status, detail) => {
      const where = hint ? `, resource_metadata="${origin}/.well-known/oauth-protected-resource"` : "";
      sendJson(response, status, { error: "no entry" }, { "www-authenticate": `Bearer ${detail}${where}` });
    };
    if (!onlyCalls || message.method === "tools/call") {
      const found = token && (await server.provider.lookUp(token));
      if (!found || (found.resource ?? resource(origin)) !== resource(origin))
        return challenge(401, token ? 'error="invalid_token"' : 'realm="mock"');
      const lacking = ["read", scopes[message.params?.name]].find((scope) => scope && !found.scopes.includes(scope));
      if (lacking) return challenge(403, `error="insufficient_scope", scope="${lacking}"`);
    }

    // The token stays out of the mock's log, which lies in the home.
    delete headers.authorization;
    const passed = http.request(inner.url, { path: url, method, headers, agent: false }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.on("error", () => response.destroy()).pipe(response);
    });
    passed.on("error", () => response.destroy()).end(body);
    response.on("close", () => passed.destroy());
  });
  const url = `${origin}/mcp`;
  const server = { ...inner, provider, origin, url, host: new URL(url).host, entry: { url }, tokens: [] };
  return server;
}

/**
 * Does what a person does in a browser: follows redirects, logs in and consents. Returns the last page as
 * `{url, status, text}`. With `elsewhere` the browser is on another machine, and returns only the `url` it cannot load.
 */
export async function browse(start, { elsewhere } = {}) {
  const [cookies, back] = [new Map(), new URL(start).searchParams.get("redirect_uri")];
  for (let url = start, body; ;) {
    if (elsewhere && url.startsWith(back)) return { url };
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const text = await response.text();
    const [, prompt] = /name="prompt" value="(\w+)"/.exec(text) ?? [];
    body = prompt && new URLSearchParams({ prompt, login: "ada", password: "any" });
    if (response.headers.has("location")) url = new URL(response.headers.get("location"), url).href;
    else if (!prompt) return { url, status: response.status, text };
  }
}

/** A program for `BROWSER` that only notes what it is asked to open. */
export function createRecordingBrowser(home) {
  const list = home.write(`browsers/${randomUUID()}`, "");
  // Run by a shell, since a file that was just written may not be executable yet.
  const script = home.write(`${list}.sh`, `printf '%s\\n' "$1" >>'${list}'\n`);
  return { env: { BROWSER: `sh ${script}` }, opened: () => home.read(list).split("\n").slice(0, -1) };
}

/** Starts `postern mcp auth NAME`, or with `args` another command. `url` is what it opened, unless it ended first. */
export async function beginSignIn(home, name, { args = ["mcp", "auth", name], cwd } = {}) {
  const browser = createRecordingBrowser(home);
  const child = home.spawn(POSTERN, args, { env: browser.env, cwd });
  await waitUntil(() => browser.opened().length || child.exitCode !== null, "a browser to be opened");
  return { child, url: browser.opened()[0], ended: () => withTimeout(child.ended, "the sign-in to end") };
}

/** A whole attempt: `{code, output, url, page}`, where `page` is the one that the browser ended on. */
export async function trySignIn(home, name, options) {
  const { child, url, ended } = await beginSignIn(home, name, options);
  const page = url && (await browse(url));
  // An error that only the browser shows leaves the user to press Ctrl+C.
  if (page && !page.url.startsWith(new URL(url).searchParams.get("redirect_uri"))) child.kill("SIGINT");
  return { ...(await ended()), url, page };
}

/** Like `trySignIn`, but it must succeed. */
export async function signIn(home, name, options) {
  const attempt = await trySignIn(home, name, options);
  assert.equal(attempt.code, 0, `signing in failed:\n${attempt.output}\n${attempt.page?.text}`);
  return attempt;
}

/** A server's status in `mcp auth list`. */
export const getSignInStatus = async (home, name = "m") =>
  (await home.json("mcp auth list")).find((row) => row.name === name).status;
