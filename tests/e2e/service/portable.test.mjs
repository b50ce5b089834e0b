// The main job, with nothing that only Linux has. `make test-portable` runs this on macOS and Windows too.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { BIN_DIR, createHome, connectSdkClient, getResultText, waitUntil } from "../../support/index.mjs";

test("a server is added, a client calls it through the gate, and each call is recorded", async (t) => {
  const { PATH, SystemRoot } = process.env;
  const home = createHome(t, { PATH, ...(SystemRoot && { SystemRoot }) });
  home.env.USERPROFILE = home.dir;
  const rules = [{ tool: "mcp.y.echo", then: "deny", when: [{ arg: "text", glob: "no*" }] }];
  home.configure({ profile: { default: { rules } } });
  await home.runExpectSuccess([
    "mcp",
    "add",
    "y",
    "--env",
    "API_TOKEN=a-planted-secret",
    "--",
    path.join(BIN_DIR, "yardstick"),
    "serve",
  ]);
  assert.doesNotMatch(home.read(home.configFile), /a-planted-secret/);

  const client = await connectSdkClient(home);
  const echo = (text) => client.callTool({ name: "y__echo", arguments: { text } });
  assert.equal(getResultText(await echo("yes")), "yes");
  assert.equal((await echo("no")).isError, true);
  const decisions = async () => (await home.json("audit list")).map(({ decision }) => decision).join();
  await waitUntil(async () => (await decisions()) === "deny,allow", "both calls in the audit");

  await home.runExpectSuccess("restart");
  assert.equal(getResultText(await echo("again")), "again");
});
