// What a user brings along: clients' configs, a registry, a bundle.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { stringify } from "smol-toml";
import { createMockServer, PYTHON, realServers, sendJson, serveHttp } from "../support/index.mjs";

export const TOKEN = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB";
export const CONFIGS = {
  claude: ".config/Claude/claude_desktop_config.json",
  cursor: ".cursor/mcp.json",
  codex: ".codex/config.toml",
};

/** Three clients with four servers between them: one is in two, one has a secret, one a deny, and one is off. */
export async function threeClients(home) {
  const note = home.write("files/note.txt", "the gate is open");
  const files = realServers.filesystem(home.path("files"));
  const [github, search, old] = [
    await createMockServer(home),
    await createMockServer(home),
    await createMockServer(home),
  ];
  const json = (mcpServers) => `${JSON.stringify({ mcpServers }, null, 2)}\n`;
  home.write(CONFIGS.claude, json({ files, github: { ...github.entry, env: { GITHUB_TOKEN: TOKEN } } }));
  home.write(CONFIGS.cursor, json({ files }));
  const mcp_servers = { search: { ...search.entry, disabled_tools: ["echo"] }, old: { ...old.entry, enabled: false } };
  home.write(CONFIGS.codex, stringify({ mcp_servers }));
  return { note, github, search, old };
}

/** Starts the command that Connect wrote, as Cursor would: by its name, with next to no environment. */
export async function startAsCursor(home) {
  const { command, args, env } = JSON.parse(home.read(CONFIGS.cursor)).mcpServers.postern;
  const client = new Client({ name: "cursor-vscode", version: "1.0.0" });
  home.defer(() => client.close());
  await client.connect(new StdioClientTransport({ command, args, env: { HOME: home.dir, ...env }, cwd: home.dir }));
  return client;
}

/** A registry with one listing on each page. It fails while `down`, and its last page waits for `held`. */
export async function startRegistry(home, listings) {
  const registry = { requests: 0, down: false, held: null };
  registry.url = await serveHttp(home, async (request, response) => {
    registry.requests += 1;
    if (registry.down) return sendJson(response, 503, {});
    const at = Number(new URL(request.url, registry.url).searchParams.get("cursor"));
    const isLast = at === listings.length - 1;
    if (isLast) await registry.held;
    sendJson(response, 200, {
      servers: [{ server: listings[at] }],
      metadata: isLast ? {} : { nextCursor: `${at + 1}` },
    });
  });
  return registry;
}

export const createListing = (url) => ({
  name: "com.example/weather",
  title: "Weather",
  description: "Forecasts and warnings for any town.",
  version: "1.4.0",
  websiteUrl: "https://example.com/weather",
  remotes: [
    {
      type: "streamable-http",
      url,
      headers: [
        { name: "X-Api-Key", description: "From your account’s page.", isRequired: true, isSecret: true },
        { name: "X-Units", choices: ["metric", "imperial"], default: "metric" },
      ],
    },
  ],
  packages: [{ registryType: "npm", identifier: "@example/weather", version: "1.4.0" }],
});

/** An `.mcpb` whose own script starts `server`, a mock, with the settings in its environment. */
export async function makeBundle(home, { entry: { command, args } }) {
  const manifest = {
    manifest_version: "0.3",
    name: "notes",
    display_name: "Notes",
    description: "Search and edit your notes.",
    version: "2.0.1",
    compatibility: { runtimes: { node: ">=20" } },
    server: {
      type: "node",
      entry_point: "main.mjs",
      mcp_config: {
        command,
        args: ["${__dirname}/main.mjs", args[1]],
        env: { NOTES: "${user_config.folders}", KEY: "${user_config.key}", LIMIT: "${user_config.limit}" },
      },
    },
    user_config: {
      folders: { type: "directory", title: "Folders", description: "Where they are.", required: true, multiple: true },
      key: { type: "string", title: "Licence key", sensitive: true },
      limit: { type: "number", title: "Most results", default: 20, min: 1, max: 100 },
    },
  };
  const parts = [
    home.write("bundle/manifest.json", JSON.stringify(manifest)),
    home.write("bundle/main.mjs", `import ${JSON.stringify(args[0])};`),
  ];
  const { code, output } = await home.spawn(PYTHON, ["-m", "zipfile", "-c", "notes.mcpb", ...parts]).ended;
  assert.equal(code, 0, output);
  return home.path("notes.mcpb");
}

export const installLink = (name, entry) =>
  `postern://install?name=${name}&config=${Buffer.from(JSON.stringify(entry)).toString("base64url")}`;
