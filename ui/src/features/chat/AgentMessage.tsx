import { CircleCheck, CircleX, Clock, MessageCircleQuestion, ShieldOff, type LucideIcon } from "lucide-react";
import type { ChatMessage, Proposal, RunSummary } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { CopyButton } from "@/components/CopyButton";
import { ErrorNotice } from "@/components/Notice";
import { UntrustedText } from "@/components/Text";
import { OWN_TOOLS_WARNING } from "@/features/agents/spec";
import { InlineApproval } from "@/features/approvals/InlineApproval";
import { Markdown, PlainText } from "@/features/markdown/Markdown";
import { ProposalCard } from "@/features/proposals/ProposalCard";
import { RunCallsButton } from "@/features/run-calls/RunCallsButton";
import { formatCount, formatDateTime } from "@/lib/format";
import { RunStateLabel } from "./RunState";
import { useStreamedReply } from "./useStreamedReply";

type Props = { message: ChatMessage; run: RunSummary; proposals: Proposal[] };

export function AgentMessage({ message, run, proposals }: Props) {
  const text = useStreamedReply(run, message.text);
  const { state, question, report, error } = run;
  return (
    <article aria-label={`Agent ${run.agent}`} className="group/message flex flex-col gap-2">
      {text && <Markdown>{text}</Markdown>}
      {proposals.map((proposal) => (
        <ProposalCard key={proposal.id} proposal={proposal} />
      ))}
      {state === "running" && <RunApprovals run={run.id} />}
      {run.missed > 0 && <MissedApprovals callCount={run.missed} />}
      {report && (
        <RunNote
          icon={report.succeeded ? CircleCheck : CircleX}
          title={report.succeeded ? "Reports success" : "Reports failure"}
          text={report.summary}
        />
      )}
      {question !== null && <RunNote icon={MessageCircleQuestion} title="Asks you" text={question} />}
      {error && <ErrorNotice historical error={error} />}
      {state === "interrupted" && !error && (
        <p className="text-muted">The service ended before this was finished. It does not go on by itself.</p>
      )}
      <div className="flex h-6 items-center gap-2.5 text-sm text-muted">
        <RunCallsButton run={run} />
        <span role="status" className="shrink-0 empty:hidden">
          <RunStateLabel state={state} />
        </span>
        <span className="truncate">
          <UntrustedText>{run.agent}</UntrustedText> · profile <UntrustedText>{run.profile}</UntrustedText> ·{" "}
          {formatDateTime(message.at)}
        </span>
        {run.own_tools && (
          <span title={OWN_TOOLS_WARNING} className="flex shrink-0 items-center gap-1">
            <ShieldOff className="size-3" />
            Own tools not recorded
          </span>
        )}
        {text && state !== "running" && (
          <span className="-ms-1 flex opacity-0 group-hover/message:opacity-100 focus-within:opacity-100">
            <CopyButton text={text} label="Copy reply" />
          </span>
        )}
      </div>
    </article>
  );
}

function RunNote({ icon: Icon, title, text }: { icon: LucideIcon; title: string; text: string }) {
  return (
    <div className="flex gap-2 rounded-md border bg-sunken px-3 py-2">
      <Icon className="mt-0.75" />
      <div className="min-w-0">
        <p className="font-semibold">{title}</p>
        <PlainText>{text}</PlainText>
      </div>
    </div>
  );
}

function MissedApprovals({ callCount }: { callCount: number }) {
  const { navigate } = useNavigation();
  return (
    <div className="flex items-start gap-2 rounded-md border bg-sunken px-3 py-2">
      <Clock className="mt-0.75" />
      <div className="min-w-0 flex-1">
        <p className="font-semibold">{formatCount(callCount, "approval")} missed</p>
        <p>Nobody answered in time, so {callCount === 1 ? "the call was" : "the calls were"} refused.</p>
      </div>
      <Button small onClick={() => navigate({ screen: "activity", tab: "approvals" })}>
        Show approvals
      </Button>
    </div>
  );
}

/** Shows one approval at a time, so that a new one does not shift the layout under the pointer. */
function RunApprovals({ run }: { run: number }) {
  const [first, ...others] =
    useCommandQuery("list_approvals", {}).data?.waiting.filter((candidate) => candidate.run === run) ?? [];
  if (!first) return null;
  return (
    <>
      {others.length > 0 && (
        <p className="text-sm text-muted">{formatCount(others.length, "more call")} after this one</p>
      )}
      <InlineApproval id={first.id} />
    </>
  );
}
