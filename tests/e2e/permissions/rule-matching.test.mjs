// One end-to-end sample of the glob, shell and SQL tables of the `policy` crate.
import assert from "node:assert/strict";
import { test } from "node:test";
import { getVerdict } from "../../support/gateway.mjs";
import { createHomeWithMock } from "../../support/index.mjs";

test("policy check applies glob, shell and SQL rules to every interpretation of an argument", async (t) => {
  const { home, server } = await createHomeWithMock(t);
  const createRule = (then, condition) => ({ tool: "mcp.m.write", then, when: [condition] });
  const rules = [
    createRule("deny", { arg: "path", glob: "~/private/**" }),
    createRule("deny", { arg: "path", glob: "/srv/**" }),
    createRule("deny", { arg: "command", command: "rm -rf" }),
    createRule("allow", { arg: "command", command: "git status" }),
    createRule("allow", { arg: "command", command: "git diff" }),
    createRule("allow", { arg: "sql", sql: "read-only" }),
  ];
  home.serve({ m: server }, { profile: { default: { level: "ask", rules } } });
  await home.runExpectSuccess("mcp tools m");

  const expected = [
    [{ path: home.path("private/plan.txt") }, "deny"],
    [{ path: home.path("public/plan.txt") }, "ask"],
    [{ path: "//srv/data" }, "deny"],
    [{ command: "rm -r -f build" }, "deny"],
    [{ command: "git status && git diff" }, "allow"],
    [{ sql: "SELECT 'a'" }, "allow"],
    [{ sql: "SELECT 'a'\nDELETE FROM t" }, "ask"],
  ];
  const actual = [];
  for (const [toolArguments] of expected) {
    actual.push([toolArguments, await getVerdict(home, "mcp.m.write", toolArguments)]);
  }
  assert.deepEqual(actual, expected);
});
