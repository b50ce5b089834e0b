// The official servers, unmodified, behind the official clients.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { ElicitRequestSchema, CreateMessageRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import {
  ERAS,
  Home,
  createHome,
  withTimeout,
  POSTERN,
  PYTHON,
  realServers,
  REVISION,
  connectSdkClient,
  getResultText,
} from "../../support/index.mjs";

test("as a new user: add the filesystem server, read a file, be refused a write, and see both calls", async (t) => {
  const home = createHome(t);
  home.configure({ profile: { default: { ask_timeout: 0 } } });
  const note = home.write("files/note.txt", "hello");
  const { command, args } = realServers.filesystem(home.path("files"));
  await home.runExpectSuccess(["mcp", "add", "files", "--", command, ...args]);

  const client = await connectSdkClient(home, { args: ["--wait"] });
  assert.equal(
    getResultText(await client.callTool({ name: "files__read_text_file", arguments: { path: note } })),
    "hello",
  );
  assert.equal(
    (await client.callTool({ name: "files__write_file", arguments: { path: note, content: "gone" } })).isError,
    true,
  );
  assert.equal(fs.readFileSync(note, "utf8"), "hello");
  assert.deepEqual(
    (await home.json("audit list")).map((row) => `${row.tool} ${row.outcome}`),
    ["mcp.files.write_file refused", "mcp.files.read_text_file ok"],
  );
});

for (const era of ERAS) {
  describe(`${era} clients`, () => {
    let home, http, calls;

    before(async () => {
      home = new Home();
      const note = home.write("repo/note.txt", "hello");
      const repo = home.path("repo");
      execFileSync("git", ["init", "--quiet", repo], { env: home.env });
      const [streamable, sse] = await Promise.all(
        ["streamableHttp", "sse"].map((kind) => realServers.remoteEverything(home, kind)),
      );
      // It adds tools once it knows what its client can do.
      const changing = (entry) => ({ ...entry, review_changes: false });
      const everything = {
        local: changing(realServers.everything()),
        streamable: changing(streamable),
        sse: changing(sse),
      };
      home.serve({
        ...everything,
        files: realServers.filesystem(repo),
        git: realServers.git(repo),
        time: realServers.time(),
      });
      http = await home.json("token create test");
      // The first caller's era is the one that the Python servers are spoken to in.
      await (await connectSdkClient(home, { era, args: ["--wait"] })).listTools();

      calls = [
        ["files__read_text_file", { path: note }, /^hello$/],
        ["git__git_status", { repo_path: repo }, /note\.txt/],
        ["time__convert_time", { source_timezone: "UTC", time: "12:00", target_timezone: "Asia/Tokyo" }, /T21:00/],
        ...Object.keys(everything).flatMap((name) => [
          [`${name}__get_sum`, { a: 2, b: 3 }, /is 5/],
          [`${name}__get_structured_content`, { location: "Chicago" }, /temperature/],
          [`${name}__trigger_elicitation_request`, {}, /Ada/],
          [`${name}__trigger_sampling_request`, { prompt: "hi" }, /sampled/],
        ]),
      ];
    });
    after(() => home.close());

    function check(tools, results) {
      for (const [index, [name, , expected]] of calls.entries()) {
        assert.ok(tools.includes(name), `${name} is listed`);
        assert.match(getResultText(results[index]), expected, name);
      }
    }

    function prepare(client) {
      const [elicit, sample] =
        era === "modern"
          ? ["elicitation/create", "sampling/createMessage"]
          : [ElicitRequestSchema, CreateMessageRequestSchema];
      client.setRequestHandler(elicit, () => ({ action: "accept", content: { name: "Ada" } }));
      client.setRequestHandler(sample, () => ({
        role: "assistant",
        model: "none",
        content: { type: "text", text: "sampled" },
      }));
    }

    for (const via of ["stdio", "http"]) {
      test(`TypeScript over ${via}`, async () => {
        const client = await connectSdkClient(home, {
          era,
          http: via === "http" && http,
          capabilities: { elicitation: {}, sampling: {} },
          prepare,
        });
        const tools = (await client.listTools()).tools.map(({ name }) => name);
        const results = [];
        for (const [name, args] of calls) results.push(await client.callTool({ name, arguments: args }));
        check(tools, results);

        const prompt = await client.getPrompt({ name: "sse__args_prompt", arguments: { city: "Oslo" } });
        assert.match(prompt.messages[0].content.text, /Oslo/);
        const ref = { type: "ref/prompt", name: "local__completable_prompt" };
        assert.deepEqual(
          (await client.complete({ ref, argument: { name: "department", value: "Eng" } })).completion.values,
          ["Engineering"],
        );
        const [{ uri }] = (await client.listResources()).resources;
        assert.ok((await client.readResource({ uri })).contents[0].text);
      });

      test(`Python over ${via}`, async () => {
        const target = via === "http" ? { url: new URL(`/t/${http.token}/mcp`, http.url) } : { command: POSTERN };
        const job = {
          mode: era === "modern" ? "auto" : "legacy",
          calls: calls.map(([name, args]) => [name, args]),
          ...target,
        };
        const python = home.spawn(PYTHON, [
          path.join(import.meta.dirname, "../../support/python_client.py"),
          JSON.stringify(job),
        ]);
        const { code, stdout, output } = await withTimeout(python.ended, "the Python client");
        assert.equal(code, 0, output);
        const { revision, tools, results } = JSON.parse(stdout);
        assert.equal(revision, REVISION[era]);
        check(tools, results);
      });
    }
  });
}
