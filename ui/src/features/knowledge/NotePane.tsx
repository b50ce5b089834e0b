import { Archive, ArchiveRestore, FileX, Pencil, Pin, PinOff } from "lucide-react";
import type { Fact, Knowledge, Note, NoteDraft } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import type { KnowledgeItem } from "@/app/navigation";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { EmptyState } from "@/components/States";
import { UntrustedText } from "@/components/Text";
import { useToast } from "@/components/Toasts";
import { Markdown } from "@/features/markdown/Markdown";
import { formatDateTime } from "@/lib/format";
import { NoteEditor } from "./NoteEditor";
import { getNoteVersion, toNoteDraft } from "./notes";
import { useNoteEdit } from "./useNoteEdit";

type Props = { knowledge: Knowledge; onShow: (item?: KnowledgeItem) => void };

export function NewNote({ fact, knowledge, onShow }: Props & { fact: Fact | undefined }) {
  const [edit, setEdit] = useNoteEdit(`new/${fact?.id ?? ""}`);
  const emptyDraft = {
    title: "",
    type: knowledge.types[0]?.name ?? "",
    pinned: false,
    retired: false,
    text: "",
  };
  return (
    <NoteEditor
      edit={edit ?? { base: null, draft: fact?.note ?? emptyDraft }}
      fact={fact?.id}
      knowledge={knowledge}
      onChange={setEdit}
      onClose={(saved) => {
        setEdit(undefined);
        onShow(saved ? { kind: "note", id: saved.id } : fact && { kind: "facts" });
      }}
    />
  );
}

export function NotePane({ id, knowledge, onShow }: Props & { id: string }) {
  const [edit, setEdit] = useNoteEdit(id);
  const note = knowledge.notes.find((candidate) => candidate.id === id);
  if (edit)
    return (
      <NoteEditor
        edit={edit}
        knowledge={knowledge}
        onChange={setEdit}
        onClose={(saved) => {
          setEdit(undefined);
          if (saved) onShow({ kind: "note", id: saved.id });
        }}
      />
    );
  if (!note)
    return (
      <EmptyState
        icon={FileX}
        title="This note is not here"
        hint="Its file was moved or removed, or cannot be read."
      />
    );
  return (
    // Select the note explicitly. One displayed only as the first in the list must stay if an action
    // reorders it.
    <div className="flex min-h-0 flex-1 flex-col" onClickCapture={() => onShow({ kind: "note", id })}>
      <NoteView
        note={note}
        onEdit={() => setEdit({ base: getNoteVersion(note), draft: toNoteDraft(note) })}
      />
    </div>
  );
}

function NoteView({ note, onEdit }: { note: Note; onEdit: () => void }) {
  const { id, title, type, pinned, retired, text, updated } = note;
  const sendCommand = useSendCommand();
  const toast = useToast();
  const updateNote = (base: Note, patch: Partial<NoteDraft>, onSaved?: (saved: Note) => void) =>
    sendCommand(
      "save_note",
      { replaces: getNoteVersion(base), draft: { ...toNoteDraft(base), ...patch }, fact: null },
      onSaved,
    );
  const retire = () =>
    updateNote(note, { retired: true }, (saved) =>
      toast.show("Retired the note", { label: "Undo", run: () => updateNote(saved, { retired: false }) }),
    );

  return (
    <article aria-label="Note" tabIndex={0} className="min-h-0 flex-1 overflow-y-auto ring-inside">
      <div className="mx-auto flex max-w-180 flex-col gap-3 p-4">
        <div className="flex flex-col gap-1 border-b pb-3">
          <div className="flex items-start gap-1.5">
            <h2 className="me-2 min-w-0 flex-1 text-lg font-semibold wrap-anywhere">
              <UntrustedText>{title}</UntrustedText>
            </h2>
            {!retired && (
              <Button
                small
                icon={pinned ? PinOff : Pin}
                onClick={() => updateNote(note, { pinned: !pinned })}
              >
                {pinned ? "Unpin" : "Pin"}
              </Button>
            )}
            <Button
              small
              icon={retired ? ArchiveRestore : Archive}
              onClick={retired ? () => updateNote(note, { retired: false }) : retire}
            >
              {retired ? "Restore" : "Retire"}
            </Button>
            <Button small icon={Pencil} onClick={onEdit}>
              Edit
            </Button>
          </div>
          <div className="flex flex-wrap items-center gap-x-2 text-sm text-muted">
            <Badge>
              <UntrustedText>{type}</UntrustedText>
            </Badge>
            <span className="wrap-anywhere">
              <UntrustedText>{`${id}.md`}</UntrustedText> · {formatDateTime(updated)}
              {retired
                ? " · Retired: no agent or client sees it"
                : pinned && " · Pinned: it goes into every run"}
            </span>
          </div>
        </div>
        {text.trim() ? <Markdown>{text}</Markdown> : <p className="text-muted">It has no text.</p>}
      </div>
    </article>
  );
}
