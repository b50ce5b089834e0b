import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, test } from "node:test";
import {
  waitForBlockedHostRecord,
  sendCommand,
  createHome,
  createMockServer,
  waitForApproval,
  withTimeout,
  Project,
  createRawClient,
  connectSdkClient,
  serveHttp,
  getResultText,
  waitUntil,
} from "../../support/index.mjs";

const PRIVATE = "not for the agent";

async function start(t, options) {
  const home = createHome(t);
  const project = new Project(home, options);
  return { home, project, client: await project.client() };
}

const numbered = (count, prefix = "line") => Array.from({ length: count }, (_, n) => `${prefix} ${n}`);

/** Follows each "call again" to the end, and gives the parts without their notes. */
async function allParts(client, name, args) {
  const parts = [];
  for (let offset; ;) {
    const text = await client.text(name, { ...args, offset });
    const note = /\n\n?\[[^\n]*offset = (\d+)\.\]$/.exec(text);
    parts.push(text.slice(0, note?.index));
    if (!note) return parts;
    offset = Number(note[1]);
  }
}

test("a real client fixes a failing test with the built-ins alone, and commits", async (t) => {
  const home = createHome(t);
  const project = new Project(home, {
    files: {
      "src/sum.mjs": "export const sum = (a, b) => a - b;\n",
      "check.mjs":
        'import assert from "node:assert";\nimport { sum } from "./src/sum.mjs";\nassert.equal(sum(2, 3), 5);\n',
    },
  });
  const client = await connectSdkClient(home, { args: ["--profile", "coder"], cwd: project.dir });
  const call = (name, args = {}) => client.callTool({ name, arguments: args });
  const text = async (name, args) => {
    const result = await call(name, args);
    assert.ok(!result.isError, getResultText(result));
    return getResultText(result);
  };

  const failed = await call("shell_run", { command: "node check.mjs" });
  assert.equal(failed.isError, true);
  assert.match(getResultText(failed), /-1 == 5/);
  const [path] = (await text("search_text", { pattern: "const sum" })).split(":");
  assert.match(await text("fs_read", { path }), /a - b/);
  await text("fs_edit", { path, old: "a - b", new: "a + b" });
  await text("shell_run", { command: "node check.mjs" });
  assert.match(await text("git_diff"), /^\+.*a \+ b/m);
  await text("git_commit", { message: "Add in sum" });

  assert.equal(project.git("log", "-1", "--format=%an: %s", "--name-only"), "Ada: Add in sum\n\nsrc/sum.mjs\n");
  assert.equal(project.git("status", "--short"), "");
  await home.recorded("git.commit", "ok");
});

