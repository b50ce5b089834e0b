import { expect, test } from "vitest";
import { formatJson } from "./json";

test("formatting preserves large numbers, key order and escapes", () => {
  expect(formatJson('{"b":12345678901234567890,"1":[1.0,{}],"s":"\\u0041, {"}')).toBe(
    '{\n  "b": 12345678901234567890,\n  "1": [\n    1.0,\n    {}\n  ],\n  "s": "\\u0041, {"\n}',
  );
});

test("truncated JSON is formatted up to its end", () => {
  expect(formatJson('{"a":["unfinished te')).toBe('{\n  "a": [\n    "unfinished te');
});
