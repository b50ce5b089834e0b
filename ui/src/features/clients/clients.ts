import { useQuery } from "@tanstack/react-query";
import { sendRequest } from "@/api/client";
import type { ClientSummary, ConnectClient, FileChange } from "@/api/generated";
import { useUncachedCommandQuery } from "@/api/queries";
import { GLOBAL_SCOPE } from "@/api/scope";

export const useClients = () => useUncachedCommandQuery("list_clients", {});

export const isInstalledOrConnected = ({ installed, connected }: ClientSummary) => installed || connected;

/**
 * Returns the client's servers that Postern has imported and Connect can remove. Project files are never
 * edited.
 */
export const findDuplicateServers = ({ ungated, files }: ClientSummary) =>
  ungated.filter(({ imported, file }) => imported && files.includes(file));

export type ConnectOptions = Pick<ConnectClient, "profile" | "remove_imported" | "pre_approve">;
export const DEFAULT_CONNECT_OPTIONS: ConnectOptions = {
  profile: "default",
  remove_imported: true,
  pre_approve: true,
};

export const createConnectInput = (
  client: ClientSummary,
  options: ConnectOptions,
  dryRun: boolean,
): ConnectClient => ({
  ...options,
  name: client.name,
  // Disable the options that were hidden for this client.
  remove_imported: options.remove_imported && findDuplicateServers(client).length > 0,
  pre_approve: options.pre_approve && client.can_pre_approve,
  dry_run: dryRun,
});

/**
 * Queries the file changes that Connect would make. The previous reply is kept until the next one arrives.
 */
export function useConnectPreview(client: ClientSummary, options: ConnectOptions) {
  const input = createConnectInput(client, options, true);
  return useQuery({
    queryKey: ["connect preview", input],
    queryFn: () => sendRequest("connect_client", input, GLOBAL_SCOPE),
    gcTime: 0,
    placeholderData: (previous) => previous,
  });
}

export const hasEdits = ({ diff }: FileChange) =>
  diff.some(({ kind }) => kind === "added" || kind === "removed");

/** Disconnects `client`, and returns the `connect_client` input that would undo that. */
export async function disconnectClient(client: ClientSummary): Promise<ConnectClient> {
  const { name, profile, can_pre_approve } = client;
  // The client was pre-approved if a dry run with `pre_approve` changes no file.
  const probeInput = { name, profile, remove_imported: false, pre_approve: true, dry_run: true };
  const changes = can_pre_approve
    ? await sendRequest("connect_client", probeInput, GLOBAL_SCOPE).catch(() => null)
    : null;
  await sendRequest("disconnect_client", { name, dry_run: false }, GLOBAL_SCOPE);
  return {
    name,
    profile,
    remove_imported: findDuplicateServers(client).length === 0,
    pre_approve: changes !== null && !changes.some(hasEdits),
    dry_run: false,
  };
}
