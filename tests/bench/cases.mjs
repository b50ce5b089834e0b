// The servers, rules and histories that the benchmarks run on.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BIN_DIR, sendCommand, withTimeout, POSTERN, startScriptedModel, waitUntil } from "../support/index.mjs";
import { range } from "./support.mjs";

export const YARDSTICK = path.join(BIN_DIR, "yardstick");
/** `yardstick serve` has four tools of its own. */
export const server = (fillers = 500) => ({ command: YARDSTICK, args: ["serve", "--tools", String(fillers)] });

/** Runs a command line as this user. */
export const starter =
  (home) =>
  (program, ...args) =>
    home.spawn(program, args);

/** What `yardstick measure` prints. */
export async function yardstick(start, ...args) {
  const { code, stdout, output } = await start(YARDSTICK, "measure", ...args).ended;
  assert.equal(code, 0, output);
  return JSON.parse(stdout);
}

/** Conditions that no measured call meets. Postern can look up the first kind, and must try each of the second. */
const CONDITIONS = {
  fixedStart: (n) => [
    { equals: `word${n}` },
    { glob: `prefix${n}*` },
    { regex: `id${n}-[0-9]+` },
    { one_of: [`a${n}`, `b${n}`] },
  ],
  openStart: (n) => [{ glob: `*.key${n}` }, { regex: `.*(drop|truncate) table${n}.*` }, { regex: `[a-z]+@host${n}` }],
};

/** `toolOf(n)` names each rule's tool. */
export function rules(count, toolOf, kind = "fixedStart") {
  return range(count, (n) => {
    const tests = CONDITIONS[kind](n);
    const when = [{ arg: "text", ...tests[(n >> 1) % tests.length] }];
    return { tool: toolOf(n), then: ["deny", "ask", "allow"][n % 3], when };
  });
}

/** Of every `period` rules, one names `echo` and one all the server's tools. */
export const spreadRules = (count, period = 100) =>
  rules(count, (n) => ["mcp.y.echo", "mcp.y.*"][n % period] ?? `mcp.y.tool${n % 500}`);

/**
 * Starts the service in front of the server `y`, with everything on: rules with conditions, pins, a stored secret to
 * mask, and the audit. Returns its pid.
 */
export async function startPostern(home, { start = starter(home), rules = spreadRules(50, 10), servers } = {}) {
  home.serve(
    { y: { ...server(), env: { TOKEN: "${secret:bench}" } }, ...servers },
    { profile: { default: { level: "ask-writes", ask_timeout: 0, rules } } },
  );
  assert.equal((await start(POSTERN, "start").ended).code, 0);
  await home.runExpectSuccess("secrets set bench", { input: "a-secret-that-every-record-is-searched-for" });
  await home.runExpectSuccess("mcp list --check");
  const pins = path.join(home.data, "data/pins");
  await waitUntil(() => fs.existsSync(pins) && fs.readdirSync(pins).length > 0, "the tools to be pinned");
  return (await home.json("status")).pid;
}

/** Declares `server0` and so on, caches their lists and stops the service. Returns how to count the starts since. */
export async function cachedServers(home, count, toolsEach, config) {
  const starts = home.path("starts");
  const script = (n) => `echo ${n} >>'${starts}'; exec '${YARDSTICK}' serve --tools ${toolsEach - 4}`;
  const entries = range(count, (n) => [`server${n}`, { command: "sh", args: ["-c", script(n)] }]);
  home.serve(Object.fromEntries(entries), config);
  // Lists are written in the background, and a stop may come before the last.
  await waitUntil(async () => {
    await home.runExpectSuccess("mcp list --check");
    await sleep(10 * count);
    await home.runExpectSuccess("stop");
    return (await home.json("mcp list")).every(({ tools }) => tools === toolsEach);
  }, "every list to be cached");
  await home.runExpectSuccess("stop");
  home.write(starts, "");
  return () => home.read(starts).split("\n").length - 1;
}

/** Starts caller.mjs. Returns how to end it and get what it saw. */
export async function steadyCalls(home, tool, perSecond) {
  const child = home.spawn(process.execPath, [path.join(import.meta.dirname, "caller.mjs"), POSTERN, tool, perSecond]);
  await withTimeout(Promise.race([once(child.stdout, "data"), child.ended]), "the first of the steady calls");
  return async () => {
    child.stdin.end();
    const { code, stdout, output } = await withTimeout(child.ended, "the last of the steady calls");
    assert.equal(code, 0, output);
    return JSON.parse(stdout.trim().split("\n").at(-1));
  };
}

/**
 * Writes a month of calls straight into the audit, which is far quicker than making them. Unless they are to be
 * `searchable` they count as indexed, or the service would spend its first while on that.
 */
export async function fillAudit(home, calls, { searchable = false } = {}) {
  await home.runExpectSuccess("audit list");
  await home.runExpectSuccess("stop");
  const month = 30 * 86_400_000;
  const script = `
    BEGIN;
    INSERT INTO calls (id, at, client, connection, profile, server, tool, read_only, guarded, decision, reason, outcome, duration_us)
      SELECT value, ${Date.now() - month} + value * ${month} / ${calls}, 'client-' || (value / 20 % 4), value / 20, 'default',
        'mcp.y', 'mcp.y.tool_' || (value % 50), 1, 0, iif(value % 17, 'allow', 'deny'), 'the level says so',
        iif(value % 17, 'ok', 'refused'), 1500 FROM generate_series(1, ${calls});
    UPDATE calls SET client = 'long-gone' WHERE id <= 10;
    INSERT INTO payloads (id, arguments_size, result_size, arguments, result)
      SELECT id, 30, 50, json_object('text', 'call number' || id), '{"content":[{"type":"text","text":"ok"}]}' FROM calls;
    INSERT INTO names SELECT 'client', client, max(id) FROM calls GROUP BY client;
    UPDATE indexed SET last_id = ${searchable ? 0 : calls};
    COMMIT;`;
  const file = fs.readdirSync(home.data, { recursive: true }).find((name) => name.endsWith("audit.db"));
  execFileSync("sqlite3", ["-bail", path.join(home.data, file)], { input: script });
}

/** An agent for the config, and how to talk to it: `ask(n)` sends "Question n", and `fill` does so up to a length. */
export async function talker(home) {
  const model = await startScriptedModel(home, ({ said }) => {
    // Each request holds the conversation so far.
    model.requests.length = 0;
    return `**${said}** has three parts.\n\n- One \`part\`\n- Another\n\n${"And the rest. ".repeat(20)}`;
  });
  let conversation = null;
  async function ask(n) {
    const sent = await sendCommand(home, "send_message", { conversation, text: `Question ${n}` });
    await sendCommand(home, "follow_run", { run: sent.reply.run.id, stop_on_leaving: false });
    conversation = sent.conversation;
  }
  async function fill(messages) {
    await home.runExpectSuccess("start");
    for (let n = 2; n <= messages; n += 2) await ask(n);
    return conversation;
  }
  return { config: { agent: { a: model.agent() } }, ask, fill };
}
