import { Check, CircleX, FileDiff, Replace, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Proposal, ProposalState } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { Button } from "@/components/Button";
import { Collapsible } from "@/components/Collapsible";
import { FileDiffView } from "@/components/Diff";
import { IconMessage } from "@/components/IconMessage";
import { ErrorNotice } from "@/components/Notice";
import { ServiceMessage, UntrustedParagraph } from "@/components/Text";
import { useInputGuardElapsed } from "@/lib/useInputGuard";

const PROPOSAL_STATE_LABELS: Record<ProposalState, [LucideIcon, string]> = {
  pending: [FileDiff, "Proposed"],
  approved: [Check, "Applied"],
  rejected: [CircleX, "Rejected"],
  superseded: [Replace, "Superseded"],
};

type Props = { proposal: Proposal; origin?: ReactNode };

export function ProposalCard({ proposal, origin }: Props) {
  const { title, state, reason, needs, cautions } = proposal;
  const [Icon, label] = PROPOSAL_STATE_LABELS[state];
  const reasonParagraph = reason && <UntrustedParagraph>{reason}</UntrustedParagraph>;
  return (
    <div
      role="group"
      aria-label={`Proposal: ${title}`}
      className="overflow-hidden rounded-lg border border-edge"
    >
      <div className="flex flex-col gap-1.5 px-3 py-2.5">
        <div className="flex items-start gap-3">
          <h3 className="min-w-0 flex-1 font-semibold wrap-anywhere">
            <ServiceMessage>{title}</ServiceMessage>
          </h3>
          <span className="flex h-5 shrink-0 items-center gap-1.5 text-sm text-muted">
            <Icon />
            {label}
          </span>
        </div>
        {origin}
        {state === "pending" ? (
          <>
            {reasonParagraph}
            {needs.length > 0 && (
              <p className="wrap-anywhere">
                <span className="text-muted">Applied together with: </span>
                <ServiceMessage>{needs.join("; ")}</ServiceMessage>
              </p>
            )}
            <ProposalChanges proposal={proposal} />
            {cautions.map((caution) => (
              <IconMessage key={caution} icon={TriangleAlert}>
                {caution}
              </IconMessage>
            ))}
          </>
        ) : (
          <Collapsible label={state === "approved" ? "What it changed" : "What it would have changed"}>
            {reasonParagraph}
            <ProposalChanges proposal={proposal} />
          </Collapsible>
        )}
      </div>
      {state === "pending" && <ProposalActions proposal={proposal} />}
    </div>
  );
}

function ProposalChanges({ proposal }: { proposal: Proposal }) {
  return proposal.changes.map(({ target, diff }, index) => (
    <FileDiffView key={index} file={target} lines={diff} />
  ));
}

function ProposalActions({ proposal: { id, digest, problem } }: { proposal: Proposal }) {
  const apply = useCommandMutation("apply_proposal");
  const reject = useCommandMutation("reject_proposal");
  const canConfirm = useInputGuardElapsed(digest);
  const error = apply.error ?? reject.error;
  return (
    <div className="flex flex-col gap-2 border-t bg-sunken px-3 py-2">
      {problem !== null ? (
        <ErrorNotice historical title="It cannot be applied now" error={{ message: problem }} />
      ) : (
        error && <ErrorNotice error={error} onFixed={apply.reset} />
      )}
      <div className="flex items-center gap-2">
        <p className="flex-1 text-sm text-muted">Nothing changes until you apply it.</p>
        <Button busy={reject.isPending} onClick={() => reject.mutate({ id })}>
          Reject
        </Button>
        <Button
          variant="primary"
          busy={apply.isPending}
          disabled={!canConfirm || problem !== null}
          onClick={() => apply.mutate({ id, digest })}
        >
          Apply
        </Button>
      </div>
    </div>
  );
}
