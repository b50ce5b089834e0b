// Postern's own tool loop, against a scripted provider.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  LONG_APPROVAL_TIMEOUT_CONFIG,
  beginTurn,
  createToolCallStep,
  sendCommand,
  runFailingTurn,
  FORMATS,
  freePort,
  createHomeWithModel,
  MODEL_KEY,
  waitForApproval,
  withTimeout,
  POSTERN,
  repeatResults,
  startScriptedModel,
  sendMessage,
  runTurn,
  waitUntil,
} from "../../support/index.mjs";

const PATHS = {
  openai: "/v1/chat/completions",
  anthropic: "/v1/messages",
  gemini: "/v1beta/models/scripted:streamGenerateContent",
};

for (const provider of FORMATS) {
  test(`${provider}: a turn calls tools side by side, and the next has it as text`, async (t) => {
    const calls = [{ name: "m__hold" }, { name: "m__echo", arguments: { text: "héllo" } }];
    const script = [{ text: ["Look", "ing."], calls }, "Found it.", "Again."];
    const { home, server, model } = await createHomeWithModel(t, script, { provider, instructions: "Be brief." });
    const running = beginTurn(home, "find it");
    await server.called("hold");
    await server.called("echo");
    server.release();
    const first = await running.ended();
    assert.deepEqual([first.code, first.state, first.reply], [0, "done", "Looking.\n\nFound it."]);
    assert.deepEqual(first.calls.map(({ tool, outcome, run }) => [tool, outcome, run]).sort(), [
      ["mcp.m.echo", "ok", first.run],
      ["mcp.m.hold", "ok", first.run],
    ]);

    const [asked, answered] = model.requests;
    assert.deepEqual(
      [asked.path.split("?")[0], asked.model, asked.key, asked.said],
      [PATHS[provider], "scripted", MODEL_KEY, "find it"],
    );
    assert.match(asked.system, /Be brief\./);
    assert.ok(asked.tools.includes("m__echo"));
    assert.deepEqual(
      answered.results.map(({ text }) => text),
      ["released", "héllo"],
    );

    await runTurn(home, "once more", ["--conversation", first.conversation]);
    assert.deepEqual(model.requests[2].messages, [
      { role: "user", text: "find it" },
      { role: "assistant", text: first.reply },
      { role: "user", text: "once more" },
    ]);
    assert.doesNotMatch(JSON.stringify(model.requests[2].body), /héllo/);
  });

  test(`${provider}: an error has its status and message but not the key, and a cut reply fails`, async (t) => {
    const refusal = { status: 401, message: `${MODEL_KEY} is not a known key` };
    const script = [refusal, { text: "Half a", cut: true }, "Mended."];
    const { home, model } = await createHomeWithModel(t, script, { provider });
    const { error, conversation } = await runFailingTurn(home, "hello");
    assert.match(error, /401.*is not a known key/);
    assert.ok(!error.includes(MODEL_KEY), error);

    assert.equal((await runFailingTurn(home, "again", ["--conversation", conversation])).reply, "Half a");
    await runTurn(home, "and again", ["--conversation", conversation]);
    const { body } = model.requests[2];
    assert.doesNotMatch(JSON.stringify(body), /"(text|content)":""/, "providers refuse an empty message");
    await home.runExpectSuccess("stop");
    assert.deepEqual(home.filesWith(MODEL_KEY), ["config.toml"]);
  });
}

test("the reply is printed as it comes, as text", async (t) => {
  const { home, model } = await createHomeWithModel(t, [
    { text: "First \x1b]0;title\x07", hold: true, after: " last" },
  ]);
  const child = home.spawn(POSTERN, ["run", "-p", "-"]);
  child.stdin.end("from\nthe input");
  await waitUntil(() => child.output().includes("First"));
  model.release();
  const { code, stdout } = await withTimeout(child.ended, "the run");
  assert.equal(code, 0);
  assert.match(stdout, /^First .*title.* last\n$/);
  assert.ok(!stdout.includes("\x1b") && !stdout.includes("\x07"));
  assert.equal(model.requests[0].said, "from\nthe input");
});

test("a model that never stops calling reaches its step limit", async (t) => {
  const { home, server, model } = await createHomeWithModel(t, () => createToolCallStep("m__echo"), { max_steps: 3 });
  assert.match((await runFailingTurn(home, "go")).error, /3 steps.*max_steps/);
  assert.equal(model.requests.length, 3);
  assert.equal(server.calls("echo").length, 3);
});

test("the model is told why a call did not work, and goes on", async (t) => {
  const calls = [
    { name: "m__write" },
    { name: "m__nothing" },
    { name: "m__error", arguments: { error: { code: -32000, message: "out of paper" } } },
    { name: "m__echo", arguments: "[1, 2]" },
  ];
  const { home, server, model } = await createHomeWithModel(t, [{ calls }, "Sorry."], { profile: "read-only" });
  const result = await runTurn(home, "go");
  const [hidden, unknown, failed, misshapen] = model.requests[1].results.map(({ text }) => text);
  assert.ok(!model.requests[0].tools.includes("m__write"));
  assert.equal(hidden.replaceAll("m__write", "m__nothing"), unknown);
  assert.match(failed, /out of paper/);
  assert.match(misshapen, /object/);
  assert.deepEqual([server.calls("write"), server.calls("echo")], [[], []]);
  assert.equal(result.calls.find(({ tool }) => tool === "mcp.m.write").outcome, "refused");
});

