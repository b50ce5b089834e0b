// `git.push` to a bare repository, and `run.create_pr` through the real gh to a stand-in for GitHub.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import {
  createToolCallStep,
  sendCommand,
  GITHUB_REMOTE,
  GITHUB_TOKEN,
  createHomeWithProject,
  waitForApproval,
  repeatResults,
  startMockGitHub,
} from "../../support/index.mjs";

const ASKS = { level: "ask-writes", ask_timeout: 600 };
const CREATE_PR = createToolCallStep("run_create_pr", { title: "Paint the fence" });

/** A project whose `main` is in a bare repository, and whose branch `paint` has one commit more. Its agent is a `coder`. */
async function publishing(t, coder) {
  const made = await createHomeWithProject(t, {
    files: { "fence.txt": "bare\n" },
    keys: { profile: "coder" },
    config: { profile: { coder: { level: "allow", ask_timeout: 0, ...coder } } },
  });
  const { home, project, model, tasks } = made;
  const [github, bare] = [await startMockGitHub(home), home.path("remote.git")];
  project.git("init", "--quiet", "--bare", bare);
  project.git("remote", "add", "origin", GITHUB_REMOTE);
  project.git("remote", "set-url", "--push", "origin", bare);
  project.git("push", "--quiet", "origin", "main");
  project.git("switch", "--quiet", "--create", "paint");
  const head = () => project.git("rev-parse", "HEAD").trim();
  function commit(file, content) {
    project.write(file, content);
    project.git("add", "--all");
    project.git("commit", "--quiet", `--message=Write ${file}`);
    return head();
  }
  commit("fence.txt", "green\n");
  return {
    ...made,
    github,
    bare,
    head,
    commit,
    /** The commit that the remote has under this name, if any. */
    remote: (name) => project.git("--git-dir", bare, "for-each-ref", "--format=%(objectname)", `refs/*/${name}`).trim(),
    /** What this call gives a run. */
    async result(step) {
      model.rescript([step, repeatResults]);
      return (await tasks.json("run", await tasks.add("Publish"))).reply;
    },
  };
}

test("a task asks, gets its answer, edits, commits, pushes and opens a pull request", async (t) => {
  const { home, project, model, tasks, github, head, remote } = await publishing(t, ASKS);
  const body = "- It is `blue` now.\n\n$(whoami)";
  model.rescript([
    createToolCallStep("run_request_input", { question: "Which colour?" }),
    ({ said }) => createToolCallStep("fs_edit", { path: "fence.txt", old: "green", new: said }),
    createToolCallStep("git_commit", { message: "Paint it blue" }),
    createToolCallStep("git_push"),
    createToolCallStep("run_create_pr", { title: "--web: paint the fence", body, draft: true }),
    repeatResults,
  ]);
  const id = await tasks.add("Paint the fence");
  await tasks.runExpectSuccess("run", id);
  await sendCommand(home, "comment_task", { id, text: "blue" });

  const tools = ["fs.edit", "git.commit", "git.push", "run.create_pr"];
  const shown = {};
  for (const tool of tools) {
    const approval = await waitForApproval(home);
    assert.equal(approval.tool, tool);
    shown[tool] = await home.runExpectSuccess(`approvals show ${approval.id}`);
    assert.deepEqual([github.pulls, remote("paint")], [[], tool === "run.create_pr" ? head() : ""]);
    await home.runExpectSuccess(`approvals allow ${approval.id}`);
  }
  assert.match(shown["git.push"], /2 commits.*branch: paint.*target: origin\/paint.*\+ ?green.*\+ ?blue/s);
  assert.match(shown["run.create_pr"], /branch: paint.*target: main of \S+ada\/project.*- ?bare.*\+ ?blue/s);
  assert.doesNotMatch(shown["run.create_pr"], /green/);

  const { comments, last_run } = await tasks.reaches(id, "done");
  assert.equal(comments.at(-1).text, "Opened http://github.localhost/ada/project/pull/1");
  const [pull] = github.pulls;
  assert.deepEqual(
    [github.pulls.length, pull.title, pull.body, pull.headRefName, pull.baseRefName, pull.draft],
    [1, "--web: paint the fence", body, "paint", "main", true],
  );
  assert.equal(project.git("show", `${remote("paint")}:fence.txt`), "blue\n");
  assert.deepEqual(
    (await home.json(`audit list --run ${last_run.id}`)).reverse().map(({ tool, outcome }) => [tool, outcome]),
    tools.map((tool) => [tool, "ok"]),
  );
  assert.deepEqual(home.filesWith(GITHUB_TOKEN), []);
});

