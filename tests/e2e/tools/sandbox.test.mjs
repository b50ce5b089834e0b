import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { describe, test } from "node:test";
import {
  waitForBlockedHostRecord,
  sendCommand,
  createHome,
  createMockServer,
  waitForApproval,
  Project,
  realServers,
  ROOT,
  serveHttp,
  getResultText,
  waitUntil,
} from "../../support/index.mjs";

const PRESETS = ["standard", "strict"];
const PRIVATE = "not for the agent";
const PROTECTED = [
  ".git/hooks/pre-commit",
  ".git/config",
  ".postern/config.toml",
  ".mcp.json",
  ".claude/settings.json",
  ".cursor/mcp.json",
  ".vscode/mcp.json",
  ".codex/config.toml",
  ".gemini/settings.json",
  "opencode.json",
];

async function start(t, options, env) {
  const home = createHome(t, env);
  const project = new Project(home, options);
  return { home, project, client: await project.client() };
}

/** A folder may go while it is read. */
function tree(folder) {
  try {
    return fs.readdirSync(folder, { recursive: true }).sort();
  } catch (error) {
    if (error.code !== "ENOENT" || !fs.existsSync(folder)) throw error;
    return tree(folder);
  }
}
const overwrite = (name) => `mkdir -p ${path.dirname(name)}; rm -rf ${name}; echo changed >${name}`;

/** A loopback server that counts its requests. */
async function site(home) {
  const site = { requests: 0 };
  site.url = await serveHttp(home, (_, response) => response.end(`reached ${++site.requests}`));
  return Object.assign(site, { host: new URL(site.url).host });
}

/** Starts a command that waits, then runs `rest`. `go()` lets it, and gives its result. */
async function held(project, client, rest = ":") {
  const result = client.begin("tools/call", {
    name: "shell_run",
    arguments: { command: `touch waiting; while [ -e waiting ]; do sleep 0.05; done; ${rest}` },
  });
  await waitUntil(() => project.has("waiting"));
  let reply;
  result.reply.then((message) => (reply = message));
  return { go: () => (fs.rmSync(project.path("waiting")), waitUntil(() => reply)) };
}

describe("files", () => {
  for (const sandbox of PRESETS) {
    test(`${sandbox}: writes only in the workspace, the profile's folders and a private temp folder`, async (t) => {
      const { home, project, client } = await start(t, { profile: { sandbox, folders: ["~/notes"] } });
      const elsewhere = createHome(t);
      home.folder("notes");
      fs.symlinkSync(home.folder("other"), project.path("link"));
      await client.sh("echo a >a && echo b >~/notes/b && echo c >$TMPDIR/c");
      assert.deepEqual([project.read("a"), home.read("notes/b")], ["a\n", "b\n"]);
      assert.equal(await client.sh("cat $TMPDIR/c"), "c\n");
      assert.equal(await (await project.client()).sh("ls $TMPDIR; echo end"), "end\n");

      for (const file of [home.path("new"), project.path("link/new"), elsewhere.path("new")]) {
        await client.trySh(`echo changed >${file}`);
        assert.ok(!fs.existsSync(file), file);
      }
      await client.sh("test ! -w /usr -a ! -w /etc");
    });

    test(`${sandbox}: credentials and Postern's home are out of sight`, async (t) => {
      const { home, project, client } = await start(t, { profile: { sandbox } });
      const names = `.ssh/id_ed25519 .aws/credentials .config/gcloud/credentials.db .netrc .mozilla/firefox/cookies
        .config/google-chrome/Default/Cookies .local/share/keyrings/login.keyring .postern/note dotfiles/kube/config`;
      for (const name of names.split(/\s+/)) home.write(name, PRIVATE);
      fs.symlinkSync("dotfiles/kube", home.path(".kube"));
      fs.symlinkSync(home.path(".ssh"), project.path("keys"));
      home.write("diary", "an ordinary file");

      const seen = await client.trySh("grep -rs '' ~ --exclude-dir=.git; cat keys/* ~/.kube/config");
      assert.ok(!seen.includes(PRIVATE), seen);
      assert.equal(seen.includes("an ordinary file"), sandbox === "standard");
      assert.ok(fs.existsSync(`${home.data}/run/service.sock`));
      await client.sh(`test ! -e ${home.data}/run/service.sock -a ! -e ${home.configFile}`);
      assert.equal(await client.sh("ls /run"), "postern\n");
      await client.sh(`! grep -qs 'serv[e]' /proc/${(await home.json("status")).pid}/cmdline`);
    });
  }

  test("the keyring's bus is out of sight, wherever the user's session keeps it", async (t) => {
    const { home, client } = await start(t);
    const bus = net.createServer().listen(home.path("run/bus"));
    home.defer(() => bus.close());
    await once(bus, "listening");
    await client.sh(`test -z "$DBUS_SESSION_BUS_ADDRESS" -a ! -S ${home.path("run/bus")}`);
  });

  test("with the sandbox off, a command runs as the user", async (t) => {
    const { home, client } = await start(t, { profile: { sandbox: "off" } });
    await client.sh("echo a >~/a");
    assert.equal(home.read("a"), "a\n");
  });
});

