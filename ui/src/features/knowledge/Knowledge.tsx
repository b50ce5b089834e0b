import { BookOpen, FolderOpen, ShieldQuestion } from "lucide-react";
import type { Knowledge as Notes } from "@/api/generated";
import { useScope } from "@/api/scope";
import { type KnowledgeItem, useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { CopyButton } from "@/components/CopyButton";
import { FixButton } from "@/components/FixButton";
import { EmptyState, QueryResult } from "@/components/States";
import { UntrustedText } from "@/components/Text";
import { useOpenWorkspace } from "@/features/workspaces/workspaces";
import { FactQueue } from "./FactQueue";
import { NoteList } from "./NoteList";
import { NewNote, NotePane } from "./NotePane";
import { useNotes } from "./notes";
import { UnreadableFilesNotice, UnreviewedNotes, UnsharedNotesNotice } from "./Notices";

type Props = { item: KnowledgeItem | undefined };

export function Knowledge({ item }: Props) {
  const { workspace } = useScope();
  const { browseForWorkspace } = useOpenWorkspace();
  const query = useNotes();
  const fix = query.error?.fix;
  if (workspace === null)
    return (
      <EmptyState
        icon={BookOpen}
        title="Notes belong to a workspace"
        hint="They are Markdown files in a project’s folder, which its agents and clients can read."
      >
        <Button icon={FolderOpen} onClick={browseForWorkspace}>
          Open a folder…
        </Button>
      </EmptyState>
    );
  if (fix?.kind === "trust-workspace")
    return (
      <EmptyState
        icon={ShieldQuestion}
        title="Notes need your trust in this workspace"
        hint="They come with the folder, and agents act on what they say."
      >
        <FixButton fix={fix} />
      </EmptyState>
    );
  return (
    <QueryResult query={query}>
      {(knowledge) => <NoteBrowser knowledge={knowledge} item={item} />}
    </QueryResult>
  );
}

function NoteBrowser({ knowledge, item }: Props & { knowledge: Notes }) {
  const { navigate } = useNavigation();
  const { notes, folder: directory, problems, unreviewed, unshared } = knowledge;
  const showItem = (item?: KnowledgeItem) => navigate({ screen: "tasks", tab: "knowledge", item });
  const firstActiveNote = notes.find((note) => !note.retired);
  const currentItem = item ?? (firstActiveNote && { kind: "note", id: firstActiveNote.id });
  return (
    <>
      <UnreadableFilesNotice problems={problems} />
      <UnreviewedNotes noteCount={unreviewed.length} />
      {firstActiveNote && <UnsharedNotesNotice profiles={unshared} />}
      <div className="flex min-h-0 flex-1">
        <NoteList currentItem={currentItem} onShow={showItem} />
        <div className="flex min-w-0 flex-1 flex-col">
          {currentItem?.kind === "note" && (
            <NotePane key={currentItem.id} id={currentItem.id} knowledge={knowledge} onShow={showItem} />
          )}
          {currentItem?.kind === "new" && (
            <NewNote
              key={currentItem.fact?.id}
              fact={currentItem.fact}
              knowledge={knowledge}
              onShow={showItem}
            />
          )}
          {currentItem?.kind === "facts" && <FactQueue onPick={(fact) => showItem({ kind: "new", fact })} />}
          {!currentItem && (
            <EmptyState
              icon={BookOpen}
              title="What one learns, all know"
              hint="Write down a decision, a convention or a pitfall. Agents can search the notes and propose new ones, and pinned notes go into every run."
            >
              <Button onClick={() => showItem({ kind: "new" })}>Write a note</Button>
            </EmptyState>
          )}
        </div>
      </div>
      <div className="flex h-7 shrink-0 items-center gap-1.5 border-t px-3 text-xs text-muted">
        <span className="shrink-0">Markdown files in</span>
        <span title={directory} className="truncate font-mono">
          <UntrustedText>{directory}</UntrustedText>
        </span>
        <CopyButton text={directory} label="Copy the folder’s path" />
      </div>
    </>
  );
}
