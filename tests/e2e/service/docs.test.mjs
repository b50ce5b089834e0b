import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import Ajv from "ajv";
import { parse } from "smol-toml";
import { ROOT, createHome } from "../../support/index.mjs";
import { SCHEMA, listCaptures, renderReference, collectHelpTexts, parseSubcommands } from "../../support/reference.mjs";

const manual = fs.readdirSync(path.join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
const PAGES = ["README.md", "CONTRIBUTING.md", ...manual.map((name) => `docs/${name}`)];
const FENCE = /^```(\w*)\n(.*?)^```$/gms;

const read = (page) => fs.readFileSync(path.join(ROOT, page), "utf8");
const blocks = (page, ...languages) =>
  [...read(page).matchAll(FENCE)].filter(([, language]) => languages.includes(language)).map(([, , text]) => text);

/** What follows `postern` in the page's shell examples and inline code. */
function commandLines(page) {
  const code = [...blocks(page, "sh", "console"), ...listCaptures(read(page).replace(FENCE, ""), /`([^`]+)`/g)];
  return code.flatMap((text) => listCaptures(text, /(?:^| )postern ([a-z].*?)(?= -- | #|$)/gm));
}

const fitsSchema = new Ajv({ allowUnionTypes: true, keywords: ["x-for", "x-default", "x-see"] }).compile(SCHEMA);

/** The command that a line names. Words after one with no subcommands are its arguments. */
function commandOf(line, helps) {
  let command = "";
  for (const word of line.split(" ")) {
    if (!/^[a-z]/.test(word) || parseSubcommands(helps.get(command)).length === 0) break;
    command = `${command} ${word}`.trim();
    assert.ok(helps.has(command), `there is no \`postern ${command}\``);
  }
  return command;
}

test("every TOML example fits the schema and passes config check", async (t) => {
  const examples = PAGES.flatMap((page) => blocks(page, "toml").map((text) => ({ page, text })));
  assert.notEqual(examples.length, 0);
  const home = createHome(t);
  for (const { page, text } of examples) {
    assert.ok(fitsSchema(parse(text)), `${page}:\n${text}\n${JSON.stringify(fitsSchema.errors)}`);
    home.configure({});
    for (const name of listCaptures(text, /\$\{secret:(.+?)\}/g))
      await home.runExpectSuccess(["secrets", "set", name], { input: "hush" });
    await home.runExpectSuccess("stop");

    home.configure(text.includes("[secrets]") ? text : `${text}\n[secrets]\nstore = "file"\n`);
    const { code, output } = await home.run("config check");
    assert.equal(code, 0, `${page}:\n${text}\n${output}`);
  }
});

test("the schema has just the keys and choices that Postern accepts", async (t) => {
  const home = createHome(t);
  const accepted = async (config) => {
    assert.ok(!fitsSchema(config), JSON.stringify(config));
    home.configure(config);
    return (await home.run("config check")).output
      .match(/expected one of: (.*)/)[1]
      .split(", ")
      .sort();
  };
  const { server, oauth, profile, rule, condition, agent } = SCHEMA.definitions;
  const inRule = (keys) => ({ profile: { p: { rules: [{ tool: "*", then: "deny", ...keys }] } } });
  const tables = [
    [SCHEMA, (keys) => keys],
    [server, (keys) => ({ mcp_servers: { s: { command: "x", ...keys } } })],
    [oauth, (keys) => ({ mcp_servers: { s: { url: "https://example.com", oauth: keys } } })],
    [profile, (keys) => ({ profile: { p: keys } })],
    [rule, inRule],
    [condition, (keys) => inRule({ when: [{ arg: "a", ...keys }] })],
    [agent, (keys) => ({ agent: { a: { backend: "model", model: "m", ...keys } } })],
    ...Object.entries(SCHEMA.properties).map(([name, table]) => [table, (keys) => ({ [name]: keys })]),
  ];
  const unknown = "zzzzzzzzzzzzzzzzzzzz";
  for (const [{ properties }, place] of tables.filter(([table]) => table.properties)) {
    assert.deepEqual(await accepted(place({ [unknown]: 1 })), Object.keys(properties).sort());
    for (const [name, key] of Object.entries(properties)) {
      const [choices, wrong] = key.items ? [key.items.enum, [unknown]] : [key.enum, unknown];
      if (choices) assert.deepEqual(await accepted(place({ [name]: wrong })), choices.toSorted());
    }
  }
});

test("the reference is what `make docs` writes", () => {
  assert.equal(read("docs/reference.md"), renderReference());
});

test("every command and option in the docs exists", () => {
  const helps = collectHelpTexts();
  for (const page of PAGES) {
    for (const line of commandLines(page)) {
      const help = helps.get(commandOf(line, helps));
      const known = listCaptures(help, /(--[a-z-]+)/g);
      for (const option of listCaptures(line, /(--[a-z-]+)/g)) {
        assert.ok(known.includes(option), `${page}: \`postern ${line}\` has no ${option}`);
      }
    }
  }
});

/** Returns the anchors of `page`: its GitHub-style heading slugs and its explicit `<a id>` elements. */
function listAnchors(page) {
  const text = read(page).replace(FENCE, "");
  const slugs = listCaptures(text, /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
  return [...slugs, ...listCaptures(text, /<a id="(.+?)">/g)];
}

test("every relative link points to an existing file and anchor", () => {
  const brokenLinks = [];
  // The schema's `x-see` links are covered through the generated tables of docs/reference.md.
  for (const page of [...PAGES, "CHANGELOG.md"]) {
    for (const link of listCaptures(read(page).replace(FENCE, ""), /\]\((?!https?:)(.+?)\)/g)) {
      const [file, anchor] = link.split("#");
      const target = file ? path.join(path.dirname(page), file) : page;
      const isValid = fs.existsSync(path.join(ROOT, target)) && (!anchor || listAnchors(target).includes(anchor));
      if (!isValid) brokenLinks.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual(brokenLinks, []);
});

test("the shell completes commands, and each has a man page", async (t) => {
  const home = createHome(t);
  const script = home.write("postern.bash", await home.runExpectSuccess("completions bash"));
  const ask = `. "$0"; COMP_WORDS=(postern mcp ad) COMP_CWORD=2; _postern postern ad mcp; echo "\${COMPREPLY[@]}"`;
  assert.equal((await home.spawn("bash", ["-c", ask, script]).ended).output, "add\n");
  await home.runExpectSuccess(["man-pages", home.folder("man")]);
  assert.match(home.read("man/postern-mcp-add.1"), /Add a server/);
});
