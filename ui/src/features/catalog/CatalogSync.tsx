import { CloudOff, RefreshCw } from "lucide-react";
import { useEffect } from "react";
import type { CatalogPage } from "@/api/generated";
import { useStreamingCommand } from "@/api/mutations";
import { queryClient } from "@/api/queries";
import { Button, IconButton } from "@/components/Button";
import { Progress } from "@/components/Progress";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { formatCount, formatDateTime, formatNumber } from "@/lib/format";
import { useOnMount } from "@/lib/useOnMount";

/** Syncs the local copy of the catalog while mounted, and shows the progress. */
export function CatalogSync({ page }: { page: CatalogPage | undefined }) {
  const sync = useStreamingCommand("sync_catalog");
  useOnMount(() => sync.mutate({ force: false }));
  const fetchedCount = sync.progress?.done ?? 0;
  const { status } = sync;
  // Refetch the search as pages arrive. Only the final refetch must cancel an in-flight one.
  useEffect(() => {
    const queryKey = ["search_catalog"];
    if (status === "pending") void queryClient.invalidateQueries({ queryKey }, { cancelRefetch: false });
    else if (status !== "idle") {
      void queryClient.cancelQueries({ queryKey }).then(() => queryClient.invalidateQueries({ queryKey }));
    }
  }, [fetchedCount, status]);

  if (sync.isIdle || sync.isPending) {
    const label = fetchedCount
      ? `Fetching the catalog, ${formatNumber(fetchedCount)} so far`
      : "Fetching the catalog";
    return <Progress label={label} progress={null} onCancel={sync.cancel} />;
  }
  const forceSync = () => sync.mutate({ force: true });
  if (sync.error && sync.error.code !== "cancelled") {
    return (
      <>
        <div role="alert" className="flex min-w-0 gap-1.5">
          <CloudOff className="mt-0.5 text-ink" />
          <p className="line-clamp-3 min-w-0 wrap-anywhere" title={sync.error.message}>
            <strong className="font-medium text-ink">
              The registry is out of reach, so these are{" "}
              {page?.size ? "from the last fetch" : "the built-in ones"}.
            </strong>{" "}
            <ServiceMessage>{sync.error.message}</ServiceMessage>
          </p>
        </div>
        <Button small onClick={forceSync}>
          Try again
        </Button>
      </>
    );
  }
  return (
    <>
      <p role="status" className="min-w-0 truncate">
        {page && (
          <>
            {formatCount(page.size, "server")} from{" "}
            <UntrustedText>{page.url.replace(/^https?:\/\//, "")}</UntrustedText>
            {page.synced === null ? " so far" : ` · ${formatDateTime(page.synced)}`}
          </>
        )}
      </p>
      <IconButton icon={RefreshCw} label="Fetch again" onClick={forceSync} />
    </>
  );
}
