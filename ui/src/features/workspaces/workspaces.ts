import { useQuery } from "@tanstack/react-query";
import { pickDirectory, sendRequest } from "@/api/client";
import { usePathPicker } from "@/api/desktop";
import type { WorkspaceSummary } from "@/api/generated";
import { getCommandQueryOptions } from "@/api/queries";
import { GLOBAL_SCOPE } from "@/api/scope";
import { useNavigation } from "@/app/navigation";
import { useToast } from "@/components/Toasts";

/** Uses the global scope, so that the user can still leave a workspace whose directory was deleted. */
export const useWorkspaces = () => useQuery(getCommandQueryOptions("list_workspaces", {}, GLOBAL_SCOPE));

export const needsTrust = ({ has_config, state, archived }: WorkspaceSummary) =>
  !archived && (state === "changed" || (has_config && state === "untrusted"));

export function getTrustLabel({ archived, state, has_config }: WorkspaceSummary): string {
  if (archived) return "Archived";
  if (state === "untrusted") return has_config ? "Not trusted" : "No config";
  return state === "changed" ? "Changed" : "Trusted";
}

/** Actions that switch workspace. Opening one whose config is not trusted also opens the trust dialog. */
export function useOpenWorkspace() {
  const { setWorkspace, openOverlay } = useNavigation();
  const toast = useToast();
  const pickPath = usePathPicker();
  const openWorkspace = (directory: string) => {
    sendRequest("read_trust", {}, { workspace: directory, profile: null }).then((report) => {
      setWorkspace(report.root);
      if (needsTrust(report)) openOverlay({ kind: "trust", root: report.root });
    }, toast.showError);
  };

  return {
    openWorkspace,
    browseForWorkspace: () => pickPath(pickDirectory, openWorkspace),
    closeWorkspace: () => setWorkspace(null),
  };
}