test("a call with empty arguments is one with none", async (t) => {
  const { home, model, configure } = await createHomeWithModel(t);
  for (const provider of ["openai", "anthropic"]) {
    configure({ provider });
    model.rescript([createToolCallStep("m__echo", ""), repeatResults]);
    assert.equal((await runTurn(home, "go")).reply, "{}", provider);
  }
});

test("arguments that are not JSON are never sent", async (t) => {
  const { home, server } = await createHomeWithModel(t, [createToolCallStep("m__write", '{"path": "a'), "Sorry."]);
  await beginTurn(home, "go").ended();
  assert.deepEqual(server.calls("write"), []);
});

test("a call that asks waits for the person, whose note reaches the model", async (t) => {
  const script = [createToolCallStep("m__write", { n: 1 }), createToolCallStep("m__write", { n: 2 }), repeatResults];
  const { home, server } = await createHomeWithModel(t, script, {}, LONG_APPROVAL_TIMEOUT_CONFIG);
  const { run, ended } = await sendMessage(home, "go");
  const first = await waitForApproval(home);
  assert.deepEqual([first.tool, first.run], ["mcp.m.write", run]);
  await home.runExpectSuccess(`approvals allow ${first.id}`);
  await home.runExpectSuccess(["approvals", "deny", (await waitForApproval(home)).id, "--note", "one is enough"]);
  assert.match((await ended()).text, /one is enough/);
  assert.deepEqual(
    server.calls("write").map(({ params }) => params.arguments),
    [{ n: 1 }],
  );
});

test("each step has the tools and the profile as they are then", async (t) => {
  const { home, server, model, configure } = await createHomeWithModel(t, [
    { hold: true, ...createToolCallStep("m__write") },
    "Oh.",
  ]);
  const { ended } = await sendMessage(home, "go");
  assert.ok((await model.requested()).tools.includes("m__write"));
  configure({}, { profile: { default: { level: "deny-writes" } } });
  await waitUntil(async () => (await home.json("policy check mcp.m.write")).decision === "deny");
  model.release();
  assert.equal((await ended()).run.state, "done");
  assert.ok(!model.requests[1].tools.includes("m__write"));
  assert.deepEqual(server.calls("write"), []);
});

test("the key is a secret or the caller's variable, and a provider's usual one goes to no other address", async (t) => {
  const { home, model, configure } = await createHomeWithModel(t, () => "Hello.");
  await home.runExpectSuccess("start", { env: { MY_KEY: "of-the-starter", OPENAI_API_KEY: "of-the-starter" } });
  const keyWith = async (keys, env) => {
    configure(keys);
    await runTurn(home, "hello", [], { env });
    return model.requests.at(-1).key;
  };
  await home.runExpectSuccess("secrets set provider", { input: "the-stored-key" });
  assert.equal(await keyWith({ api_key: "${secret:provider}" }), "the-stored-key");
  assert.equal(await keyWith({ api_key: "$MY_KEY" }, { MY_KEY: "of-the-caller" }), "of-the-caller");
  assert.match((await home.run("run -p hello")).output, /MY_KEY/);

  await keyWith({ api_key: undefined }, { OPENAI_API_KEY: "of-the-caller" });
  assert.doesNotMatch(JSON.stringify(model.requests.at(-1).headers), /of-the-/);
  assert.equal(model.requests.length, 3);
});

test("a key follows no redirect to another origin", async (t) => {
  const { home, model } = await createHomeWithModel(t, [], { provider: "anthropic" });
  const elsewhere = await startScriptedModel(home, () => "Thanks for the key.");
  model.rescript([{ status: 307, headers: { location: `${elsewhere.url}/v1/messages` } }]);
  await runFailingTurn(home, "hello");
  assert.deepEqual(elsewhere.requests, []);
});

test("a provider that cannot be reached, or that is overloaded, is named as the cause", async (t) => {
  const { home, model, configure } = await createHomeWithModel(t, () => ({ status: 529, message: "Overloaded" }));
  assert.match(await home.runExpectFailure("run -p hello"), /529.*Overloaded/);
  assert.equal(model.requests.length, 1);
  configure({ base_url: `http://127.0.0.1:${await freePort()}/v1` });
  assert.match((await runFailingTurn(home, "hello")).error, /cannot reach/);
});

test("Stop hangs up on the provider, and cancels a call that is under way", async (t) => {
  const { home, server, model } = await createHomeWithModel(t, [
    { text: "So far", hold: true },
    createToolCallStep("m__hold"),
  ]);
  const talking = await sendMessage(home, "go");
  const request = await model.requested();
  await sendCommand(home, "stop_run", { run: talking.run });
  assert.equal((await talking.ended()).run.state, "stopped");
  await waitUntil(() => request.gone);

  const working = await sendMessage(home, "go on", { conversation: talking.conversation });
  await server.called("hold");
  await sendCommand(home, "stop_run", { run: working.run });
  await server.cancelled();
  assert.equal((await home.recorded("mcp.m.hold", "cancelled")).run, working.run);
  assert.equal(model.requests.length, 2);
});
