import { expect, test } from "vitest";
import { parseContentBlocks } from "./content";

test("a prompt's messages are captioned with their roles", () => {
  const result = {
    messages: [{ role: "user", content: { type: "resource", resource: { uri: "a://b", text: "hi" } } }],
  };
  expect(parseContentBlocks(JSON.stringify(result))).toEqual([{ kind: "text", text: "hi", caption: "user" }]);
});

test("a result with a part that cannot be shown is left to the JSON view", () => {
  const content = [
    { type: "text", text: "see this" },
    { type: "image", mimeType: "image/svg+xml", data: "PHN2Zz4=" },
  ];
  expect(parseContentBlocks(JSON.stringify({ content }))).toEqual([]);
});
