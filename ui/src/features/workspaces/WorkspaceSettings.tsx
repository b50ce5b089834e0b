import { Archive, Folder, FolderOpen } from "lucide-react";
import { useState } from "react";
import type { WorkspaceSummary } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { useNavigation } from "@/app/navigation";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { ConfirmDialog } from "@/components/Dialog";
import { Section } from "@/components/Page";
import { EmptyRowList, Row, RowList } from "@/components/RowList";
import { QueryResult } from "@/components/States";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { useToast } from "@/components/Toasts";
import { getBaseName } from "@/lib/format";
import { getTrustLabel, needsTrust, useOpenWorkspace, useWorkspaces } from "./workspaces";

export function WorkspaceSettings() {
  const { browseForWorkspace } = useOpenWorkspace();
  return (
    <Section
      title="Workspaces"
      hint="A project’s own config loads only once you trust it."
      actions={
        <Button icon={FolderOpen} onClick={browseForWorkspace}>
          Open a folder
        </Button>
      }
    >
      <QueryResult query={useWorkspaces()}>
        {(workspaces) =>
          workspaces.length === 0 ? (
            <EmptyRowList>
              No workspaces yet. A folder appears here once you open it, or a client works in it.
            </EmptyRowList>
          ) : (
            <RowList label="Workspaces">
              {workspaces.map((workspace) => (
                <WorkspaceRow key={workspace.root} workspace={workspace} />
              ))}
            </RowList>
          )
        }
      </QueryResult>
    </Section>
  );
}

function WorkspaceRow({ workspace }: { workspace: WorkspaceSummary }) {
  const { root, state, archived } = workspace;
  const name = getBaseName(root);
  const { openOverlay } = useNavigation();
  const sendCommand = useSendCommand();
  const toast = useToast();
  const [revoking, setRevoking] = useState(false);
  const restore = () => sendCommand("archive_workspace", { root, archived: false });
  const archive = () =>
    sendCommand("archive_workspace", { root, archived: true }, () =>
      toast.show(`Archived \`${name}\`. Its calls are refused.`, { label: "Undo", run: restore }),
    );

  return (
    <Row
      icon={archived ? Archive : Folder}
      title={
        <span className="flex items-center gap-2">
          <UntrustedText>{name}</UntrustedText>
          <Badge>{getTrustLabel(workspace)}</Badge>
        </span>
      }
      detail={<UntrustedText>{root}</UntrustedText>}
    >
      {!archived && (
        <Button
          small
          variant={needsTrust(workspace) ? "plain" : "quiet"}
          aria-label={`Review ${name}`}
          onClick={() => openOverlay({ kind: "trust", root })}
        >
          Review
        </Button>
      )}
      {state !== "untrusted" && (
        <Button small variant="quiet" aria-label={`Revoke ${name}`} onClick={() => setRevoking(true)}>
          Revoke
        </Button>
      )}
      <Button
        small
        variant={archived ? "plain" : "quiet"}
        aria-label={`${archived ? "Unarchive" : "Archive"} ${name}`}
        onClick={archived ? restore : archive}
      >
        {archived ? "Unarchive" : "Archive"}
      </Button>
      {revoking && (
        <ConfirmDialog
          label="Revoke trust?"
          confirmLabel="Revoke"
          onConfirm={() => sendCommand("revoke_trust", { root })}
          onClose={() => setRevoking(false)}
        >
          <ServiceMessage>{`The servers of \`${name}\` stop at once, and its config, with any deny in it, no longer applies.`}</ServiceMessage>
        </ConfirmDialog>
      )}
    </Row>
  );
}