describe("the gate", () => {
  test("a profile gets the groups that it names, under its levels", async (t) => {
    const { home, project, client } = await start(t);
    const groups = {
      fs: "read list write edit",
      search: "text files",
      shell: "run",
      git: "status diff log show commit branch",
      web: "fetch request",
      skill: "list load",
      gateway: "status servers permissions",
    };
    const all = Object.entries(groups).flatMap(([group, names]) => names.split(" ").map((name) => `${group}_${name}`));
    const listed = await client.tools();
    for (const name of all) assert.ok(listed.includes(name), name);
    assert.deepEqual(await (await createRawClient(home, { cwd: project.dir })).tools(), []);

    project.configure({ builtins: ["fs"], level: "deny-writes" });
    await waitUntil(async () => (await client.tools()).sort().join() === "fs_list,fs_read");
    await client.request("tools/call", { name: "fs_write", arguments: { path: "a", content: "" } });
    await home.recorded("fs.write", "refused");
    assert.ok(!project.has("a"));
  });

  test("a rule on a path is judged where the path really leads", async (t) => {
    const rules = [{ tool: "fs.*", then: "deny", when: [{ arg: "path", inside: "${workspace}/private" }] }];
    const { project, client } = await start(t, { files: { "private/a": PRIVATE, b: "open" }, profile: { rules } });
    fs.symlinkSync("private", project.path("link"));
    for (const path of ["private/a", "link/a", "x/../private/a"]) await client.failure("fs_read", { path });
    assert.equal(await client.text("fs_read", { path: "b" }), "open");
  });

  test("a caller with no workspace is told so", async (t) => {
    const home = createHome(t);
    const client = await new Project(home).client({ cwd: home.dir });
    const calls = { fs_list: {}, search_files: { glob: "*" }, shell_run: { command: "ls" }, git_status: {} };
    for (const [name, args] of Object.entries(calls)) assert.match(await client.failure(name, args), /workspace/);
  });

  test("gateway says what the caller has, may do, and was refused", async (t) => {
    const home = createHome(t);
    const [project, { entry }] = [new Project(home), await createMockServer(home)];
    project.configure(
      { servers: ["mcp.near"], hosts: ["docs.invalid"], levels: { "fs.write": "ask", "mcp.near.write": "deny" } },
      { mcp_servers: { near: entry, far: entry } },
    );
    const client = await project.client();
    const json = async (name, args) => JSON.parse(await client.text(`gateway_${name}`, args));

    const { profile, workspace, hosts, sandbox } = await json("status");
    assert.deepEqual([profile, workspace, hosts, sandbox], ["coder", project.dir, ["docs.invalid"], "standard"]);
    const servers = (await json("servers")).map(({ name }) => name);
    assert.deepEqual(servers, ["near"]);

    await client.failure("fs_write", { path: "a", content: "" });
    const { tools, recently_refused } = await waitUntil(async () => {
      const permissions = await json("permissions");
      return permissions.recently_refused.length && permissions;
    });
    assert.ok(tools.allow.includes("fs_read") && tools.ask.includes("fs_write"));
    assert.doesNotMatch(JSON.stringify(tools), /near__write|far__/);
    assert.equal(recently_refused[0].tool, "fs.write");
    const one = await json("permissions", { tool: "fs_read", arguments: { path: ".env" } });
    assert.equal(one.decision, "ask");
    assert.match(one.reason, /secrets/);
  });
});