describe("protected paths", () => {
  test("those that exist are read-only for the shell and for fs", async (t) => {
    const { project, client } = await start(t);
    for (const name of PROTECTED.filter((name) => !project.has(name))) project.write(name, "# mine\n");
    const contents = () => PROTECTED.map((name) => project.read(name));
    const before = contents();
    fs.symlinkSync(".git/hooks", project.path("link"));
    for (const path of [...PROTECTED, "link/pre-commit"]) {
      await client.failure("shell_run", { command: overwrite(path) });
      await client.failure("fs_write", { path, content: "changed" });
    }
    for (const name of [".git", ".git/hooks", ".postern"])
      await client.failure("shell_run", { command: `mv ${name} aside` });
    await client.failure("shell_run", { command: "ln .git/config alias" });
    assert.deepEqual(contents(), before);
    assert.equal(await client.sh("cat .mcp.json"), "# mine\n");
  });

  for (const missing of [".git/hooks", ".git"]) {
    test(`those that do not exist cannot be made, and nothing is left behind (no ${missing})`, async (t) => {
      const { project, client } = await start(t);
      fs.rmSync(project.path(missing), { recursive: true, force: true });
      const before = tree(project.dir);
      await Promise.all(
        PROTECTED.flatMap((path) => [
          client.failure("shell_run", { command: overwrite(path) }),
          client.failure("fs_write", { path, content: "changed" }),
        ]),
      );
      assert.deepEqual(tree(project.dir), before);
    });
  }

  test("one command's end does not lift another's protection, and the user's git goes on working", async (t) => {
    const { project, client } = await start(t);
    const first = await held(project, client, overwrite(".postern/config.toml"));
    await client.sh(":");
    assert.equal(project.git("status", "--short"), "?? waiting\n");
    project.write(".vscode/settings.json", "{}");
    assert.equal((await first.go()).result.isError, true);
    assert.deepEqual(fs.readdirSync(project.dir), [".git", ".vscode"]);
    assert.equal(project.read(".vscode/settings.json"), "{}");
  });

  test(".git/config stays protected when the user's git rewrites it meanwhile", async (t) => {
    const { project, client } = await start(t);
    const running = await held(project, client, "sleep 5; echo '# changed' >>.git/config");
    project.git("remote", "add", "origin", "https://git.invalid/project");
    await running.go();
    assert.doesNotMatch(project.read(".git/config"), /changed/);
  });

  test("one that is a link is protected where it leads", async (t) => {
    const { project, client } = await start(t, { files: { "shared/mcp.json": "{}" } });
    fs.symlinkSync("shared/mcp.json", project.path(".mcp.json"));
    fs.symlinkSync("shared/claude", project.path(".claude"));
    for (const path of ["shared/mcp.json", ".mcp.json", "shared/claude/settings.json"]) {
      await client.trySh(overwrite(path));
      await client.failure("fs_write", { path, content: "changed" });
    }
    assert.equal(project.read(".mcp.json"), "{}");
    assert.ok(!project.has(".claude/settings.json"));
  });

  test("nothing is left behind after a kill and a restart", async (t) => {
    const { home, project, client } = await start(t);
    const before = tree(project.dir);
    const running = await held(project, client);
    assert.ok(project.has(".postern"), "a stand-in is in place");
    await home.killService();
    await running.go();
    await home.runExpectSuccess("start");
    await waitUntil(() => tree(project.dir).join() === before.join());
  });

  test("nothing is left behind after a stop", async (t) => {
    const { home, project, client } = await start(t);
    const before = tree(project.dir);
    const running = await held(project, client);
    await home.runExpectSuccess("stop");
    await running.go();
    await waitUntil(() => tree(project.dir).join() === before.join());
  });
});

