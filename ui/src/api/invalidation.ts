import { useEffect, useState } from "react";
import { coalesce } from "@/lib/coalesce";
import { type CommandError, startStreamingRequest } from "./client";
import type { Topic } from "./generated";
import { INVALIDATION_TOPICS, queryClient } from "./queries";
import { GLOBAL_SCOPE } from "./scope";

const RECONNECT_DELAY_MS = 1500;

const invalidators = Object.entries<Topic[]>(INVALIDATION_TOPICS).map(([command, topics]) => ({
  topics,
  invalidate: coalesce(async () => {
    // An in-flight fetch may return data from before the change.
    await queryClient.cancelQueries({ queryKey: [command] });
    await queryClient.invalidateQueries({ queryKey: [command] });
  }),
}));

/** Invalidates queries on the service's change events. Returns the connection error while disconnected. */
export function useQueryInvalidation(): CommandError | null {
  const [connectionError, setConnectionError] = useState<CommandError | null>(null);

  useEffect(() => {
    let stopped = false;
    let timer: number | undefined;
    let cancel: () => void;
    const subscribe = () => {
      const request = startStreamingRequest("watch", {}, GLOBAL_SCOPE, (event) => {
        // The cancellation may have reached the service before the `watch` command did, so repeat it.
        if (stopped) request.cancel();
        if (stopped || event.kind !== "changed") return;
        setConnectionError(null);
        for (const { topics, invalidate } of invalidators) {
          if (topics.some((topic) => event.topics.includes(topic))) invalidate();
        }
      });
      const scheduleReconnect = (error: unknown) => {
        if (stopped) return;
        setConnectionError(error as CommandError | null);
        timer = window.setTimeout(subscribe, RECONNECT_DELAY_MS);
      };
      cancel = request.cancel;
      request.reply.then(scheduleReconnect, scheduleReconnect);
    };
    subscribe();
    return () => {
      stopped = true;
      clearTimeout(timer);
      cancel();
    };
  }, []);

  return connectionError;
}
