import type { Problem, ServerState, ServerSummary } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { useScope } from "@/api/scope";
import { needsTrust, useWorkspaces } from "@/features/workspaces/workspaces";

const PROBLEM_STATES: ServerState[] = ["needs-sign-in", "untrusted", "blocked", "failed", "invalid"];

export const hasProblemState = (server: ServerSummary) => PROBLEM_STATES.includes(server.state);

/**
 * Items that need user action: untrusted workspaces, failing servers, changed tools and other config
 * problems.
 */
export function useAttentionItems() {
  const { workspace } = useScope();
  const allServers = useCommandQuery("list_servers", { check: false }).data ?? [];
  const report = useCommandQuery("check_config", {}).data;
  // A workspace that was never trusted may be left so on purpose, so it is listed only while it is open.
  const workspaces = (useWorkspaces().data ?? []).filter(
    (candidate) => needsTrust(candidate) && (candidate.state === "changed" || candidate.root === workspace),
  );
  const isCoveredByWorkspace = ({ fix }: ServerSummary) =>
    fix?.kind === "trust-workspace" && workspaces.some(({ root }) => root === fix.root);
  const servers = allServers.filter((server) => hasProblemState(server) && !isCoveredByWorkspace(server));
  const changed = allServers.filter((server) => server.changes > 0);
  const isUnreported = ({ message }: Problem) => !servers.some((server) => server.problem?.includes(message));
  const problems = [...(report?.problems ?? []), ...(report?.warnings ?? [])].filter(isUnreported);
  const total = workspaces.length + servers.length + changed.length + problems.length;
  return { workspaces, servers, changed, problems, total };
}
