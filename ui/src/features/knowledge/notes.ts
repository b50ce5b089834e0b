import { useQuery } from "@tanstack/react-query";
import type { Note, NoteDraft, NoteVersion } from "@/api/generated";
import { getCommandQueryOptions, queryClient } from "@/api/queries";
import { useScope } from "@/api/scope";

/** Queries all notes of the current workspace. Disabled if there is no workspace. */
export function useNotes() {
  const scope = useScope();
  const options = getCommandQueryOptions("list_notes", { text: "" }, scope);
  return useQuery({ ...options, enabled: scope.workspace !== null });
}

export const toNoteDraft = ({ title, type, pinned, retired, text }: Note): NoteDraft => ({
  title,
  type,
  pinned,
  retired,
  text,
});

export const getNoteVersion = ({ id, digest }: Note): NoteVersion => ({ id, digest });

/**
 * Returns a function that writes a saved note to the query cache, so that it shows before the list is
 * refetched.
 */
export function useCacheSavedNote() {
  const { queryKey } = getCommandQueryOptions("list_notes", { text: "" }, useScope());
  return (saved: Note) =>
    queryClient.setQueryData(queryKey, (cached) => {
      if (!cached || cached.notes.some(({ id, updated }) => id === saved.id && updated >= saved.updated))
        return;
      return { ...cached, notes: [...cached.notes.filter(({ id }) => id !== saved.id), saved] };
    });
}
