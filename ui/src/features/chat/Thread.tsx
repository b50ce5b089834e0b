import type { ReactNode } from "react";
import type { ChatMessage, Proposal } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { QueryResult } from "@/components/States";
import { EscapedText, UntrustedText } from "@/components/Text";
import { Markdown, PlainText } from "@/features/markdown/Markdown";
import { formatDateTime } from "@/lib/format";
import { AgentMessage } from "./AgentMessage";
import { MessageList } from "./MessageList";
import { useConversation } from "./useConversation";

type Props = {
  conversation: number;
  /** Rendered before the first message. */
  header?: ReactNode;
};

/** A conversation's messages, with their calls, approvals and proposals. It fills its parent's height. */
export function Thread({ conversation, header }: Props) {
  const query = useConversation(conversation);
  const proposals = useCommandQuery("list_proposals", { conversation }).data ?? [];
  const loadEarlier = query.hasNextPage && !query.isFetching ? () => void query.fetchNextPage() : undefined;
  return (
    <QueryResult query={query}>
      {({ messages }) => (
        <>
          <h2 className="sr-only">Messages</h2>
          {messages.length === 0 && header ? (
            <div tabIndex={0} className="min-h-0 flex-1 overflow-y-auto ring-inside">
              <div className="mx-auto max-w-180 p-4">{header}</div>
            </div>
          ) : (
            <MessageList key={conversation} messages={messages} onLoadEarlier={loadEarlier}>
              {(message) => (
                <>
                  {header && message === messages[0] && !query.hasNextPage && (
                    <div className="mb-4">{header}</div>
                  )}
                  <MessageView message={message} proposals={proposals} />
                </>
              )}
            </MessageList>
          )}
        </>
      )}
    </QueryResult>
  );
}

function MessageView({ message, proposals }: { message: ChatMessage; proposals: Proposal[] }) {
  const { run, role, text, typed: rawInput, author, at } = message;
  if (role === "agent" && run)
    return (
      <AgentMessage
        message={message}
        run={run}
        proposals={proposals.filter((candidate) => candidate.run === run.id)}
      />
    );
  if (author !== null)
    return (
      <article
        aria-label={`Comment by ${author}`}
        className="flex flex-col gap-1 rounded-lg border px-3 py-2"
      >
        <p className="truncate text-sm text-muted">
          <strong className="font-medium text-ink">
            <UntrustedText>{author}</UntrustedText>
          </strong>{" "}
          commented · {formatDateTime(at)}
        </p>
        <Markdown>{text}</Markdown>
      </article>
    );
  const command = rawInput !== null && rawInput !== text && (
    <p className="mb-1 mono wrap-anywhere text-accent-ink">
      <UntrustedText>{rawInput}</UntrustedText>
    </p>
  );
  return role === "user" ? (
    <article
      aria-label="You"
      title={formatDateTime(at)}
      className="ms-auto w-fit max-w-[85%] rounded-lg bg-hover px-3 py-1.5"
    >
      {command}
      <PlainText>{text}</PlainText>
    </article>
  ) : (
    <article
      aria-label="Postern"
      title={formatDateTime(at)}
      className="border-s-2 border-edge ps-3 text-sm text-muted"
    >
      {command}
      {/* Multi-line command output is aligned in columns, so it needs a monospace font. */}
      <p className={`cursor-text wrap-anywhere whitespace-pre-wrap ${text.includes("\n") ? "mono" : ""}`}>
        <EscapedText>{text}</EscapedText>
      </p>
    </article>
  );
}
