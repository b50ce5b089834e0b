import type { ImportSource } from "@/api/generated";
import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { QueryResult } from "@/components/States";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { formatCount, getBaseName } from "@/lib/format";
import { Connections, ConnectionsProgress } from "./Connections";
import { ImportList } from "./ImportList";
import { formatFoundSummary, useImport } from "./useImport";

type Props = {
  source: ImportSource;
  /** The title of the only client whose servers are checked initially. */
  from?: string | undefined;
  onBack?: () => void;
  onImported?: () => void;
  onDone: () => void;
};

/** The import flow as dialog content: the selection, then the connection results. */
export function ImportSteps({ source, from, onBack, onImported, onDone }: Props) {
  const importFlow = useImport(source, from);
  const { plan, selectedItems, save, connections } = importFlow;

  if (save.data) {
    return (
      <DialogForm
        key="imported"
        label="Result"
        onSubmit={onDone}
        actions={
          <>
            <div className="me-auto min-w-0">
              <ConnectionsProgress connections={connections} />
            </div>
            <Button type="submit" variant="primary" autoFocus>
              Done
            </Button>
          </>
        }
      >
        <h3 className="text-lg font-semibold">Imported {formatCount(save.data.items.length, "server")}</h3>
        <Connections items={save.data.items} connections={connections} />
      </DialogForm>
    );
  }
  return (
    <DialogForm
      label="What was found"
      onSubmit={() => importFlow.runImport(onImported)}
      actions={
        <>
          <Button className="me-auto" onClick={onBack ?? onDone}>
            {onBack ? "Back" : "Cancel"}
          </Button>
          <Button type="submit" variant="primary" busy={save.isPending} disabled={selectedItems.length === 0}>
            {selectedItems.length > 0 ? `Import ${formatCount(selectedItems.length, "server")}` : "Import"}
          </Button>
        </>
      }
    >
      <QueryResult query={plan}>
        {(report) => (
          <>
            {formatFoundSummary(report) && (
              <div className="wrap-anywhere">
                <h3 className="text-lg font-semibold">
                  {formatFoundSummary(report)}
                  {source.kind === "file" && (
                    <UntrustedText>{` in ${getBaseName(source.path)}`}</UntrustedText>
                  )}
                </h3>
                <p className="text-muted">
                  <ServiceMessage>{`Each one that you import is started once. Levels go to the profile \`${report.profile}\`.`}</ServiceMessage>
                </p>
              </div>
            )}
            <ImportList report={report} importFlow={importFlow} />
          </>
        )}
      </QueryResult>
    </DialogForm>
  );
}

export function ImportDialog({ from, onClose }: { from: string | undefined; onClose: () => void }) {
  return (
    <Dialog wide label="Import from clients" onClose={onClose}>
      <ImportSteps source={{ kind: "clients" }} from={from} onDone={onClose} />
    </Dialog>
  );
}
