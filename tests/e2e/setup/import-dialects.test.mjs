// What the reader makes of a text, before anything is imported.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { sendCommand, Home } from "../../support/index.mjs";

const FIXTURES = path.join(import.meta.dirname, "../../fixtures/import");
const raw = String.raw;
const json = JSON.stringify;
const lines = (...all) => `${all.join("\n")}\n`;
const fenced = (text, language = "") => lines(`\`\`\`${language}`, text, "```");

const home = new Home();
before(() => home.runExpectSuccess("start"));
after(() => home.close());

function assertProblems(problems, expected) {
  const left = [...problems];
  for (const { server, mentions } of expected) {
    const says = ({ message }) => mentions.every((word) => message.toLowerCase().includes(word.toLowerCase()));
    const at = left.findIndex((problem) => problem.server === server && says(problem));
    assert.notEqual(at, -1, `no problem of ${server} with ${mentions} in ${json(problems)}`);
    left.splice(at, 1);
  }
  assert.deepEqual(left, []);
}

const read = (text) => sendCommand(home, "import_servers", { source: { kind: "text", text }, dry_run: true });

/** Each problem is `[server, ...words in its message]`. */
function reads(name, text, servers, ...problems) {
  test(name, async () => {
    const report = await read(text);
    assert.deepEqual(report.read, servers, `${json(report.read)} with ${json(report.problems)}`);
    assertProblems(
      report.problems,
      problems.map(([server, ...mentions]) => ({ server, mentions })),
    );
  });
}
const refuses = (name, text, ...mentions) => reads(name, text, [], [null, ...mentions]);
const entry = (name, given, expected, ...problems) =>
  reads(name, json({ mcpServers: { s: given } }), expected ? [{ name: "s", ...expected }] : [], ...problems);

for (const file of fs.readdirSync(FIXTURES).filter((name) => !name.endsWith(".expected.json"))) {
  test(`the fixture ${file}`, async () => {
    const expected = JSON.parse(fs.readFileSync(path.join(FIXTURES, `${path.parse(file).name}.expected.json`)));
    const input = fs.readFileSync(path.join(FIXTURES, file));
    const before = home.read(home.configFile);
    const { code, stdout } = await home.run(["mcp", "import", "--dry-run", "--json", home.write("nameless", input)]);
    const { servers, problems } = JSON.parse(stdout);
    assert.deepEqual(servers, expected.servers);
    assertProblems(problems, expected.problems);
    assert.equal(code, servers.length ? 0 : 1);
    assert.equal(home.read(home.configFile), before);
  });
}

const CLOCK = { name: "clock", command: "npx", args: ["-y", "clock-mcp"] };
const DOCS = { name: "docs", url: "https://docs.example.com/mcp" };
const BODY = '{"command": "npx", "args": ["-y", "clock-mcp"]}';
const PAIR = `"clock": ${BODY}`;
const WHOLE = `{"mcpServers": {${PAIR}}}`;
const TOML = lines("[mcp_servers.clock]", 'command = "npx"', 'args = ["-y", "clock-mcp"]');
const YAML = lines("mcpServers:", "  clock:", "    command: npx", "    args:", "      - -y", "      - clock-mcp");
const ADD = "claude mcp add clock -- npx -y clock-mcp";
const base64 = (text) => Buffer.from(text).toString("base64");
const CURSOR = `cursor://anysphere.cursor-deeplink/mcp/install?name=clock&config=${base64(BODY)}`;
const VSCODE = `vscode:mcp/install?${encodeURIComponent(json(CLOCK))}`;
const REDIRECT = `https://insiders.vscode.dev/redirect/mcp/install?name=clock&config=${encodeURIComponent(BODY)}`;

