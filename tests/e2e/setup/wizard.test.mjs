import assert from "node:assert/strict";
import { test } from "node:test";
import {
  getServerInfo,
  DOWN,
  ENTER,
  INTERRUPT,
  createHome,
  createMockServer,
  runInTerminal,
  createRawClient,
} from "../../support/index.mjs";

const SECRET = "correct-horse-battery-staple";

test("the wizard adds a local server, and moves its token to the store", async (t) => {
  const home = createHome(t);
  const { entry } = await createMockServer(home);
  const { code, screen } = await runInTerminal(home, "mcp add", [
    ["scope", ENTER],
    ["name", `m${ENTER}`],
    ["type", ENTER],
    ["command", `${entry.command} ${entry.args.join(" ")} 'two words'${ENTER}`],
    ["variable", `API_TOKEN${ENTER}`],
    ["value", SECRET + ENTER],
    ["variable", ENTER],
    ["add", ENTER],
  ]);
  assert.equal(code, 0, screen);
  const { env, args } = await getServerInfo(await createRawClient(home));
  assert.deepEqual([env.API_TOKEN, args], [SECRET, ["two words"]]);
  assert.deepEqual(home.filesWith(SECRET), []);
  assert.ok(!screen.includes(SECRET));
});

test("the wizard adds a remote server", async (t) => {
  const home = createHome(t);
  const { url } = await createMockServer(home, { transport: "http" });
  const { code, screen } = await runInTerminal(home, "mcp add", [
    ["scope", ENTER],
    ["name", `m${ENTER}`],
    ["type", DOWN + ENTER],
    ["url", url + ENTER],
    ["header", ENTER],
    ["add", ENTER],
  ]);
  assert.equal(code, 0, screen);
  await home.runExpectSuccess("mcp call mcp.m.echo");
});

test("an interrupted wizard writes nothing", async (t) => {
  const home = createHome(t);
  const before = home.read(home.configFile);
  const { code } = await runInTerminal(home, "mcp add", [
    ["scope", ENTER],
    ["name", INTERRUPT],
  ]);
  assert.notEqual(code, 0);
  assert.equal(home.read(home.configFile), before);
});

test("secrets set asks on a terminal, and does not show what is typed", async (t) => {
  const home = createHome(t);
  home.serve({ m: await createMockServer(home, {}, { env: { TOKEN: "${secret:token}" } }) });
  const { code, screen } = await runInTerminal(home, "secrets set token", [["token", SECRET + ENTER]]);
  assert.equal(code, 0, screen);
  assert.ok(!screen.includes(SECRET));
  assert.equal((await getServerInfo(await createRawClient(home))).env.TOKEN, SECRET);
});
