import { expect, test } from "vitest";
import type { ProfileSpec, Rule } from "@/api/generated";
import { countChanges, EMPTY_SPEC, getAdditions, rebaseSpec, withLevel } from "./spec";

const createSpec = (patch: Partial<ProfileSpec>): ProfileSpec => ({ ...EMPTY_SPEC, ...patch });
const createDenyRule = (tool: string): Rule => ({ tool, then: "deny", when: [] });

test("a reverted edit counts as no change", () => {
  const base = createSpec({ levels: { a: "deny", b: "ask" } });
  const edited = withLevel(base, ["a"], null);
  expect(countChanges(base, edited)).toBe(1);
  expect(countChanges(base, withLevel(edited, ["a"], "deny"))).toBe(0);
});

test("rebasing a draft onto a newer file keeps the changes of both", () => {
  const base = createSpec({
    levels: { a: "ask", b: "ask" },
    rules: [createDenyRule("old"), createDenyRule("gone")],
    hosts: ["x.com"],
  });
  const mine = createSpec({
    level: "ask",
    levels: { a: "allow" },
    rules: [createDenyRule("gone"), createDenyRule("mine")],
    hosts: ["x.com"],
  });
  const theirs = createSpec({
    levels: { a: "deny", b: "ask", c: "deny" },
    rules: [createDenyRule("old"), createDenyRule("theirs")],
    ask_timeout: 5,
  });
  expect(rebaseSpec(base, mine, theirs)).toEqual(
    createSpec({
      level: "ask",
      levels: { a: "allow", c: "deny" },
      rules: [createDenyRule("theirs"), createDenyRule("mine")],
      ask_timeout: 5,
    }),
  );
});

test("deferring none differs from leaving it to each server, and survives a rebase", () => {
  const mine = createSpec({ deferred: false });
  expect(countChanges(EMPTY_SPEC, mine)).toBe(1);
  expect(rebaseSpec(EMPTY_SPEC, mine, createSpec({ level: "ask" }))).toEqual(
    createSpec({ level: "ask", deferred: false }),
  );
});

test("built-in tools, folders and the sandbox count as changes, and survive a rebase", () => {
  const base = createSpec({ builtins: ["fs", "git"], folders: ["~/a"] });
  const mine = createSpec({ builtins: ["fs"], folders: ["~/a", "~/mine"], sandbox: "strict" });
  const theirs = createSpec({ builtins: ["fs", "git", "web"], folders: ["~/theirs"] });
  expect(countChanges(base, mine)).toBe(3);
  expect(countChanges(base, { ...base, builtins: ["git", "fs"] })).toBe(0);
  expect(countChanges(EMPTY_SPEC, createSpec({ builtins: [] }))).toBe(1);
  expect(rebaseSpec(base, mine, theirs)).toEqual(
    createSpec({ builtins: ["fs", "web"], folders: ["~/theirs", "~/mine"], sandbox: "strict" }),
  );
  expect(rebaseSpec(EMPTY_SPEC, createSpec({ level: "ask" }), mine)).toEqual({ ...mine, level: "ask" });
});

test("only what was added is offered to other profiles", () => {
  const base = createSpec({
    levels: { a: "ask", b: "ask" },
    rules: [createDenyRule("old")],
    hosts: ["x.com"],
  });
  const edited = createSpec({
    level: "allow",
    levels: { a: "deny" },
    rules: [createDenyRule("new")],
    hosts: ["x.com", "y.com"],
  });
  expect(getAdditions(base, edited)).toEqual([
    { kind: "set-level", id: "a", level: "deny" },
    { kind: "add-rule", rule: createDenyRule("new") },
    { kind: "grant-host", host: "y.com" },
  ]);
});
