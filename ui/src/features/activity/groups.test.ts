import { expect, test } from "vitest";
import type { CallSummary } from "@/api/generated";
import { BURST_GAP_MS, groupCalls } from "./groups";

const BASE_CALL: CallSummary = {
  id: 0,
  at: 0,
  client: "a",
  connection: 1,
  turn: null,
  run: null,
  profile: "default",
  workspace: null,
  tool: "mcp.s.t",
  preview: "",
  read_only: false,
  guarded: false,
  decision: "allow",
  reason: "",
  outcome: "ok",
  duration_us: null,
};

const getIdsByGroup = (...calls: Partial<CallSummary>[]) =>
  groupCalls(calls.map((call) => ({ ...BASE_CALL, ...call }))).flatMap((row) =>
    row.kind === "group" ? [row.calls.map(({ id }) => id)] : [],
  );

test("clients that call at the same time keep their own groups", () => {
  expect(getIdsByGroup({ id: 3 }, { id: 2, client: "b" }, { id: 1 })).toEqual([[3, 1], [2]]);
});

test("a pause ends a burst but not a turn", () => {
  const at = BURST_GAP_MS + 1;
  expect(getIdsByGroup({ id: 2, at }, { id: 1 })).toEqual([[2], [1]]);
  expect(getIdsByGroup({ id: 2, at, turn: "x" }, { id: 1, turn: "x" })).toEqual([[2, 1]]);
});

test("a run is one group, regardless of connections, turn IDs and pauses", () => {
  const later = { at: BURST_GAP_MS + 1, connection: 2, turn: "x" };
  expect(getIdsByGroup({ id: 4, run: 1, ...later }, { id: 3, run: 2 }, { id: 2 }, { id: 1, run: 1 })).toEqual(
    [[4, 1], [3], [2]],
  );
});

test("the same turn ID on another connection is a separate turn", () => {
  expect(getIdsByGroup({ id: 2, turn: "1", connection: 2 }, { id: 1, turn: "1" })).toEqual([[2], [1]]);
});
