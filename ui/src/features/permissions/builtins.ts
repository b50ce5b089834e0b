import type { ProfileSpec, ProfileTree, ServerNode } from "@/api/generated";

export const isBuiltIn = (node: ServerNode) => node.built_in !== null;

/**
 * Returns the enabled built-in groups: `spec.builtins` if set, otherwise the defaults that the service
 * reports.
 */
export const getEnabledGroups = (spec: ProfileSpec, tree: ProfileTree) =>
  spec.builtins ?? tree.servers.filter((node) => isBuiltIn(node) && node.in_reach).map(({ id }) => id);

export function withGroupEnabled(
  spec: ProfileSpec,
  tree: ProfileTree,
  id: string,
  enabled: boolean,
): ProfileSpec {
  const others = getEnabledGroups(spec, tree).filter((candidate) => candidate !== id);
  return { ...spec, builtins: enabled ? [...others, id] : others };
}
