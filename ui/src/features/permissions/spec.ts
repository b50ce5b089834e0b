// Compares and merges a profile's draft and saved specs. Only the service evaluates what a profile permits.
import type { Level, ProfileChange, ProfileSpec } from "@/api/generated";
import { isObject } from "@/lib/json";

export const EMPTY_SPEC: ProfileSpec = {
  level: null,
  servers: null,
  deferred: null,
  builtins: null,
  folders: null,
  sandbox: null,
  hosts: null,
  env: {},
  ask_timeout: null,
  approve_in_client: null,
  levels: {},
  rules: [],
};

/** Serializes `value`, ignoring key order and treating null members as absent. */
export const toCanonicalJson = (value: unknown) =>
  JSON.stringify(value ?? null, (_, node: unknown) =>
    isObject(node)
      ? Object.fromEntries(
          Object.entries(node)
            .filter(([, member]) => member !== null)
            .sort(([a], [b]) => (a < b ? -1 : 1)),
        )
      : node,
  );

export const isEquivalent = (a: unknown, b: unknown) => a === b || toCanonicalJson(a) === toCanonicalJson(b);

type OptionalList<T> = T[] | null | undefined;

function subtractList<T>(items: OptionalList<T>, others: OptionalList<T>): T[] {
  const excluded = new Set(others?.map(toCanonicalJson));
  return items?.filter((item) => !excluded.has(toCanonicalJson(item))) ?? [];
}

const getChangedKeys = (a: Record<string, string>, b: Record<string, string>) =>
  Object.keys({ ...a, ...b }).filter((key) => a[key] !== b[key]);

/** Sets an explicit `level` on each of `ids`. A null `level` makes them inherit. */
export function withLevel(spec: ProfileSpec, ids: string[], level: Level | null): ProfileSpec {
  const levels = new Map(Object.entries(spec.levels));
  for (const id of ids) {
    if (level) levels.set(id, level);
    else levels.delete(id);
  }
  return { ...spec, levels: Object.fromEntries(levels) };
}

export function countChanges(base: ProfileSpec, spec: ProfileSpec): number {
  const countListChanges = <T>(a: OptionalList<T>, b: OptionalList<T>) =>
    Math.max(subtractList(a, b).length, subtractList(b, a).length, isEquivalent(a, b) ? 0 : 1);
  return (
    Number(base.level !== spec.level) +
    Number(base.ask_timeout !== spec.ask_timeout) +
    Number(!isEquivalent(base.approve_in_client, spec.approve_in_client)) +
    Number(!isEquivalent(base.deferred, spec.deferred)) +
    Number(!isEquivalent(base.servers, spec.servers)) +
    Number(!isEquivalent(base.builtins?.toSorted(), spec.builtins?.toSorted())) +
    Number(!isEquivalent(base.sandbox, spec.sandbox)) +
    countListChanges(base.folders, spec.folders) +
    countListChanges(base.hosts, spec.hosts) +
    countListChanges(base.rules, spec.rules) +
    getChangedKeys(base.env, spec.env).length +
    getChangedKeys(base.levels, spec.levels).length
  );
}

/** Returns the additions from `base` to `spec`, as changes that can be applied to other profiles. */
export function getAdditions(base: ProfileSpec, spec: ProfileSpec): ProfileChange[] {
  return [
    ...Object.entries(spec.levels)
      .filter(([id, level]) => base.levels[id] !== level)
      .map(([id, level]): ProfileChange => ({ kind: "set-level", id, level })),
    ...subtractList(spec.rules, base.rules).map((rule): ProfileChange => ({ kind: "add-rule", rule })),
    ...subtractList(spec.hosts, base.hosts).map((host): ProfileChange => ({ kind: "grant-host", host })),
  ];
}

/** Three-way merge: reapplies the edits from `base` to `mine` onto `theirs`. `mine` wins a conflict. */
export function rebaseSpec(base: ProfileSpec, mine: ProfileSpec, theirs: ProfileSpec): Required<ProfileSpec> {
  const mergeList = <T>(
    baseItems: OptionalList<T>,
    myItems: OptionalList<T>,
    theirItems: OptionalList<T>,
  ) => [
    ...subtractList(theirItems, subtractList(baseItems, myItems)),
    ...subtractList(subtractList(myItems, baseItems), theirItems),
  ];
  const mergeRecord = <T extends string>(
    baseItems: Record<string, T>,
    myItems: Record<string, T>,
    theirItems: Record<string, T>,
  ) => {
    const merged = new Map(Object.entries(theirItems));
    for (const key of getChangedKeys(baseItems, myItems)) {
      const value = myItems[key];
      if (value === undefined) merged.delete(key);
      else merged.set(key, value);
    }
    return Object.fromEntries(merged);
  };
  const mergeScalar = <K extends keyof ProfileSpec>(key: K) =>
    (isEquivalent(base[key], mine[key]) ? theirs : mine)[key] ?? null;
  // For these keys null differs from an empty list, so items are merged only if all three lists exist.
  const mergeAllowlist = (key: "servers" | "builtins") =>
    base[key] && mine[key] && theirs[key] ? mergeList(base[key], mine[key], theirs[key]) : mergeScalar(key);
  const mergeGrants = (key: "hosts" | "folders") =>
    isEquivalent(base[key], mine[key]) ? mergeScalar(key) : mergeList(base[key], mine[key], theirs[key]);
  return {
    level: mergeScalar("level"),
    ask_timeout: mergeScalar("ask_timeout"),
    approve_in_client: mergeScalar("approve_in_client"),
    deferred: mergeScalar("deferred"),
    sandbox: mergeScalar("sandbox"),
    servers: mergeAllowlist("servers"),
    builtins: mergeAllowlist("builtins"),
    hosts: mergeGrants("hosts"),
    folders: mergeGrants("folders"),
    env: mergeRecord(base.env, mine.env, theirs.env),
    levels: mergeRecord(base.levels, mine.levels, theirs.levels),
    rules: mergeList(base.rules, mine.rules, theirs.rules),
  };
}
