import { keepPreviousData, QueryClient, queryOptions, useQuery } from "@tanstack/react-query";
import { type Command, type CommandError, type CommandInput, sendRequest } from "./client";
import type { Scope, Topic } from "./generated";
import { useScope } from "./scope";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: CommandError;
  }
}

/** Maps each read-only command to the change topics that invalidate its cached reply. */
export const INVALIDATION_TOPICS = {
  status: ["status", "tokens"],
  check_config: ["config", "servers", "workspaces"],
  list_servers: ["servers", "config", "secrets", "workspaces"],
  describe_server: ["servers", "config", "workspaces"],
  read_server: ["config"],
  preview_server: ["config", "secrets"],
  server_log: ["logs"],
  server_activity: ["activity"],
  list_profiles: ["config", "workspaces"],
  read_profile: ["config", "workspaces"],
  preview_profile: ["config", "servers", "workspaces"],
  list_arguments: ["servers"],
  check_draft: ["config", "servers", "status", "workspaces"],
  suggest_profile: [],
  offer_changes: ["config", "servers"],
  list_approvals: ["approvals"],
  describe_approval: ["config"],
  list_changes: ["servers", "config"],
  list_workspaces: ["workspaces"],
  read_trust: ["workspaces", "config"],
  chart_calls: ["activity"],
  summarize_audit: ["activity", "config"],
  list_secrets: ["secrets", "config"],
  list_calls: ["activity"],
  read_call: ["activity"],
  list_tokens: ["tokens"],
  list_sign_ins: ["servers", "config", "secrets", "workspaces"],
  list_clients: ["clients", "status", "config", "activity", "workspaces"],
  search_catalog: ["config"],
  read_form: [],
  search_tools: ["servers", "config", "status", "workspaces"],
  read_search: ["config", "status"],
  advise_deferring: ["servers", "config", "clients", "status", "workspaces"],
  list_agents: ["config", "secrets", "workspaces"],
  list_presets: [],
  list_conversations: ["chat"],
  read_conversation: ["chat"],
  list_chat_commands: ["servers", "config", "workspaces"],
  list_proposals: ["chat", "config", "workspaces", "knowledge"],
  list_tasks: ["chat"],
  read_task: ["chat"],
  preview_schedule: [],
  list_notes: ["knowledge", "workspaces", "config"],
  list_facts: ["chat"],
} satisfies Partial<Record<Command, Topic[]>>;

export type QueryCommand = keyof typeof INVALIDATION_TOPICS;

export const queryClient = new QueryClient({
  defaultOptions: {
    // Change events from the service drive invalidation. The service is local, so network status is
    // irrelevant.
    queries: { staleTime: Infinity, retry: false, networkMode: "always" },
    // Mutation inputs may contain secrets, so they are not cached.
    mutations: { networkMode: "always", gcTime: 0 },
  },
});

export function getCommandQueryOptions<C extends QueryCommand>(
  command: C,
  input: CommandInput<C>,
  scope: Scope,
) {
  return queryOptions({
    queryKey: [command, input, scope],
    queryFn: () => sendRequest(command, input, scope),
  });
}

/** Queries `command` in the current scope, and refetches when one of its topics changes. */
export function useCommandQuery<C extends QueryCommand>(command: C, input: CommandInput<C>) {
  return useQuery(getCommandQueryOptions(command, input, useScope()));
}

/**
 * Evicts the reply on unmount, so that the user is never asked to confirm data cached by an earlier mount.
 */
export function useUncachedCommandQuery<C extends QueryCommand>(command: C, input: CommandInput<C>) {
  return useQuery({ ...getCommandQueryOptions(command, input, useScope()), gcTime: 0 });
}

/**
 * For an `input` that changes on every keystroke: the previous reply is shown until the next one arrives.
 * `input` may contain secrets, so unused cache entries are evicted immediately.
 */
export function useLiveCommandQuery<C extends QueryCommand>(
  command: C,
  input: CommandInput<C>,
  enabled = true,
) {
  return useQuery({
    ...getCommandQueryOptions(command, input, useScope()),
    enabled,
    gcTime: 0,
    placeholderData: keepPreviousData,
  });
}
