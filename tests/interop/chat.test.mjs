// Postern runs real agents from its presets, and a real model. `make interop` runs this.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  createToolCallStep,
  sendCommand,
  freePort,
  createHome,
  createMockServer,
  POSTERN,
  startScriptedModel,
  waitUntil,
} from "../support/index.mjs";
import { PROGRAMS, setUp } from "./agents.mjs";

const CACHE = process.env.POSTERN_CACHE;
const TIMEOUT_SECONDS = 180;

/** By preset: its name in `AGENTS`, the arguments that choose a model, its own shell tool, and its bare arguments. */
const PRESETS = {
  "claude-code": { client: "claude-code", args: [], shell: "Bash" },
  "gemini-cli": {
    client: "gemini",
    args: ["--model", "gemini-2.5-flash"],
    shell: "run_shell_command",
    plain: ["--acp"],
  },
  opencode: { client: "opencode", args: [], shell: "bash" },
};

/** Unlike `home.json`, it waits as long as the agent's `timeout`. */
async function run(home, text, options) {
  const child = home.spawn(POSTERN, ["run", "-p", text, "--json"], options);
  child.stdin.end();
  const { code, stdout, output } = await child.ended;
  assert.equal(code, 0, output);
  return JSON.parse(stdout);
}

for (const [name, { client, args, shell, plain }] of Object.entries(PRESETS)) {
  test(`the preset ${name}`, async (t) => {
    const home = createHome(t);
    const [server, model] = [await createMockServer(home), await startScriptedModel(home)];
    const { options, refused } = await setUp(home, client, model.handle);
    const there = {
      ...options,
      env: { ...options.env, POSTERN_HOME: home.data, PATH: `${PROGRAMS}:${home.env.PATH}` },
    };
    home.serve({ m: server }, { profile: { default: { ask_timeout: 600 } } });
    await home.runExpectSuccess("trust --yes", there);
    const preset = (await sendCommand(home, "list_presets", {}, there)).find((preset) => preset.name === name);
    assert.ok(preset.found);
    const spec = { ...preset.spec, args: [...preset.spec.args, ...args], timeout: TIMEOUT_SECONDS };
    const save = (spec) => sendCommand(home, "save_agent", { name, layer: "user", spec, replace: true });
    await save(spec);

    /** A turn in which the model makes one call, and the person gives one answer to all that asks. */
    async function turnWith(call, answer) {
      // An agent also asks its model for other things, such as a title.
      model.rescript(({ tools, results }) => {
        if (tools.length === 0) return "A title";
        return results.length > 0 ? `It gave: ${results[0].text}` : call(tools);
      });
      const asked = [];
      let isOver = false;
      const running = run(home, "Use the tool.", there).finally(() => (isOver = true));
      while (!isOver) {
        for (const { id, tool } of await home.json("approvals list")) {
          asked.push(tool);
          await home.runExpectSuccess(`approvals ${answer} ${id}`);
        }
        await Promise.race([running, sleep(200)]);
      }
      return { ...(await running), asked };
    }

    const write = (tools) => createToolCallStep(tools.find((tool) => tool.endsWith("m__write")) ?? "missing", { n: 1 });
    const { reply, calls, run: id, asked } = await turnWith(write, "allow");
    assert.match(reply, /It gave: .*written/s);
    assert.deepEqual(asked, ["mcp.m.write"], "the person is asked once");
    assert.deepEqual(
      calls.map(({ tool, outcome, run }) => [tool, outcome, run]),
      [["mcp.m.write", "ok", id]],
    );
    assert.equal(server.calls("write").length, 1);

    const own = [...new Set(model.requests.flatMap(({ tools }) => tools))].filter((tool) => !tool.includes("postern"));
    t.diagnostic(`its own tools: ${own.join(", ") || "none"}`);
    assert.equal(own.length > 0, preset.own_tools);
    assert.ok(!own.includes(shell));

    const { calls: none } = await turnWith(
      () => createToolCallStep(shell, { command: "touch made", description: "Make it" }),
      "allow",
    );
    assert.deepEqual(none, []);

    // As the user may declare it, with its own tools on.
    if (plain) {
      await save({ ...spec, args: [...plain, ...args] });
      assert.deepEqual((await turnWith(write, "allow")).asked, ["mcp.m.write"]);
      const denied = await turnWith(() => createToolCallStep(shell, { command: "touch made" }), "deny");
      assert.deepEqual(denied.asked, ["agent.execute"]);
    }
    assert.ok(!fs.existsSync(path.join(there.cwd, "made")));
    assert.deepEqual(refused, [], "it tried to leave loopback");
  });
}

test("a small model under llama.cpp", async (t) => {
  const home = createHome(t);
  const port = await freePort();
  const model = ["--model", `${CACHE}/models/SmolLM2-135M-Instruct.gguf`, "--temp", "0", "--n-predict", "200"];
  const llama = home.spawn("llama-server", [...model, "--host", "127.0.0.1", "--port", String(port)], {
    env: { PATH: `${process.env.PATH}:${CACHE}/llama/bin` },
  });
  const url = `http://127.0.0.1:${port}`;
  const isUp = () =>
    fetch(`${url}/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  await waitUntil(isUp).catch(() => assert.fail(llama.output()));

  home.serve({ m: await createMockServer(home) });
  await home.runExpectSuccess("start");
  const preset = (await sendCommand(home, "list_presets")).find(({ name }) => name === "llama-cpp");
  const spec = { ...preset.spec, base_url: `${url}/v1`, timeout: TIMEOUT_SECONDS };
  await sendCommand(home, "save_agent", { name: "small", layer: "user", spec, replace: false });
  const { state, reply } = await run(home, "What is the capital of France?");
  t.diagnostic(reply);
  assert.equal(state, "done");
  assert.match(reply, /Paris/);
});
