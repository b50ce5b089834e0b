import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { sendRequest } from "@/api/client";
import type { ProfileDraft, Rule, RuleNote, Scope } from "@/api/generated";
import { getCommandQueryOptions, queryClient, useCommandQuery } from "@/api/queries";
import { useScope } from "@/api/scope";

export type AnnotatedRule = RuleNote & { rule: Rule };

const INITIAL_PROFILE = { name: "default", layer: "user" } as const;

/**
 * Queries the effective permissions of `draft`. The reply lags behind edits, so each note is paired with its
 * rule.
 */
const getPreviewQueryOptions = (draft: ProfileDraft, scope: Scope) =>
  queryOptions({
    queryKey: ["preview_profile", draft, scope],
    queryFn: async () => {
      const tree = await sendRequest("preview_profile", { draft }, scope);
      const rules = draft.spec.rules.flatMap((rule, index): AnnotatedRule[] => {
        const note = tree.rules[index];
        return note ? [{ ...note, rule }] : [];
      });
      return { tree, rules };
    },
  });

export const useProfilePreview = (draft: ProfileDraft) =>
  useQuery({ ...getPreviewQueryOptions(draft, useScope()), gcTime: 0, placeholderData: keepPreviousData });

/** Keeps two small queries cached, which the Permissions screen would otherwise await in sequence. */
export function usePrefetchedProfiles() {
  useCommandQuery("list_profiles", {});
  useCommandQuery("read_profile", INITIAL_PROFILE);
}

export async function prefetchProfileTree(scope: Scope) {
  const saved = queryClient.getQueryData(
    getCommandQueryOptions("read_profile", INITIAL_PROFILE, scope).queryKey,
  );
  if (saved) await queryClient.query(getPreviewQueryOptions(saved, scope));
}
