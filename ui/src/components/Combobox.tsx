import { ChevronDown } from "lucide-react";
import { useId, useMemo, useState, type ComponentProps, type KeyboardEvent } from "react";
import { classNames } from "@/lib/classNames";
import { formatNumber } from "@/lib/format";
import { usePlacement } from "@/lib/placement";
import { filterByQuery } from "@/lib/search";
import { Input } from "./Input";
import { CompletionLabel, getComboboxProps, getNextOptionIndex, Listbox, ListboxOption } from "./Listbox";

type Suggestion = { value: string; note: string };

type Props = ComponentProps<typeof Input> & { suggestions: Suggestion[] };

const MAX_VISIBLE_SUGGESTIONS = 100;

/** A free-text input with a list of suggestions, filtered by the typed text. */
export function Combobox({ suggestions, value, onChange, className, ...rest }: Props) {
  const id = useId();
  const [popup, setPopup] = useState<{ anchor: HTMLElement; query: string; activeIndex: number } | null>(
    null,
  );
  const { query, activeIndex = -1 } = popup ?? {};
  const matches = useMemo(
    () => (query === undefined ? [] : filterByQuery(suggestions, query, ({ value, note }) => [value, note])),
    [suggestions, query],
  );
  const visibleMatches = matches.slice(0, MAX_VISIBLE_SUGGESTIONS);
  const isOpen = popup !== null && visibleMatches.length > 0;

  const selectSuggestion = (suggestion: Suggestion) => {
    onChange(suggestion.value);
    setPopup(null);
  };
  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    const { key, currentTarget: anchor } = event;
    const nextIndex = getNextOptionIndex(key, activeIndex, visibleMatches.length);
    const activeSuggestion = visibleMatches[activeIndex];
    if (!popup && (key === "ArrowDown" || key === "ArrowUp")) setPopup({ anchor, query: "", activeIndex: 0 });
    else if (popup && nextIndex !== undefined) setPopup({ ...popup, activeIndex: nextIndex });
    else if (key === "Enter" && activeSuggestion) selectSuggestion(activeSuggestion);
    else if ((key === "Escape" || key === "Enter") && isOpen) setPopup(null);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <div className={classNames("relative min-w-0", className)}>
      <Input
        role="combobox"
        aria-autocomplete="list"
        aria-expanded={isOpen}
        {...getComboboxProps(id, isOpen, activeIndex)}
        className="truncate pe-7 mono placeholder:font-sans placeholder:text-base"
        value={value}
        onChange={onChange}
        onInput={({ currentTarget: anchor }) => setPopup({ anchor, query: anchor.value, activeIndex: -1 })}
        onClick={({ currentTarget: anchor }) => setPopup({ anchor, query: "", activeIndex: -1 })}
        onBlur={() => setPopup(null)}
        onKeyDown={onKeyDown}
        {...rest}
      />
      <ChevronDown className="pointer-events-none absolute end-2 top-1.75 text-muted" />
      {isOpen && (
        <AnchoredListbox id={id} anchor={popup.anchor}>
          {visibleMatches.map((suggestion, index) => (
            <ListboxOption
              key={suggestion.value}
              listId={id}
              index={index}
              activeIndex={activeIndex}
              onSelect={() => selectSuggestion(suggestion)}
            >
              <CompletionLabel text={suggestion.value} note={suggestion.note} />
            </ListboxOption>
          ))}
          {matches.length > MAX_VISIBLE_SUGGESTIONS && (
            <div role="option" aria-disabled aria-selected={false} className="px-2 py-1 text-sm text-muted">
              Type to find the other {formatNumber(matches.length - MAX_VISIBLE_SUGGESTIONS)}.
            </div>
          )}
        </AnchoredListbox>
      )}
    </div>
  );
}

/** Uses fixed positioning, so that no scrolling ancestor clips it. */
function AnchoredListbox({ anchor, ...rest }: ComponentProps<"div"> & { anchor: HTMLElement }) {
  const style = usePlacement(anchor, {
    width: Math.max(anchor.offsetWidth, 340),
    maxHeight: 262,
    minHeightBelow: 170,
  });
  return <Listbox floating aria-label="Suggestions" className="fixed" style={style} {...rest} />;
}
