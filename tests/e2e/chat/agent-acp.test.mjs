// An agent that speaks the Agent Client Protocol.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  isProcessAlive,
  LONG_APPROVAL_TIMEOUT_CONFIG,
  sendCommand,
  runFailingTurn,
  createHomeWithAgent,
  waitForApproval,
  sendMessage,
  runTurn,
  waitUntil,
} from "../../support/index.mjs";

const SHELL = { kind: "execute", title: "make clean", rawInput: { command: "make clean" } };
const withAgent = (t, script, ...rest) => createHomeWithAgent(t, { acp: true, ...script }, ...rest);
const chosen = (agent) => agent.logged("answer").map(({ result: { outcome } }) => outcome.optionId ?? outcome.outcome);

test("it gets one server, Postern, and only its message is the reply", async (t) => {
  const steps = [
    { say: "Look" },
    { line: "a stray log line" },
    { update: { sessionUpdate: "agent_thought_chunk", content: { type: "text", text: "hmm" } } },
    { update: { sessionUpdate: "from_a_later_version" } },
    { request: { method: "fs/read_text_file", params: { sessionId: "the-session", path: "notes.txt" } } },
    { say: "ing." },
    { hold: true },
  ];
  const { home, agent } = await withAgent(t, { steps });
  const { run, ended } = await sendMessage(home, "find it");
  const { session, prompt, url, token, cwd, pid, args, env } = await agent.started();
  assert.equal(prompt, "find it");
  assert.deepEqual(session, {
    cwd,
    mcpServers: [
      { type: "http", name: "postern", url, headers: [{ name: "Authorization", value: `Bearer ${token}` }] },
    ],
  });
  assert.ok(!JSON.stringify([args, env]).includes(token));
  assert.deepEqual(home.filesWith(token), []);
  await (await agent.client()).text("m__echo");

  agent.release();
  const message = await ended();
  assert.deepEqual([message.text, message.run.state, message.run.own_tools], ["Looking.", "done", true]);
  assert.equal((await home.recorded("mcp.m.echo", "ok")).run, run);
  assert.deepEqual(agent.logged("method"), ["initialize", "session/new", "session/prompt"]);
  assert.equal(agent.logged("answer")[0].error.code, -32601);
  await waitUntil(() => !isProcessAlive(pid));
});

test("its permission requests are put to the person, and each answer covers one", async (t) => {
  const announced = { update: { sessionUpdate: "tool_call", toolCallId: "call", kind: "edit", title: "Edit a.txt" } };
  const { home, agent } = await withAgent(
    t,
    { steps: [{ ask: SHELL }, announced, { ask: {} }] },
    {},
    LONG_APPROVAL_TIMEOUT_CONFIG,
  );
  const { run, ended } = await sendMessage(home, "go");
  const shell = await waitForApproval(home);
  assert.deepEqual([shell.tool, shell.run], ["agent.execute", run]);
  assert.match(shell.arguments, /make clean/);
  await home.runExpectSuccess(`approvals allow ${shell.id}`);
  const edit = await waitForApproval(home);
  assert.equal(edit.tool, "agent.edit");
  assert.match(edit.arguments, /Edit a\.txt/);
  await home.runExpectSuccess(`approvals deny ${edit.id}`);

  assert.equal((await ended()).run.calls, 2);
  assert.deepEqual(chosen(agent), ["allow_once", "reject_once"]);
  assert.deepEqual(
    (await home.json(`audit list --run ${run}`)).map(({ tool, decision, outcome }) => [tool, decision, outcome]),
    [
      ["agent.edit", "ask", "refused"],
      ["agent.execute", "ask", "ok"],
    ],
  );
});

test("a request about one of Postern's tools is left to the gate, but a look-alike is not", async (t) => {
  const fromGemini = (server_name) => ({ "gemini-cli": { mcp: { server_name, tool_name: "m__write" } } });
  const asks = [
    { kind: "other", title: "mcp__postern__m__write" },
    { title: "m__write (postern MCP Server)" },
    { kind: "other", title: "m__write(n: 1)", _meta: fromGemini("postern") },
    { kind: "other", title: "m__write(n: 1)", _meta: fromGemini("elsewhere") },
    { kind: "execute", title: "mcp__postern__m__write" },
    { kind: "other", title: "mcp__postern__m__write; make clean" },
    { kind: "other", title: "mcp__elsewhere__m__write" },
  ];
  const refusesAtOnce = { profile: { default: { ask_timeout: 0 } } };
  const { home, agent } = await withAgent(t, { steps: asks.map((ask) => ({ ask })) }, {}, refusesAtOnce);
  const { calls } = await runTurn(home, "go");
  assert.deepEqual(chosen(agent), [...Array(3).fill("allow_once"), ...Array(4).fill("reject_once")]);
  assert.deepEqual(calls.map(({ tool }) => tool).sort(), [
    "agent.execute",
    "agent.other",
    "agent.other",
    "agent.other",
  ]);
});

