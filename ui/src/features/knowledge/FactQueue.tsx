import { History, Inbox } from "lucide-react";
import type { Fact } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { EmptyState, QueryResult } from "@/components/States";
import { UntrustedText } from "@/components/Text";
import { useToast } from "@/components/Toasts";
import { VirtualList } from "@/components/VirtualList";
import { PlainText } from "@/features/markdown/Markdown";
import { useOpenConversation } from "@/features/tasks/tasks";
import { formatDateTime } from "@/lib/format";

type Props = { onPick: (fact: Fact) => void };

const getId = (fact: Fact) => fact.id;

export function FactQueue({ onPick }: Props) {
  return (
    <QueryResult query={useCommandQuery("list_facts", {})}>
      {(facts) =>
        facts.length === 0 ? (
          <EmptyState
            icon={Inbox}
            title="No fact is queued"
            hint="A run queues what it finds worth keeping. Only you turn that into a note."
          />
        ) : (
          <VirtualList
            role="group"
            aria-label="Queued facts"
            items={facts}
            itemKey={getId}
            estimatedRowHeight={80}
          >
            {(fact) => <FactView fact={fact} onPick={onPick} />}
          </VirtualList>
        )
      }
    </QueryResult>
  );
}

function FactView({ fact, onPick }: Props & { fact: Fact }) {
  const { id, text, by, at, stale, note, conversation } = fact;
  const sendCommand = useSendCommand();
  const toast = useToast();
  const openConversation = useOpenConversation();
  const dismiss = () =>
    sendCommand("dismiss_fact", { id, dismissed: true }, () =>
      toast.show("Dismissed the fact", {
        label: "Undo",
        run: () => sendCommand("dismiss_fact", { id, dismissed: false }),
      }),
    );
  return (
    <article aria-label={`Fact: ${note.title}`} className="flex flex-col gap-1.5 border-b px-4 py-3">
      <div className={stale ? "text-muted" : undefined}>
        <PlainText>{text}</PlainText>
      </div>
      {stale && (
        <p className="flex items-center gap-1.5 text-sm font-medium">
          <History />
          Stale: a later run found that it no longer holds
        </p>
      )}
      <div className="flex items-center gap-2 text-sm text-muted">
        <Badge>
          <UntrustedText>{note.type}</UntrustedText>
        </Badge>
        <button
          type="button"
          title="Open its conversation"
          className="me-auto h-6 truncate rounded-sm hover:text-ink hover:underline"
          onClick={() => openConversation(conversation)}
        >
          From <UntrustedText>{by}</UntrustedText> · {formatDateTime(at)}
        </button>
        <Button small variant="quiet" onClick={dismiss}>
          Dismiss
        </Button>
        <Button small onClick={() => onPick(fact)}>
          Make a note
        </Button>
      </div>
    </article>
  );
}
