import type { Scope } from "@/api/generated";
import { getCommandQueryOptions, queryClient } from "@/api/queries";
import { getChartInput } from "@/features/activity/chartInput";
import { getCallsQueryOptions } from "@/features/activity/useCalls";
import { getConversationQueryOptions } from "@/features/chat/useConversation";
import { prefetchProfileTree } from "@/features/permissions/preview";
import type { Route } from "./navigation";

/** Starts the slow queries of `route`, so that they run while the screen renders. */
export async function prefetchRoute(route: Route, scope: Scope) {
  if (route.screen === "permissions" && route.profile === undefined) {
    await prefetchProfileTree(scope);
  } else if (route.screen === "activity" && route.tab === "calls") {
    await Promise.all([
      queryClient.query({ ...getCommandQueryOptions("chart_calls", getChartInput({}), scope), gcTime: 0 }),
      queryClient.infiniteQuery(getCallsQueryOptions({}, scope)),
    ]);
  } else if (route.screen === "chat" && typeof route.item === "number") {
    await queryClient.infiniteQuery(getConversationQueryOptions(route.item, scope));
  }
}
