import { expect, test } from "vitest";
import { highlight, type Token } from "./highlight";

const getTextsOfKind = (tokens: Token[], kind: Token["kind"]) =>
  tokens.filter((token) => token.kind === kind).map(({ text }) => text);

test("every command of a shell line is highlighted, and no character is lost", () => {
  const line = `git status && echo 'a; b' "$(rm -r x)" \\' | tee 'open`;
  const tokens = highlight(line, "shell");
  expect(getTextsOfKind(tokens, "word")).toEqual(["git", "echo", "rm", "tee"]);
  expect(tokens.map(({ text }) => text).join("")).toBe(line);
});

test("a keyword inside a string is not highlighted", () => {
  expect(getTextsOfKind(highlight("select 'drop' FROM updates; DROP table t", "sql"), "word")).toEqual([
    "select",
    "FROM",
    "DROP",
    "table",
  ]);
});
