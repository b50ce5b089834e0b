// The built-in tools and the sandbox, on two unlike projects: `builtins.mjs [--rounds N] [--quick]`.
// Postern is reached through `postern stdio`, with the gate and the audit on.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { Project, createRawClient, realServers } from "../support/index.mjs";
import { atLeast, figure, median, onEachSize, range, report, rounds, show, sizes, under } from "./support.mjs";

const INPUTS = [
  {
    name: "code",
    files: 50_000,
    folder: (n) => `package${Math.floor(n / 1000)}/module${Math.floor(n / 25)}`,
    file: (n) => `file${n}.rs`,
    text: (n) => range(100, (line) => `let value_${line} = compute(${n}, "text");\n`).join(""),
    needle: (n) => `fn needle_${n}() {}\n`,
    pattern: "fn needle_\\w+",
    shell: "echo hello",
  },
  // Fewer and longer files, not in ASCII, in deep folders that each ignore something, and a pattern with no fixed part.
  {
    name: "prose",
    files: 5000,
    folder: (n) => [...String(Math.floor(n / 5))].map((digit) => `Teil ${digit}`).join("/"),
    ignore: "*.bak\n/entwurf-*\n",
    file: (n) => (n % 5 === 4 ? `entwurf-${n}.md` : `Übersicht ${n}.md`),
    text: (n) => range(300, (line) => `Größe ${n}, «глава ${line}»:\t東京の "天気" は晴れ, naïve café.\n`).join(""),
    needle: (n) => `Am 2024-03-17 schrieb Zoë ${n} Zeilen.\n`,
    pattern: "\\d{4}-\\d\\d-\\d\\d",
    shell: "git log --oneline | wc -l && cat Teil*/*.md | sort | cksum",
  },
];

/**
 * The median milliseconds of two ways to get the same answer. They take turns, so that a change in the machine's
 * load falls on both alike, after a warm-up of a fifth as many turns.
 */
async function compare(count, ...ways) {
  const times = ways.map(() => []);
  for (let turn = -Math.ceil(count / 5); turn < count; turn++) {
    const answers = [];
    for (const [at, way] of ways.entries()) {
      const began = performance.now();
      answers.push(await way());
      if (turn >= 0) times[at].push(performance.now() - began);
    }
    assert.deepEqual(...answers.map((answer) => answer.trim().split("\n").sort()));
  }
  return times.map(median);
}

const beside = ([ours, theirs], ...measured) => ({
  ...figure(...measured),
  note: `${show(ours)} / ${show(theirs)} ms`,
});

async function read(project, client, input) {
  const path = project.write("read.txt", input.text(0));
  const server = await createRawClient(project.home, { entry: realServers.filesystem(project.dir) });
  const times = await compare(
    rounds(11) * 100,
    () => client.text("fs_read", { path }),
    () => server.text("read_text_file", { path }),
  );
  const what = `${input.name}: \`fs.read\` beside the filesystem server`;
  return beside(times, what, times[1] / times[0], "times as fast", atLeast(2));
}

async function shell(project, client, input) {
  const bare = await project.client({ args: ["--profile", "bare"] });
  const times = await compare(rounds(11) * 5, ...[client, bare].map((caller) => () => caller.sh(input.shell)));
  return beside(times, `${input.name}: the sandbox adds to a shell call`, times[0] - times[1], "ms", under(20));
}

async function search(project, client, { name, pattern }) {
  // With a pipe for its input, it would search that.
  const options = { cwd: project.dir, env: project.home.env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] };
  const times = await compare(
    rounds(11),
    () => client.text("search_text", { pattern }),
    () => execFileSync("rg", ["--line-number", pattern], options),
  );
  return beside(times, `${name}: \`search.text\` beside \`rg\``, times[0] / times[1], "times as long", under(1.3));
}

const measure = (input) => async (home, files) => {
  const project = new Project(home, { files: { ".gitignore": "*.log\ntarget/\n" } });
  for (let n = 0; n < files; n++) {
    const folder = home.folder(project.path(input.folder(n)));
    if (input.ignore) fs.writeFileSync(`${folder}/.gitignore`, input.ignore);
    const needle = n % Math.ceil(files / 100) === 0 ? input.needle(n) : "";
    fs.writeFileSync(`${folder}/${input.file(n)}`, input.text(n) + needle);
  }
  const profile = {
    coder: { level: "allow", ask_timeout: 0 },
    bare: { level: "allow", builtins: ["shell"], sandbox: "off" },
  };
  home.configure({ profile });
  const [client, figures] = [await project.client(), []];
  for (const job of [read, shell, search]) figures.push(await job(project, client, input));
  return figures;
};

const rows = [];
for (const input of INPUTS) rows.push(...(await onEachSize(sizes(input.files, 500), "files", measure(input))));
report(rows);
