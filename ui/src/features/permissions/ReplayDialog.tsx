import { ArrowRight } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import type { CallFilter, ProfileDraft, ReplayedCall, ReplayReport } from "@/api/generated";
import { useStreamingCommand } from "@/api/mutations";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { ErrorNotice } from "@/components/Notice";
import { Progress } from "@/components/Progress";
import { EmptyRowList } from "@/components/RowList";
import { EscapedText, ServiceMessage, UntrustedText } from "@/components/Text";
import { VerdictBadge } from "@/components/Verdict";
import { VirtualList } from "@/components/VirtualList";
import { CallFilters } from "@/features/activity/CallFilters";
import { formatCount, formatDateTime, formatNumber } from "@/lib/format";

type Props = { draft: ProfileDraft; onSave: (() => void) | null; onClose: () => void };

const getCallId = ({ call }: ReplayedCall) => call.id;

/** Lists the recorded calls that `draft` would decide differently. */
export function ReplayDialog({ draft, onSave, onClose }: Props) {
  const [filter, setFilter] = useState<CallFilter>({ profile: draft.name });
  const replay = useStreamingCommand("replay_draft");
  const startReplay = () => replay.mutate({ draft, filter });
  const replayOnFilterChange = useEffectEvent(startReplay);
  useEffect(() => replayOnFilterChange(), [filter]);

  return (
    <Dialog wide label="Replay past calls" onClose={onClose}>
      <DialogForm
        onSubmit={() => onSave?.()}
        actions={
          <>
            <Button data-autofocus onClick={onClose}>
              Keep editing
            </Button>
            <Button type="submit" variant="primary" disabled={!onSave}>
              Save
            </Button>
          </>
        }
      >
        <CallFilters filterKeys={["profile", "client"]} filter={filter} onChange={setFilter} />
        {replay.isPending && (
          <Progress label="Deciding them again" progress={replay.progress} onCancel={replay.cancel} />
        )}
        {replay.error && <ErrorNotice error={replay.error} onRetry={startReplay} />}
        {replay.data && <ReplayResults report={replay.data} />}
      </DialogForm>
    </Dialog>
  );
}

function ReplayResults({ report: { total, changed, unknown, calls } }: { report: ReplayReport }) {
  if (total === 0)
    return <EmptyRowList>There is no such call to replay. Try those of another profile.</EmptyRowList>;
  return (
    <>
      <div role="status">
        <p className="text-lg font-semibold">
          {changed === 0 ? "None" : formatNumber(changed)} of {formatCount(total, "call")} would be decided
          differently
        </p>
        <p className="text-muted">
          {unknown > 0 &&
            `For ${formatNumber(unknown)} it cannot be told, since their record was cut or masked. `}
          {calls.length < changed + unknown && "The newest are listed. "}
          Nothing was called.
        </p>
      </div>
      {calls.length > 0 && (
        <div className="flex max-h-[38vh] flex-col overflow-hidden rounded-lg border">
          <VirtualList
            role="list"
            aria-label="Calls"
            tabIndex={0}
            className="-mb-px flex-auto!"
            items={calls}
            itemKey={getCallId}
            estimatedRowHeight={55}
          >
            {({ call, now: draftDecision }) => (
              <div role="listitem" className="flex items-start gap-1.5 border-b px-3 py-2 text-sm">
                <VerdictBadge verdict={call.decision} />
                <ArrowRight role="img" aria-label="becomes" className="mt-0.75 text-muted" />
                {draftDecision ? <VerdictBadge verdict={draftDecision.decision} /> : <Badge>Unknown</Badge>}
                <div
                  title={`${call.client}, ${formatDateTime(call.at)}`}
                  className="ms-1.5 min-w-0 flex-1 text-muted"
                >
                  <p className="truncate mono leading-5">
                    <span className="text-ink">
                      <UntrustedText>{call.tool}</UntrustedText>
                    </span>{" "}
                    <span className="text-xs">
                      <EscapedText>{call.preview}</EscapedText>
                    </span>
                  </p>
                  <p className="wrap-anywhere">
                    <ServiceMessage>
                      {draftDecision?.reason ?? "Its arguments were not kept whole."}
                    </ServiceMessage>
                  </p>
                </div>
              </div>
            )}
          </VirtualList>
        </div>
      )}
    </>
  );
}