for (const [name, text] of Object.entries({
  "JSON after comments": `// Mine\n/* and { more } */\n${WHOLE}`,
  "JSON with old Mac line ends": `{\r// note\r"mcpServers": {\r${PAIR}\r}\r}`,
  "JSON indented with no-break spaces": `{\n\u00a0\u00a0"mcpServers": {\n\u00a0\u00a0\u00a0\u00a0${PAIR}\n}\n}`,
  "JSON with a schema and other settings": `{"$schema": "https://example.com/s", "x": {"url": "a"}, "servers": {${PAIR}}}`,
  "JSON with a comment as an entry": `{"mcpServers": {"_comment": "mine", "n": null, "l": [], ${PAIR}}}`,
  "JSON with the same entry twice": `{"mcpServers": {${PAIR}, ${PAIR}}}`,
  "JSON with a fence in a string": `{"note": "\`\`\`json", "mcpServers": {${PAIR}}}`,
  "JSON with a fence in a comment": `/*\n\`\`\`\nexample\n\`\`\`\n*/\n${WHOLE}`,
  "JSON with a Windows path in a comment": raw`{"mcpServers": {${PAIR}}} // was "C:\tools\new"`,
  "JSON with curly quotes in a comment": `{"mcpServers": {${PAIR}}} // the “good” one`,
  "JSON5 with bare keys and single quotes": "{mcpServers: {clock: {command: 'npx', args: ['-y', 'clock-mcp',],},},}",
  "JSON5 with its numbers": `{a: 0xFF, b: +1, c: .5, d: 5., e: Infinity, f: NaN, mcpServers: {${PAIR}}}`,
  "JSON5 with its escapes": `{note: 'it\\'s \\x41 \\\nlong', mcpServers: {${PAIR}}}`,
  "VS Code's old settings": `{"editor.tabSize": 2, "mcp": {"inputs": [], "servers": {${PAIR}}}}`,
  "VS Code's old settings with a dotted key": `{"editor.tabSize": 2, "mcp.servers": {${PAIR}}}`,
  "Zed's settings, with an object named extensions": `{"context_servers": {${PAIR}}, "auto_install_extensions": {"html": true}}`,
  "Gemini's settings, with lists under mcp": `{"mcp": {"allowed": ["clock"]}, "extensions": {"disabled": []}, "mcpServers": {${PAIR}}}`,
  "a pair": PAIR,
  "a pair with a comma after it": `    ${PAIR},\n`,
  "a pair with a comma before it": `,\n    ${PAIR}\n`,
  "a pair with a comment after it": `${PAIR} // mine`,
  "a pair in braces": `{${PAIR}}`,
  "a container without braces": `"mcpServers": {${PAIR}},`,
  "a container without braces, after another key": `"theme": "dark",\n"mcpServers": {${PAIR}}`,
  "VS Code's inputs and servers without braces": `"inputs": [],\n"servers": {${PAIR}}`,
  "TOML with inline tables": '[mcp_servers]\nclock = { command = "npx", args = ["-y", "clock-mcp"] }',
  "TOML with dotted keys": 'mcp_servers.clock.command = "npx"\nmcp_servers.clock.args = ["-y", "clock-mcp"]',
  "TOML with no-break spaces": TOML.replaceAll(" = ", "\u00a0= "),
  "TOML without spaces": `model="o"\n${TOML.replaceAll(" = ", "=")}`,
  "TOML with a quoted key and projects": `[projects."/a/b"]\ntrust_level = "trusted"\n${TOML.replace(".clock", '."clock"')}`,
  "TOML with a fence in a string": `instructions = """\n\`\`\`sh\nmake\n\`\`\`\n"""\n${TOML}`,
  "TOML with a command in a string": `instructions = """\nclaude mcp add other -- other\n"""\n${TOML}`,
  "TOML with a Windows path in single quotes": raw`log = 'C:\tools\new'` + `\n${TOML}`,
  YAML,
  "YAML with markers and comments": `%YAML 1.2\n---\n# Mine\n${YAML}...\n`,
  "YAML in flow style": "mcpServers: {clock: {command: npx, args: [-y, clock-mcp]}}",
  "YAML with an anchor":
    "usual: &usual\n  command: npx\nmcpServers:\n  clock:\n    <<: *usual\n    args: [-y, clock-mcp]",
  "YAML with a list on its own line": YAML.replace(/args:.*/s, 'args:\n      ["-y", "clock-mcp"]\n'),
  "YAML with a fence in a block": `instructions: |\n  \`\`\`sh\n  make\n  \`\`\`\n${YAML}`,
  "YAML with an apostrophe": `${YAML}    description: It’s the “best” clock\n`,
  "YAML with a list of servers": "mcpServers:\n  - name: clock\n    command: npx\n    args: [-y, clock-mcp]",
  "YAML that is indented as a whole": YAML.replaceAll(/^/gm, "    "),
  "Markdown with tildes": `# Clock\n\n~~~json\n${WHOLE}\n~~~`,
  "Markdown with a block in a list": `1. Add this:\n\n${fenced(WHOLE, "json").replaceAll(/^/gm, "   ")}`,
  "Markdown with a block in a quote": fenced(WHOLE).replaceAll(/^/gm, "> "),
  "Markdown with a block in details": `<details>\n<summary>Cursor</summary>\n\n${fenced(WHOLE)}\n</details>`,
  "Markdown with a block straight after a tag": `<details>\n<summary>Cursor</summary>\n${fenced(WHOLE)}</details>`,
  "Markdown with a block that is not closed": `\`\`\`json\n${WHOLE}`,
  "Markdown with the server in five dialects": [WHOLE, PAIR, TOML, YAML, ADD].map((text) => fenced(text)).join("\n"),
  "Markdown with a file's name as a comment": fenced(`// .cursor/mcp.json\n${WHOLE}`, 'jsonc title="mcp.json"'),
  "Markdown with code beside it": [
    fenced("npm install clock-mcp", "sh"),
    fenced('const client = connect({\n  url: "https://example.com",\n});', "js"),
    fenced('url = "https://example.com"\nprint(get(url))', "python"),
    fenced('services:\n  db:\n    image: postgres\n    command: ["postgres"]', "yaml"),
    fenced(WHOLE, "json"),
  ].join("\n"),
  "Markdown with a tool's arguments beside it": [
    fenced(WHOLE, "json"),
    fenced('{"url": "https://example.com/page", "max_length": 500}', "json"),
    fenced('{"name": "run", "arguments": {"command": "ls -l"}}', "json"),
  ].join("\n"),
  "Markdown with a badge": `[![Install](https://example.com/badge.svg)](${REDIRECT})`,
  "HTML with a badge": `<a href="${REDIRECT.replace("&", "&amp;")}"><img alt="Install"></a>`,
  "a command after a prompt and comments": `# Add it\n$ ${ADD}  # it's quick\nclaude mcp list`,
  "a command over lines": "claude mcp add \\\n  --scope user \\\n  clock \\\n  -- npx -y clock-mcp",
  "a command over lines with CRLF": "claude mcp add clock \\\r\n  -- npx -y clock-mcp\r\n",
  "a command with no-break spaces": ADD.replaceAll(" ", "\u00a0"),
  "a command with joined options": "claude mcp add --scope=user --transport=stdio clock -- npx -y clock-mcp",
  "a command without dashes": "codex mcp add clock npx -y clock-mcp",
  "a command before another": `${ADD} && claude mcp list`,
  "a command before a semicolon": `${ADD}; claude mcp list`,
  "a command with JSON over lines": `claude mcp add-json clock '{\n  "command": "npx",\n  "args": ["-y", "clock-mcp"]\n}' -s user`,
  "a command with JSON in double quotes": `claude mcp add-json clock ${json(BODY)}`,
  "VS Code's command": `code --add-mcp '${json(CLOCK)}'`,
  "a bare command": "$ npx -y clock-mcp\n",
  "Cursor's link": CURSOR,
  "Cursor's link, percent-encoded and turned round": `cursor://anysphere.cursor-deeplink/mcp/install?config=${encodeURIComponent(base64(BODY))}&name=clock`,
  "Cursor's link in a sentence": `Open ${CURSOR}.`,
  "VS Code's link": VSCODE,
  "VS Code Insiders' link": VSCODE.replace("vscode", "vscode-insiders"),
  "VS Code's web link": `${REDIRECT}&quality=insiders`,
  "Postern's link": `postern://install?name=clock&config=${base64(BODY)}`,
  "Postern's link with a command": "postern://install?name=clock&command=npx%20-y%20clock-mcp",
})) {
  reads(name, text, [CLOCK]);
}

