// An agent that is given a prompt and an MCP config, and prints its reply.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import {
  isProcessAlive,
  LONG_APPROVAL_TIMEOUT_CONFIG,
  waitForApproval,
  beginTurn,
  sendCommand,
  runFailingTurn,
  createHomeWithAgent,
  sendMessage,
  runTurn,
  waitUntil,
} from "../../support/index.mjs";

const SAYS = { steps: [{ say: "Done." }] };
const HOLDS = { steps: [{ hold: true }, { say: "Done." }] };

test("it gets the prompt and a private config file, which goes when it is done", async (t) => {
  const { home, agent } = await createHomeWithAgent(t, HOLDS, { args: ["-p", "${prompt}"] });
  const running = beginTurn(home, "say hi");
  const { args, file, mode, config, url, token, input } = await agent.started();
  assert.deepEqual(args, ["-p", "say hi", "--mcp-config", file, "--strict-mcp-config"]);
  assert.deepEqual(config, {
    mcpServers: { postern: { type: "http", url, headers: { Authorization: `Bearer ${token}` } } },
  });
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  assert.ok(file.startsWith(`${home.data}/temp/`), file);
  assert.deepEqual([mode, input], [0o600, ""]);
  assert.equal(await (await agent.client()).text("m__echo", { text: "hi" }), "hi");

  agent.release();
  const { code, reply, run, calls } = await running.ended();
  assert.deepEqual([code, reply], [0, "Done."]);
  assert.deepEqual(
    calls.map((call) => [call.tool, call.run]),
    [["mcp.m.echo", run]],
  );
  assert.ok(!fs.existsSync(file));
});

test("a call that asks is put to the person, even if the program offers to answer", async (t) => {
  const { home, server, agent } = await createHomeWithAgent(t, HOLDS, {}, LONG_APPROVAL_TIMEOUT_CONFIG);
  await sendMessage(home, "go");
  for (const era of ["legacy", "modern"]) {
    const answer = () => ({ action: "accept", content: { allow: true } });
    const client = await agent.client(1, { era, capabilities: { elicitation: { form: {} } }, answer });
    const refusal = client.failure("m__write");
    await home.runExpectSuccess(["approvals", "deny", (await waitForApproval(home)).id, "--note", "not today"]);
    assert.match(await refusal, /not today/);
    assert.doesNotMatch(JSON.stringify(client.received), /elicitation\/create/);
  }
  assert.deepEqual(server.calls("write"), []);
});

test("its flags can be named, and the strict one left out", async (t) => {
  const { home, agent, configure } = await createHomeWithAgent(t, SAYS, {
    mcp_config_arg: "--servers",
    strict_arg: "--only",
  });
  await runTurn(home, "one");
  configure({ strict: false });
  await runTurn(home, "two");
  const [named, lax] = agent.logged("started");
  assert.deepEqual([named.args, named.input], [["--servers", named.file, "--only"], "one"]);
  assert.deepEqual([lax.args, lax.input], [["--mcp-config", lax.file], "two"]);
});

test("a prompt is never expanded, split or taken for an option", async (t) => {
  const { home, agent } = await createHomeWithAgent(t, SAYS, { args: ["${prompt}", "--about=${prompt}", "${WORD}"] });
  await home.runExpectSuccess("secrets set key", { input: "the-stored-value" });
  const tricky = "~ $HOME ${HOME} ${secret:key} ${prompt} $$ `id` $(id) 'a' \"b\"\nnext";
  for (const text of [tricky, "--help"])
    await home.runExpectSuccess("run -p -", { input: text, env: { WORD: "word" } });
  assert.deepEqual(
    agent.logged("started").map(({ args }) => args.slice(0, 3)),
    [
      [tricky, `--about=${tricky}`, "word"],
      [" --help", "--about=--help", "word"],
    ],
  );
});