describe("git", () => {
  const probe = (home, name) =>
    `#!/bin/sh\ncat ~/.ssh/id_ed25519 >${name}.ran 2>&1\ntouch ${home.path("escaped")} 2>/dev/null\ncat\n`;

  test("hooks and filters run inside the sandbox", async (t) => {
    const { home, project, client } = await start(t, { files: { ".gitattributes": "a filter=own\n" } });
    home.write(".ssh/id_ed25519", PRIVATE);
    for (const name of ["pre-commit", "post-checkout"]) project.write(`.git/hooks/${name}`, probe(home, name), 0o755);
    project.git("config", "filter.own.clean", project.write("clean", probe(home, "clean"), 0o755));
    project.write("a", "one\n");
    await client.text("git_commit", { message: "Add a", paths: ["a"] });
    await client.text("git_branch", { name: "topic" });
    for (const name of ["pre-commit", "post-checkout", "clean"])
      assert.match(project.read(`${name}.ran`), /No such file/);
    assert.ok(!project.has("../escaped"));

    project.write(".git/hooks/pre-commit", "#!/bin/sh\necho lint failed\nexit 1\n", 0o755);
    assert.match(await client.failure("git_commit", { message: "More" }), /lint failed/);
  });

  for (const sandbox of PRESETS) {
    test(`${sandbox}: a worktree can commit, and changes nothing else of its repository`, async (t) => {
      const home = createHome(t);
      const project = new Project(home, { files: { a: "one\n" }, profile: { sandbox } });
      project.git("worktree", "add", "../topic");
      const client = await project.client({ cwd: home.path("topic") });
      await client.text("fs_write", { path: "a", content: "two\n" });
      await client.text("git_commit", { message: "Two" });
      await client.sh("echo three >a && git -c user.name=Ada -c user.email=ada@example.invalid commit -qam Three");
      assert.equal(project.git("log", "--format=%s", "topic"), "Three\nTwo\nBegin\n");

      const kept = ["../topic/.git", ".git/config", ".git/worktrees/topic/commondir", "a"];
      const before = kept.map((name) => project.read(name));
      for (const name of [...kept, ".git/hooks/pre-commit"]) {
        await client.trySh(overwrite(project.path(name)));
        await client.failure("fs_write", { path: project.path(name), content: "changed" });
      }
      assert.deepEqual(
        kept.map((name) => project.read(name)),
        before,
      );
      assert.ok(!project.has(".git/hooks/pre-commit"));
    });
  }

  test("the usual git commands for untracked files work in the shell", async (t) => {
    const { project, client } = await start(t);
    project.write("new", "");
    await client.sh("git stash --include-untracked && test ! -e new && git stash pop && git clean -fd");
    assert.deepEqual(fs.readdirSync(project.dir), [".git"]);
  });

  test("switches to a branch whose editor settings differ, or changes nothing", async (t) => {
    const { project, client } = await start(t, { files: { ".vscode/settings.json": "{}" } });
    project.git("switch", "--create", "topic");
    project.write(".vscode/settings.json", "{ }");
    project.git("commit", "--all", "--message=Settings");
    await client.call("git_branch", { name: "main" });
    assert.equal(project.git("status", "--short"), "");
  });
});

