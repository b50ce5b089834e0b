// Makes the tables of docs/reference.md, from the config's schema and the binary's help. Run alone, it writes them.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { POSTERN, ROOT } from "./index.mjs";

export const REFERENCE = path.join(ROOT, "docs/reference.md");
export const SCHEMA = JSON.parse(fs.readFileSync(path.join(ROOT, "docs/config.schema.json"), "utf8"));
const COMMON_OPTIONS = ["--workspace", "--profile", "--json", "--help"];

export const listCaptures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
export const parseSubcommands = (help) =>
  listCaptures(help.match(/^Commands:\n(.*?)\n\n/ms)?.[1] ?? "", /^ {2}(\S+)/gm).filter((name) => name !== "help");

/** The help of every command, by its words. */
export function collectHelpTexts(words = []) {
  const help = execFileSync(POSTERN, [...words, "--help"], { encoding: "utf8" });
  return new Map([
    [words.join(" "), help],
    ...parseSubcommands(help).flatMap((name) => [...collectHelpTexts([...words, name])]),
  ]);
}

const code = (value) => `\`${JSON.stringify(value)}\``;

/** Leaves out a column that is empty. */
function table(head, rows) {
  const line = (cells) => `| ${cells.filter((_, at) => rows.some((row) => row[at])).join(" | ")} |\n`;
  return [head, head.map(() => "---"), ...rows].map(line).join("");
}

function keys(properties) {
  const row = ([name, key]) => {
    const choices = (key.enum ?? key.items?.enum)?.map(code).join(", ");
    const meaning = [key.description, choices && `: ${choices}`, key["x-see"] && ` ([more](${key["x-see"]}))`];
    return [`\`${name}\``, key["x-for"], "default" in key ? code(key.default) : key["x-default"], meaning.join("")];
  };
  return table(["Key", "Only for", "Default", "Meaning"], properties.map(row));
}

function commands() {
  const rows = [...collectHelpTexts()].flatMap(([command, help]) => {
    const usage = help.match(/^Usage: (.*)/m)[1].replace(" [OPTIONS]", "");
    if (usage.includes("<COMMAND>")) return [];
    const options = listCaptures(help, /^ +(?:-\w, )?(--[a-z-]+(?: <.*?>)?)/gm)
      .filter((option) => !COMMON_OPTIONS.includes(option.split(" ")[0]) && !usage.includes(option))
      .map((option) => ` [${option}]`);
    const line = usage.replace(" [COMMAND]", "").replace(command, command + options.join(""));
    return [[`\`${line.replace(/[<>]/g, "")}\``, help.split("\n")[0]]];
  });
  return table(["Command", "Does"], rows);
}

function made(name) {
  if (name === "commands") return commands();
  if (name !== "settings") return keys(Object.entries(SCHEMA.definitions[name].properties));
  return keys(
    Object.entries(SCHEMA.properties).flatMap(([table, { properties = {} }]) =>
      Object.entries(properties).map(([name, key]) => [`[${table}] ${name}`, key]),
    ),
  );
}

export const renderReference = () =>
  fs
    .readFileSync(REFERENCE, "utf8")
    .replace(/(<!-- made: (\w+) -->\n).*?(<!-- end -->)/gs, (_, start, name, end) => `${start}\n${made(name)}\n${end}`);

if (import.meta.main) fs.writeFileSync(REFERENCE, renderReference());