reads("a bare URL", ` ${DOCS.url}\n`, [DOCS]);
reads("two configs, one after the other", `${WHOLE}\n${json({ mcpServers: { docs: DOCS } })}`, [], [null, "line 2"]);
reads("a command and a config in Markdown", fenced(WHOLE) + fenced(`claude mcp add -t http docs ${DOCS.url}`), [
  CLOCK,
  DOCS,
]);
reads(
  "a broken block beside a good one",
  `${fenced(WHOLE)}\n${fenced('{"mcpServers": {\n"a": {"command": }}}')}`,
  [CLOCK],
  [null, "line 7"],
);
reads(
  "names sort by code point, and stay as they are",
  json({ servers: Object.fromEntries(["😀", "ｚ", "b", "B", "a.b c"].map((name) => [name, { command: "x" }])) }),
  ["B", "a.b c", "b", "ｚ", "😀"].map((name) => ({ name, command: "x" })),
);
for (const name of ["servers", "command", "url", "mcp", "env"]) {
  reads(`a server named ${name}`, `{"mcpServers": {"${name}": ${BODY}}}`, [{ ...CLOCK, name }]);
}
reads(
  "Goose's file, as Goose writes it",
  lines(
    "GOOSE_PROVIDER: openai",
    "extensions:",
    "  todo: {enabled: true, type: platform, name: todo}",
    "  db:",
    "    args:",
    "    - --port",
    "    - 5432",
    "    - --api",
    "    - 1.10",
    "    bundled: null",
    "    cmd: db-mcp",
    "    enabled: false",
    "    env_keys: [DB_KEY]",
    "    envs: {COUNTRY: NO, MODE: 0755, ZIP: 01234, SINCE: 2026-01-02, BIG: 12345678901234567890123}",
    "    type: stdio",
  ),
  [
    {
      name: "db",
      command: "db-mcp",
      args: ["--port", "5432", "--api", "1.10"],
      env: {
        COUNTRY: "NO",
        MODE: "0755",
        ZIP: "01234",
        SINCE: "2026-01-02",
        BIG: "12345678901234567890123",
        DB_KEY: "${secret:DB_KEY}",
      },
      enabled: false,
    },
  ],
);
reads("numbers stay as they are written", '"s": {"command": "x", "args": [1.10, 12345678901234567890123, false]}', [
  { name: "s", command: "x", args: ["1.10", "12345678901234567890123", "false"] },
]);
reads(
  "Codex's remote keys",
  lines(
    "[mcp_servers.docs]",
    `url = "${DOCS.url}"`,
    'bearer_token_env_var = "T"',
    'scopes = ["a", "b"]',
    "[mcp_servers.docs.env_http_headers]",
    'X-Team = "TEAM"',
  ),
  [{ ...DOCS, headers: { "X-Team": "${TEAM}", Authorization: "Bearer ${T}" }, oauth: { scope: "a b" } }],
);

