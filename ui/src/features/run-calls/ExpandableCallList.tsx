import { ChevronRight } from "lucide-react";
import { useMemo, useState } from "react";
import type { CallSummary } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { QueryResult } from "@/components/States";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { VerdictBadge } from "@/components/Verdict";
import { VirtualList } from "@/components/VirtualList";
import { OutcomeLabel } from "@/features/calls/OutcomeLabel";
import { Payloads } from "@/features/calls/Payloads";
import { formatDuration } from "@/lib/format";

const getId = (call: CallSummary) => call.id;

/** Lists `calls`, which are given newest first, in chronological order. */
export function ExpandableCallList({ calls }: { calls: CallSummary[] }) {
  const items = useMemo(() => calls.toReversed(), [calls]);
  const [expandedIds, setExpandedIds] = useState<number[]>([]);
  const toggle = (id: number) =>
    setExpandedIds(
      expandedIds.includes(id) ? expandedIds.filter((candidate) => candidate !== id) : [...expandedIds, id],
    );

  if (items.length === 0) return <p className="p-3 text-muted">These calls are no longer kept.</p>;
  return (
    <VirtualList
      role="list"
      aria-label="Calls made"
      className="-mb-px flex-auto"
      items={items}
      itemKey={getId}
      estimatedRowHeight={33}
    >
      {(call, index) => (
        <div role="listitem" aria-posinset={index + 1} aria-setsize={items.length} className="border-b">
          <CallSummaryRow call={call} open={expandedIds.includes(call.id)} onToggle={() => toggle(call.id)} />
          {expandedIds.includes(call.id) && <CallDetails call={call} />}
        </div>
      )}
    </VirtualList>
  );
}

function CallSummaryRow({
  call,
  open,
  onToggle,
}: {
  call: CallSummary;
  open: boolean;
  onToggle: () => void;
}) {
  return (
    <button
      type="button"
      title={call.tool}
      aria-expanded={open}
      className="flex h-8 w-full items-center gap-2 ps-2 pe-3 text-start text-sm ring-inside hover:bg-hover"
      onClick={onToggle}
    >
      <ChevronRight className={open ? "rotate-90 text-muted" : "text-muted"} />
      <span className="flex-1 truncate mono">
        <UntrustedText>{call.tool}</UntrustedText>
      </span>
      <VerdictBadge verdict={call.decision} />
      <span className="min-w-19 shrink-0">
        <OutcomeLabel outcome={call.outcome} />
      </span>
      <span className="min-w-12 shrink-0 text-end whitespace-nowrap text-muted tabular-nums">
        {call.duration_us !== null && formatDuration(call.duration_us)}
      </span>
    </button>
  );
}

function CallDetails({ call }: { call: CallSummary }) {
  return (
    <div className="flex flex-col gap-2 ps-7.5 pe-3 pb-3 text-sm">
      <p className="wrap-anywhere text-muted">
        <ServiceMessage>{call.reason}</ServiceMessage>
      </p>
      <QueryResult query={useCommandQuery("read_call", { id: call.id })}>
        {(record) => <Payloads record={record} />}
      </QueryResult>
    </div>
  );
}
