import type { ServerNode, ToolNode } from "@/api/generated";
import { filterByQuery } from "@/lib/search";
import { isBuiltIn } from "./builtins";

export type ToolGroup = { server: ServerNode; tools: ToolNode[] };
type NodeRow = ToolGroup & { id: string; tool: ToolNode | null };
export type TreeRow = NodeRow | { id: "no servers" | "built-in tools"; server: null };

/**
 * Returns the servers that match `filter` or have matching tools, with those tools. Disabled built-in groups
 * have none.
 */
export function filterTree(servers: ServerNode[], filter: string): ToolGroup[] {
  const matchingServers = new Set(filterByQuery(servers, filter, (server) => [server.id]));
  return servers
    .map((server) => ({
      server,
      tools: filterByQuery(server.tools, filter, ({ name, id, summary }) => [name, id, summary]),
    }))
    .filter(({ server, tools }) => tools.length > 0 || matchingServers.has(server))
    .map((group) => (isBuiltIn(group.server) && !group.server.in_reach ? { ...group, tools: [] } : group));
}

/** Returns a row for each server, followed by its tools unless it is in `collapsedIds`. */
const flattenGroups = (groups: ToolGroup[], collapsedIds: ReadonlySet<string>): NodeRow[] =>
  groups.flatMap(({ server, tools }) => [
    { id: server.id, server, tools, tool: null },
    ...(collapsedIds.has(server.id) ? [] : tools.map((tool) => ({ id: tool.id, server, tools, tool }))),
  ]);

/** Returns the rows to render: the servers or a placeholder, then a heading and the built-in groups. */
export function buildTreeRows(
  groups: ToolGroup[],
  collapsedIds: ReadonlySet<string>,
  noServers: boolean,
): TreeRow[] {
  const servers = groups.filter(({ server }) => !isBuiltIn(server));
  const builtInGroups = groups.filter(({ server }) => isBuiltIn(server));
  return [
    ...(noServers ? [{ id: "no servers", server: null } as const] : flattenGroups(servers, collapsedIds)),
    ...(builtInGroups.length > 0
      ? [{ id: "built-in tools", server: null } as const, ...flattenGroups(builtInGroups, collapsedIds)]
      : []),
  ];
}

export function withMembership(
  set: ReadonlySet<string>,
  ids: string[],
  isMember: boolean,
): ReadonlySet<string> {
  const next = new Set(set);
  for (const id of ids) {
    if (isMember) next.add(id);
    else next.delete(id);
  }
  return next;
}
