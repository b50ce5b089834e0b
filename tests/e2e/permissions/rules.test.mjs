import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { stringify } from "smol-toml";
import {
  sendCommand,
  createHome,
  createMockServer,
  createRawClient,
  realServers,
  defineTool,
} from "../../support/index.mjs";

const inside = (then, folder) => ({ tool: "mcp.m.write", then, when: [{ arg: "path", inside: folder }] });

test("inside follows real links, dots and ~; what cannot be judged is never allowed and always denied", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home);
  const [work, outside] = [home.folder("work"), home.folder("outside")];
  for (const folder of ["work/sub", "work-old", "outside/deep"]) home.folder(folder);
  const links = {
    "work/out": outside,
    "work/deep": "../outside/deep",
    "work/dangling": "../outside/not-yet",
    "work/loop": "loop",
    "work/near": "sub",
    "outside/in": work,
    alias: work,
  };
  for (const [link, target] of Object.entries(links)) fs.symlinkSync(target, home.path(link));
  const profile = {
    only: { level: "deny", rules: [inside("allow", "~/alias")] },
    never: { level: "allow", rules: [inside("deny", "${workspace}")] },
  };
  home.serve({ m: server }, { profile });
  const [only, never] = await Promise.all(
    Object.keys(profile).map((name) => createRawClient(home, { args: ["--profile", name], cwd: work })),
  );

  const places = {
    inside: [
      work,
      `${work}/`,
      `${work}/new/file`,
      "~/work/a",
      `${work}//sub/./../a`,
      `${work}/near/a`,
      `${outside}/in/a`,
      `${outside}/../work/a`,
    ],
    outside: [
      home.dir,
      "~",
      `${work}-old/a`,
      `${work}/..`,
      `${work}/../outside/a`,
      `${work}/new/../../a`,
      `${work}/out`,
      `${work}/out/new/a`,
      `${work}/dangling`,
      `${home.dir}/WORK/a`,
    ],
    unknown: [
      "a",
      "./a",
      "",
      "~root/a",
      "$HOME/work/a",
      `${work}/loop/a`,
      `${work}/deep/../a`,
      `${work}/a\0`,
      `file://${work}/a`,
      7,
      null,
      [`${work}/a`, `${outside}/a`],
    ],
  };
  for (const [place, paths] of Object.entries(places)) {
    for (const path of paths) {
      const passes = async (client) => !(await client.call("m__write", { path })).isError;
      const expected = [place === "inside", place === "outside"];
      assert.deepEqual([await passes(only), await passes(never)], expected, `${JSON.stringify(path)} is ${place}`);
    }
  }
  assert.equal(server.calls("write").length, places.inside.length + places.outside.length);

  await only.text("m__write", { path: `${work}/near/a` });
  fs.rmSync(`${work}/near`);
  fs.symlinkSync(outside, `${work}/near`);
  await only.failure("m__write", { path: `${work}/near/a` });
});

test("the real filesystem server writes inside the one folder that a rule allows", async (t) => {
  const home = createHome(t);
  const [drafts, final] = [home.folder("files/drafts"), home.folder("files/final")];
  fs.symlinkSync(final, `${drafts}/link`);
  const rules = [{ ...inside("allow", drafts), tool: "mcp.m.write_file" }];
  home.serve({ m: realServers.filesystem(home.path("files")) }, { profile: { default: { ask_timeout: 0, rules } } });
  const client = await createRawClient(home);
  await client.text("m__write_file", { path: "~/files/drafts/a", content: "yes" });
  for (const path of [`${drafts}/link/b`, `${drafts}/../final/b`, "final/b"])
    await client.failure("m__write_file", { path, content: "no" });
  assert.deepEqual([home.read("files/drafts/a"), fs.readdirSync(final)], ["yes", []]);
});