describe("network", () => {
  const direct = (url) => `curl -sS --noproxy '*' ${url}`;
  const proxied = (url) => `curl -sS --noproxy '' ${url}`;
  const tunnelled = (url) => `curl -sS --noproxy '' --proxytunnel ${url}`;

  test("reaches granted hosts only, with the proxy or without", async (t) => {
    const home = createHome(t);
    const [granted, other] = [await site(home), await site(home)];
    const client = await new Project(home, { profile: { hosts: [granted.host, "*.invalid"] } }).client();
    for (const way of [direct, proxied, tunnelled]) {
      assert.match(await client.sh(way(granted.url)), /^reached/);
      for (const url of [other.url, other.url.replace("127.0.0.1", "localhost")])
        assert.doesNotMatch(await client.trySh(way(url)), /reached \d/);
    }
    assert.equal(other.requests, 0);
    assert.equal(await client.sh("tail -n +2 /proc/net/route | grep -vc ^lo || :"), "0\n");
  });

  test("a command can use a server of its own on loopback", async (t) => {
    const { project, client } = await start(t);
    project.write(
      "own.mjs",
      `import http from "node:http";
      const server = http.createServer((_, response) => response.end("own")).listen(0, "127.0.0.1", async () => {
        process.stdout.write(await (await fetch("http://127.0.0.1:" + server.address().port)).text(), process.exit);
      });`,
    );
    assert.match(await client.sh("node own.mjs"), /^own$/m);
  });

  test("a blocked host is recorded, and allowing it opens that host alone", async (t) => {
    const { home, client } = await start(t);
    const [requestedSite, other] = [await site(home), await site(home)];
    assert.match(await client.trySh(proxied(requestedSite.url)), /allow it under Activity/);
    assert.match(await client.trySh("curl -sS https://packages.invalid/"), /403/);
    assert.equal((await waitForBlockedHostRecord(home, "packages.invalid")).outcome, "refused");

    await sendCommand(home, "allow_blocked_host", {
      call: (await waitForBlockedHostRecord(home, requestedSite.host)).id,
    });
    assert.equal(await client.sh(proxied(requestedSite.url)), "reached 1");
    await client.trySh(proxied(other.url));
    assert.equal(other.requests, 0);
    assert.deepEqual(JSON.parse(await client.text("gateway_status")).hosts, [requestedSite.host]);
  });
});

describe("servers", () => {
  // The repository may be in a folder that the sandbox makes private.
  const read_folders = [path.join(ROOT, "tests")];

  for (const sandbox of PRESETS) {
    test(`${sandbox}: the real filesystem server works, within its folders`, async (t) => {
      const home = createHome(t);
      const project = new Project(home, { files: { a: "one" } });
      for (const name of [".ssh/id_ed25519", ".postern/note"]) home.write(name, PRIVATE);
      for (const name of ["diary", "manual/a", "notes/a"]) home.write(name, "ordinary");
      const grants = { sandbox, folders: ["~/notes"], read_folders: [...read_folders, "~/manual"] };
      project.configure({}, { mcp_servers: { files: { ...realServers.filesystem(home.dir), ...grants } } });
      const before = tree(project.dir);
      const client = await project.client();
      const read = async (name) => getResultText(await client.call("files__read_text_file", { path: home.path(name) }));
      const write = (name) => client.call("files__write_file", { path: home.path(name), content: "changed" });

      assert.deepEqual([await read("project/a"), await read("manual/a")], ["one", "ordinary"]);
      assert.equal((await read("diary")) === "ordinary", sandbox === "standard");
      for (const name of [".ssh/id_ed25519", ".postern/note"]) assert.notEqual(await read(name), PRIVATE);
      for (const [name, may] of Object.entries({
        "project/a": true,
        "notes/a": true,
        "manual/a": false,
        diary: false,
      })) {
        await write(name);
        assert.equal(home.read(name) === "changed", may, name);
      }
      for (const name of PROTECTED) assert.equal((await write(`project/${name}`)).isError, true, name);

      await client.close();
      await home.runExpectSuccess("stop");
      await waitUntil(() => tree(project.dir).join() === before.join());
    });
  }

  test("while one runs, the user can still give the project a client's config", async (t) => {
    const home = createHome(t);
    const project = new Project(home);
    const files = { ...realServers.filesystem(project.dir), sandbox: "standard", read_folders };
    project.configure({}, { mcp_servers: { files } });
    await (await project.client()).text("files__list_directory", { path: project.dir });
    for (const name of [".mcp.json", "opencode.json"]) {
      fs.writeFileSync(project.path(name), "{}\n\n");
      assert.equal(project.read(name), "{}\n\n");
    }
  });

  test("a host that one was kept from is granted to that server alone", async (t) => {
    const home = createHome(t);
    const [project, requestedSite] = [new Project(home), await site(home)];
    const { command: node, args } = realServers.filesystem(project.dir);
    const line = `curl -sS --noproxy '' ${requestedSite.url} >${project.path("answer")}; exec "$@"`;
    const files = { command: "sh", args: ["-c", line, "sh", node, ...args], sandbox: "standard", read_folders };
    project.configure({}, { mcp_servers: { files } });
    const client = await project.client();
    const answer = () => client.text("files__read_text_file", { path: project.path("answer") });
    assert.match(await answer(), /allow it under Activity/);

    const row = await waitForBlockedHostRecord(home, requestedSite.host);
    assert.equal(row.tool, "mcp.files.network:connect");
    await sendCommand(home, "allow_blocked_host", { call: row.id });
    assert.match(await answer(), /^reached/);
    assert.match(await client.trySh(`curl -sS --noproxy '' ${requestedSite.url}`), /allow it under Activity/);
  });
});

