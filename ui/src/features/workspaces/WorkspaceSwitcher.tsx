import { ChevronsUpDown, Folder, FolderOpen, House } from "lucide-react";
import { useScope } from "@/api/scope";
import { Menu } from "@/components/Menu";
import { UntrustedText } from "@/components/Text";
import { getBaseName } from "@/lib/format";
import logo from "../../../../icons/icon.svg";
import { getTrustLabel, needsTrust, useOpenWorkspace, useWorkspaces } from "./workspaces";

export function WorkspaceSwitcher() {
  const { workspace } = useScope();
  const { openWorkspace, browseForWorkspace, closeWorkspace } = useOpenWorkspace();
  const listedWorkspaces =
    useWorkspaces().data?.filter(({ archived, root }) => !archived || root === workspace) ?? [];
  return (
    <Menu
      label="Workspaces"
      items={[
        {
          icon: House,
          label: "No workspace",
          detail: "Only your own config",
          current: workspace === null,
          run: closeWorkspace,
        },
        ...listedWorkspaces.map((summary) => ({
          icon: Folder,
          label: getBaseName(summary.root),
          detail: summary.root,
          note: needsTrust(summary) || summary.archived ? getTrustLabel(summary) : undefined,
          current: summary.root === workspace,
          run: () => openWorkspace(summary.root),
        })),
        { icon: FolderOpen, label: "Open a folder…", separatorBefore: true, run: browseForWorkspace },
      ]}
    >
      {(trigger) => (
        <button
          type="button"
          title="Switch workspace"
          className="mt-2.5 mb-1 flex h-10 w-full shrink-0 items-center gap-2 rounded-md px-1.5 text-start hover:bg-pressed aria-expanded:bg-pressed"
          {...trigger}
        >
          <img src={logo} alt="" className="size-5" />
          <span className="sr-only min-w-0 flex-1 *:block *:truncate wide:not-sr-only">
            <span className="leading-4 font-semibold">Postern</span>
            <span className="text-xs text-muted">
              <UntrustedText>{workspace === null ? "No workspace" : getBaseName(workspace)}</UntrustedText>
            </span>
          </span>
          <ChevronsUpDown className="hidden text-muted wide:block" />
        </button>
      )}
    </Menu>
  );
}