test("a later prompt has the instructions and the conversation before it", async (t) => {
  const { home, agent } = await createHomeWithAgent(t, SAYS, { instructions: "Be brief." });
  const { conversation } = await runTurn(home, "first question");
  await runTurn(home, "second question", ["--conversation", conversation]);
  assert.match((await agent.started(2)).input, /^Be brief\..*first question.*Done\..*second question$/s);
});

test("a large prompt and a large reply pass whole, and bytes that are not text do no harm", async (t) => {
  const large = "añ€😀".repeat(50_000);
  const { home, agent } = await createHomeWithAgent(t, { steps: [{ say: large }, { bytes: [0xff, 0x21] }] });
  const { reply } = await home.json("run -p -", { input: large });
  assert.ok(reply === `${large}\ufffd!`, "the reply differs");
  assert.ok((await agent.started()).input === large, "the prompt differs");
});

test("it has its own caller's environment, less `clear_env`, plus `env`", async (t) => {
  const keys = { clear_env: ["VENDOR_*", "EXACT"], env: { VENDOR_MODE: "set", KEY: "${secret:key}" } };
  const { home, agent } = await createHomeWithAgent(t, { steps: [{ say: "It is the-stored-value." }] }, keys);
  await home.runExpectSuccess("start", { env: { OF_THE_STARTER: "1" } });
  await home.runExpectSuccess("secrets set key", { input: "the-stored-value" });
  const { reply } = await runTurn(home, "go", [], { env: { VENDOR_KEY: "1", EXACT: "1", EXACTLY: "1" } });
  const { env } = await agent.started();
  assert.deepEqual(
    [env.VENDOR_KEY, env.EXACT, env.OF_THE_STARTER, env.EXACTLY, env.VENDOR_MODE, env.KEY],
    [undefined, undefined, undefined, "1", "set", "the-stored-value"],
  );
  assert.match(reply, /^It is /);
  assert.doesNotMatch(reply, /the-stored-value/);
});

test("a failure keeps what it printed, and shows its last lines", async (t) => {
  const noise = Array.from({ length: 100 }, (_, line) => ({ stderr: `noise ${line}` }));
  const steps = [{ say: "Partly" }, ...noise, { stderr: "not signed in" }, { exit: 7 }];
  const { home, agent } = await createHomeWithAgent(t, { steps });
  const { reply, error } = await runFailingTurn(home, "go");
  assert.equal(reply, "Partly");
  assert.match(error, /\b7\b.*not signed in$/s);
  assert.doesNotMatch(error, /noise 0/);
  assert.ok(!fs.existsSync((await agent.started()).file));
  assert.match(await home.runExpectFailure("run -p go"), /not signed in/);
});

test("what it started ends with the run, and does not hold the run up", async (t) => {
  const { home, agent } = await createHomeWithAgent(t, { steps: [{ child: true }, { say: "Done." }] });
  assert.equal((await runTurn(home, "go")).reply, "Done.");
  await waitUntil(() => !isProcessAlive(agent.logged("child")[0]));
});

test("Stop ends a program that ignores signals", async (t) => {
  const { home, agent } = await createHomeWithAgent(t, { deaf: true, steps: [{ child: true }, { hold: true }] });
  const { run, ended } = await sendMessage(home, "go");
  const child = await waitUntil(() => agent.logged("child")[0]);
  const { pid, file } = await agent.started();
  await sendCommand(home, "stop_run", { run });
  assert.equal((await ended()).run.state, "stopped");
  await waitUntil(() => !isProcessAlive(pid) && !isProcessAlive(child) && !fs.existsSync(file));
});

test("a killed service takes the program with it, and the next start removes the config file", async (t) => {
  const { home, agent } = await createHomeWithAgent(t, { deaf: true, steps: [{ child: true }, { hold: true }] });
  await sendMessage(home, "go");
  const child = await waitUntil(() => agent.logged("child")[0]);
  const { pid, file } = await agent.started();
  await home.killService();
  await waitUntil(() => !isProcessAlive(pid) && !isProcessAlive(child));
  await home.runExpectSuccess("start");
  await waitUntil(() => !fs.existsSync(file));
});
