import { infiniteQueryOptions, skipToken, useInfiniteQuery } from "@tanstack/react-query";
import { sendRequest } from "@/api/client";
import type { ConversationPage, Scope } from "@/api/generated";
import { useScope } from "@/api/scope";

const PAGE_SIZE = 50;

const mergePages = ({ pages }: { pages: ConversationPage[] }) => ({
  conversation: pages[0]?.conversation,
  messages: pages.toReversed().flatMap((page) => page.messages),
});

/** Queries a conversation's latest messages. Each next page contains earlier messages. */
export const getConversationQueryOptions = (id: number | null, scope: Scope) =>
  infiniteQueryOptions({
    queryKey: ["read_conversation", id, scope],
    queryFn:
      id === null
        ? skipToken
        : ({ pageParam }) =>
            sendRequest("read_conversation", { id, before: pageParam, limit: PAGE_SIZE }, scope),
    initialPageParam: null as number | null,
    getNextPageParam: (page) => (page.earlier ? page.messages[0]?.id : undefined),
    select: mergePages,
    // Invalidation refetches every cached page, so drop the pages on unmount.
    gcTime: 0,
  });

export const useConversation = (id: number | null) =>
  useInfiniteQuery(getConversationQueryOptions(id, useScope()));
