import { ChevronRight } from "lucide-react";
import type { KeyboardEvent } from "react";
import type { CatalogEntry } from "@/api/generated";
import { Badge } from "@/components/Badge";
import { UntrustedText } from "@/components/Text";

type Props = { entries: CatalogEntry[]; hasMore: boolean; onPick: (entry: CatalogEntry) => void };

function moveFocus(event: KeyboardEvent) {
  const offset = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (offset === undefined) return;
  event.preventDefault();
  const buttons = [...event.currentTarget.querySelectorAll("button")];
  buttons[buttons.findIndex((button) => button === document.activeElement) + offset]?.focus();
}

/** The catalog results. The list is one tab stop, and the arrow keys move focus within it. */
export function CatalogEntries({ entries, hasMore, onPick }: Props) {
  return (
    <ul aria-label="Catalog" className="p-1" onKeyDown={moveFocus}>
      {entries.map((entry, index) => (
        <li key={entry.name}>
          <button
            type="button"
            tabIndex={index === 0 ? 0 : -1}
            className="flex w-full items-center gap-2.5 rounded-md px-2 py-1 text-start ring-inside hover:bg-hover"
            onClick={() => onPick(entry)}
          >
            <span className="min-w-0 flex-1">
              <span className="flex items-baseline gap-2">
                <span className="max-w-2/3 shrink-0 truncate font-medium">
                  <UntrustedText>{entry.title}</UntrustedText>
                </span>
                {/* Titles are not verified, so also show the name, which identifies the publisher. */}
                {!entry.built_in && (
                  <span className="truncate font-mono text-xs text-muted">
                    <UntrustedText>{entry.name}</UntrustedText>
                  </span>
                )}
              </span>
              <span className="block truncate text-sm text-muted">
                <UntrustedText>{entry.description}</UntrustedText>
              </span>
            </span>
            {entry.deprecated && <Badge>Deprecated</Badge>}
            {entry.ways.length === 0 && <Badge>Cannot be run</Badge>}
            <ChevronRight className="text-control" />
          </button>
        </li>
      ))}
      {hasMore && <li className="px-2 py-1.5 text-sm text-muted">Type more to narrow these down.</li>}
    </ul>
  );
}