/** Mulberry32: the same cases on every run. */
function chance(seed) {
  const next = () => {
    let bits = Math.imul((seed += 0x6d2b79f5) ^ (seed >>> 15), seed | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
  const pick = (items) => items[Math.floor(next() * items.length)];
  const some = (most, make) => Array.from({ length: Math.floor(next() * (most + 1)) }, make);
  return { pick, some };
}

const LEVELS = ["allow", "ask-writes", "deny-writes", "ask", "deny"];
const TOOLS = ["mcp.m.echo", "mcp.m.write", "mcp.m.counted", "mcp.n.echo", "mcp.n.write"];
const CONDITIONS = [
  { arg: "n", min: 1, max: 5 },
  { arg: "n", one_of: [0, 3] },
  { arg: "deep.name", equals: "main" },
  { arg: "deep.name", glob: "ma*" },
  { arg: "deep.name", regex: "[a-z]+" },
  { arg: "path", inside: "${workspace}/src" },
  { arg: "url", host: ["*.docs.invalid"] },
  { arg: "line", command: "git status" },
  { arg: "sql", sql: "read-only" },
];
const values = (project) => ({
  n: [0, 3, 9, "3", [1, 9], []],
  deep: [{ name: "main" }, { name: "Mad" }, "main"],
  path: [`${project}/src/a`, `${project}/src/../a`, "src/a"],
  url: ["https://a.docs.invalid/", "https://docs.invalid/", "not a URL"],
  line: ["git status -s", "git status; rm x", "git $(x)"],
  sql: ["select 1", "delete from t", "selec"],
});

for (const seed of [1, 2, 3]) {
  test(`the gate, policy check and replay agree on random profiles and calls (seed ${seed})`, async (t) => {
    const { pick, some } = chance(seed);
    const home = createHome(t);
    const there = { cwd: home.folder("project") };
    const inputSchema = { type: "object", properties: { n: { type: "number", default: 3 } } };
    const servers = {
      m: await createMockServer(home, { tools: [defineTool("counted", { inputSchema })] }),
      n: await createMockServer(home),
    };
    const randomProfile = () => ({
      level: pick(LEVELS),
      ask_timeout: 0,
      hosts: pick([[], ["a.docs.invalid"]]),
      servers: pick([undefined, undefined, undefined, ["mcp.m"]]),
      levels: Object.fromEntries(some(2, () => [pick([...TOOLS, "mcp.m", "mcp.n"]), pick(LEVELS)])),
      rules: some(8, () => ({
        tool: pick([...TOOLS, "mcp.m.*", "*.write", "*"]),
        then: pick(["allow", "allow", "ask", "deny"]),
        when: [0, ...some(1, () => 0)].map(() => ({ ...pick(CONDITIONS), not: pick([false, false, true]) })),
      })),
    });
    const profiles = Object.fromEntries(Array.from({ length: 8 }, (_, n) => [`p${n}`, randomProfile()]));
    home.serve(servers, { profile: profiles });
    await home.runExpectSuccess("mcp list --check", there);
    const choices = Object.entries(values(there.cwd));
    const randomArguments = () =>
      Object.fromEntries(some(8, () => pick(choices)).map(([key, all]) => [key, pick(all)]));
    const calls = Array.from({ length: 30 }, () => [pick(TOOLS), randomArguments()]);
    const received = () => Object.values(servers).flatMap((server) => server.received("tools/call")).length;

    const verdicts = {};
    for (const profile of Object.keys(profiles)) {
      const [client, before] = [await createRawClient(home, { args: ["--profile", profile], ...there }), received()];
      const [checked, ran] = [[], []];
      for (const [id, args] of calls) {
        const input = { id, arguments: JSON.stringify(args) };
        checked.push((await sendCommand(home, "check_policy", input, { profile, workspace: there.cwd })).decision);
        const { result } = await client.request("tools/call", {
          name: id.slice(4).replace(".", "__"),
          arguments: args,
        });
        ran.push(Boolean(result && !result.isError));
      }
      const recorded = (await home.json(`audit list --profile ${profile}`)).map((row) => row.decision).reverse();
      assert.deepEqual(recorded, checked, stringify(profiles[profile]));
      assert.deepEqual(
        ran,
        checked.map((verdict) => verdict === "allow"),
      );
      assert.equal(received() - before, ran.filter(Boolean).length);
      verdicts[profile] = checked;
    }
    assert.equal(new Set(Object.values(verdicts).flat()).size, 3, "the cases reach every verdict");

    // The calls of p0, replayed under each profile, get what that profile's own calls got.
    const exported = home.write("calls.jsonl", await home.runExpectSuccess("audit export --profile p0"));
    const first = JSON.parse(home.read(exported).split("\n")[0]).id;
    for (const [profile, expected] of Object.entries(verdicts)) {
      const draft = home.write("draft.toml", stringify({ profile: { p0: profiles[profile] } }));
      for (const line of [`policy replay ${draft}`, `policy replay ${exported} --profile ${profile}`]) {
        const report = await home.json(line, there);
        const replayed = [...verdicts.p0];
        for (const { call, now } of report.calls) replayed[call.id - first] = now.decision;
        assert.deepEqual([report.total, report.unknown, replayed], [calls.length, 0, expected], line);
      }
    }
  });
}

test("replay calls a cut, masked or unkept record unknown, and sends nothing", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home);
  home.serve({ m: server, quiet: { ...server.entry, record: "metadata" } });
  await home.runExpectSuccess("secrets set token", { input: "correct-horse-battery-staple" });
  const client = await createRawClient(home);
  for (const text of ["kept", "other", "x".repeat(70_000), "correct-horse-battery-staple"])
    await client.text("m__echo", { text });
  await client.text("quiet__echo", { text: "kept" });

  const strict = { level: "allow", rules: [{ tool: "*", then: "deny", when: [{ arg: "text", equals: "kept" }] }] };
  home.write("draft.toml", stringify({ profile: { default: strict } }));
  home.write("calls.jsonl", await home.runExpectSuccess("audit export"));
  const reports = [await home.json("policy replay draft.toml")];
  assert.match(await home.runExpectSuccess("policy replay draft.toml"), /allow → deny.*5 calls: 1 .* 3 unknown/s);
  home.serve({ m: server }, { profile: { default: strict } });
  reports.push(await home.json("policy replay calls.jsonl"));
  for (const { total, changed, unknown } of reports) assert.deepEqual([total, changed, unknown], [5, 1, 3]);
  assert.equal(server.calls("echo").length, 5);
});

