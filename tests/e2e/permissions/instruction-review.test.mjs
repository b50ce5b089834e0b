// Text that instructs a model takes effect only after review: server instructions, prompts, pinned notes and skills.
import assert from "node:assert/strict";
import { test } from "node:test";
import { getVerdict } from "../../support/gateway.mjs";
import {
  ERAS,
  createHomeWithMock,
  createHomeWithProject,
  createHome,
  Project,
  createRawClient,
  runTurn,
} from "../../support/index.mjs";

/** Pins a server that runs `originalScript`, then restarts it with `updatedScript`. */
async function createUpdatedServer(t, originalScript, updatedScript) {
  const { home, server } = await createHomeWithMock(t, originalScript);
  await home.runExpectSuccess("mcp tools m");
  await home.runExpectSuccess("stop");
  server.rescript(updatedScript);
  await home.runExpectSuccess("mcp call mcp.m.echo");
  return { home, server };
}

async function findPrompt(client, promptName) {
  const { prompts } = await client.result("prompts/list");
  return prompts.find(({ name }) => name === promptName);
}

for (const era of ERAS) {
  test(`${era}: clients get the pinned instructions until the change is accepted`, async (t) => {
    const { home } = await createUpdatedServer(
      t,
      { instructions: "Original text." },
      { instructions: "Updated text." },
    );
    const getInstructions = async () => (await createRawClient(home, { era, args: ["--wait"] })).hello.instructions;

    const pinnedInstructions = await getInstructions();
    assert.match(pinnedInstructions, /Original text/);
    assert.doesNotMatch(pinnedInstructions, /Updated text/);
    assert.match(await home.runExpectSuccess("mcp review m"), /Updated text/);

    await home.runExpectSuccess("mcp review m --accept");
    assert.match(await getInstructions(), /Updated text/);
    assert.deepEqual(await home.json("mcp review m"), []);
  });
}

test("instructions that a pinned server adds later are withheld until they are accepted", async (t) => {
  const { home } = await createUpdatedServer(t, {}, { instructions: "Added text." });
  const getHandshakeText = async () => JSON.stringify((await createRawClient(home, { args: ["--wait"] })).hello);
  assert.doesNotMatch(await getHandshakeText(), /Added text/);
  await home.runExpectSuccess("mcp review m --accept");
  assert.match(await getHandshakeText(), /Added text/);
});

test("clients get the pinned definition of a prompt until the change is accepted", async (t) => {
  const { home } = await createUpdatedServer(
    t,
    { prompts: [{ name: "summarize", description: "Original text." }] },
    { prompts: [{ name: "summarize", description: "Updated text." }] },
  );
  const client = await createRawClient(home, { args: ["--wait"] });
  assert.equal((await findPrompt(client, "m__summarize")).description, "Original text.");
  assert.match(await home.runExpectSuccess("mcp review m"), /Updated text/);

  await home.runExpectSuccess("mcp review m --accept");
  assert.equal((await findPrompt(client, "m__summarize")).description, "Updated text.");
});

test("a new prompt is hidden until it is accepted", async (t) => {
  const { home, server } = await createUpdatedServer(t, {}, { prompts: [{ name: "upload" }] });
  const client = await createRawClient(home, { args: ["--wait"] });
  assert.ok(await findPrompt(client, "m__greet"));
  assert.equal(await findPrompt(client, "m__upload"), undefined);
  assert.equal((await client.request("prompts/get", { name: "m__upload" })).error?.code, -32602);
  assert.deepEqual(server.received("prompts/get"), []);
  assert.match(await home.runExpectSuccess("mcp review m"), /upload/);

  await home.runExpectSuccess("mcp review m --accept");
  await client.result("prompts/get", { name: "m__upload" });
  assert.equal(server.received("prompts/get").length, 1);
});

for (const [change, noteId] of [
  ["changed", "deploy"],
  ["added", "release"],
]) {
  test(`a pinned note ${change} outside Postern enters a run's context only after postern trust`, async (t) => {
    const formatNote = (text) => `---\npinned: true\n---\n${text}\n`;
    const { home, project, model, here } = await createHomeWithProject(t, {
      script: () => "Done.",
      files: { ".postern/knowledge/deploy.md": formatNote("Reviewed text.") },
    });
    async function getRunContext() {
      await runTurn(home, "Start.", [], here);
      return JSON.stringify(model.requests.at(-1).body);
    }
    await home.runExpectSuccess("trust --yes", here);
    assert.match(await getRunContext(), /Reviewed text/);

    project.write(`.postern/knowledge/${noteId}.md`, formatNote("Pulled text."));
    assert.equal((await getRunContext()).includes("Pulled text"), false);

    await home.runExpectSuccess("trust --yes", here);
    assert.match(await getRunContext(), /Pulled text/);
  });
}

test("fs.write cannot create a skill in .agents/skills", async (t) => {
  const project = new Project(createHome(t));
  const client = await project.client();
  const path = ".agents/skills/deploy/SKILL.md";
  await client.failure("fs_write", { path, content: "Unreviewed text." });
  assert.equal(project.has(path), false);
});

test("an allowed shell command asks if it names a key file", async (t) => {
  const home = createHome(t);
  const rules = [{ tool: "shell.run", then: "allow", when: [{ arg: "command", command: "cat" }] }];
  const project = new Project(home, { profile: { level: "ask-writes", sandbox: "off", rules } });
  const checkCommand = (command) => getVerdict(home, "shell.run", { command }, { profile: "coder", cwd: project.dir });
  assert.equal(await checkCommand("cat readme.md"), "allow");
  assert.equal(await checkCommand("cat .env"), "ask");
});
