// Converts between a `Condition` and the values of its form controls.
import type { ArgumentInfo, Condition, TestKind } from "@/api/generated";
import { tryParseJson } from "@/lib/json";

/** The label of each test, and of its negation. */
export const TEST_LABELS: Record<TestKind, [plain: string, inverted: string]> = {
  equals: ["is", "is not"],
  one_of: ["is one of", "is not one of"],
  glob: ["matches", "does not match"],
  regex: ["matches the regex", "does not match the regex"],
  range: ["is between", "is not between"],
  inside: ["is inside the folder", "is not inside the folder"],
  host: ["is a URL at", "is not a URL at"],
  command: ["runs the command", "does not run the command"],
  sql: ["only reads", "does more than read"],
};
export const ALL_TESTS = Object.keys(TEST_LABELS) as TestKind[];

export function getTestKind(condition: Condition): TestKind {
  const hasTest = (test: TestKind) => test !== "range" && (condition[test] ?? null) !== null;
  return ALL_TESTS.find(hasTest) ?? "range";
}

export function createEmptyCondition(
  arg: string,
  test: TestKind,
  argumentInfo: ArgumentInfo | undefined,
): Condition {
  const emptyValues: Record<TestKind, Omit<Condition, "arg">> = {
    equals: { equals: argumentInfo?.choices[0] ?? "" },
    one_of: { one_of: [] },
    glob: { glob: "" },
    regex: { regex: "" },
    range: {},
    inside: { inside: "" },
    host: { host: [] },
    command: { command: "" },
    sql: { sql: "read-only" },
  };
  return { arg, ...emptyValues[test] };
}

export const createConditionForArgument = (argumentInfo: ArgumentInfo) =>
  createEmptyCondition(argumentInfo.path, argumentInfo.tests[0] ?? "equals", argumentInfo);

/**
 * Creates a condition on the first query, URL, path or command argument, otherwise on the first argument.
 */
export function createDefaultCondition(knownArguments: ArgumentInfo[]): Condition {
  const preferredTests: (TestKind | undefined)[] = ["sql", "host", "inside", "command"];
  const argumentInfo =
    knownArguments.find(({ tests }) => preferredTests.includes(tests[0])) ?? knownArguments[0];
  return argumentInfo
    ? createConditionForArgument(argumentInfo)
    : createEmptyCondition("", "equals", undefined);
}

export const formatConditionValue = (value: unknown) =>
  typeof value === "string" ? value : JSON.stringify(value);

/** Parses `text` as JSON, unless the argument is a string or `text` is not valid JSON. */
export const parseConditionValue = (text: string, argumentInfo: ArgumentInfo | undefined): unknown =>
  argumentInfo?.kind === "string" ? text : (tryParseJson(text) ?? text);
