import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { sendRequest } from "@/api/client";
import type { ImportItem, ImportReport, ImportSource } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { useScope } from "@/api/scope";
import { formatCount, formatList } from "@/lib/format";
import { useConnectQueue } from "./useConnectQueue";

/** Queries a dry run of the import, once per mount, so that the list does not change under the pointer. */
export function useImportPlan(source: ImportSource) {
  const scope = useScope();
  return useQuery({
    queryKey: ["import plan", source, scope],
    queryFn: () => sendRequest("import_servers", { source, only: null, dry_run: true }, scope),
    gcTime: 0,
    staleTime: 0,
    refetchOnWindowFocus: false,
  });
}

/** True if importing the item would add a server or permission levels. */
export const hasImportableChanges = ({ exists, levels }: ImportItem) =>
  !exists || Object.keys(levels).length > 0;

/**
 * Returns a summary such as "We found 9 servers in Claude Desktop and Cursor", or null if no server is new.
 */
export function formatFoundSummary({ items }: ImportReport): string | null {
  const newItems = items.filter((item) => !item.exists);
  const sources = [...new Set(newItems.flatMap((item) => item.sources))];
  if (newItems.length === 0) return null;
  return `We found ${formatCount(newItems.length, "server")}${sources.length > 0 ? ` in ${formatList(sources)}` : ""}`;
}

/**
 * The state of an import, from selection to first connection. `from` checks only that client's servers by
 * default.
 */
export function useImport(source: ImportSource, from?: string) {
  const plan = useImportPlan(source);
  const save = useCommandMutation("import_servers");
  const connections = useConnectQueue();
  const [checkedOverrides, setCheckedOverrides] = useState(new Map<string, boolean>());
  // A project's file is untrusted, because someone else may have written it.
  const isCheckedByDefault = (item: ImportItem) =>
    !item.in_project_file && (from === undefined || item.sources.includes(from));
  const selectedItems = (plan.data?.items ?? []).filter(
    (item) => hasImportableChanges(item) && (checkedOverrides.get(item.name) ?? isCheckedByDefault(item)),
  );

  const runImport = (onImported?: () => void) => {
    if (selectedItems.length === 0) return;
    const names = selectedItems.map(({ name }) => name);
    const digests = selectedItems.map(({ digest }) => digest);
    save.mutate(
      { source, only: names, shown: digests, dry_run: false },
      {
        onSuccess: ({ items }) => {
          connections.enqueue(items.filter((item) => !item.exists && item.options.enabled !== false));
          onImported?.();
        },
        onError: ({ code }) => {
          if (code === "stale") void plan.refetch();
        },
      },
    );
  };
  const setChecked = (items: ImportItem[], isChecked: boolean) =>
    setCheckedOverrides(
      new Map([...checkedOverrides, ...items.map(({ name }) => [name, isChecked] as const)]),
    );

  return { plan, selectedItems, setChecked, runImport, save, connections };
}

export type ImportFlow = ReturnType<typeof useImport>;
