// The real agents, each set up to need no account and to send nothing out.
import assert from "node:assert/strict";
import http from "node:http";
import path from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { stringify } from "smol-toml";
import { listen, waitUntil } from "../support/index.mjs";

export const PROGRAMS = path.join(process.env.POSTERN_CACHE, "agents/node_modules/.bin");
const SLOWEST_RUN_MS = 180_000;
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

/**
 * By Postern's name for each. `env` and `files` get the address of a model on loopback, and `files` the project's
 * folder too. `report(agent)` gives what it says of its servers, which matches `connected` if it reached Postern.
 */
export const AGENTS = {
  "claude-code": {
    program: "claude",
    env: (model) => ({
      ANTHROPIC_BASE_URL: model,
      ANTHROPIC_API_KEY: "none",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    files: (_, project) => ({
      ".claude.json": json({ hasCompletedOnboarding: true, projects: { [project]: { hasTrustDialogAccepted: true } } }),
    }),
    report: (agent) => agent.run("mcp", "list"),
    connected: /^postern: .* Connected$/m,
  },
  codex: {
    program: "codex",
    env: () => ({}),
    files: (model) => ({
      ".codex/config.toml": stringify({
        model: "mock",
        model_provider: "mock",
        check_for_update_on_startup: false,
        analytics: { enabled: false },
        features: { plugins: false },
        model_providers: { mock: { name: "mock", base_url: `${model}/v1`, wire_api: "responses" } },
      }),
    }),
    // `codex mcp list` only reads the file.
    report: async (agent) => `${await agent.run("mcp", "list")}\n${await codexStatus(agent)}`,
    connected: /^mcpServerStatus\/list: postern .*m__echo/m,
  },
  gemini: {
    program: "gemini",
    env: (model) => ({ GOOGLE_GEMINI_BASE_URL: model, GEMINI_API_KEY: "none", GEMINI_CLI_TRUST_WORKSPACE: "true" }),
    files: () => ({
      ".gemini/settings.json": json({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    }),
    report: (agent) => agent.run("mcp", "list"),
    connected: /postern: .* - Connected$/m,
  },
  opencode: {
    program: "opencode",
    env: () => ({
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      // It installs its plugin library at each start.
      npm_config_offline: "true",
    }),
    files: (model) => ({
      ".config/opencode/opencode.json": json({
        $schema: "https://opencode.ai/config.json",
        model: "mock/m",
        enabled_providers: ["mock"],
        provider: {
          mock: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${model}/v1`, apiKey: "none" },
            models: { m: {} },
          },
        },
      }),
    }),
    report: (agent) => agent.run("mcp", "list"),
    connected: /postern connected$/m,
  },
};

/**
 * Sets an agent up in a home. One server on loopback is both its model, which `answer(request, response)` plays, and
 * its proxy, which refuses everything and notes each address in `refused`.
 */
export async function setUp(home, name, answer = (_, response) => response.writeHead(404).end()) {
  const { program, env, files } = AGENTS[name];
  const refused = [];
  const server = http.createServer((request, response) => {
    if (request.url.startsWith("/")) return answer(request, response);
    refused.push(request.url);
    response.writeHead(403).end();
  });
  server.on("connect", (request, socket) => {
    refused.push(request.url);
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  const address = `http://127.0.0.1:${await listen(server)}`;
  home.defer(() => server.close().closeAllConnections());
  const cwd = path.dirname(home.folder("project/.git"));
  for (const [file, text] of Object.entries(files(address, cwd))) home.write(file, text);

  const proxies = { HTTP_PROXY: address, HTTPS_PROXY: address, NO_PROXY: "127.0.0.1" };
  const lowered = Object.fromEntries(Object.entries(proxies).map(([key, value]) => [key.toLowerCase(), value]));
  const options = {
    cwd,
    // Postern's home must reach the server through the entry alone.
    env: { ...proxies, ...lowered, ...env(address), POSTERN_HOME: undefined, NO_COLOR: "1" },
  };
  const spawn = (...args) => home.spawn(path.join(PROGRAMS, program), args, options);
  async function run(...args) {
    const child = spawn(...args);
    child.stdin.end();
    const timer = setTimeout(() => child.kill(), SLOWEST_RUN_MS);
    const { code, output } = await child.ended.finally(() => clearTimeout(timer));
    assert.equal(code, 0, `${program} ${args.join(" ")} failed:\n${output}`);
    return stripVTControlCharacters(output).trim();
  }
  return { spawn, run, refused, options };
}

/** Asks Codex's app server, which connects to each server for its tools. */
async function codexStatus(agent) {
  const child = agent.spawn("app-server");
  const replies = [];
  createInterface(child.stdout).on("line", (line) => replies.push(JSON.parse(line)));
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  async function request(id, params) {
    send({ id, method: id, params });
    const reply = await waitUntil(() => replies.find((message) => message.id === id), `Codex to answer ${id}`);
    return reply.result ?? assert.fail(child.output());
  }
  await request("initialize", { clientInfo: { name: "postern-interop", version: "1" } });
  send({ method: "initialized" });
  const { data } = await request("mcpServerStatus/list", {});
  child.stdin.end();
  await child.ended;
  return data
    .map(({ name, tools }) => `mcpServerStatus/list: ${name} has ${Object.keys(tools).sort().join(", ")}`)
    .join("\n");
}
