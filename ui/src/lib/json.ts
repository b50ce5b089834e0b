// JSON is handled as text, because parsing it would round large numbers.
import { createScanner, parseTree } from "jsonc-parser";

const MAX_INDENT_DEPTH = 32;

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * Returns undefined if `text` is not JSON. Use it only for structure and strings: large numbers are rounded.
 */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Pretty-prints JSON without changing any token. Truncated input is formatted up to its end. */
export function formatJson(text: string): string {
  const scanner = createScanner(text, true);
  let output = "";
  let depth = 0;
  let previous = "";
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const token = text.slice(scanner.getTokenOffset(), scanner.getPosition());
    const followsOpeningBracket = previous === "{" || previous === "[";
    const isClosingBracket = token === "}" || token === "]";
    if (followsOpeningBracket) depth++;
    if (isClosingBracket) depth = Math.max(0, depth - 1);
    if (followsOpeningBracket !== isClosingBracket || previous === ",")
      output += `\n${"  ".repeat(Math.min(depth, MAX_INDENT_DEPTH))}`;
    output += token === ":" ? ": " : token;
    previous = token;
  }
  return output;
}

/** Returns each member's name and source text, or undefined if `text` is not a JSON object. */
export function getRawJsonMembers(text: string): [name: string, value: string][] | undefined {
  if (!isObject(tryParseJson(text))) return undefined;
  return parseTree(text)?.children?.flatMap(({ children: [name, value] = [] }): [string, string][] =>
    name && value ? [[String(name.value), text.slice(value.offset, value.offset + value.length)]] : [],
  );
}
