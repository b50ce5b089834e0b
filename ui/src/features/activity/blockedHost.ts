import type { CallSummary } from "@/api/generated";
import { isObject } from "@/lib/json";

const NETWORK_CONNECT_SUFFIX = ".network:connect";

/** `server` is null if a built-in tool requested the host. */
export type BlockedHost = { host: string; requestedBy: string; server: string | null };

function parseHost(json: string): string {
  try {
    const value: unknown = JSON.parse(json);
    return isObject(value) && typeof value.host === "string" ? value.host : json;
  } catch {
    // A preview may be truncated, and so not valid JSON.
    return json;
  }
}

/**
 * Returns the blocked host that a call records, or null. `guarded` excludes a server's own tool of that
 * name.
 */
export function parseBlockedHost(
  { tool, guarded, preview }: CallSummary,
  json = preview,
): BlockedHost | null {
  if (!guarded || !tool.endsWith(NETWORK_CONNECT_SUFFIX)) return null;
  const owner = tool.slice(0, -NETWORK_CONNECT_SUFFIX.length);
  const server = owner.startsWith("mcp.") ? owner.slice("mcp.".length) : null;
  return { host: parseHost(json), requestedBy: server ?? owner, server };
}
