import { RetentionDialog } from "@/features/activity/Retention";
import { AddServer } from "@/features/add-server/AddServer";
import { AgentDialog } from "@/features/agents/AgentDialog";
import { ConnectDialog } from "@/features/clients/ConnectDialog";
import { DisconnectDialog } from "@/features/clients/DisconnectDialog";
import { ImportDialog } from "@/features/import/ImportSteps";
import { Palette } from "@/features/palette/Palette";
import { NewProfileDialog } from "@/features/permissions/NewProfileDialog";
import { SuggestProfileDialog } from "@/features/permissions/SuggestProfileDialog";
import { ReviewDialog } from "@/features/review/ReviewDialog";
import { SecretDialog } from "@/features/settings/SecretDialog";
import { TokenDialog } from "@/features/settings/TokenDialog";
import { SignInDialog } from "@/features/sign-in/SignInDialog";
import { TaskDialog } from "@/features/tasks/TaskDialog";
import { TrustDialog } from "@/features/workspaces/TrustDialog";
import type { Overlay } from "./navigation";

export function OverlayView({ overlay, onClose }: { overlay: Overlay; onClose: () => void }) {
  switch (overlay.kind) {
    case "palette":
      return <Palette onClose={onClose} />;
    case "add-server":
      return <AddServer catalog={overlay.catalog} onClose={onClose} />;
    case "import":
      return <ImportDialog from={overlay.from} onClose={onClose} />;
    case "connect":
      return <ConnectDialog client={overlay.client} onClose={onClose} />;
    case "disconnect":
      return <DisconnectDialog client={overlay.client} onClose={onClose} />;
    case "sign-in":
      return <SignInDialog name={overlay.server} onSignedIn={overlay.onSignedIn} onClose={onClose} />;
    case "agent":
      return <AgentDialog agent={overlay.agent} preset={overlay.preset} onClose={onClose} />;
    case "task":
      return <TaskDialog task={overlay.task} onClose={onClose} />;
    case "token":
      return <TokenDialog onClose={onClose} />;
    case "new-profile":
      return <NewProfileDialog onClose={onClose} />;
    case "suggest":
      return <SuggestProfileDialog onClose={onClose} />;
    case "retention":
      return <RetentionDialog onClose={onClose} />;
    case "trust":
      return <TrustDialog root={overlay.root} onTrusted={overlay.onTrusted} onClose={onClose} />;
    case "review":
      return <ReviewDialog name={overlay.server} onClose={onClose} />;
    case "secret":
      return <SecretDialog name={overlay.name} onSaved={overlay.onSaved} onClose={onClose} />;
  }
}
