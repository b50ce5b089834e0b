import { POSTERN } from "./home.mjs";

// Loaded on demand: most tests need neither SDK, and each takes a moment.
const sdks = {
  legacy: () =>
    ["index", "stdio", "streamableHttp"].map((name) => import(`@modelcontextprotocol/sdk/client/${name}.js`)),
  modern: () => [import("@modelcontextprotocol/client"), import("@modelcontextprotocol/client/stdio")],
};

/**
 * Connects an official TypeScript client (v1 for the legacy era, v2 for the modern) to `postern stdio`, or to the
 * HTTP endpoint if given what `token create` printed. `prepare` gets the client before it connects.
 */
export async function connectSdkClient(home, options = {}) {
  const { era = "legacy", name = "sdk-client", args = [], cwd = home.dir, http, capabilities = {}, prepare } = options;
  const sdk = Object.assign({}, ...(await Promise.all(sdks[era]())));
  const negotiation = era === "modern" && { versionNegotiation: { mode: { pin: "2026-07-28" } } };
  const client = new sdk.Client({ name, version: "1.0.0" }, { capabilities, ...negotiation });
  const transport = http
    ? new sdk.StreamableHTTPClientTransport(new URL(http.url), {
        requestInit: { headers: { authorization: `Bearer ${http.token}` } },
      })
    : new sdk.StdioClientTransport({ command: POSTERN, args: ["stdio", ...args], env: home.env, cwd });
  home.defer(() => client.close());
  await prepare?.(client);
  await client.connect(transport);
  return client;
}

/** The text of a tool result. */
export const getResultText = (result) => result.content.map((block) => block.text ?? "").join("\n");
