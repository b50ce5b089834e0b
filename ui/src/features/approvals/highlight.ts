export type Token = { text: string; kind: "plain" | "word" | "string" | "operator" };

const SQL_KEYWORDS =
  "select from where and or not in is null as join left right inner outer on group order by having limit union with " +
  "insert into values update set delete drop create alter truncate replace table index view attach pragma grant " +
  "begin commit rollback returning explain analyze distinct";

// Capture groups: 1 is a string, 2 an operator, 3 a keyword or command name.
const PATTERNS = {
  sql: new RegExp(String.raw`('[^']*')|(;)|\b(${SQL_KEYWORDS.replaceAll(" ", "|")})\b`, "gi"),
  // Double-quoted text can contain command substitutions, so only single quotes count as a string.
  shell: /\\.|('[^']*')|([|&;<>`]+|\$\()|(?<=(?:^|[|&;\n`]|\$\() {0,8})([^\s|&;<>`'"$\\]+)/g,
};

/** Tokenizes `text` for display only; no policy decision uses it. The tokens concatenate to `text`. */
export function highlight(text: string, language: keyof typeof PATTERNS): Token[] {
  const tokens: Token[] = [];
  let offset = 0;
  for (const { 0: match, 1: string, 2: operator, 3: word, index } of text.matchAll(PATTERNS[language])) {
    if (!string && !operator && !word) continue;
    let kind: Token["kind"] = "word";
    if (string) kind = "string";
    else if (operator) kind = "operator";
    tokens.push({ text: text.slice(offset, index), kind: "plain" }, { text: match, kind });
    offset = index + match.length;
  }
  return [...tokens, { text: text.slice(offset), kind: "plain" as const }].filter((token) => token.text);
}
