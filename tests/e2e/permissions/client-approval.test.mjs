// `approve_in_client`: when a client may answer its own approval request through elicitation.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { ERAS, createHome, createMockServer, Project, createRawClient } from "../../support/index.mjs";

/** For calls that are expected to stay unanswered. */
const SHORT_ASK_TIMEOUT_SECONDS = 1;

/** Connects a client that accepts every elicitation, and appends each to `elicitations`. */
async function connectAcceptingClient(home, { transport, era, profile = "default", workspace = home.folder("work") }) {
  const scopeFlags = ["--profile", profile, "--workspace", workspace];
  const elicitations = [];
  const client = await createRawClient(home, {
    era,
    args: scopeFlags,
    http: transport === "http" && (await home.json(["token", "create", "script", ...scopeFlags])),
    capabilities: { elicitation: {} },
    answer(request) {
      elicitations.push(request);
      return { action: "accept", content: { allow: true } };
    },
  });
  return { client, elicitations };
}

describe("a write", { concurrency: 2 }, () => {
  for (const era of ERAS) {
    for (const { transport, setting, isElicited } of [
      { transport: "stdio", setting: undefined, isElicited: true },
      { transport: "stdio", setting: false, isElicited: false },
      { transport: "http", setting: undefined, isElicited: false },
      { transport: "http", setting: true, isElicited: true },
    ]) {
      const ability = isElicited ? "can" : "cannot";
      test(`${ability} be approved by a ${era} ${transport} client with approve_in_client ${setting ?? "unset"}`, async (t) => {
        const home = createHome(t);
        const server = await createMockServer(home);
        const profile = { approve_in_client: setting, ask_timeout: isElicited ? 600 : SHORT_ASK_TIMEOUT_SECONDS };
        home.serve({ m: server }, { profile: { default: profile } });
        const { client, elicitations } = await connectAcceptingClient(home, { transport, era });

        await client.call("m__write");
        const expectedCount = isElicited ? 1 : 0;
        assert.equal(server.calls("write").length, expectedCount);
        assert.equal(elicitations.length, expectedCount);
        const [row] = await home.json("audit list");
        assert.deepEqual([row.decision, row.outcome], ["ask", isElicited ? "ok" : "missed"]);
      });
    }
  }
});

for (const { transport, setting } of [
  { transport: "stdio", setting: undefined },
  { transport: "http", setting: true },
]) {
  describe(`a ${transport} client with approve_in_client ${setting ?? "unset"}`, { concurrency: 2 }, () => {
    async function createProject(t) {
      const home = createHome(t);
      const profile = { level: "ask-writes", approve_in_client: setting, ask_timeout: SHORT_ASK_TIMEOUT_SECONDS };
      const project = new Project(home, { profile });
      const connection = await connectAcceptingClient(home, { transport, profile: "coder", workspace: project.dir });
      return { home, project, ...connection };
    }

    test("cannot approve reading a key file", async (t) => {
      const { home, project, client, elicitations } = await createProject(t);
      project.write(".env", "PASSWORD=contents-of-the-key-file\n");
      await client.failure("fs_read", { path: ".env" });
      assert.deepEqual(elicitations, []);
      assert.equal((await home.json("audit list"))[0].outcome, "missed");
    });

    test("cannot approve a push", async (t) => {
      const { home, project, client, elicitations } = await createProject(t);
      const remoteDirectory = home.path("remote.git");
      project.git("init", "--quiet", "--bare", remoteDirectory);
      project.git("remote", "add", "origin", remoteDirectory);
      await client.failure("git_push");
      assert.deepEqual(elicitations, []);
      assert.equal(project.git("--git-dir", remoteDirectory, "for-each-ref"), "");
      assert.equal((await home.json("audit list"))[0].outcome, "missed");
    });
  });
}
