#!/usr/bin/env node
// A connector decides how Postern's servers are reached. To use this one:
//
//   [mcp]
//   connector = ["node", "/path/to/connector.mjs"]
//
// Postern starts it once for each server, and speaks MCP with it on standard input and output. POSTERN_SERVER holds
// the server's declaration as JSON, with variables and secrets filled in:
//
//   { "name", "kind": "local", "command", "args", "env", "cwd" }
//   { "name", "kind": "remote", "url", "headers" }
//
// Tool names, permissions and the audit stay with Postern. What goes to standard error is in the server's log.
// Change `connectLocal` to run servers in a container or over SSH, or `connectRemote` to sign requests.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

const { POSTERN_SERVER, ...baseEnv } = process.env;
const server = JSON.parse(POSTERN_SERVER);

function connectLocal({ command, args, env, cwd }) {
  const child = spawn(command, args, { cwd: cwd ?? undefined, env: { ...baseEnv, ...env }, stdio: "inherit" });
  child.on("exit", (code) => process.exit(code ?? 1));
}

/** The core of streamable HTTP: one POST for each message. It does not listen for what a server sends unasked. */
function connectRemote({ url, headers }) {
  const session = {};

  async function post(line) {
    const response = await fetch(url, {
      method: "POST",
      headers: {
        ...headers,
        ...session,
        accept: "application/json, text/event-stream",
        "content-type": "application/json",
      },
      body: line,
      redirect: "error", // The headers may hold a token.
    });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    if (response.headers.has("mcp-session-id")) session["mcp-session-id"] = response.headers.get("mcp-session-id");

    if (response.headers.get("content-type")?.startsWith("text/event-stream")) {
      for await (const field of createInterface(Readable.fromWeb(response.body))) {
        if (field.startsWith("data:")) console.log(field.slice("data:".length).trim());
      }
    } else {
      console.log((await response.text()).replaceAll("\n", ""));
    }
  }

  createInterface(process.stdin).on("line", (line) => {
    const { id, method } = JSON.parse(line);
    const refuse = (code, message) => console.log(JSON.stringify({ jsonrpc: "2.0", id, error: { code, message } }));
    // Revision 2026-07-28 needs more headers than this sends. Refused here, Postern falls back to `initialize`.
    if (method === "server/discover") return refuse(-32601, "method not found");
    post(line).catch((error) =>
      method && id !== undefined ? refuse(-32603, error.message) : console.error(error.message),
    );
  });
}

console.error(`example connector: connecting ${server.name}`);
if (server.kind === "local") connectLocal(server);
else connectRemote(server);
