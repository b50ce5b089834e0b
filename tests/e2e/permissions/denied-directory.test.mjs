// A deny rule with `inside` also applies to built-in tools that read a whole directory tree.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createHome, Project } from "../../support/index.mjs";

async function createProject(t) {
  const project = new Project(createHome(t), {
    files: {
      "private/plan.txt": "marker confidential\n",
      "public/notes.txt": "marker published\n",
      "routes/$id.tsx": "export default Route;\n",
    },
    profile: {
      sandbox: "off",
      rules: [{ tool: "*", then: "deny", when: [{ arg: "path", inside: "${workspace}/private" }] }],
    },
  });
  return { project, client: await project.client() };
}

test("search.text omits a denied directory", async (t) => {
  const { client } = await createProject(t);
  await client.failure("fs_read", { path: "private/plan.txt" });
  for (const scope of [{}, { path: "." }, { glob: "**/*.txt" }]) {
    const matches = await client.text("search_text", { pattern: "marker", ...scope });
    assert.match(matches, /published/);
    assert.doesNotMatch(matches, /confidential/);
  }
});

test("git.show omits a denied directory from a commit", async (t) => {
  const { client } = await createProject(t);
  const commit = await client.text("git_show", { revision: "HEAD" });
  assert.match(commit, /published/);
  assert.doesNotMatch(commit, /confidential/);
});

test("git.show does not return a file of a denied directory by revision", async (t) => {
  const { client } = await createProject(t);
  assert.match(await client.text("git_show", { revision: "HEAD:public/notes.txt" }), /published/);
  assert.doesNotMatch(
    JSON.stringify(await client.call("git_show", { revision: "HEAD:private/plan.txt" })),
    /confidential/,
  );
});

test("git.diff omits a denied directory", async (t) => {
  const { project, client } = await createProject(t);
  project.write("private/plan.txt", "confidential edit\n");
  project.write("public/notes.txt", "published edit\n");
  const diff = await client.text("git_diff");
  assert.match(diff, /published edit/);
  assert.doesNotMatch(diff, /confidential/);
});

test("a dollar sign in a file name outside the denied directory is not refused", async (t) => {
  const { client } = await createProject(t);
  assert.match(await client.text("fs_read", { path: "routes/$id.tsx" }), /export default Route/);
  await client.failure("fs_write", { path: "private/$id.tsx", content: "" });
});
