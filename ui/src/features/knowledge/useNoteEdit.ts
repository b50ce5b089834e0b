import { useState } from "react";
import type { NoteDraft, NoteVersion } from "@/api/generated";
import { useScope } from "@/api/scope";

/** `base` is the file's version when editing started, or null for a new note. */
export type NoteEdit = { base: NoteVersion | null; draft: NoteDraft };

/** Unsaved edits by workspace and name, so that they survive navigation. */
const unsavedEdits = new Map<string, NoteEdit | undefined>();

/** The unsaved edit stored under `name`, which must not change while the component is mounted. */
export function useNoteEdit(name: string) {
  const key = JSON.stringify([useScope().workspace, name]);
  const [edit, setEdit] = useState(unsavedEdits.get(key));
  const updateEdit = (next: NoteEdit | undefined) => {
    unsavedEdits.set(key, next);
    setEdit(next);
  };
  return [edit, updateEdit] as const;
}
