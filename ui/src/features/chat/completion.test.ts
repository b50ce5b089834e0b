import { expect, test } from "vitest";
import { completeCommand } from "./completion";

const COMMANDS = ["/mcp list", "/mcp read", "/mcp.github.review-all", "/mcp.github.review"].map((name) => ({
  name,
  arguments: "",
  description: "",
}));
const getSuggestedNames = (text: string) =>
  completeCommand(COMMANDS, text).suggestions.map(({ name }) => name);

test("any part of a name finds it, and an exact name comes first", () => {
  expect(getSuggestedNames("/")).toHaveLength(4);
  expect(getSuggestedNames("/all")).toEqual(["/mcp.github.review-all"]);
  expect(getSuggestedNames("/mcp r")).toEqual(["/mcp read"]);
  expect(getSuggestedNames("/mcp.github.review")[0]).toBe("/mcp.github.review");
  expect(getSuggestedNames("review")).toEqual([]);
});

test("once arguments are typed, only the usage is shown", () => {
  expect(completeCommand(COMMANDS, "/mcp.github.review 42")).toEqual({
    suggestions: [],
    currentCommand: COMMANDS[3],
  });
});
