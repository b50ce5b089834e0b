import { Hand } from "lucide-react";
import { useMemo, useState } from "react";
import type { Approval, ApprovalQueue } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { SelectList } from "@/components/SelectList";
import { EmptyState, QueryResult } from "@/components/States";
import { UntrustedText } from "@/components/Text";
import { formatDateTime } from "@/lib/format";
import { ApprovalCard } from "./ApprovalCard";
import { Grants } from "./Grants";

export function useUnansweredApprovalCount(): number {
  const queue = useCommandQuery("list_approvals", {}).data;
  return queue ? queue.waiting.length + queue.missed.length : 0;
}

/** The main window's Approvals tab: pending calls, missed calls and active grants. */
export function Approvals() {
  return (
    <QueryResult query={useCommandQuery("list_approvals", {})}>
      {(queue) => <ApprovalQueueView queue={queue} />}
    </QueryResult>
  );
}

type QueueRow = { key: string; heading: string; approval?: Approval };

const getKey = (row: QueueRow) => row.key;
const createSectionRows = (heading: string, approvals: Approval[]): QueueRow[] =>
  approvals.length === 0
    ? []
    : [{ key: heading, heading }, ...approvals.map((approval) => ({ key: approval.id, heading, approval }))];

function ApprovalQueueView({ queue: { waiting, missed, grants } }: { queue: ApprovalQueue }) {
  const rows = useMemo(
    () => [...createSectionRows("Waiting", waiting), ...createSectionRows("Missed", missed.toReversed())],
    [waiting, missed],
  );
  const [selectedId, setSelectedId] = useState<string>();
  const currentApproval = (rows.find((row) => row.key === selectedId) ?? rows[1])?.approval;
  // Store the default selection, so that a new call does not replace the one being read.
  if (currentApproval && currentApproval.id !== selectedId) setSelectedId(currentApproval.id);

  return (
    <>
      {currentApproval ? (
        <div className="flex min-h-0 flex-1">
          <div className="flex w-[32%] max-w-80 shrink-0 flex-col border-e">
            <SelectList
              label="Unanswered calls"
              items={rows}
              itemKey={getKey}
              estimatedRowHeight={48}
              selectedKey={currentApproval.id}
              isHeading={(row) => !row.approval}
              onSelect={(row) => setSelectedId(row.key)}
            >
              {(row) => <QueueRowView row={row} />}
            </SelectList>
            {missed.length > 1 && <DismissAllButton missed={missed} />}
          </div>
          <ApprovalCard approval={currentApproval} missed={missed.includes(currentApproval)} />
        </div>
      ) : (
        <EmptyState
          icon={Hand}
          title="Nothing waits for you"
          hint="A call that needs your approval opens a small window. If nobody answers in time, it is refused and kept here."
        />
      )}
      {grants.length > 0 && <Grants grants={grants} />}
    </>
  );
}

function QueueRowView({ row: { heading, approval } }: { row: QueueRow }) {
  if (!approval)
    return <div className="flex h-7 items-center border-b bg-sunken px-4 text-sm font-medium">{heading}</div>;
  return (
    <div title={approval.tool} className="flex h-12 flex-col justify-center border-b px-4 *:truncate">
      <div className="mono">
        <UntrustedText>{approval.tool}</UntrustedText>
      </div>
      <div className="text-xs text-muted">
        <UntrustedText>{approval.client}</UntrustedText> · {formatDateTime(approval.at)}
      </div>
      <span className="sr-only">{heading}</span>
    </div>
  );
}

function DismissAllButton({ missed }: { missed: Approval[] }) {
  const sendCommand = useSendCommand();
  const dismiss = () => {
    for (const { id } of missed) sendCommand("answer_approval", { id, answer: { kind: "deny", note: null } });
  };
  return (
    <Button small variant="quiet" className="m-2" onClick={dismiss}>
      Dismiss all missed
    </Button>
  );
}
