import { Search } from "lucide-react";
import { useId, useState, type KeyboardEvent } from "react";
import { Modal } from "@/components/Dialog";
import { NO_AUTOCORRECT_PROPS } from "@/components/Input";
import { getComboboxProps, getNextOptionIndex, Listbox, ListboxOption } from "@/components/Listbox";
import { UntrustedText } from "@/components/Text";
import { usePaletteEntries } from "./entries";
import { type PaletteEntry, rankEntries } from "./rank";
import { useToolSearch } from "./tools";

export function Palette({ onClose }: { onClose: () => void }) {
  const id = useId();
  const [query, setQuery] = useState("");
  const matchedGroups = rankEntries(usePaletteEntries(), query);
  const toolSearch = useToolSearch(query);
  const matchedEntries = matchedGroups.flatMap((group) => group.entries);
  const relatedEntries = toolSearch.entries.filter(
    ({ label, note }) =>
      !matchedEntries.some((candidate) => candidate.label === label && candidate.note === note),
  );
  // Related tools load later, so they go last: the entry that Enter would run must not move.
  const groups = [...matchedGroups, { title: "Related tools", entries: relatedEntries }].filter(
    (group) => group.entries.length > 0,
  );
  const visibleEntries = [...matchedEntries, ...relatedEntries];
  // Track the active entry by key, so that it stays active when entries are inserted above it.
  const entryKeys = groups.flatMap(({ title, entries }) => entries.map((_, index) => `${title} ${index}`));
  const [activeKey, setActiveKey] = useState("");
  const activeIndex = Math.max(0, entryKeys.indexOf(activeKey));
  const isOpen = visibleEntries.length > 0;

  const runEntry = (entry: PaletteEntry) => {
    onClose();
    entry.run();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.nativeEvent.isComposing) return;
    const nextIndex = getNextOptionIndex(event.key, activeIndex, visibleEntries.length);
    if (nextIndex !== undefined) setActiveKey(entryKeys[nextIndex] ?? "");
    else if (event.key === "Enter" && visibleEntries[activeIndex]) runEntry(visibleEntries[activeIndex]);
    else return;
    event.preventDefault();
  };

  return (
    <Modal wide closeOnOutsideClick label="Search" onClose={onClose}>
      <div className="flex h-11 shrink-0 items-center gap-2.5 border-b px-3.5">
        <Search className="size-4 text-muted" />
        <input
          {...NO_AUTOCORRECT_PROPS}
          data-autofocus
          role="combobox"
          aria-label="Search"
          aria-autocomplete="list"
          aria-expanded={isOpen}
          {...getComboboxProps(id, isOpen, activeIndex)}
          placeholder="Search servers, tools, profiles and actions"
          className="h-full flex-1 text-lg outline-none"
          value={query}
          onChange={(event) => {
            setQuery(event.target.value);
            setActiveKey("");
          }}
          onKeyDown={onKeyDown}
        />
      </div>
      {isOpen ? (
        <Listbox key={query} id={id} aria-label="Results" className="max-h-100 scroll-py-8 px-1.5 pb-1.5">
          {groups.map(({ title, entries }) => (
            <div key={title} role="group" aria-label={title}>
              <div aria-hidden className="px-2 pt-2.5 pb-1 text-xs font-medium text-muted">
                {title}
              </div>
              {entries.map((entry, index) => (
                <ListboxOption
                  key={index}
                  listId={id}
                  index={visibleEntries.indexOf(entry)}
                  activeIndex={activeIndex}
                  onSelect={() => runEntry(entry)}
                >
                  <EntryRow entry={entry} />
                </ListboxOption>
              ))}
            </div>
          ))}
        </Listbox>
      ) : (
        <p role="status" className="px-4 py-8 text-center text-muted">
          {toolSearch.searching ? "Searching…" : "Nothing matches."}
        </p>
      )}
    </Modal>
  );
}

function EntryRow({ entry: { icon: Icon, label, note } }: { entry: PaletteEntry }) {
  return (
    <div className="flex h-8 items-center gap-2.5">
      <Icon className="text-muted" />
      <span className="flex-1 truncate">
        <UntrustedText>{label}</UntrustedText>
      </span>
      {note && (
        <span className="max-w-48 truncate text-sm text-muted">
          <UntrustedText>{note}</UntrustedText>
        </span>
      )}
    </div>
  );
}
