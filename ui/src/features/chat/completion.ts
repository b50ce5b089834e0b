import type { ChatCommand } from "@/api/generated";
import { filterByQuery } from "@/lib/search";

const MAX_SUGGESTIONS = 50;

/**
 * Returns the commands that complete `text` or, if there are none, the command whose arguments are being
 * typed.
 */
export function completeCommand(
  commands: ChatCommand[],
  text: string,
): { suggestions: ChatCommand[]; currentCommand?: ChatCommand } {
  if (!text.startsWith("/")) return { suggestions: [] };
  // A name may have a space in it, as `/mcp list` does.
  const suggestions = /\s/.test(text)
    ? commands.filter(({ name }) => name.startsWith(text))
    : filterByQuery(commands, text.slice(1), ({ name }) => [name.slice(1)]);
  const exactFirst = suggestions.toSorted((a, b) => Number(b.name === text) - Number(a.name === text));
  if (suggestions.length > 0) return { suggestions: exactFirst.slice(0, MAX_SUGGESTIONS) };
  return { suggestions, currentCommand: commands.findLast(({ name }) => text.startsWith(`${name} `)) };
}