test("replay leaves out what a guard refused, from the audit and from an export alike", async (t) => {
  const home = createHome(t);
  home.serve({ m: await createMockServer(home) });
  await home.runExpectSuccess("mcp call mcp.m.echo");
  await home.runExpectFailure("mcp call mcp.m.no_such_tool");
  await home.runExpectSuccess("pause");
  await home.runExpectFailure("mcp call mcp.m.echo");
  await home.runExpectSuccess("resume");
  home.write("calls.jsonl", await home.runExpectSuccess("audit export"));
  for (const file of [home.configFile, "calls.jsonl"]) {
    const { total, changed } = await home.json(`policy replay ${file}`);
    assert.deepEqual([total, changed], [1, 0], file);
  }
});

test("replay names what is wrong with its file", async (t) => {
  const home = createHome(t);
  const files = {
    "typo.toml": ['[profile.default]\nlevle = "deny"\n', /typo\.toml:2.*level/],
    "empty.toml": ["", /profile/],
    "cut.jsonl": ['{"tool":"mcp.m.echo","decision":"allow"}\n{"tool":', /cut\.jsonl:2/],
  };
  for (const [name, [text, problem]] of Object.entries(files))
    assert.match(await home.runExpectFailure(["policy", "replay", home.write(name, text)]), problem);
  assert.match(await home.runExpectFailure("policy replay missing.toml"), /missing\.toml/);
});

test("many lines of one program are suggested as that program, not as any command", async (t) => {
  const home = createHome(t);
  home.serve({ m: await createMockServer(home) });
  const client = await createRawClient(home);
  for (let n = 0; n < 20; n++) await client.text("m__write", { command: `pytest -k case${n}` });
  const { rules, levels } = await sendCommand(home, "suggest_profile", { filter: {} });
  assert.deepEqual([rules.map(({ when }) => when[0].command), levels], [["pytest"], {}]);
});

test("a suggested profile allows the calls that ran, and little else", async (t) => {
  const home = createHome(t);
  home.serve({ m: await createMockServer(home), unused: await createMockServer(home) });
  const client = await createRawClient(home);
  for (const sql of ["select 1", "select a from t"]) await client.text("m__write", { sql });
  const spec = await sendCommand(home, "suggest_profile", { filter: {} });
  await sendCommand(home, "save_profile", { draft: { name: "narrow", layer: "user", spec } });
  const check = async (id, sql) =>
    (await sendCommand(home, "check_policy", { id, arguments: JSON.stringify({ sql }) }, { profile: "narrow" }))
      .decision;
  assert.deepEqual(
    [
      await check("mcp.m.write", "select 1"),
      await check("mcp.m.write", "drop table t"),
      await check("mcp.m.echo"),
      await check("mcp.unused.echo"),
    ],
    ["allow", "deny", "deny", "deny"],
  );
});