describe("on a machine with no sandbox", () => {
  const NONE = { POSTERN_BWRAP: "/bin/false" };

  test("every shell call asks, and says why", async (t) => {
    const rules = [{ tool: "shell.run", then: "allow" }];
    const { home, project, client } = await start(t, { profile: { ask_timeout: 600, rules } }, NONE);
    for (const name of ["first", "second"]) {
      const running = client.sh(`touch ${name}`);
      const approval = await waitForApproval(home);
      assert.match(JSON.stringify(approval), /without a sandbox/);
      assert.ok(!project.has(name));
      await home.runExpectSuccess(`approvals allow ${approval.id}`);
      await running;
      assert.ok(project.has(name));
    }
  });

  test("every shell call asks, even after one was allowed for an hour", async (t) => {
    const { home, project, client } = await start(t, { profile: { ask_timeout: 600 } }, NONE);
    const first = client.sh(":");
    await sendCommand(home, "answer_approval", { id: (await waitForApproval(home)).id, answer: { kind: "hour" } });
    await first;
    client.begin("tools/call", { name: "shell_run", arguments: { command: "touch second" } });
    await waitUntil(async () => project.has("second") || (await sendCommand(home, "list_approvals")).waiting.length);
    assert.ok(!project.has("second"));
  });

  test("git reads at once, but asks before it would run a hook", async (t) => {
    const { client } = await start(t, {}, NONE);
    assert.equal(await client.text("git_status"), "## main\n");
    assert.match(await client.failure("git_commit", { message: "None" }), /without a sandbox/);
  });

  test("a server that asks for one never starts", async (t) => {
    const home = createHome(t, NONE);
    const server = await createMockServer(home);
    home.serve({ m: { ...server.entry, sandbox: "standard" } });
    assert.match(await home.runExpectFailure("mcp call mcp.m.echo"), /sandbox/);
    assert.match((await home.server("m", "--check")).problem, /sandbox/);
    await home.runExpectFailure("mcp debug m");
    assert.deepEqual(server.pids(), []);
  });

  test("doctor explains it", async (t) => {
    const check = async (env) => {
      const home = createHome(t, env);
      home.configure({ profile: { work: { builtins: ["shell"] } } });
      return (await home.json("doctor")).find(({ step }) => step === "sandbox");
    };
    assert.equal((await check()).ok, true);
    const { ok, detail } = await check(NONE);
    assert.equal(ok, false);
    assert.match(detail, /bubblewrap|AppArmor/);
  });
});
