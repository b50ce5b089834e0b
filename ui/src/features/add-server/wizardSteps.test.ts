import { expect, test } from "vitest";
import { getStepForFile, isSearchText } from "./wizardSteps";

test("search text is distinguished from commands, URLs and configs", () => {
  for (const words of ["", "postgres", " google  drive ", "next.js", "עברית", "brave-search"]) {
    expect(isSearchText(words), words).toBe(true);
  }
  for (const other of ["server --stdio", "./run", "https://example.com", "A=1 run", "{}", "a\nb", "'a'"]) {
    expect(isSearchText(other), other).toBe(false);
  }
});

test("a bundle becomes a form, and any other file an import", () => {
  expect(getStepForFile("/a/Notes.MCPB").kind).toBe("form");
  expect(getStepForFile("/a/notes.mcpb.json").kind).toBe("import");
});