test("a push that is denied sends nothing, and a commit made while it waits asks again", async (t) => {
  const { home, project, commit, remote } = await publishing(t, ASKS);
  const client = await project.client();
  const refusal = client.failure("git_push");
  const first = await waitForApproval(home);
  commit("gate.txt", "unseen\n");
  await home.runExpectSuccess(`approvals allow ${first.id}`);
  const second = await waitForApproval(home);
  assert.notEqual(second.id, first.id);
  assert.match(await home.runExpectSuccess(`approvals show ${second.id}`), /\+ ?unseen/);
  await home.runExpectSuccess(`approvals deny ${second.id}`);
  await refusal;
  assert.equal(remote("paint"), "");
});

// All but the first lie in files that an agent's shell can write.
for (const [what, prepare] of Object.entries({
  "a later commit takes it out": ({ commit }) => commit("fence.txt", "bare\n"),
  "an attribute calls the file binary": ({ project }) => project.write(".gitattributes", "*.txt -diff\n"),
  "a replacement stands for its commit": ({ project }) =>
    project.git("replace", "HEAD", project.git("commit-tree", "-p", "main", "-m", "Nothing", "main^{tree}").trim()),
  "a tracking branch wrongly says that the remote has it": ({ project }) =>
    project.git("update-ref", "refs/remotes/origin/paint", "HEAD"),
})) {
  test(`the approval of a push shows a change though ${what}`, async (t) => {
    const made = await publishing(t, ASKS);
    prepare(made);
    (await made.project.client()).begin("tools/call", { name: "git_push" });
    assert.match(
      await made.home.runExpectSuccess(`approvals show ${(await waitForApproval(made.home)).id}`),
      /\+ ?green/,
    );
  });
}

test("the approval of a push warns of a key file, and does not show it", async (t) => {
  const { home, project, commit } = await publishing(t, ASKS);
  commit(".env", "KEY=private\n");
  (await project.client()).begin("tools/call", { name: "git_push" });
  const shown = await home.runExpectSuccess(`approvals show ${(await waitForApproval(home)).id}`);
  assert.match(shown, /may hold secrets.*\.env.*published too/s);
  assert.doesNotMatch(shown, /private/);
});

test("a push never forces, whatever the repository's config says", async (t) => {
  const { project, remote, head } = await publishing(t);
  const client = await project.client();
  project.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*");
  project.git("config", "remote.origin.mirror", "true");
  project.git("config", "push.followTags", "true");
  project.git("tag", "--annotate", "--message=One", "v1");
  assert.match(await client.text("git_push"), /^Pushed paint to origin/);
  const pushed = head();
  assert.deepEqual([remote("paint"), remote("v1")], [pushed, ""]);

  project.git("commit", "--quiet", "--amend", "--message=Otherwise");
  assert.match(await client.failure("git_push"), /never forces/);
  for (const [args, cause] of [
    [{ force: true }, /force/],
    [{ commit: pushed }, /has moved/],
    [{ branch: "+paint" }, /no branch/],
    [{ branch: ":paint" }, /no branch/],
    [{ branch: "paint:main" }, /no branch/],
    [{ branch: "--force" }, /not a revision or a branch/],
    [{ remote: "--force" }, /not a revision or a branch/],
    [{ remote: "../remote.git" }, /no remote/],
  ])
    assert.match(await client.failure("git_push", args), cause);
  assert.equal(remote("paint"), pushed);
});

test("a push says what is missing, and what the remote refused", async (t) => {
  const { home, project, bare } = await publishing(t);
  const client = await project.client();
  home.write(`${bare}/hooks/pre-receive`, "#!/bin/sh\necho 'this branch is protected'\nexit 1\n", 0o755);
  assert.match(await client.failure("git_push"), /this branch is protected/);
  project.git("switch", "--quiet", "--detach");
  assert.match(await client.failure("git_push"), /no branch is checked out/);
  project.git("remote", "remove", "origin");
  assert.match(await client.failure("git_push", { branch: "paint" }), /no remote `origin`/);
});