for (const [given, [command, ...args]] of [
  ["npx  -y   a", ["npx", "-y", "a"]],
  [raw`"C:\Program Files\node.exe" C:\a\b.js`, [raw`C:\Program Files\node.exe`, raw`C:\a\b.js`]],
  [raw`C:\Program Files\node.exe`, [raw`C:\Program Files\node.exe`]],
  ["/opt/my tools/run", ["/opt/my tools/run"]],
  [`cmd /c npx --name="a b" ''`, ["cmd", "/c", "npx", "--name=a b", ""]],
]) {
  entry(`the command ${given}`, { command: given, args: ["z"] }, { command, args: [...args, "z"] });
}

for (const [given, expected] of Object.entries({
  "${env:A}/${B:-b}/{env:C}": "${A}/${B:-b}/${C}",
  "${A:-${B}}": "${A:-${B}}",
  "${userHome}${/}a": "${HOME}/a",
  "${workspaceFolder}/${input:api-key}": "${workspace}/${secret:api-key}",
  "%APPDATA%/a": "${APPDATA}/a",
  "50%A%": "50%A%",
  $A: "${A}",
  "$A/b": "${A}/b",
  "$A-b": "$$A-b",
  $lower: "$$lower",
  pa$$WORD$: "pa$$$$WORD$$",
  $2b$10$N9: "$$2b$$10$$N9",
  "${": "$${",
  "${1}": "$${1}",
  "": "",
})) {
  entry(`the value "${given}"`, { command: "x", env: { V: given, N: null } }, { command: "x", env: { V: expected } });
}
entry(
  "a variable anywhere in a header",
  { url: DOCS.url, headers: { A: "Bearer $T.$u" } },
  { url: DOCS.url, headers: { A: "Bearer ${T}.$$u" } },
);
entry("a URL that is all a variable", { url: "${env:BASE}/mcp" }, { url: "${BASE}/mcp" });
entry(
  "a URL with a variable as its port",
  { url: "http://localhost:${PORT:-80}/" },
  { url: "http://localhost:${PORT:-80}/" },
);
entry(
  "mcp-remote behind cmd",
  { command: "cmd /c npx mcp-remote@latest", args: ["A:${A}", "B:${B}"], env: { A: "a" } },
  { command: "cmd", args: ["/c", "npx", "mcp-remote@latest", "A:$${A}", "B:${B}"], env: { A: "a" } },
);
entry("an empty command beside a URL", { command: "", args: [], url: DOCS.url }, { url: DOCS.url });
entry("a transport that is only a word", { transport: "sse", serverUrl: DOCS.url }, { url: DOCS.url });
entry("saved tokens", { url: DOCS.url, oauth: { tokens: { access_token: "t" } } }, { url: DOCS.url, oauth: true });
entry("empty tool filters", { command: "x", disabledTools: [], includeTools: [] }, { command: "x" });
entry(
  "each filter and envFile",
  { command: "x", envFile: ".env", includeTools: ["a"], excludeTools: ["b"] },
  { command: "x" },
  ...["envFile", "includeTools", "excludeTools"].map((key) => ["s", key]),
);
entry("a script with line ends", { command: "sh", args: ["-c", "a\n\tb"] }, { command: "sh", args: ["-c", "a\n\tb"] });
entry("an empty entry", {}, null, ["s", "command", "url"]);
entry("a command's result as a value", { command: "x", env: { A: "${command:pick}" } }, null, ["s", "command:"]);
entry("a file as a default", { url: DOCS.url, headers: { A: "${A:-{file:~/a}}" } }, null, ["s", "file:"]);
entry("arguments that are objects", { command: "x", args: [{}] }, null, ["s", "args"]);

