import { FileDiff } from "lucide-react";
import { useState } from "react";
import type { Conversation } from "@/api/generated";
import { useLiveCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { SelectList } from "@/components/SelectList";
import { EmptyListMessage, SidePane } from "@/components/SidePane";
import { QueryResult } from "@/components/States";
import { EscapedText, UntrustedText } from "@/components/Text";
import { usePendingProposals } from "@/features/proposals/PendingProposals";
import { formatDateTime } from "@/lib/format";
import { useDebouncedValue } from "@/lib/useDebouncedValue";
import { RunStateLabel } from "./RunState";

const PAGE_SIZE = 100;
const getId = (conversation: Conversation) => conversation.id;

export function Conversations({ selected }: { selected: number | "proposals" | undefined }) {
  const { navigate } = useNavigation();
  const [searchText, setSearchText] = useState("");
  const [limit, setLimit] = useState(PAGE_SIZE);
  const text = useDebouncedValue(searchText).trim();
  const query = useLiveCommandQuery("list_conversations", { text, limit });
  const pending = usePendingProposals().data ?? [];

  return (
    <SidePane
      label="Search conversations"
      searchText={searchText}
      onSearchChange={setSearchText}
      queue={{
        icon: FileDiff,
        label: "Proposals",
        count: pending.length,
        current: selected === "proposals",
        onShow: () => navigate({ screen: "chat", item: "proposals" }),
      }}
    >
      <QueryResult query={query}>
        {(conversations) =>
          conversations.length === 0 ? (
            <EmptyListMessage>{text ? "No conversation matches." : "No conversations yet."}</EmptyListMessage>
          ) : (
            <SelectList
              label="Conversations"
              items={conversations}
              itemKey={getId}
              estimatedRowHeight={53}
              aria-busy={query.isPlaceholderData}
              selectedKey={selected}
              onSelect={({ id }) => navigate({ screen: "chat", item: id })}
              onNearEnd={() => conversations.length === limit && setLimit(limit + PAGE_SIZE)}
            >
              {(conversation) => <ConversationRow conversation={conversation} />}
            </SelectList>
          )
        }
      </QueryResult>
    </SidePane>
  );
}

function ConversationRow({
  conversation: { title, snippet, state, updated },
}: {
  conversation: Conversation;
}) {
  return (
    <div title={title} className="flex flex-col border-b px-3 py-2">
      <div dir="auto" className="truncate font-medium">
        <EscapedText>{title}</EscapedText>
      </div>
      {snippet !== null && (
        <div className="line-clamp-2 text-sm wrap-anywhere text-muted">
          <UntrustedText>{snippet}</UntrustedText>
        </div>
      )}
      <div className="flex gap-2 text-xs text-muted">
        {state && <RunStateLabel state={state} />}
        <span className="truncate">{formatDateTime(updated)}</span>
      </div>
    </div>
  );
}
