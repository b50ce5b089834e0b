import { TriangleAlert } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import type { Knowledge, Note, NoteDraft, NoteVersion } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { Button } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { CodeBlock } from "@/components/CodeBlock";
import { Collapsible } from "@/components/Collapsible";
import { Field, Form } from "@/components/Form";
import { Input, Select, TextArea } from "@/components/Input";
import { ErrorNotice } from "@/components/Notice";
import { SegmentedControl } from "@/components/SegmentedControl";
import { UntrustedText } from "@/components/Text";
import { Markdown } from "@/features/markdown/Markdown";
import { scrollIntoView } from "@/lib/scroll";
import { getNoteVersion, useCacheSavedNote } from "./notes";
import type { NoteEdit } from "./useNoteEdit";

type Props = {
  edit: NoteEdit;
  /** The ID of the queued fact that the note is created from. */
  fact?: number | undefined;
  knowledge: Knowledge;
  onChange: (edit: NoteEdit) => void;
  onClose: (saved?: Note) => void;
};

const MODES = [
  { value: "write", label: "Write" },
  { value: "preview", label: "Preview" },
];

export function NoteEditor({
  edit: { base, draft },
  fact,
  knowledge: { notes, types },
  onChange,
  onClose,
}: Props) {
  const save = useCommandMutation("save_note");
  const cacheSavedNote = useCacheSavedNote();
  const [mode, setMode] = useState("write");
  const updateDraft = (patch: Partial<NoteDraft>) => onChange({ base, draft: { ...draft, ...patch } });
  const noteOnDisk = notes.find(({ id }) => id === base?.id);
  // Saving also changes the file, and that event can arrive before the reply. Freeze `isStale` meanwhile.
  const [wasStale, setWasStale] = useState(false);
  const isStale =
    save.isPending || save.isSuccess ? wasStale : base !== null && noteOnDisk?.digest !== base.digest;
  const submit = (replaces: NoteVersion | null) => {
    setWasStale(isStale);
    save.mutate(
      { replaces, draft, fact: fact ?? null },
      {
        onSuccess: (saved) => {
          cacheSavedNote(saved);
          onClose(saved);
        },
      },
    );
  };
  const error = isStale && save.error?.code === "stale" ? null : save.error;

  return (
    <Form aria-label="Edit note" className="flex min-h-0 flex-1 flex-col" onSubmit={() => submit(base)}>
      <div className="flex min-h-0 flex-1 flex-col gap-3 overflow-y-auto p-4">
        {error && <ErrorNotice title="It was not saved" error={error} onFixed={save.reset} />}
        {isStale && (
          <ConflictNotice
            noteOnDisk={noteOnDisk}
            saveError={save.error}
            onSave={() => submit(noteOnDisk ? getNoteVersion(noteOnDisk) : null)}
          />
        )}
        <div className="grid grid-cols-[1fr_8rem] gap-3">
          <Field label="Title">
            {(control) => (
              <Input
                {...control}
                autoFocus
                dir="auto"
                value={draft.title}
                onChange={(title) => updateDraft({ title })}
              />
            )}
          </Field>
          <Field label="Type">
            {(control) => (
              <Select {...control} value={draft.type} onChange={(type) => updateDraft({ type })}>
                {[...new Set([...types.map(({ name }) => name), draft.type])].map((type) => (
                  <option
                    key={type}
                    value={type}
                    title={types.find(({ name }) => name === type)?.description}
                  >
                    {type}
                  </option>
                ))}
              </Select>
            )}
          </Field>
        </div>
        <div className="flex items-center justify-between gap-3">
          <SegmentedControl small label="Markdown" value={mode} options={MODES} onChange={setMode} />
          <label className="flex items-center gap-0.5 text-sm">
            <Checkbox label="Pinned" checked={draft.pinned} onChange={(pinned) => updateDraft({ pinned })} />
            Pin it, so that it goes into every run
          </label>
        </div>
        {mode === "write" ? (
          <TextArea
            aria-label="Text"
            placeholder="Markdown"
            dir="auto"
            className="min-h-24 flex-1 mono"
            value={draft.text}
            onChange={(text) => updateDraft({ text })}
          />
        ) : (
          <div role="group" aria-label="Preview" tabIndex={0} className="grow rounded-md border px-3 py-2">
            <Markdown>{draft.text}</Markdown>
          </div>
        )}
      </div>
      <div className="flex shrink-0 justify-end gap-2 border-t bg-sunken px-4 py-2">
        <Button onClick={() => onClose()}>Cancel</Button>
        <Button type="submit" variant="primary" busy={save.isPending} disabled={!draft.title.trim()}>
          Save
        </Button>
      </div>
    </Form>
  );
}

type ConflictNoticeProps = { noteOnDisk: Note | undefined; saveError: Error | null; onSave: () => void };

function ConflictNotice({ noteOnDisk, saveError, onSave }: ConflictNoticeProps) {
  const notice = useRef<HTMLDivElement>(null);
  useEffect(() => scrollIntoView(notice.current), [saveError]);
  return (
    <div role="alert" ref={notice} className="flex scroll-my-4 gap-2 rounded-md border border-edge px-3 py-2">
      <TriangleAlert className="mt-0.75" />
      <div className="flex min-w-0 flex-1 flex-col gap-1.5">
        <p>
          <strong className="font-semibold">
            {noteOnDisk ? "The file changed while you were editing." : "The file is gone, or cannot be read."}
          </strong>{" "}
          Your text is kept here, and is not saved.
        </p>
        {noteOnDisk && (
          <Collapsible label="What the file says now">
            <p className="text-sm wrap-anywhere text-muted">
              <UntrustedText>{noteOnDisk.title}</UntrustedText> ·{" "}
              <UntrustedText>{noteOnDisk.type}</UntrustedText>
              {noteOnDisk.pinned && " · pinned"}
              {noteOnDisk.retired && " · retired"}
            </p>
            <CodeBlock label="The file’s text">{noteOnDisk.text.trim()}</CodeBlock>
          </Collapsible>
        )}
        <Button small className="self-start" onClick={onSave}>
          {noteOnDisk ? "Replace it with mine" : "Save as a new note"}
        </Button>
      </div>
    </div>
  );
}