reads(
  "a shell line expands variables only outside single quotes",
  raw`claude mcp add s -e A=$A -e B="x $B" -e 'C=x $C' -e D=x\$D -- run "$HOME/a" '$5'`,
  [{ name: "s", command: "run", args: ["${HOME}/a", "$$5"], env: { A: "${A}", B: "x ${B}", C: "x $$C", D: "x$$D" } }],
);
reads("a password in single quotes is no variable", "claude mcp add s -e 'PASSWORD=x$ECRET1' -- run", [
  { name: "s", command: "run", env: { PASSWORD: "x$$ECRET1" } },
]);
reads("options after the dashes are the server's", "claude mcp add s -e A=b=c -- docker run -e B -t --url u#1", [
  { name: "s", command: "docker", args: ["run", "-e", "B", "-t", "--url", "u#1"], env: { A: "b=c" } },
]);
reads("headers after the URL", `claude mcp add docs '${DOCS.url}' -H "A: b: c" --header 'D:e' -t http`, [
  { ...DOCS, headers: { A: "b: c", D: "e" } },
]);
reads("an option that the reader does not know", `claude mcp add --verbose -t http docs ${DOCS.url}`, [DOCS]);
reads("a shell substitution", 'claude mcp add s -e T="$(gh auth token)" -- run', [], ["s", "$("]);
reads("a plus in a link", `vscode:mcp/install?${encodeURIComponent('{"name":"s","command":"g')}++%22%7D`, [
  { name: "s", command: "g++" },
]);
for (const alphabet of ["base64", "base64url"]) {
  const config = Buffer.from('{"command":"~~~???>>>é"}').toString(alphabet);
  reads(`a link in ${alphabet}`, CURSOR.replace(/config=.*/, `config=${config}`), [
    { name: "clock", command: "~~~???>>>é" },
  ]);
}

