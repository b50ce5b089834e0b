import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { test } from "node:test";
import {
  sendCommand,
  createHomeWithMock,
  createHome,
  createMockServer,
  PYTHON,
  createRawClient,
  waitUntil,
} from "../../support/index.mjs";

const DAY = 86_400_000;
const numbers = (rows) => rows.map((row) => row.arguments.n);

test("calls are found by each filter, and by filters together", async (t) => {
  const home = createHome(t);
  const { entry } = await createMockServer(home);
  home.serve({ m: entry, m2: entry }, { profile: { default: { ask_timeout: 0 }, slow: { ask_timeout: 0.05 } } });
  const workspace = home.folder("project");
  const one = await createRawClient(home, { name: "one" });
  const two = await createRawClient(home, { name: "two", args: ["--profile", "slow"], cwd: workspace });
  await one.call("m__echo", { n: 1 });
  await one.call("m2__echo", { n: 2 });
  await one.call("m__write", { n: 3 });
  await two.call("m__echo", { n: 4 });
  await two.call("m2__write", { n: 5 });

  const flags = {
    "--server m": [4, 3, 1],
    "--server mcp.m2": [5, 2],
    "--tool mcp.m.echo": [4, 1],
    "--client two": [5, 4],
    "--profile default": [3, 2, 1],
    "--workspace project": [5, 4],
    "--refused": [5, 3],
    "--client one --server m --limit 1": [3],
    "--client nobody": [],
  };
  const found = {};
  for (const line of Object.keys(flags)) found[line] = numbers(await home.json(`audit list ${line}`));
  assert.deepEqual(found, flags);

  const rows = await home.json("audit list");
  const ids = async (filter, before) =>
    (await sendCommand(home, "list_calls", { filter, before, limit: 9 })).map(({ id }) => id);
  const where = (holds) => rows.filter(holds).map(({ id }) => id);
  const { at, id } = rows[2];
  assert.deepEqual(
    await ids({ decision: "ask" }),
    where((row) => row.tool.endsWith("write")),
  );
  assert.deepEqual(await ids({ outcome: "missed", workspace }), [rows[0].id]);
  assert.deepEqual(
    await ids({ since: at }),
    where((row) => row.at >= at),
  );
  assert.deepEqual(
    await ids({ until: at }),
    where((row) => row.at < at),
  );
  assert.deepEqual(
    await ids({}, id),
    where((row) => row.id < id),
  );

  const chart = await sendCommand(home, "chart_calls", { filter: {}, buckets: 7 });
  const sum = (key) => chart.reduce((total, bucket) => total + bucket[key], 0);
  assert.deepEqual([chart.length, sum("calls"), sum("refused")], [7, 5, 2]);
  const summary = await sendCommand(home, "summarize_audit");
  assert.deepEqual([summary.clients, summary.calls, summary.keep_days, summary.max_mb], [["one", "two"], 5, 90, 2000]);
});

test("search finds words in tools, arguments and results, and reads no query language", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  const texts = [
    "Quarterly report\nsecond line",
    "café /srv/app.toml",
    "東京の天気",
    'say "NOT this" 100%',
    "srv and app",
  ];
  for (const [n, text] of texts.entries()) await client.text("m__echo", { n, text });
  await client.text("m__write", { n: 5 });
  const search = async (words) => numbers(await home.json(["audit", "list", `--search=${words}`]));

  const expected = {
    quarter: [0],
    "second QUARTERLY": [0],
    "quarterly café": [],
    CAFÉ: [1],
    "/srv/app.toml": [1],
    天気: [2],
    '"NOT this"': [3],
    "100%": [3],
    "%": [3],
    "report OR café": [],
    "text:* NEAR(": [],
    "'; --": [],
    written: [5],
    "mcp.m.write": [5],
  };
  const found = {};
  for (const words of Object.keys(expected)) found[words] = await search(words);
  assert.deepEqual(found, expected);

  // A result that comes after its call was indexed.
  const { reply } = client.begin("tools/call", { name: "m__hold", arguments: { n: 6 } });
  await server.called("hold");
  assert.deepEqual([await search("hold"), await search("released")], [[6], []]);
  server.release();
  await reply;
  assert.deepEqual(await search("released"), [6]);
});

test("JSON Lines has every call, oldest first, one to a line and as it was sent", async (t) => {
  const { home } = await createHomeWithMock(t);
  assert.equal(await home.runExpectSuccess("audit export"), "");
  const client = await createRawClient(home);
  const text = `${"é".repeat(2000)}\nnext`;
  await Promise.all(Array.from({ length: 120 }, (_, n) => client.text("m__echo", { n, text })));
  await client.request("tools/call", { name: "m__write", arguments: "SPLICE" }, '{"z":12345678901234567890,"a":1.50}');
  await home.runExpectSuccess("mcp call mcp.m.write -", { input: '{\n  "laid": "out"\r\n}' });
  await client.text("m__echo", { text: "x".repeat(70_000) });

  const lines = (await home.runExpectSuccess("audit export")).split("\n");
  assert.equal(lines.pop(), "");
  const rows = lines.map((line) => JSON.parse(line));
  assert.deepEqual(rows, (await home.json("audit list --limit 999")).reverse());
  assert.equal(rows.length, 123);
  assert.ok(lines[120].includes('{"z":12345678901234567890,"a":1.50}'));
  assert.deepEqual([rows[121].arguments, rows[122].arguments_cut], [{ laid: "out" }, true]);
  assert.equal((await home.runExpectSuccess("audit export --tool mcp.m.write")).split("\n").length - 1, 2);
});

