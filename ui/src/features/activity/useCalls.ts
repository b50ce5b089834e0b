import { infiniteQueryOptions, keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { sendRequest } from "@/api/client";
import type { CallFilter, CallSummary, Scope } from "@/api/generated";
import { useScope } from "@/api/scope";
import { groupCalls } from "./groups";

const PAGE_SIZE = 200;
const toRows = ({ pages }: { pages: CallSummary[][] }) => groupCalls(pages.flat());

export const getCallsQueryOptions = (filter: CallFilter, scope: Scope) =>
  infiniteQueryOptions({
    queryKey: ["list_calls", filter, scope],
    queryFn: ({ pageParam }) =>
      sendRequest("list_calls", { filter, before: pageParam, limit: PAGE_SIZE }, scope),
    initialPageParam: null as number | null,
    getNextPageParam: (page) => (page.length < PAGE_SIZE ? undefined : page.at(-1)?.id),
    placeholderData: keepPreviousData,
    select: toRows,
    // Invalidation refetches every cached page, so drop the pages on unmount.
    gcTime: 0,
  });

export const useCalls = (filter: CallFilter) => useInfiniteQuery(getCallsQueryOptions(filter, useScope()));
