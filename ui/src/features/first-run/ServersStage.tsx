import { Plus } from "lucide-react";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { QueryResult } from "@/components/States";
import { Connections, ConnectionsProgress } from "@/features/import/Connections";
import { ImportList } from "@/features/import/ImportList";
import { formatFoundSummary, useImport } from "@/features/import/useImport";
import { formatCount } from "@/lib/format";
import { Stage } from "./Stage";

export function ServersStage({ onNext }: { onNext: () => void }) {
  const { openOverlay } = useNavigation();
  const importFlow = useImport({ kind: "clients" });
  const serverCount = useCommandQuery("list_servers", { check: false }).data?.length ?? 0;
  const { plan, selectedItems, save, connections } = importFlow;
  const continueButton = (
    <Button type="submit" variant="primary">
      Continue
    </Button>
  );

  if (save.data) {
    return (
      <Stage
        key="imported"
        title={`Imported ${formatCount(save.data.items.length, "server")}`}
        hint="Each is started once, to learn its tools before a client asks for them."
        status={<ConnectionsProgress connections={connections} />}
        actions={continueButton}
        onSubmit={onNext}
      >
        <Connections items={save.data.items} connections={connections} />
      </Stage>
    );
  }
  const skipButton = (
    <Button variant="quiet" onClick={onNext}>
      Skip
    </Button>
  );
  const foundSummary = plan.data && formatFoundSummary(plan.data);
  if (plan.data && !foundSummary) {
    return (
      <Stage
        title={
          serverCount > 0 ? `Postern has ${formatCount(serverCount, "server")}` : "Add your first server"
        }
        hint="Set a server up once, and every client can use it, as far as you allow."
        actions={
          <>
            {serverCount === 0 && skipButton}
            <Button
              variant={serverCount > 0 ? "plain" : "primary"}
              icon={Plus}
              onClick={() => openOverlay({ kind: "add-server" })}
            >
              Add server
            </Button>
            {serverCount > 0 && continueButton}
          </>
        }
        onSubmit={onNext}
      >
        <ImportList report={plan.data} importFlow={importFlow} />
      </Stage>
    );
  }
  return (
    <Stage
      title={foundSummary ?? "Looking for servers in your clients"}
      hint="Import them, and every call to them is checked and recorded. Secrets move to the secret store."
      actions={
        <>
          {skipButton}
          <Button type="submit" variant="primary" busy={save.isPending} disabled={selectedItems.length === 0}>
            {selectedItems.length > 0 ? `Import ${formatCount(selectedItems.length, "server")}` : "Import"}
          </Button>
        </>
      }
      onSubmit={() => importFlow.runImport()}
    >
      <QueryResult query={plan}>
        {(report) => <ImportList report={report} importFlow={importFlow} />}
      </QueryResult>
    </Stage>
  );
}