const listing = (rest) => json({ name: "io.github.a/s", description: "A server", version: "9.0.0", ...rest });
const PYPI = { registryType: "pypi", identifier: "s-mcp", version: "1.2.3", transport: { type: "stdio" } };
reads(
  "a listing's package",
  listing({
    packages: [
      {
        ...PYPI,
        packageArguments: [
          { type: "positional", value: "serve" },
          { type: "named", name: "--port", default: "80" },
          { type: "named", name: "--log", description: "Optional" },
        ],
        environmentVariables: [{ name: "A", value: "$5" }, { name: "B", isRequired: true }, { name: "C" }],
      },
    ],
  }),
  [{ name: "s", command: "uvx", args: ["s-mcp@1.2.3", "serve", "--port", "80"], env: { A: "$$5", B: "${secret:B}" } }],
);
reads(
  "a listing's remote comes before its package",
  listing({
    packages: [PYPI],
    remotes: [{ type: "sse", url: DOCS.url, headers: [{ name: "A", value: "Bearer {key}" }] }],
  }),
  [{ name: "s", url: DOCS.url, headers: { A: "Bearer ${secret:key}" } }],
);
reads("a page of the registry", `{"servers": [{"server": ${listing({ packages: [PYPI] })}, "_meta": {}}]}`, [
  { name: "s", command: "uvx", args: ["s-mcp@1.2.3"] },
]);

