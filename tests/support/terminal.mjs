import assert from "node:assert/strict";
import { stripVTControlCharacters } from "node:util";
import { POSTERN } from "./home.mjs";
import { withTimeout, waitUntil } from "./wait.mjs";

export const [ENTER, DOWN, INTERRUPT] = ["\r", "\x1b[B", "\x03"];

/** Starts `postern` on a terminal. */
export function openTerminal(home, args, { env, cwd } = {}) {
  const line = `stty cols 200 rows 50; exec '${POSTERN}' ${args}`;
  const child = home.spawn("script", ["--quiet", "--return", "--command", line, "/dev/null"], {
    env: { TERM: "xterm", ...env },
    cwd,
  });
  const screen = () => stripVTControlCharacters(child.output());
  let read = 0;
  const shows = (pattern) =>
    waitUntil(() => pattern.test(screen().slice(read))).catch(() => assert.fail(`no ${pattern} in:\n${screen()}`));
  return {
    screen,
    shows,
    /** With its escape sequences. */
    raw: child.output,
    type: (keys) => child.stdin.write(keys),
    /** Types the keys once the question shows. An open prompt starts with ◆, and one already answered with ◇. */
    async answer(question, keys) {
      await shows(new RegExp(`◆.*${question}`, "i"));
      read = screen().length;
      child.stdin.write(keys);
    },
    async ended() {
      const { code } = await withTimeout(child.ended, `postern ${args}`).catch(() => assert.fail(screen()));
      return { code, screen: screen() };
    },
  };
}

/** Runs `postern` on a terminal to its end, with an answer for each `[question, keys]`. */
export async function runInTerminal(home, args, dialogue, options) {
  const session = openTerminal(home, args, options);
  for (const [question, keys] of dialogue) await session.answer(question, keys);
  return session.ended();
}
