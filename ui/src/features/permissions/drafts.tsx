import { createContext, use, useMemo, useState, type ReactNode } from "react";
import type { Layer, ProfileDraft, ProfileSpec, ProfileTree } from "@/api/generated";
import { useScope } from "@/api/scope";

/** `base` is the saved profile at the time that editing started. */
export type ProfileEdit = { base: ProfileSpec; spec: ProfileSpec };

/** The props that every tab of the editor receives. */
export type EditorTabProps = {
  draft: ProfileDraft;
  tree: ProfileTree;
  onChange: (spec: ProfileSpec) => void;
};

type ProfileEdits = ReadonlyMap<string, ProfileEdit>;
const DraftsContext = createContext<
  [ProfileEdits, (change: (previous: ProfileEdits) => ProfileEdits) => void] | null
>(null);

/** Mounted above the screens, so that unsaved edits survive navigation. */
export function DraftsProvider({ children }: { children: ReactNode }) {
  return <DraftsContext value={useState<ProfileEdits>(new Map())}>{children}</DraftsContext>;
}

export function useDrafts() {
  const { workspace } = useScope();
  const state = use(DraftsContext);
  if (!state) throw new Error("no DraftsProvider");
  const [edits, update] = state;
  return useMemo(() => {
    const getKey = (name: string, layer: Layer) => JSON.stringify([name, layer === "user" || workspace]);
    return {
      get: (name: string, layer: Layer) => edits.get(getKey(name, layer)),
      has: (name: string) => edits.has(getKey(name, "user")) || edits.has(getKey(name, "workspace")),
      set: (name: string, layer: Layer, edit: ProfileEdit | undefined) =>
        update((previous) => {
          const next = new Map(previous);
          if (edit) next.set(getKey(name, layer), edit);
          else next.delete(getKey(name, layer));
          return next;
        }),
    };
  }, [edits, update, workspace]);
}