for (const [name, text] of Object.entries({
  nothing: "",
  prose: "Hello there.\nThis is a note: nothing more.",
  "an empty container": '{"mcpServers": {}}',
  "a package.json": json({ name: "a", repository: { type: "git", url: "https://example.com/a.git" } }),
  "a Cargo.toml": '[package]\nname = "a"',
  "only built-in extensions": "extensions:\n  developer:\n    type: builtin\n",
})) {
  refuses(`no servers in ${name}`, text, "no servers");
}
refuses("curly quotes in a pair", "\n“clock”: {\n“command”: “npx”}", "curly", "line 2");
refuses("one curly quote that closes a string", '{"mcpServers": {\n"a": {\n"command": "npx”\n}}}', "curly", "line 3");
refuses("curly quotes in TOML", "[mcp_servers.a]\ncommand = “npx”", "curly", "line 2");
refuses("curly quotes in YAML", "mcpServers:\n  a:\n    command: “npx”", "curly", "line 3");
refuses(
  "curly quotes in Markdown",
  `# A\n\n${fenced('{"mcpServers": {\n"a": {"command": “npx”}}}')}`,
  "curly",
  "line 5",
);
refuses("curly quotes in a command", "claude mcp add a -e “A=b c” -- npx", "curly", "line 1");
for (const path of [
  raw`C:\Users\me`,
  raw`D:\node\bin`,
  raw`\\nas\files`,
  raw`.\tools\run`,
  raw`--root=C:\temp`,
  "C:\\",
]) {
  refuses(
    `the path ${path} in JSON`,
    `{"servers": {"a": {"command": "x",\n"args": ["${path}"]}}}`,
    "backslash",
    "line 2",
  );
}
refuses("a Windows path in TOML", `[mcp_servers.a]\n${raw`command = "C:\tools\new"`}`, "backslash", "line 2");
refuses("a Windows path in YAML", `extensions:\n  a:\n    ${raw`cmd: "C:\apps\env"`}`, "backslash", "line 3");
refuses("a missing comma", '{"mcpServers": {"a": {\n"command": "x"\n"args": []}}}', "line");
refuses("a file that is cut short", WHOLE.slice(0, -2), "line 1");
refuses("a quote that is not closed", `\n${ADD} 'a`, "line 2");
refuses("a link that is cut short", CURSOR.slice(0, -9), "link");

test("no message quotes a secret", async () => {
  for (const text of [
    '{"mcpServers": {"a": {"command": "x", "env": {"K": hunter2}}}}',
    '{"mcpServers": {"a": {"command": "x", "env": {"K": "a" hunter2}}}}',
    '{"mcpServers": {"a": {"url": "ftp://me:hunter2@example.com/"}}}',
    '{"mcpServers": {"a": {"url": "https://example.com", "headers": {"Authorization: Bearer hunter2": ""}}}}',
    '{"mcpServers": {"a": {"command": "x", "env": ["K=hunter2"]}}}',
    '{"mcpServers": {"a": {"command": "x", "env": {"K": "${file:hunter2}"}}}}',
    "[mcp_servers.a]\nenv = { K = hunter2 }",
    "extensions:\n  a:\n    cmd: x\n   envs: hunter2: 1",
    "claude mcp add a -e 'K=hunter2 -- x",
  ]) {
    assert.doesNotMatch(json((await read(text)).problems), /hunter2|^\[\]$/, text);
  }
});

test("deep nesting and YAML that multiplies itself are refused, and the service lives on", async () => {
  const { pid } = await home.json("status");
  const deep = (open, close) => open.repeat(5000) + close.repeat(5000);
  const aliases = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
  for (const text of [
    `{"mcpServers": ${deep("[", "]")}}`,
    `[mcp_servers]\na = ${deep("[", "]")}`,
    `extensions:\n  a: ${deep("[", "]")}`,
    lines("a0: &a0 [x]", ...aliases, "extensions:", "  a: *a30"),
    json({ mcpServers: { a: { command: "x", args: [`\${file:a}${deep("${A:-", "}")}`] } } }),
  ]) {
    const { read: servers, problems } = await read(text);
    assert.deepEqual([servers.length, problems.length], [0, 1], text.slice(0, 30));
  }
  assert.equal((await home.json("status")).pid, pid);
});

test("UTF-16 is read, from a file or standard input, and other bytes are refused", async () => {
  const wide = Buffer.from(`\ufeff${WHOLE}`, "utf16le");
  for (const input of [wide, Buffer.from(wide).swap16()]) {
    assert.deepEqual((await home.json("mcp import --dry-run -", { input })).servers, [CLOCK]);
  }
  const latin = home.write("latin.json", Buffer.from(WHOLE.replace("clock", "café"), "latin1"));
  assert.match(await home.runExpectFailure(["mcp", "import", latin]), /latin\.json.*UTF-8/);
  assert.match(await home.runExpectFailure("mcp import missing.json"), /missing\.json/);
});
