import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { getServerInfo, createHome, createMockServer, createRawClient, ROOT } from "../../support/index.mjs";

const EXAMPLE = [process.execPath, path.join(ROOT, "examples/connector/connector.mjs")];

for (const era of ["legacy", "modern"]) {
  test(`${era}: the example connector reaches local and remote servers, while the gate and audit stay with Postern`, async (t) => {
    const home = createHome(t);
    const local = await createMockServer(home, {}, { env: { A: "${WORD}" }, cwd: home.folder("work") });
    const remote = await createMockServer(home, { transport: "http" }, { headers: { "X-Team": "${WORD}" } });
    home.serve({ m: local, remote }, { mcp: { connector: EXAMPLE }, profile: { default: { level: "deny-writes" } } });
    const client = await createRawClient(home, { era, env: { WORD: "blue" } });

    const { env, cwd } = await getServerInfo(client);
    assert.deepEqual([env.A, cwd], ["blue", home.path("work")]);
    assert.equal(await client.text("remote__echo", { text: "hi" }), "hi");
    const { headers } = remote.calls("echo")[0];
    assert.deepEqual([headers["x-team"], headers["user-agent"]], ["blue", "node"]);
    assert.equal((await client.request("tools/call", { name: "remote__write" })).error.code, -32602);
    await home.recorded("mcp.remote.echo", "ok");
    assert.match(await client.failure("m__exit"), /example connector: connecting m/);
  });
}

test("a connector is given each declaration, resolved, but none whose host is not granted", async (t) => {
  const home = createHome(t);
  const { entry } = await createMockServer(home);
  const connector = home.write("connector", `#!/bin/sh\nexec ${entry.command} ${entry.args.join(" ")}\n`, 0o755);
  const url = "http://127.0.0.1:1/mcp";
  home.serve(
    {
      local: { command: "only-in-the-container", args: ["${secret:word}"], env: { A: "1" }, cwd: "~" },
      remote: { url, headers: { K: "${secret:word}" } },
      blocked: { url: "http://127.0.0.1:2/mcp" },
    },
    { mcp: { connector }, network: { servers: ["127.0.0.1:1"] } },
  );
  await home.runExpectSuccess("secrets set word", { input: "open-sesame" });
  const client = await createRawClient(home);
  const declared = async (name) => JSON.parse((await getServerInfo(client, name)).env.POSTERN_SERVER);
  const { env, ...local } = await declared("local");
  assert.deepEqual(local, {
    name: "local",
    kind: "local",
    command: "only-in-the-container",
    args: ["open-sesame"],
    cwd: home.dir,
  });
  assert.equal(env.A, "1");
  const remote = await declared("remote");
  assert.deepEqual(
    [remote.name, remote.kind, remote.url, remote.headers],
    ["remote", "remote", url, { K: "open-sesame" }],
  );
  assert.equal((await home.server("blocked", "--check")).state, "blocked");
});

test("a missing connector is named, and is not gone around", async (t) => {
  const home = createHome(t);
  const server = await createMockServer(home);
  home.serve({ m: server }, { mcp: { connector: "no-such-connector" } });
  assert.match(await home.runExpectFailure("mcp tools m"), /no-such-connector/);
  assert.deepEqual(server.pids(), []);
});
