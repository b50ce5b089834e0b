import type { LucideIcon } from "lucide-react";
import { filterByQuery } from "@/lib/search";

export type PaletteEntry = { icon: LucideIcon; label: string; note?: string; run: () => void };
/** A `searchOnly` group is too long to list, and is hidden while the query is empty. */
export type EntryGroup = { title: string; searchOnly?: boolean; entries: PaletteEntry[] };

/**
 * Returns 0 for an exact match, 1 if a word of `label` starts with the first word of `query`, otherwise 2.
 */
function getMatchDistance(label: string, query: string): number {
  const normalizedLabel = label.toLowerCase();
  const normalizedQuery = query.trim().toLowerCase();
  if (normalizedLabel === normalizedQuery) return 0;
  const separateWords = (words: string) => ` ${words.replace(/[_./-]/g, " ")}`;
  return separateWords(normalizedLabel).includes(separateWords(normalizedQuery.split(" ")[0] ?? "")) ? 1 : 2;
}

/** Returns the top matches of each group, with groups and entries sorted by best match first. */
export function rankEntries(groups: EntryGroup[], query: string): EntryGroup[] {
  if (query.trim() === "")
    return groups
      .filter((group) => !group.searchOnly)
      .map((group) => ({ ...group, entries: group.entries.slice(0, 6) }));
  return groups
    .map(({ title, entries }) => {
      const matches = filterByQuery(entries, query, ({ label, note = "" }) => [label, note])
        .map((entry) => ({ entry, distance: getMatchDistance(entry.label, query) }))
        .sort((a, b) => a.distance - b.distance);
      return {
        title,
        entries: matches.slice(0, 20).map(({ entry }) => entry),
        distance: matches[0]?.distance ?? 0,
      };
    })
    .sort((a, b) => a.distance - b.distance);
}
