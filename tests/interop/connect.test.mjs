// Each real agent accepts the file that Connect wrote and reaches Postern. `make interop` runs this.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createHome, createMockServer } from "../support/index.mjs";
import { AGENTS, setUp } from "./agents.mjs";

for (const [name, { report, connected }] of Object.entries(AGENTS)) {
  test(name, async (t) => {
    const home = createHome(t);
    // Not the usual place, so that an entry without `POSTERN_HOME` would not find it.
    home.env.POSTERN_HOME = home.data = home.folder("gate");
    home.configFile = home.path("gate/config.toml");
    home.serve({ m: await createMockServer(home) });
    await home.runExpectSuccess("mcp tools m");
    const agent = await setUp(home, name);
    t.diagnostic(await agent.run("--version"));

    await home.runExpectSuccess(`clients connect ${name} --pre-approve`);
    await home.runExpectSuccess("stop");
    const said = await report(agent);
    t.diagnostic(said);
    assert.match(said, connected);
    assert.equal((await home.json("status")).running, true, "this home's service should outlive the agent");
    assert.ok((await home.json("clients list")).find((client) => client.name === name).connected);

    await home.runExpectSuccess(`clients disconnect ${name}`);
    assert.doesNotMatch(await agent.run("mcp", "list"), /\bpostern\b(?!-)/);
    assert.deepEqual(agent.refused, [], "it tried to leave loopback");
  });
}
