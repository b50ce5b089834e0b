import { useRef, useState } from "react";
import {
  type CommandError,
  startStreamingRequest,
  type StreamingRequest,
  toCommandError,
} from "@/api/client";
import type { ImportItem } from "@/api/generated";
import { useScope } from "@/api/scope";

/** More concurrent starts would compete for bandwidth while packages download. */
const MAX_CONCURRENT_CONNECTIONS = 4;

export type Connection =
  | { state: "waiting" | "connecting" | "skipped" }
  | { state: "connected"; tools: number }
  | { state: "failed"; error: CommandError };

/** Connects to each server once, to cache its tools for the first client. It continues after unmount. */
export function useConnectQueue() {
  const scope = useScope();
  const [states, setStates] = useState(new Map<string, Connection>());
  const { current: pool } = useRef({
    queue: [] as ImportItem[],
    running: new Set<StreamingRequest<unknown>>(),
  });
  const setConnection = ({ name }: ImportItem, connection: Connection) =>
    setStates((previous) => new Map(previous).set(name, connection));

  const startQueued = () => {
    for (const item of pool.queue.splice(0, MAX_CONCURRENT_CONNECTIONS - pool.running.size)) {
      // A project's server is visible only in that project's workspace.
      const workspace = item.options.workspaces?.[0] ?? scope.workspace;
      const request = startStreamingRequest(
        "describe_server",
        { name: item.name, connect: true },
        { ...scope, workspace },
        () => undefined,
      );
      const finish = (connection: Connection) => {
        pool.running.delete(request);
        setConnection(item, connection);
        startQueued();
      };
      pool.running.add(request);
      setConnection(item, { state: "connecting" });
      request.reply.then(
        ({ tools }) => finish({ state: "connected", tools: tools.length }),
        (rejection: unknown) => {
          const error = toCommandError(rejection);
          finish(error.code === "cancelled" ? { state: "skipped" } : { state: "failed", error });
        },
      );
    }
  };

  const allConnections = [...states.values()];
  const remainingCount = allConnections.filter(
    ({ state }) => state === "waiting" || state === "connecting",
  ).length;
  return {
    states,
    progress:
      remainingCount > 0
        ? { done: allConnections.length - remainingCount, total: allConnections.length }
        : null,
    enqueue: (items: ImportItem[]) => {
      for (const item of items) setConnection(item, { state: "waiting" });
      pool.queue.push(...items);
      startQueued();
    },
    cancel: () => {
      for (const item of pool.queue.splice(0)) setConnection(item, { state: "skipped" });
      for (const request of pool.running) request.cancel();
    },
  };
}
