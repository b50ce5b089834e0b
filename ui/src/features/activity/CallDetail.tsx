import { ListFilter, X } from "lucide-react";
import type { CallRecord } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { IconButton } from "@/components/Button";
import { DescriptionItem, DescriptionList } from "@/components/DescriptionList";
import { QueryResult } from "@/components/States";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { VerdictBadge } from "@/components/Verdict";
import { OutcomeLabel } from "@/features/calls/OutcomeLabel";
import { Payloads } from "@/features/calls/Payloads";
import { formatDay, formatDuration, formatTime } from "@/lib/format";
import { AllowHost } from "./AllowHost";
import { parseBlockedHost } from "./blockedHost";
import { RuleSuggestions } from "./RuleSuggestions";

type Props = { id: number; onFilterByTool: (tool: string) => void; onClose: () => void };

export function CallDetail({ id, onFilterByTool, onClose }: Props) {
  const query = useCommandQuery("read_call", { id });
  const call = query.data?.summary;
  return (
    <section aria-label="Call" className="flex w-[46%] max-w-140 shrink-0 flex-col border-s">
      <div className="flex min-h-8 shrink-0 items-center gap-2 border-b ps-4 pe-2">
        <h2 className="line-clamp-2 flex-1 font-semibold wrap-anywhere">
          {call && parseBlockedHost(call) ? (
            "Blocked host"
          ) : (
            <span className="mono">
              <UntrustedText>{call?.tool ?? "Call"}</UntrustedText>
            </span>
          )}
        </h2>
        {call && (
          <IconButton
            icon={ListFilter}
            label="Show only this tool"
            onClick={() => onFilterByTool(call.tool)}
          />
        )}
        <IconButton icon={X} label="Close call" onClick={onClose} />
      </div>
      <QueryResult query={query}>{(record) => <CallDetailBody key={id} record={record} />}</QueryResult>
    </section>
  );
}

function CallDetailBody({ record }: { record: CallRecord }) {
  const call = record.summary;
  const blocked = parseBlockedHost(call, record.arguments?.text);
  return (
    <div
      role="group"
      aria-label="Details"
      tabIndex={0}
      className="flex min-h-0 flex-col gap-4 overflow-y-auto p-4 ring-inside"
    >
      {blocked && <AllowHost call={call} blocked={blocked} />}
      <DescriptionList>
        <DescriptionItem name="Decision">
          <div className="flex">
            <VerdictBadge verdict={call.decision} />
          </div>
        </DescriptionItem>
        <DescriptionItem name="Reason">
          <ServiceMessage>{call.reason}</ServiceMessage>
        </DescriptionItem>
        <DescriptionItem name="Outcome">
          <div className="flex h-5">
            <OutcomeLabel outcome={call.outcome} />
          </div>
        </DescriptionItem>
        <DescriptionItem name="Time">
          {formatDay(call.at)}, {formatTime(call.at)}
        </DescriptionItem>
        {!blocked && call.duration_us !== null && (
          <DescriptionItem name="Took">{formatDuration(call.duration_us)}</DescriptionItem>
        )}
        {blocked && (
          <DescriptionItem name="Wanted by">
            <UntrustedText>{blocked.requestedBy}</UntrustedText>
          </DescriptionItem>
        )}
        <DescriptionItem name="Caller">
          <UntrustedText>{call.client}</UntrustedText>
        </DescriptionItem>
        <DescriptionItem name="Profile">
          <UntrustedText>{call.profile}</UntrustedText>
        </DescriptionItem>
        {call.workspace && (
          <DescriptionItem name="Workspace">
            <UntrustedText>{call.workspace}</UntrustedText>
          </DescriptionItem>
        )}
      </DescriptionList>
      {!blocked && <Payloads record={record} afterArguments={<RuleSuggestions call={call} />} />}
    </div>
  );
}