test("CSV reads back with another parser, and no cell is a formula", async (t) => {
  const { home } = await createHomeWithMock(t);
  const formulas = ['=HYPERLINK("x")', "+1+1", "-2+3", "@SUM(A1)", "\t=1", " =1"];
  const text = 'a, "b"\r\n=c';
  for (const name of formulas) {
    const client = await createRawClient(home, { name });
    await client.text("m__echo", { text });
    await client.request("tools/call", { name });
  }
  const read = "import csv, json; print(json.dumps(list(csv.DictReader(open(0, newline=''), strict=True))))";
  const rows = JSON.parse(
    execFileSync(PYTHON, ["-c", read], { input: await home.runExpectSuccess("audit export --format csv") }),
  );
  assert.equal(rows.length, formulas.length * 2);
  for (const cell of rows.flatMap(Object.values)) assert.doesNotMatch(cell, /^\s*[=+\-@]/);
  assert.deepEqual([rows[0].client, JSON.parse(rows[0].arguments)], [`'${formulas[0]}`, { text }]);
  assert.ok(Date.parse(rows[0].time) > 0);
});

const database = (home) =>
  home.path(
    home.data,
    fs.readdirSync(home.data, { recursive: true }).find((name) => name.endsWith("audit.db")),
  );

test("calls past keep_days are removed, from the file too, and ids are not used again", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const ages = [100, 40, 1];
  for (const n of ages)
    await home.runExpectSuccess(["mcp", "call", "mcp.m.echo", JSON.stringify({ n, word: `aged${n}days` })]);
  const rows = await home.json("audit list --search aged");
  await home.runExpectSuccess("stop");
  const backdate = rows.map((row) => `UPDATE calls SET at = at - ${row.arguments.n * DAY} WHERE id = ${row.id};`);
  execFileSync("sqlite3", [database(home), backdate.join("")]);

  const kept = (expected) =>
    waitUntil(async () => String(numbers(await home.json("audit list"))) === expected, expected);
  await kept("1,40");
  home.serve({ m: server }, { audit: { keep_days: 30 } });
  await kept("1");
  assert.deepEqual(await home.json("audit list --search aged40days"), []);
  await home.runExpectSuccess("stop");
  assert.deepEqual(home.filesWith('"aged40days"'), []);

  execFileSync("sqlite3", [database(home), "UPDATE calls SET at = 0"]);
  await kept("");
  await home.runExpectSuccess("restart");
  await home.runExpectSuccess("mcp call mcp.m.echo");
  assert.ok((await home.json("audit list --search echo"))[0].id > rows[0].id);
});

test("past the size cap the oldest calls go, and the file shrinks", async (t) => {
  const { home } = await createHomeWithMock(t);
  const client = await createRawClient(home);
  for (let n = 0; n < 60; n++) await client.text("m__echo", { n, text: randomBytes(20_000).toString("hex") });
  assert.ok((await sendCommand(home, "summarize_audit")).bytes > 4e6);

  await sendCommand(home, "set_retention", { keep_days: 7, max_mb: 2 });
  assert.match(home.read(home.configFile), /keep_days = 7\nmax_mb = 2/);
  assert.ok((await sendCommand(home, "summarize_audit")).bytes <= 2e6);
  const kept = numbers(await home.json("audit list --limit 99"));
  assert.ok(kept.length >= 5, `${kept.length} calls are left`);
  assert.deepEqual(
    kept,
    kept.map((_, index) => 59 - index),
  );
  await client.close();
  await home.runExpectSuccess("stop");
  assert.ok(fs.statSync(database(home)).size < 3e6);
});

test("a retention that makes no sense is reported, and removes nothing", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  for (const audit of [{ keep_days: 0 }, { keep_days: -1 }, { keep_days: "90" }, { max_mb: 0 }]) {
    home.serve({ m: server }, { audit });
    assert.match(await home.runExpectFailure("config check"), new RegExp(Object.keys(audit)[0]));
    await home.runExpectSuccess("restart");
    assert.equal((await home.json("audit list")).length, 1);
  }
});

test("a longer keep_days holds from the service's first moment, and while the config is broken", async (t) => {
  const home = createHome(t);
  home.serve({ m: await createMockServer(home) }, { audit: { keep_days: 365 } });
  await home.runExpectSuccess("mcp call mcp.m.echo");
  await home.recorded("mcp.m.echo", "ok");
  await home.runExpectSuccess("stop");
  execFileSync("sqlite3", [database(home), `UPDATE calls SET at = at - ${100 * DAY}`]);
  const [good, broken] = [home.read(home.configFile), "not [toml"];
  for (const config of [good, good, good, good, good, broken, broken, good]) {
    home.configure(config);
    await home.runExpectSuccess("restart");
    assert.equal((await home.json("audit list")).length, 1, config);
  }
});
