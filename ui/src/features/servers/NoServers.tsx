import { Plus, Server } from "lucide-react";
import { useEffect } from "react";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { EmptyState } from "@/components/States";
import { hasSeenFirstRun } from "@/features/first-run/seenFlag";
import { formatFoundSummary, useImportPlan } from "@/features/import/useImport";

/** The empty state of the server list. Redirects once to first run if the user's clients have servers. */
export function NoServers() {
  const { navigate, openOverlay } = useNavigation();
  const plan = useImportPlan({ kind: "clients" }).data;
  const foundSummary = plan && formatFoundSummary(plan);
  useEffect(() => {
    if (foundSummary && !hasSeenFirstRun()) navigate({ screen: "first-run" });
  }, [foundSummary, navigate]);

  return (
    <EmptyState
      icon={Server}
      title="No servers yet"
      hint={
        foundSummary
          ? `${foundSummary}. The guided setup imports them.`
          : "Add a server once, and every client that connects to Postern can use its tools, as far as you allow."
      }
    >
      <div className="flex gap-2">
        <Button variant="primary" icon={Plus} onClick={() => openOverlay({ kind: "add-server" })}>
          Add server
        </Button>
        <Button onClick={() => navigate({ screen: "first-run" })}>Guided setup</Button>
      </div>
    </EmptyState>
  );
}