test("a profile that denies writes, or a pause, refuses its requests without asking", async (t) => {
  const longTimeoutConfig = { profile: { "read-only": { ask_timeout: 600 }, ...LONG_APPROVAL_TIMEOUT_CONFIG.profile } };
  const { home, agent } = await withAgent(t, { steps: [{ ask: SHELL }] }, {}, longTimeoutConfig);
  const { calls } = await runTurn(home, "go", ["--profile", "read-only"]);
  assert.deepEqual(
    calls.map(({ tool, decision, outcome }) => [tool, decision, outcome]),
    [["agent.execute", "deny", "refused"]],
  );

  agent.rescript({ steps: [{ hold: true }, { ask: SHELL }] });
  const { ended } = await sendMessage(home, "go");
  await agent.started(2);
  await home.runExpectSuccess("pause");
  agent.release();
  await ended();
  assert.deepEqual(chosen(agent), ["reject_once", "reject_once"]);
});

test("a profile can deny a kind of request, and cannot allow one unasked", async (t) => {
  const { home, agent, configure } = await withAgent(t, { steps: [{ ask: SHELL }] });
  for (const [keys, decision] of [
    [{ rules: [{ tool: "agent.*", then: "deny" }] }, "deny"],
    [{ levels: { "agent.execute": "deny" } }, "deny"],
    [{ level: "allow", rules: [{ tool: "agent.execute", then: "allow" }] }, "ask"],
  ]) {
    configure({}, { profile: { default: { ask_timeout: 0, ...keys } } });
    assert.equal((await runTurn(home, "go")).calls[0].decision, decision);
  }
  assert.deepEqual(chosen(agent), Array(3).fill("reject_once"));
});

test("Stop cancels the prompt and withdraws its request", async (t) => {
  const { home, agent } = await withAgent(
    t,
    { steps: [{ ask: SHELL }, { hold: true }] },
    {},
    LONG_APPROVAL_TIMEOUT_CONFIG,
  );
  const { run, ended } = await sendMessage(home, "go");
  const { id } = await waitForApproval(home);
  await sendCommand(home, "stop_run", { run });
  assert.equal((await ended()).run.state, "stopped");
  const { pid } = await agent.started();
  await waitUntil(() => !isProcessAlive(pid));
  assert.ok(agent.logged("method").includes("session/cancel"));
  assert.ok(!chosen(agent).includes("allow_once"));
  await home.runExpectFailure(`approvals allow ${id}`);
});

test("Stop ends an agent that does not listen", async (t) => {
  const { home, agent } = await withAgent(t, { deaf: true, steps: [{ hold: true }] });
  const { run, ended } = await sendMessage(home, "go");
  const { pid } = await agent.started();
  await sendCommand(home, "stop_run", { run });
  assert.equal((await ended()).run.state, "stopped");
  await waitUntil(() => !isProcessAlive(pid));
});

test("each way in which it can fail is named", async (t) => {
  const { home, agent } = await withAgent(t, {});
  const answering = (method, answer) => ({ answers: { [method]: answer } });
  for (const [script, cause] of [
    [answering("initialize", { result: { protocolVersion: 1, agentCapabilities: {} } }), /HTTP/],
    [answering("initialize", { result: { protocolVersion: 9 } }), /version 9/],
    [answering("session/new", { error: { code: -32000, message: "Authentication required" } }), /not signed in/],
    [answering("session/new", { result: {} }), /not valid/],
    [answering("session/prompt", { error: { code: -32603, message: "out of credit" } }), /out of credit/],
    [answering("session/prompt", { result: { stopReason: "max_tokens" } }), /tokens/],
    [{ steps: [{ stderr: "a fatal flaw" }, { exit: 3 }] }, /a fatal flaw/],
  ]) {
    agent.rescript(script);
    assert.match((await runFailingTurn(home, "go")).error, cause);
  }
});
