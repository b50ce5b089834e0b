import { Inbox, Pin } from "lucide-react";
import { useState } from "react";
import type { Note } from "@/api/generated";
import { useCommandQuery, useLiveCommandQuery } from "@/api/queries";
import type { KnowledgeItem } from "@/app/navigation";
import { SelectList } from "@/components/SelectList";
import { EmptyListMessage, SidePane } from "@/components/SidePane";
import { QueryResult } from "@/components/States";
import { EscapedText, UntrustedText } from "@/components/Text";
import { classNames } from "@/lib/classNames";
import { useDebouncedValue } from "@/lib/useDebouncedValue";

type Props = { currentItem: KnowledgeItem | undefined; onShow: (item: KnowledgeItem) => void };

const getId = (note: Note) => note.id;
const compareRetiredLast = (a: Note, b: Note) => Number(a.retired) - Number(b.retired);

export function NoteList({ currentItem, onShow }: Props) {
  const [searchText, setSearchText] = useState("");
  const text = useDebouncedValue(searchText).trim();
  const query = useLiveCommandQuery("list_notes", { text });
  const facts = useCommandQuery("list_facts", {}).data ?? [];

  return (
    <SidePane
      label="Search notes"
      searchText={searchText}
      onSearchChange={setSearchText}
      queue={{
        icon: Inbox,
        label: "Queued facts",
        count: facts.length,
        current: currentItem?.kind === "facts",
        onShow: () => onShow({ kind: "facts" }),
      }}
    >
      <QueryResult query={query}>
        {({ notes }) =>
          notes.length === 0 ? (
            <EmptyListMessage>{text ? "No note matches." : "No notes yet."}</EmptyListMessage>
          ) : (
            <SelectList
              label="Notes"
              items={notes.toSorted(compareRetiredLast)}
              itemKey={getId}
              estimatedRowHeight={53}
              aria-busy={query.isPlaceholderData}
              selectedKey={currentItem?.kind === "note" ? currentItem.id : null}
              onSelect={({ id }) => onShow({ kind: "note", id })}
            >
              {(note) => <NoteRow note={note} />}
            </SelectList>
          )
        }
      </QueryResult>
    </SidePane>
  );
}

function NoteRow({ note: { title, type, pinned, retired } }: { note: Note }) {
  return (
    <div title={title} className="flex flex-col border-b px-3 py-2">
      <div dir="auto" className={classNames("truncate font-medium", retired && "text-muted")}>
        <EscapedText>{title}</EscapedText>
      </div>
      <div className="flex gap-2 text-xs text-muted">
        <span className="truncate">
          <UntrustedText>{type}</UntrustedText>
        </span>
        {retired && <span>Retired</span>}
        {pinned && !retired && (
          <span className="flex items-center gap-1 font-medium text-ink">
            <Pin className="size-3" />
            Pinned
          </span>
        )}
      </div>
    </div>
  );
}
