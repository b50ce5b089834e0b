import { ScrollText } from "lucide-react";
import { useState } from "react";
import type { LogLine } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { CopyButton } from "@/components/CopyButton";
import { FilterInput } from "@/components/Input";
import { EmptyState, QueryResult } from "@/components/States";
import { EscapedText } from "@/components/Text";
import { VirtualList } from "@/components/VirtualList";
import { formatCount, formatTime } from "@/lib/format";

const getLineNumber = (line: { lineNumber: number }) => line.lineNumber;

export function Logs({ name }: { name: string }) {
  return (
    <QueryResult query={useCommandQuery("server_log", { name })}>
      {(lines) =>
        lines.length > 0 ? (
          <LogLines lines={lines} />
        ) : (
          <EmptyState
            icon={ScrollText}
            title="Nothing logged yet"
            hint="What the server writes appears here as it happens."
          />
        )
      }
    </QueryResult>
  );
}

function LogLines({ lines }: { lines: LogLine[] }) {
  const [filter, setFilter] = useState("");
  const matches = lines
    .map((line, lineNumber) => ({ ...line, lineNumber }))
    .filter((line) => line.text.toLowerCase().includes(filter.toLowerCase()));
  return (
    <>
      <div className="flex shrink-0 items-center gap-2 border-b p-2 pe-3">
        <FilterInput label="Filter lines" className="w-56" value={filter} onChange={setFilter} />
        <span className="ms-auto text-sm text-muted">{formatCount(matches.length, "line")}</span>
        <CopyButton label="Copy log" text={matches.map((line) => line.text).join("\n")} />
      </div>
      <VirtualList
        role="log"
        aria-label="Log"
        aria-live="off"
        tabIndex={0}
        className="bg-sunken py-2"
        items={matches}
        itemKey={getLineNumber}
        estimatedRowHeight={20}
        growthEdge="end"
      >
        {({ at, note, text }) => (
          <div className="flex gap-4 px-4 py-px mono">
            <span className="shrink-0 text-muted select-none">{formatTime(at)}</span>
            <span className="min-w-0 wrap-anywhere whitespace-pre-wrap">
              {note && <span className="text-accent-ink">Postern: </span>}
              <EscapedText>{text}</EscapedText>
            </span>
          </div>
        )}
      </VirtualList>
    </>
  );
}
