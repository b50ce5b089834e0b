import type { CallSummary } from "@/api/generated";
import { Badge } from "@/components/Badge";
import { EscapedText, UntrustedText } from "@/components/Text";
import { VerdictBadge } from "@/components/Verdict";
import { OutcomeLabel } from "@/features/calls/OutcomeLabel";
import { CallsButton } from "@/features/run-calls/CallsButton";
import { formatCount, formatDay, formatDuration, formatTime } from "@/lib/format";
import { parseBlockedHost } from "./blockedHost";
import { type CallGroup, isBurst } from "./groups";

export const formatGroupTitle = ({ newest, calls }: CallGroup) =>
  `${isBurst(newest) ? "Burst of" : "Message with"} ${formatCount(calls.length, "call")}`;

type GroupProps = {
  group: CallGroup;
  open: boolean;
  isTabStop: boolean;
  onOpen: (anchor: HTMLElement) => void;
};

export function GroupRow({ group, open, isTabStop, onOpen }: GroupProps) {
  const { newest, calls } = group;
  return (
    <div className="flex h-8 items-center gap-2 border-b bg-sunken ps-2.5 pe-4 text-sm text-muted">
      <CallsButton tabIndex={isTabStop ? 0 : -1} callCount={calls.length} open={open} onOpen={onOpen} />
      <span className="truncate font-semibold text-ink">
        <UntrustedText>{newest.client}</UntrustedText>
      </span>
      <span
        className="shrink-0"
        title={
          isBurst(newest)
            ? "This client does not mark its messages, so calls close in time are grouped."
            : undefined
        }
      >
        {isBurst(newest) ? "Burst" : "Message"}
      </span>
      <span className="ms-auto hidden min-w-0 items-center gap-2 @lg:flex">
        {newest.workspace && (
          <span className="truncate">
            <UntrustedText>{newest.workspace}</UntrustedText>
          </span>
        )}
        <Badge title="Profile">{newest.profile}</Badge>
      </span>
      <span className="ms-auto shrink-0 @lg:ms-0">{formatDay(newest.at)}</span>
    </div>
  );
}

export function CallRow({ call }: { call: CallSummary }) {
  const blocked = parseBlockedHost(call);
  return (
    <div className="flex h-8 items-center gap-3 border-b px-4 text-sm">
      <span className="sr-only">{call.client}</span>
      <span className="hidden w-14 shrink-0 text-muted tabular-nums @md:block">{formatTime(call.at)}</span>
      <VerdictBadge verdict={call.decision} />
      <span className="flex-1 truncate mono text-muted">
        <span className="text-ink">
          {blocked && <span className="font-sans font-medium">Blocked host </span>}
          <UntrustedText>{blocked?.host ?? call.tool}</UntrustedText>
        </span>
        <span className="ms-3 hidden text-xs @lg:inline">
          <EscapedText>{blocked ? `wanted by ${blocked.requestedBy}` : call.preview}</EscapedText>
        </span>
      </span>
      <span className="shrink-0 @lg:w-22">
        <OutcomeLabel outcome={call.outcome} />
      </span>
      <span className="hidden w-16 shrink-0 text-end whitespace-nowrap text-muted tabular-nums @lg:block">
        {call.duration_us !== null && formatDuration(call.duration_us)}
      </span>
    </div>
  );
}
