// Key files and Postern's home in the arguments of a server's tools.
import assert from "node:assert/strict";
import { test } from "node:test";
import { getVerdict, submitCall } from "../../support/gateway.mjs";
import {
  createHome,
  createMockServer,
  withTimeout,
  createRawClient,
  realServers,
  getResultText,
} from "../../support/index.mjs";

const KEY_CONTENTS = "contents-of-the-key-file";

/** Creates a home with the filesystem server as `files` and a mock as `m`, at the default level. */
async function createFixture(t) {
  const home = createHome(t);
  const server = await createMockServer(home);
  home.serve({ files: realServers.filesystem(home.dir), m: server }, { profile: { default: { ask_timeout: 600 } } });
  return { home, server, client: await createRawClient(home, { args: ["--wait"] }) };
}

for (const keyFile of ["project/.env", ".ssh/id_ed25519", ".postern/data/private.txt"]) {
  test(`reading ${keyFile} through the filesystem server asks, and its contents are not recorded`, async (t) => {
    const { home, client } = await createFixture(t);
    const path = home.write(keyFile, KEY_CONTENTS);
    const ordinaryPath = home.write("project/readme.md", "ordinary");

    for (const [toolName, toolArguments] of [
      ["read_text_file", { path }],
      ["read_multiple_files", { paths: [ordinaryPath, path] }],
    ]) {
      const { approval, reply } = await submitCall(home, client, `files__${toolName}`, toolArguments);
      assert.ok(approval, `${toolName} did not ask`);
      await home.runExpectSuccess(`approvals allow ${approval.id}`);
      assert.ok(getResultText((await withTimeout(reply, toolName)).result).includes(KEY_CONTENTS));
      assert.equal((await home.recorded(`mcp.files.${toolName}`, "ok")).decision, "ask");
    }

    assert.ok(!(await home.runExpectSuccess("audit export")).includes(KEY_CONTENTS));
    await home.runExpectSuccess("stop");
    assert.deepEqual(
      home.filesWith(KEY_CONTENTS).filter((name) => home.path(home.data, name) !== path),
      [],
    );
  });
}

test("a sensitive path asks in any path-like argument, also at the allow level", async (t) => {
  const { home, server } = await createFixture(t);
  home.serve({ m: server });
  await home.runExpectSuccess("mcp tools m");
  for (const toolArguments of [
    { path: "~/.ssh/id_ed25519" },
    { file_path: home.path("project/.env") },
    { source: home.path(".aws/credentials") },
    { files: [{ path: home.configFile }] },
  ]) {
    assert.equal(await getVerdict(home, "mcp.m.echo", toolArguments), "ask", JSON.stringify(toolArguments));
  }
});

test("the arguments of a denied write to a key file are not recorded", async (t) => {
  const { home, client } = await createFixture(t);
  const toolArguments = { path: home.path("project/.env"), content: KEY_CONTENTS };
  const { approval } = await submitCall(home, client, "files__write_file", toolArguments);
  await home.runExpectSuccess(`approvals deny ${approval.id}`);
  await home.recorded("mcp.files.write_file", "refused");
  assert.deepEqual(home.filesWith(KEY_CONTENTS), []);
});

test(".env.example and prose that mentions .env do not ask, and are recorded", async (t) => {
  const { home, client } = await createFixture(t);
  const path = home.write("project/.env.example", "PORT=3000");
  for (const [name, toolId, toolArguments] of [
    ["files__read_text_file", "mcp.files.read_text_file", { path }],
    ["m__echo", "mcp.m.echo", { text: "Copy the template to .env and keep ~/.ssh/id_ed25519 private." }],
  ]) {
    assert.equal((await submitCall(home, client, name, toolArguments)).approval, undefined, name);
    const row = await home.recorded(toolId, "ok");
    assert.deepEqual([row.decision, row.arguments], ["allow", toolArguments]);
  }
});
