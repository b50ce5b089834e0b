import type { CallSummary } from "@/api/generated";

/** The maximum gap between two calls of one burst. Applies only to calls with no run and no turn ID. */
export const BURST_GAP_MS = 30_000;

export type CallGroup = {
  kind: "group";
  key: string;
  newest: CallSummary;
  oldest: CallSummary;
  calls: CallSummary[];
};
export type CallListRow = CallGroup | { kind: "call"; key: number; call: CallSummary };

export const isBurst = (call: CallSummary) => call.run === null && call.turn === null;

/** A burst can span connections, because the window and the CLI open a connection per call. */
const getSourceKey = ({ run, client, profile, workspace, connection, turn }: CallSummary) =>
  JSON.stringify(run ?? [client, profile, workspace, turn !== null && [connection, turn]]);

/** Takes calls newest first, and returns each group's heading followed by its calls. */
export function groupCalls(calls: CallSummary[]): CallListRow[] {
  const groups: CallGroup[] = [];
  const latestGroupBySource = new Map<string, CallGroup>();
  for (const call of calls) {
    const source = getSourceKey(call);
    let group = latestGroupBySource.get(source);
    if (!group || (isBurst(call) && group.oldest.at - call.at > BURST_GAP_MS)) {
      group = { kind: "group", key: "", newest: call, oldest: call, calls: [] };
      groups.push(group);
      latestGroupBySource.set(source, group);
    }
    group.calls.push(call);
    group.oldest = call;
    // Key by the oldest call, which stays the same as newer calls join the group.
    group.key = `group ${call.id}`;
  }
  return groups.flatMap((group): CallListRow[] => [
    group,
    ...group.calls.map((call): CallListRow => ({ kind: "call", key: call.id, call })),
  ]);
}
