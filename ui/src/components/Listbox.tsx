// A listbox controlled from a text input, which keeps the focus.

import type { ComponentProps, ReactNode } from "react";
import { classNames } from "@/lib/classNames";
import { scrollIntoView } from "@/lib/scroll";
import { UntrustedText } from "./Text";

/** Returns the ARIA props that link an input to its listbox. `activeIndex` is -1 if no option is active. */
export const getComboboxProps = (listId: string, open: boolean, activeIndex: number) => ({
  "aria-controls": open ? listId : undefined,
  "aria-activedescendant": open && activeIndex >= 0 ? `${listId}${activeIndex}` : undefined,
});

/** Returns the index that ArrowUp or ArrowDown moves to, wrapping around. Undefined for any other `key`. */
export function getNextOptionIndex(
  key: string,
  activeIndex: number,
  optionCount: number,
): number | undefined {
  if (optionCount === 0) return undefined;
  return {
    ArrowDown: (activeIndex + 1) % optionCount,
    ArrowUp: (activeIndex > 0 ? activeIndex : optionCount) - 1,
  }[key];
}

export function Listbox({ floating, className, ...rest }: ComponentProps<"div"> & { floating?: boolean }) {
  return (
    <div
      role="listbox"
      tabIndex={-1}
      className={classNames(
        "overflow-y-auto",
        floating && "z-20 scroll-py-1 rounded-lg border border-edge bg-raised p-1 shadow-float",
        className,
      )}
      onMouseDown={(event) => event.preventDefault()}
      {...rest}
    />
  );
}

type OptionProps = {
  listId: string;
  index: number;
  activeIndex: number;
  onSelect: () => void;
  children: ReactNode;
};

export function ListboxOption({ listId, index, activeIndex, onSelect, children }: OptionProps) {
  return (
    <div
      id={`${listId}${index}`}
      ref={index === activeIndex ? scrollIntoView : undefined}
      role="option"
      aria-selected={index === activeIndex}
      className="rounded-md px-2 hover:bg-hover aria-selected:bg-accent-soft"
      onClick={onSelect}
    >
      {children}
    </div>
  );
}

/** An option's content: the `text` to insert, an optional `suffix` such as its arguments, and a `note`. */
export function CompletionLabel({ text, suffix, note }: { text: string; suffix?: string; note: string }) {
  return (
    <div className="flex h-7 items-center gap-3">
      <span className="truncate mono">
        <UntrustedText>{text}</UntrustedText>
        {suffix && (
          <span className="text-muted">
            {" "}
            <UntrustedText>{suffix}</UntrustedText>
          </span>
        )}
      </span>
      <span className="flex-1 truncate text-sm text-muted">
        <UntrustedText>{note}</UntrustedText>
      </span>
    </div>
  );
}