test("a push runs none of the repository's hooks", async (t) => {
  const { home, project, remote, head } = await publishing(t);
  for (const hook of ["pre-push", "reference-transaction"])
    project.write(`.git/hooks/${hook}`, `#!/bin/sh\ntouch ${home.path("ran")}\n`, 0o755);
  await (await project.client()).text("git_push");
  assert.deepEqual([remote("paint"), fs.existsSync(home.path("ran"))], [head(), false]);
});

test("a remote in a folder that agents can write is refused", async (t) => {
  const { home, project } = await publishing(t);
  project.git("init", "--quiet", "--bare", "inner.git");
  fs.symlinkSync(project.path("inner.git"), home.path("link.git"));
  const client = await project.client();
  const addresses = ["inner.git", `file://${project.path("inner.git")}`, home.path("link.git"), "~/project/inner.git"];
  // Git adds the ending by itself.
  for (const address of [...addresses, home.path("link")]) {
    project.git("remote", "set-url", "--push", "origin", address);
    assert.match(await client.failure("git_push"), /agents can write/, address);
  }
  assert.equal(project.git("--git-dir=inner.git", "for-each-ref"), "");
});

test("a remote may be named from the home folder", async (t) => {
  const { project, remote, head } = await publishing(t);
  project.git("remote", "set-url", "--push", "origin", "~/remote.git");
  await (await project.client()).text("git_push");
  assert.equal(remote("paint"), head());
});

test("a program that the repository's config names runs only once the workspace is trusted", async (t) => {
  const { home, here, project, remote, head } = await publishing(t);
  const program = home.write("receive", `#!/bin/sh\ntouch ${home.path("ran")}\nexec git receive-pack "$@"\n`, 0o755);
  const client = await project.client();
  for (const key of ["core.sshCommand", "credential.helper", "remote.origin.receivepack"]) {
    project.git("config", key, program);
    assert.match(await client.failure("git_push"), new RegExp(`${key}.*postern trust`, "i"));
    project.git("config", "--unset", key);
  }
  assert.ok(!fs.existsSync(home.path("ran")));
  project.git("config", "remote.origin.receivepack", program);
  await home.runExpectSuccess("trust --yes", here);
  await (await project.client()).text("git_push");
  assert.deepEqual([remote("paint"), fs.existsSync(home.path("ran"))], [head(), true]);
});

test("a pull request needs a pushed branch, another for its base, and a title", async (t) => {
  const { project, github, result } = await publishing(t);
  const create = (args) => result(createToolCallStep("run_create_pr", { title: "Paint", ...args }));
  assert.match(await create(), /push it first/);
  project.git("push", "--quiet", "origin", "paint");
  for (const base of ["paint", "nowhere"]) assert.match(await create({ base }), /`base`/);
  assert.match(await create({ title: " " }), /title/);
  assert.deepEqual(github.pulls, []);

  assert.match(await create(), /^Opened /);
  assert.match(await create(), /already exists.*pull\/1/s);
  assert.equal(github.pulls.length, 1);
});

test("it says so when gh is signed out, or its sign-in is no longer accepted", async (t) => {
  const { project, github, result } = await publishing(t);
  project.git("push", "--quiet", "origin", "paint");
  for (const spoil of [github.signOut, () => github.signIn("revoked")]) {
    spoil();
    assert.match(await result(CREATE_PR), /not signed in.*gh auth login/);
  }
  assert.deepEqual(github.pulls, []);
});

test("it says so when gh is missing, before anyone is asked", async (t) => {
  const { home, project, result } = await publishing(t, ASKS);
  project.git("push", "--quiet", "origin", "paint");
  const bin = home.folder("bin");
  for (const program of ["git", "env", "sh", "bwrap"]) {
    const found = execFileSync("sh", ["-c", `command -v ${program} || true`], { env: home.env, encoding: "utf8" });
    if (found) fs.symlinkSync(found.trim(), `${bin}/${program}`);
  }
  home.write(".profile", `export PATH=${bin}\n`);
  home.env.PATH = bin;
  assert.match(await result(CREATE_PR), /`gh`, is not installed/);
});
