import { Bot, MessageSquare, SquarePen } from "lucide-react";
import { useState } from "react";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { Page } from "@/components/Page";
import { EmptyState, QueryResult } from "@/components/States";
import { EscapedText } from "@/components/Text";
import { Presets } from "@/features/agents/Presets";
import { PendingProposals } from "@/features/proposals/PendingProposals";
import { Composer } from "./Composer";
import { ConversationActions } from "./ConversationActions";
import { Conversations } from "./Conversations";
import { Thread } from "./Thread";
import { useConversation } from "./useConversation";

export function ChatScreen({ item }: { item: number | "proposals" | undefined }) {
  const { navigate } = useNavigation();
  const id = typeof item === "number" ? item : null;
  const conversation = useConversation(id).data?.conversation;
  const title = item === "proposals" ? "Proposals" : conversation?.title;
  const showConversation = (item?: number) => navigate({ screen: "chat", item });

  return (
    <Page
      title="Chat"
      afterTitle={
        title && (
          <span dir="auto" title={title} className="max-w-fit flex-1 truncate text-muted">
            <EscapedText>{title}</EscapedText>
          </span>
        )
      }
      actions={
        <>
          {conversation && (
            <ConversationActions
              conversation={conversation}
              onRemoved={() => showConversation()}
              onRestored={() => showConversation(conversation.id)}
            />
          )}
          <Button icon={SquarePen} onClick={() => showConversation()}>
            New conversation
          </Button>
        </>
      }
    >
      <div className="flex min-h-0 flex-1">
        <Conversations selected={item} />
        <div className="flex min-w-0 flex-1 flex-col">
          {item === "proposals" ? (
            <PendingProposals />
          ) : (
            <ConversationPane id={id} onCreated={showConversation} />
          )}
        </div>
      </div>
    </Page>
  );
}

function ConversationPane({ id, onCreated }: { id: number | null; onCreated: (id: number) => void }) {
  const { openOverlay } = useNavigation();
  const agents = useCommandQuery("list_agents", {});
  // The composer remounts for each conversation, except when its own first message created that
  // conversation.
  const [composer, setComposer] = useState({ key: 0, id });
  if (composer.id !== id) setComposer({ key: composer.key + 1, id });
  const handleCreated = (id: number) => {
    setComposer({ ...composer, id });
    onCreated(id);
  };

  return (
    <QueryResult query={agents}>
      {({ agents }) =>
        id === null && agents.length === 0 ? (
          <EmptyState
            icon={Bot}
            title="Set up an agent to chat"
            hint="Postern runs it, and each call that it makes is checked and recorded like a client’s."
          >
            <Presets onPick={(preset) => openOverlay({ kind: "agent", preset })} />
          </EmptyState>
        ) : (
          <>
            {id === null ? (
              <EmptyState
                icon={MessageSquare}
                title="New conversation"
                hint="The agent can use your servers as far as its profile allows, and can propose new ones. Try “add a time server and let me use it”."
              />
            ) : (
              <Thread conversation={id} />
            )}
            <Composer key={composer.key} conversation={id} onCreated={handleCreated} />
          </>
        )
      }
    </QueryResult>
  );
}
