import { FileDiff } from "lucide-react";
import type { Proposal } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { EmptyState, QueryResult } from "@/components/States";
import { UntrustedText } from "@/components/Text";
import { VirtualList } from "@/components/VirtualList";
import { useOpenConversation } from "@/features/tasks/tasks";
import { formatDateTime } from "@/lib/format";
import { ProposalCard } from "./ProposalCard";

export const usePendingProposals = () => useCommandQuery("list_proposals", { conversation: null });

const getId = (proposal: Proposal) => proposal.id;

/** Lists all pending proposals. Proposals from clients appear only here. */
export function PendingProposals() {
  return (
    <QueryResult query={usePendingProposals()}>
      {(proposals) =>
        proposals.length === 0 ? (
          <EmptyState
            icon={FileDiff}
            title="No proposal waits"
            hint="An agent or a client can propose a server, a change to a profile, an agent, a skill, a task or a note. Only you can apply it."
          />
        ) : (
          <>
            <h2 className="sr-only">Proposals that wait</h2>
            <VirtualList className="pb-4" items={proposals} itemKey={getId} estimatedRowHeight={280}>
              {(proposal) => (
                <div className="mx-auto max-w-180 px-4 pt-4">
                  <ProposalCard proposal={proposal} origin={<ProposalOrigin proposal={proposal} />} />
                </div>
              )}
            </VirtualList>
          </>
        )
      }
    </QueryResult>
  );
}

function ProposalOrigin({ proposal: { by, at, conversation } }: { proposal: Proposal }) {
  const openConversation = useOpenConversation();
  return (
    <div className="flex items-center gap-2 text-sm text-muted">
      <p className="min-w-0 wrap-anywhere">
        From <UntrustedText>{by}</UntrustedText> · {formatDateTime(at)}
      </p>
      {conversation !== null && (
        <Button small onClick={() => openConversation(conversation)}>
          Open conversation
        </Button>
      )}
    </div>
  );
}
