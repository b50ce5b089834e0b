import { Braces, Download, Table } from "lucide-react";
import { exportCalls } from "@/api/client";
import type { CallFilter, ExportFormat } from "@/api/generated";
import { useStreamingMutation } from "@/api/mutations";
import { Button } from "@/components/Button";
import { Menu } from "@/components/Menu";
import { Progress } from "@/components/Progress";
import { useToast } from "@/components/Toasts";
import { formatCount } from "@/lib/format";

/** Exports the calls that match `filter` to a file. */
export function ExportMenu({ filter }: { filter: CallFilter }) {
  const toast = useToast();
  const exportMutation = useStreamingMutation(exportCalls);
  const startExport = (format: ExportFormat) =>
    exportMutation.mutate(
      { filter, format },
      {
        onSuccess: (result) =>
          result && toast.show(`Exported ${formatCount(result.calls, "call")} to \`${result.file}\``),
        onError: (error) => error.code !== "cancelled" && toast.showError(error),
      },
    );

  if (exportMutation.isPending && exportMutation.progress)
    return <Progress label="Exporting" progress={exportMutation.progress} onCancel={exportMutation.cancel} />;
  return (
    <Menu
      label="Export as"
      items={[
        {
          icon: Braces,
          label: "JSON Lines",
          detail: "For scripts, and for replay",
          run: () => startExport("jsonl"),
        },
        { icon: Table, label: "CSV", detail: "For a spreadsheet", run: () => startExport("csv") },
      ]}
    >
      {(trigger) => (
        <Button icon={Download} busy={exportMutation.isPending} {...trigger}>
          Export
        </Button>
      )}
    </Menu>
  );
}
