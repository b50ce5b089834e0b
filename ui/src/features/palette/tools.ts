import { useQuery } from "@tanstack/react-query";
import { Wrench } from "lucide-react";
import { useEffect, useState } from "react";
import { sendRequest } from "@/api/client";
import { useLiveCommandQuery } from "@/api/queries";
import { useScope } from "@/api/scope";
import { useNavigation } from "@/app/navigation";
import { useDebouncedValue } from "@/lib/useDebouncedValue";
import type { PaletteEntry } from "./rank";

/** Searches tools through the service, which also matches their descriptions. */
export function useToolSearch(query: string): { entries: PaletteEntry[]; searching: boolean } {
  const { navigate } = useNavigation();
  const trimmedQuery = query.trim();
  const debouncedQuery = useDebouncedValue(trimmedQuery, 80);
  const searchQuery = useLiveCommandQuery(
    "search_tools",
    { words: debouncedQuery, limit: 8, all: true, wait: false },
    debouncedQuery !== "",
  );
  const tools = trimmedQuery && debouncedQuery ? (searchQuery.data?.tools ?? []) : [];
  return {
    searching: debouncedQuery !== trimmedQuery || searchQuery.isFetching,
    entries: tools
      // The two `tools.*` meta-tools, which replace deferred tools, have no screen to open.
      .filter(({ id }) => !id.startsWith("tools."))
      .map(({ id, server, name }) => ({
        icon: Wrench,
        label: server === null ? id : name,
        note: server ?? "Built-in",
        run: () =>
          navigate(
            server === null
              ? { screen: "permissions" }
              : { screen: "server", name: server, tab: "tools", item: id },
          ),
      })),
  };
}

/**
 * Entries for the tools of `serverNames`. One query starts after the first paint, so that the palette opens
 * fast.
 */
export function useToolEntries(serverNames: string[]): PaletteEntry[] {
  const { navigate } = useNavigation();
  const scope = useScope();
  const [hasPainted, setHasPainted] = useState(false);
  useEffect(() => {
    const frame = requestAnimationFrame(() => setHasPainted(true));
    return () => cancelAnimationFrame(frame);
  }, []);
  const { data = [] } = useQuery({
    queryKey: ["describe_server", serverNames, scope],
    queryFn: () =>
      Promise.allSettled(
        serverNames.map((name) => sendRequest("describe_server", { name, connect: false }, scope)),
      ),
    enabled: hasPainted,
  });
  return data
    .flatMap((result) => (result.status === "fulfilled" ? result.value : []))
    .flatMap(({ summary: { name }, tools }) =>
      tools.map((tool) => ({
        icon: Wrench,
        label: tool.name,
        note: name,
        run: () => navigate({ screen: "server", name, tab: "tools", item: tool.id }),
      })),
    );
}
