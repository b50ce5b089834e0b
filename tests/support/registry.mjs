// A local MCP registry that follows the published API, and fails to order.
import { once } from "node:events";
import http from "node:http";
import { listen } from "./processes.mjs";

/** A `server.json` for an npm package. */
export const createListing = (name, rest) => ({
  name: `io.github.acme/${name}`,
  description: `The ${name} server`,
  version: "1.2.3",
  packages: [{ registryType: "npm", identifier: `@acme/${name}`, version: "1.2.3", transport: { type: "stdio" } }],
  ...rest,
});

/**
 * Starts one with these listings, two to a page, and makes it the home's catalog. `requests` has each query. While
 * `intercept(query, response)` is set and gives something truthy, the reply is left to it.
 */
export async function startMockRegistry(home, listings = [], config = {}) {
  const stored = new Map();
  const self = {
    requests: [],
    intercept: undefined,
    publish(server, status = "active", updatedAt = new Date().toISOString()) {
      const official = { status, publishedAt: updatedAt, updatedAt, isLatest: true };
      stored.set(server.name, { server, _meta: { "io.modelcontextprotocol.registry/official": official } });
    },
  };
  for (const server of listings) self.publish(server, "active", "2025-09-08T00:00:00Z");

  function page({ cursor = "", updated_since: since }) {
    const wanted = ({ server, _meta }) => {
      const [{ status, updatedAt }] = Object.values(_meta);
      const isNews = since ? new Date(updatedAt) > new Date(since) : status !== "deleted";
      return isNews && `${server.name}:${server.version}` > cursor;
    };
    const rest = [...stored.values()].filter(wanted).sort((a, b) => (a.server.name < b.server.name ? -1 : 1));
    const servers = rest.slice(0, 2);
    const last = servers.at(-1)?.server;
    return {
      servers,
      metadata: { count: servers.length, ...(rest[2] && { nextCursor: `${last.name}:${last.version}` }) },
    };
  }

  const server = http.createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
    const query = Object.fromEntries(searchParams);
    self.requests.push(query);
    if (await self.intercept?.(query, response)) return;
    if (pathname !== "/mirror/v0.1/servers") return response.writeHead(404).end();
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(page(query)));
  });
  self.url = `http://127.0.0.1:${await listen(server)}/mirror/`;
  self.stop = async () => {
    server.closeAllConnections();
    if (server.listening) await once(server.close(), "close");
  };
  home.defer(self.stop);
  home.configure({ catalog: { url: self.url }, ...config });
  return self;
}
