import { useQuery } from "@tanstack/react-query";
import { useId, useLayoutEffect, useState, type KeyboardEvent, type RefObject } from "react";
import type { ChatCommand } from "@/api/generated";
import { getCommandQueryOptions } from "@/api/queries";
import { useScope } from "@/api/scope";
import {
  CompletionLabel,
  getComboboxProps,
  getNextOptionIndex,
  Listbox,
  ListboxOption,
} from "@/components/Listbox";
import { completeCommand } from "./completion";

type Props = {
  ref: RefObject<HTMLTextAreaElement | null>;
  label: string;
  value: string;
  placeholder: string;
  /** The profile whose prompts are suggested as commands. If omitted, completion is disabled. */
  profile?: string;
  onChange: (text: string) => void;
  onSubmit: () => void;
};

/** Enter sends, Shift+Enter breaks the line, and `/` completes commands. */
export function MessageInput({ ref, label, value, placeholder, profile, onChange, onSubmit }: Props) {
  const id = useId();
  const commands = useQuery({
    ...getCommandQueryOptions("list_chat_commands", {}, { ...useScope(), profile: profile ?? null }),
    enabled: profile !== undefined && value.startsWith("/"),
  }).data;
  /** The index of the highlighted suggestion, or -1 while the list is closed. */
  const [activeIndex, setActiveIndex] = useState(0);
  const { suggestions, currentCommand } = completeCommand(
    profile === undefined ? [] : (commands ?? []),
    value,
  );
  const activeCommand = suggestions[activeIndex];

  useLayoutEffect(() => {
    const input = ref.current;
    if (!input) return;
    input.style.height = "0";
    input.style.height = `${input.scrollHeight}px`;
  }, [ref, value]);

  const handleChange = (text: string) => {
    setActiveIndex(0);
    onChange(text);
  };
  const selectCommand = ({ name }: ChatCommand) => handleChange(`${name} `);
  const onKeyDown = (event: KeyboardEvent) => {
    const { key, shiftKey, nativeEvent } = event;
    if (shiftKey || nativeEvent.isComposing) return;
    const nextIndex = getNextOptionIndex(key, activeIndex, suggestions.length);
    if (activeCommand && nextIndex !== undefined) setActiveIndex(nextIndex);
    else if (activeCommand && key === "Escape") setActiveIndex(-1);
    else if (activeCommand && (key === "Tab" || (key === "Enter" && activeCommand.name !== value)))
      selectCommand(activeCommand);
    else if (key === "Enter") onSubmit();
    else return;
    event.preventDefault();
  };

  return (
    <>
      {activeCommand && (
        <Listbox
          floating
          id={id}
          aria-label="Commands"
          className="absolute inset-x-0 bottom-full mb-1.5 max-h-52"
        >
          {suggestions.map((command, index) => (
            <ListboxOption
              key={command.name}
              listId={id}
              index={index}
              activeIndex={activeIndex}
              onSelect={() => selectCommand(command)}
            >
              <CommandUsage command={command} />
            </ListboxOption>
          ))}
        </Listbox>
      )}
      {currentCommand && (
        <div id={id} role="note" aria-label="Usage" className="border-b px-3">
          <CommandUsage command={currentCommand} />
        </div>
      )}
      <textarea
        ref={ref}
        rows={1}
        dir="auto"
        aria-label={label}
        aria-autocomplete={profile === undefined ? undefined : "list"}
        {...getComboboxProps(id, activeCommand !== undefined, activeIndex)}
        aria-describedby={currentCommand && id}
        placeholder={placeholder}
        className="block max-h-[30vh] min-h-9 w-full resize-none px-3 py-2 outline-none"
        value={value}
        onChange={(event) => handleChange(event.target.value)}
        onFocus={() => setActiveIndex(0)}
        onBlur={() => setActiveIndex(-1)}
        onKeyDown={onKeyDown}
      />
    </>
  );
}

function CommandUsage({ command }: { command: ChatCommand }) {
  return <CompletionLabel text={command.name} suffix={command.arguments} note={command.description} />;
}