describe("fs", () => {
  test("reads, lists, writes and edits", async (t) => {
    const { project, client } = await start(t, { files: { "a.txt": "one\ntwo\ntwo\n", "b.bin": "\0\x01" } });
    await client.text("fs_write", { path: "new/deep/é.txt", content: "héllo" });
    assert.equal(project.read("new/deep/é.txt"), "héllo");
    assert.equal(await client.text("fs_list", { path: "." }), ".git/\na.txt\nb.bin\nnew/");
    assert.match(await client.text("fs_read", { path: project.path("a.txt"), offset: 2, limit: 1 }), /^two\n\n\[/);

    assert.match(await client.failure("fs_edit", { path: "a.txt", old: "two", new: "2" }), /2 times/);
    for (const old of ["three", ""]) await client.failure("fs_edit", { path: "a.txt", old, new: "3" });
    await client.text("fs_edit", { path: "a.txt", old: "one", new: "$1" });
    assert.equal(project.read("a.txt"), "$1\ntwo\ntwo\n");

    execFileSync("mkfifo", [project.path("pipe")]);
    for (const path of ["missing", "new", "b.bin", "pipe", "a\0b"]) await client.failure("fs_read", { path });
    assert.match(await client.failure("fs_read", {}), /path/);
  });

  test("a write is atomic, and keeps line ends, mode and links", async (t) => {
    const { project, client } = await start(t);
    const file = project.write("run.bat", "one\r\ntwo\r\n", 0o750);
    fs.symlinkSync("run.bat", project.path("link"));
    const reader = fs.openSync(file);
    t.after(() => fs.closeSync(reader));

    await client.text("fs_edit", { path: "run.bat", old: "one\ntwo", new: "1\n2" });
    assert.equal(project.read("run.bat"), "1\r\n2\r\n");
    await client.text("fs_write", { path: "link", content: "a\nb\n" });
    assert.equal(project.read("run.bat"), "a\r\nb\r\n");
    assert.equal(fs.statSync(file).mode & 0o777, 0o750);
    assert.equal(fs.readlinkSync(project.path("link")), "run.bat");
    assert.equal(fs.readFileSync(reader, "utf8"), "one\r\ntwo\r\n");
    assert.deepEqual(fs.readdirSync(project.dir), [".git", "link", "run.bat"]);
  });

  test("calls that come together lose nothing", async (t) => {
    const lines = numbered(20).map((line) => `${line};`);
    const { project, client } = await start(t, { files: { a: lines.join("") } });
    await Promise.all(lines.map((old) => client.text("fs_edit", { path: "a", old, new: old.toUpperCase() })));
    assert.equal(project.read("a"), lines.join("").toUpperCase());
    await Promise.all(lines.map((name) => client.text("fs_write", { path: `a.d/b/c/d/${name}`, content: "" })));
    assert.equal(fs.readdirSync(project.path("a.d/b/c/d")).length, 20);
  });

  test("long output is cut, and says how to get the rest", async (t) => {
    const lines = numbered(3000, "a line of some length, with an é,");
    const { client } = await start(t, { files: { long: lines.join("\n") } });
    const read = await allParts(client, "fs_read", { path: "long" });
    const found = await allParts(client, "search_text", { pattern: "é, \\d{1,3}$" });
    const shown = await allParts(client, "git_show", { revision: "HEAD:long" });
    for (const parts of [read, found, shown]) assert.ok(parts.length > 1);
    assert.deepEqual(read.join("\n").split("\n"), lines);
    assert.deepEqual(
      found.join("\n").split("\n"),
      lines.slice(0, 1000).map((line, at) => `long:${at + 1}:${line}`),
    );
    assert.equal(shown.join(""), lines.join("\n"));
  });

  test("`..`, absolute paths and links do not lead out, but the profile's folders are in reach", async (t) => {
    const { home, project, client } = await start(t, { profile: { folders: ["~/notes"] } });
    home.write("notes/a", "a note");
    home.write("project-other/a", PRIVATE);
    fs.symlinkSync("../project-other", project.path("folder"));
    fs.symlinkSync(home.path("project-other/a"), project.path("file"));
    fs.symlinkSync("../project-other/new", project.path("dangling"));

    const paths = ["../project-other/a", home.path("project-other/a"), "~/project-other/a", "folder/a", "file"];
    for (const path of [...paths, "dangling", "folder/new", "missing/../../project-other/a", "missing/../file"]) {
      await client.failure("fs_read", { path });
      await client.failure("fs_write", { path, content: "changed" });
      await client.failure("fs_edit", { path, old: "agent", new: "changed" });
      await client.failure("search_text", { path, pattern: "agent" });
    }
    for (const path of ["..", "folder", "/"]) assert.match(await client.failure("fs_list", { path }), /outside/);
    assert.equal(await client.text("search_text", { pattern: "agent" }), "Nothing matches.");
    assert.equal(await client.text("search_files", { glob: "../project-other/*" }), "Nothing matches.");
    assert.deepEqual(fs.readdirSync(home.path("project-other")), ["a"]);
    assert.equal(home.read("project-other/a"), PRIVATE);

    assert.equal(await client.text("fs_read", { path: "../notes/a" }), "a note");
    await client.text("fs_write", { path: "~/notes/b", content: "another" });
    assert.match(await client.text("search_text", { path: "~/notes", pattern: "another" }), /notes\/b:1:/);
  });

  test("a folder that is swapped for a link during calls does not lead out", async (t) => {
    const { home, project, client } = await start(t);
    home.write("outside/a", PRIVATE);
    const swapping = `const fs = require("node:fs");
      const steps = [
        () => (fs.mkdirSync("swapped"), fs.writeFileSync("swapped/a", "inside")),
        () => fs.symlinkSync("../outside", "swapped"),
      ];
      console.log("swapping");
      for (;;) for (const step of steps) try { fs.rmSync("swapped", { recursive: true, force: true }); step() } catch {}`;
    const swapper = home.spawn(process.execPath, ["-e", swapping], { cwd: project.dir });
    await waitUntil(() => swapper.output());
    for (let round = 0; round < 100; round++) {
      const results = await Promise.all([
        client.call("fs_read", { path: "swapped/a" }),
        client.call("search_text", { pattern: "." }),
        client.call("fs_edit", { path: "swapped/a", old: "agent", new: "changed" }),
        client.call("fs_write", { path: "swapped/b", content: "" }),
      ]);
      assert.ok(!JSON.stringify(results).includes(PRIVATE));
    }
    assert.deepEqual(fs.readdirSync(home.path("outside")), ["a"]);
    assert.equal(home.read("outside/a"), PRIVATE);
  });

  test("reading a key file asks, and search skips it", async (t) => {
    const { home, project, client } = await start(t, { files: { ".env.example": "KEY=" } });
    const keys = [".env", "app/.env.local", "id_ed25519", "tls/server.pem"];
    for (const path of keys) project.write(path, `KEY=${PRIVATE}`);
    fs.symlinkSync(".env", project.path("settings"));
    for (const path of [...keys, "settings", ".env/."]) {
      assert.match(await client.failure("fs_read", { path }), /secrets/);
      assert.ok(!getResultText(await client.call("search_text", { path, pattern: "KEY" })).includes(PRIVATE));
    }
    assert.equal(await client.text("search_text", { pattern: "KEY" }), ".env.example:1:KEY=");
    assert.match(await client.failure("search_text", { path: ".env", pattern: "KEY" }), /secrets/);

    project.configure({ ask_timeout: 600, hosts: ["changed.invalid"] });
    await waitUntil(async () => (await client.text("gateway_status")).includes("changed.invalid"));
    const reading = client.text("fs_read", { path: ".env" });
    await home.runExpectSuccess(`approvals allow ${(await waitForApproval(home)).id}`);
    assert.equal(await reading, `KEY=${PRIVATE}`);
    const writing = client.text("fs_write", { path: "new/.env", content: PRIVATE });
    await home.runExpectSuccess(`approvals allow ${(await waitForApproval(home)).id}`);
    await writing;
    await home.recorded("fs.write", "ok");
    assert.ok(!(await home.runExpectSuccess("audit export")).includes(PRIVATE));
  });

  test("with the whole home folder granted, credentials and Postern's own files stay out of reach", async (t) => {
    const { home, client } = await start(t, { profile: { folders: ["~"] } });
    for (const name of [".ssh/config", ".aws/config", ".postern/note"]) {
      home.write(name, PRIVATE);
      await client.failure("fs_read", { path: `~/${name}` });
      await client.failure("fs_write", { path: `~/${name}`, content: "" });
    }
    await client.failure("fs_list", { path: home.data });
    await client.failure("fs_write", { path: "~/.bashrc", content: "" });
    home.write("notes.txt", "for the agent");
    const found = await client.text("search_text", { path: "~", pattern: "the agent" });
    assert.equal(found, `${home.path("notes.txt")}:1:for the agent`);
  });
});

describe("search", () => {
  test("finds text and files, and honours ignore files", async (t) => {
    const files = {
      ".gitignore": "build/\n",
      ".ignore": "*.log\n",
      ".github/ci.yml": "needle",
      "src/a.rs": "hay\r\nneedle\r\n",
      "src/b.ts": "Needle",
      "src/c.bin": "\0needle",
      "src/d.log": "needle",
      "build/e.rs": "needle",
    };
    const { client } = await start(t, { files });
    const text = (args) => client.text("search_text", args);
    assert.equal(await text({ pattern: "^needle$" }), ".github/ci.yml:1:needle\nsrc/a.rs:2:needle");
    assert.equal(await text({ pattern: "(?i)needle", glob: "*.ts" }), "src/b.ts:1:Needle");
    for (const path of ["src", "src/a.rs"]) assert.equal(await text({ pattern: "needle", path }), "src/a.rs:2:needle");
    for (const glob of ["*.rs", "**/*.rs", "src/*.rs"])
      assert.equal(await client.text("search_files", { glob }), "src/a.rs");
    assert.match(await client.failure("search_text", { pattern: "(" }), /pattern/);
    assert.match(await client.failure("search_files", { glob: "[" }), /glob/);
  });

  test("a .gitignore above the repository hides nothing in it", async (t) => {
    const { home, client } = await start(t, { files: { a: "needle" } });
    home.write(".gitignore", "*\n");
    assert.equal(await client.text("search_text", { pattern: "needle" }), "a:1:needle");
  });
});

describe("shell", () => {
  /** A line that leaves sleepers in the background and in a session of their own, and how to count them. */
  function sleepers(home) {
    const name = `${home.dir}/sleeper`;
    fs.symlinkSync("/bin/sleep", name);
    const lines = () => execFileSync("ps", ["-eww", "-o", "args="], { encoding: "utf8" }).split("\n");
    return {
      line: `(${name} 600 &); setsid ${name} 600 & trap '' TERM; ${name} 600 &`,
      count: () => lines().filter((line) => line.startsWith(name)).length,
    };
  }

  test("gives both streams and the exit code, and none of the caller's variables", async (t) => {
    const home = createHome(t, { API_TOKEN: PRIVATE });
    const project = new Project(home, { profile: { env: { MODE: "test" } } });
    const client = await project.client();
    assert.equal(await client.sh("cat; echo $PWD $MODE $API_TOKEN"), `${project.dir} test\n`);
    assert.match(await client.failure("shell_run", { command: "echo wrong >&2; exit 3" }), /^wrong\n.*exited with 3/s);
    assert.match(await client.failure("shell_run", { command: ":", timeout: -1 }), /timeout/);
  });

  test("long output keeps its start and end, and a later command finds all of it", async (t) => {
    const { client } = await start(t);
    const text = await client.sh("seq 100000");
    assert.ok(text.length < 60_000 && text.startsWith("1\n2\n") && text.endsWith("\n100000\n"));
    await client.sh(`seq 100000 | cmp - ${/\$TMPDIR\/\S+txt/.exec(text)[0]}`);
  });

  test("reports progress, and cancelling ends the whole tree", async (t) => {
    const { home, client } = await start(t);
    const { line, count } = sleepers(home);
    const { id } = client.begin("tools/call", {
      name: "shell_run",
      arguments: { command: `${line} echo compiling; wait` },
      _meta: { progressToken: "build" },
    });
    await waitUntil(() =>
      client.seen("progress").some((p) => p.progressToken === "build" && p.message === "compiling"),
    );
    await waitUntil(() => count() === 3);
    await client.cancel(id);
    await waitUntil(() => count() === 0);
    await home.recorded("shell.run", "cancelled");
  });

  test("nothing outlives a command that ends or runs out of time", async (t) => {
    const { home, client } = await start(t);
    const { line, count } = sleepers(home);
    assert.match(await client.failure("shell_run", { command: `${line} wait`, timeout: 0.5 }), /timeout/);
    await waitUntil(() => count() === 0);
    assert.equal(await client.sh(`${line} echo done`), "done\n");
    await waitUntil(() => count() === 0);
  });
});

describe("git", () => {
  test("status, diff, log, show, commit and branch", async (t) => {
    const { project, client } = await start(t, { files: { a: "one\n", gone: "" } });
    await client.text("git_branch", { name: "topic" });
    project.write("a", "two\n");
    project.write("b", "new\n");
    fs.rmSync(project.path("gone"));
    assert.equal(await client.text("git_status"), "## topic\n M a\n D gone\n?? b\n");
    assert.match(await client.text("git_diff", { path: "a" }), /^-one\n\+two$/m);
    await client.text("git_commit", { message: "--Only a", paths: ["a"] });
    assert.equal(project.git("status", "--short"), " D gone\n?? b\n");
    await client.text("git_commit", { message: "The rest" });
    assert.equal(project.git("status", "--short"), "");

    assert.match(await client.text("git_log", { limit: 2 }), /^\w+ \S+ Ada: The rest\n\w+ \S+ Ada: --Only a\n$/);
    assert.match(await client.text("git_show"), /The rest.*\+new/s);
    assert.equal(await client.text("git_show", { revision: "main:a" }), "one\n");
    await client.text("git_branch", { name: "main" });
    assert.equal(await client.text("git_branch"), "* main\n  topic\n");
    assert.equal(project.read("a"), "one\n");

    for (const name of ["git_diff", "git_log", "git_show"])
      assert.match(await client.failure(name, { revision: "--output=out" }), /not a revision/);
    await client.failure("git_diff", { path: "../.gitconfig" });
  });

  for (const sandbox of ["standard", "off"]) {
    test(`reading runs nothing that the repository's config names (sandbox ${sandbox})`, async (t) => {
      const files = { ".gitattributes": "a filter=own diff=own\n", a: "one\n" };
      const { home, project, client } = await start(t, { files, profile: { sandbox } });
      // In the sandbox it could leave no file, but its complaint would show.
      const program = project.write("program", `#!/bin/sh\necho IT RAN >&2\ntouch ${home.path("ran")}\n`, 0o755);
      const keys = `core.fsmonitor core.pager diff.external diff.own.command diff.own.textconv filter.own.clean
        filter.own.smudge gpg.program`;
      for (const key of keys.split(/\s+/)) project.git("config", "--file", ".git/included", key, program);
      project.git("config", "include.path", "included");
      fs.symlinkSync(program, project.path(".git/hooks/post-index-change"));
      project.write("a", "two\n");

      for (const name of ["status", "diff", "log", "show"])
        assert.doesNotMatch(await client.text(`git_${name}`), /IT RAN/);
      assert.match(await client.text("git_diff"), /^\+two$/m);
      assert.ok(!project.has("../ran"));
      project.git("diff");
      assert.ok(project.has("../ran"), "plain git does run it");
    });
  }

  test("a tracked key file is not shown without asking", async (t) => {
    const { project, client } = await start(t, { files: { ".env": "KEY=committed\n", a: "one\n" } });
    project.write(".env", "KEY=changed\n");
    project.write("a", "two\n");
    await client.failure("git_diff", { path: ".env" });
    for (const revision of ["HEAD:.env", ":.env", ":0:.env", "HEAD@{2030-01-01 00:00}:.env"]) {
      assert.match(await client.failure("git_show", { revision }), /secrets/, revision);
    }
    for (const name of ["git_diff", "git_show"]) assert.doesNotMatch(await client.text(name), /KEY=/);
  });

  test("a commit of everything leaves out key files", async (t) => {
    const { project, client } = await start(t);
    project.write(".env", PRIVATE);
    for (const paths of [undefined, ["."]]) {
      project.write("a", `${paths}`);
      await client.text("git_commit", { message: "All", paths });
      assert.equal(project.git("ls-files"), "a\n");
    }
  });

  test("commits in a workspace that is one folder of its repository", async (t) => {
    const project = new Project(createHome(t), { files: { "app/a": "one\n" } });
    const client = await project.client({ args: ["--profile", "coder", "--workspace", project.path("app")] });
    await client.text("fs_write", { path: "a", content: "two\n" });
    await client.text("git_commit", { message: "Two" });
    assert.equal(project.git("show", "HEAD:app/a"), "two\n");
  });

  for (const sandbox of ["standard", "strict"]) {
    test(`commits as the user whose .gitconfig is a link to their dotfiles (sandbox ${sandbox})`, async (t) => {
      const { home, project, client } = await start(t, { profile: { sandbox } });
      fs.renameSync(home.path(".gitconfig"), `${home.folder("dotfiles")}/git`);
      fs.symlinkSync(home.path("dotfiles/git"), home.path(".gitconfig"));
      project.write("a", "");
      await client.text("git_commit", { message: "Add a" });
      assert.equal(project.git("log", "-1", "--format=%an: %s"), "Ada: Add a\n");
    });
  }
});

describe("web", () => {
  /** A site that answers from `pages`, each `[status, headers, body]`, and notes what it was sent. */
  async function site(home, pages) {
    const requests = [];
    const url = await serveHttp(home, async (request, response) => {
      const body = Buffer.concat(await request.toArray()).toString();
      requests.push({ method: request.method, headers: request.headers, body });
      const [status, headers, text] = pages[request.url] ?? [404, {}, "no such page"];
      response.writeHead(status, headers).end(text);
    });
    const { origin, host, port } = new URL(url);
    return { origin, host, port, requests };
  }
  const html = (body) => [200, { "content-type": "text/html" }, body];
  const redirect = (location) => [307, { location }];
  const granting = (home, ...sites) =>
    new Project(home, { profile: { hosts: sites.map(({ host }) => host) } }).client();

  test("fetch gives Markdown, in parts, and request gives all of the reply", async (t) => {
    const home = createHome(t);
    const long = "é".repeat(60_000);
    const docs = await site(home, {
      "/": html('<script>hidden()</script><h1>Title</h1><p>See <a href="/more">more</a></p>'),
      "/long": [200, {}, long],
      "/items": [201, { "x-id": "7" }, '{"ok":true}'],
    });
    const client = await granting(home, docs);
    assert.equal(await client.text("web_fetch", { url: docs.origin }), "# Title\n\nSee [more](/more)");
    assert.equal((await allParts(client, "web_fetch", { url: `${docs.origin}/long` })).join(""), long);
    assert.match(await client.failure("web_fetch", { url: `${docs.origin}/missing` }), /404/);
    await client.failure("web_fetch", { url: `file://${home.path(".gitconfig")}` });

    const sent = { method: "POST", url: `${docs.origin}/items`, headers: { "x-key": "k" }, body: "name=a" };
    assert.match(await client.text("web_request", sent), /^HTTP 201.*x-id: 7.*\{"ok":true\}$/s);
    const { method, headers, body } = docs.requests.at(-1);
    assert.deepEqual([method, headers["x-key"], body], ["POST", "k", "name=a"]);
  });

  test("a page that nests very deeply costs the service nothing", async (t) => {
    const home = createHome(t);
    const docs = await site(home, { "/": html(`${"<em>".repeat(20_000)}bottom`) });
    const client = await granting(home, docs);
    const { pid } = await home.json("status");
    assert.match((await allParts(client, "web_fetch", { url: docs.origin })).join(""), /bottom/);
    assert.equal((await home.json("status")).pid, pid);
  });

  test("a private address needs a grant of that very host, which a blocked call offers", async (t) => {
    const home = createHome(t);
    const local = await site(home, { "/": html("reached") });
    const client = await granting(home, { host: "*.invalid" }, await site(home, {}));
    for (const host of [local.host, `localhost:${local.port}`, `2130706433:${local.port}`])
      await client.failure("web_fetch", { url: `http://${host}/` });
    assert.deepEqual(local.requests, []);

    await sendCommand(home, "allow_blocked_host", { call: (await waitForBlockedHostRecord(home, local.host)).id });
    assert.equal(await client.text("web_fetch", { url: local.origin }), "reached");
  });

  test("every redirect is checked, and headers stay with their origin", async (t) => {
    const home = createHome(t);
    const [granted, other] = [await site(home, { "/": html("arrived") }), await site(home, {})];
    const first = await site(home, {
      "/granted": redirect(granted.origin),
      "/twice": redirect("/other"),
      "/other": redirect(other.origin),
      "/named": redirect("http://elsewhere.invalid/"),
      "/file": redirect(`file://${home.path(".gitconfig")}`),
      "/loop": redirect("/loop"),
    });
    const client = await granting(home, first, granted);
    const headers = { authorization: "Bearer k", "x-key": "k" };
    assert.match(await client.text("web_request", { url: `${first.origin}/granted`, headers }), /arrived/);
    for (const name of Object.keys(headers)) assert.equal(granted.requests[0].headers[name], undefined);
    for (const path of ["twice", "named", "file", "loop"])
      assert.match(await client.failure("web_fetch", { url: `${first.origin}/${path}` }), /redirects/);
    assert.deepEqual(other.requests, []);
  });

  test("under ask-writes, a host that is not granted asks", async (t) => {
    const { home, client } = await start(t, { profile: { level: "ask-writes", ask_timeout: 600 } });
    const { reply } = client.begin("tools/call", { name: "web_fetch", arguments: { url: "https://docs.invalid/" } });
    await home.runExpectSuccess(`approvals deny ${(await waitForApproval(home)).id}`);
    assert.equal((await withTimeout(reply, "the refusal")).result.isError, true);
  });
});

test("skills are the user's, and a workspace's once it is trusted", async (t) => {
  const skill = (name) => `---\nname: ${name}\ndescription: How to ${name}\n---\nSteps to ${name}.\n`;
  const { home, project, client } = await start(t, { files: { ".claude/skills/deploy/SKILL.md": skill("deploy") } });
  home.write(".claude/skills/review/SKILL.md", skill("review"));
  home.write(".claude/skills/review/list.md", "A checklist");
  home.write("outside/SKILL.md", skill("outside"));
  fs.symlinkSync(home.path("outside"), project.path(".claude/skills/linked"));

  assert.equal(await client.text("skill_list"), "review: How to review");
  assert.match(await client.text("skill_load", { name: "review" }), /Steps to review/);
  assert.equal(await client.text("skill_load", { name: "review", file: "list.md" }), "A checklist");
  await client.failure("skill_load", { name: "review", file: "../../../.gitconfig" });
  for (const name of ["deploy", "../../outside"]) await client.failure("skill_load", { name });

  await home.runExpectSuccess("trust --yes", { cwd: project.dir });
  await waitUntil(async () => (await client.text("skill_list")).includes("deploy"));
  assert.equal(await client.text("skill_list"), "deploy: How to deploy\nreview: How to review");
  assert.match(await client.text("skill_load", { name: "deploy" }), /Steps to deploy/);
});
