import { expect, test } from "vitest";
import { splitInvisibleCharacters } from "./invisible";

test("overrides, escapes and tag characters are replaced with code points", () => {
  expect(splitInvisibleCharacters("a\u202Eb\u001B\u{E0041}")).toEqual([
    { text: "a", hidden: false },
    { text: "U+202E", hidden: true },
    { text: "b", hidden: false },
    { text: "U+001B U+E0041", hidden: true },
  ]);
});

test("ordinary text, line breaks and emoji are unchanged", () => {
  const text = "שלום\r\n\tworld ⚠\uFE0F 👩\u200D💻";
  expect(splitInvisibleCharacters(text)).toEqual([{ text, hidden: false }]);
});

test("a second variation selector after an emoji is marked as hidden", () => {
  expect(splitInvisibleCharacters("⚠\uFE0F\uFE0F").at(-1)).toEqual({ text: "U+FE0F", hidden: true });
});
