import { ChevronDown, Eye, EyeOff, Search } from "lucide-react";
import { useRef, useState, type ComponentProps } from "react";
import { classNames } from "@/lib/classNames";
import { focusListAfter } from "@/lib/listNavigation";
import { useShortcut } from "@/lib/shortcut";
import { IconButton } from "./Button";

const INPUT_CLASSES =
  "block w-full min-w-0 rounded-md border border-edge bg-surface px-2 text-ink -outline-offset-1 disabled:opacity-50 aria-invalid:border-ink";
// Inputs contain identifiers and commands, which the system must not autocorrect.
export const NO_AUTOCORRECT_PROPS = {
  autoComplete: "off",
  autoCorrect: "off",
  autoCapitalize: "off",
  spellCheck: false,
};

type ControlledProps<Tag extends "input" | "textarea" | "select"> = Omit<
  ComponentProps<Tag>,
  "onChange" | "value"
> & {
  value: string;
  onChange: (value: string) => void;
};

export function Input({ onChange, className, ...rest }: ControlledProps<"input">) {
  return (
    <input
      {...NO_AUTOCORRECT_PROPS}
      className={classNames(INPUT_CLASSES, "h-7", className)}
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}

/** A textarea that grows with its line count, up to 14 rows. */
export function TextArea({ onChange, className, rows = 2, ...rest }: ControlledProps<"textarea">) {
  return (
    <textarea
      {...NO_AUTOCORRECT_PROPS}
      rows={Math.min(Math.max(rows, rest.value.split("\n").length), 14)}
      className={classNames(INPUT_CLASSES, "resize-none py-1", className)}
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}

/** `appearanceClasses` replaces the default size and colour classes. */
export function Select({
  onChange,
  appearanceClasses,
  ...rest
}: ControlledProps<"select"> & { appearanceClasses?: string }) {
  return (
    <div className="relative min-w-0">
      <select
        className={classNames(
          "appearance-none truncate",
          appearanceClasses
            ? `block w-full rounded-md border ${appearanceClasses}`
            : `${INPUT_CLASSES} h-7 pe-7`,
        )}
        onChange={(event) => onChange(event.target.value)}
        {...rest}
      />
      <ChevronDown className="pointer-events-none absolute end-2 top-1/2 -translate-y-1/2 text-muted" />
    </div>
  );
}

export function MaskedInput(props: ControlledProps<"input">) {
  const [isRevealed, setIsRevealed] = useState(false);
  return (
    <div className="relative min-w-0">
      <Input type={isRevealed ? "text" : "password"} className="pe-8 mono" {...props} />
      <IconButton
        icon={isRevealed ? EyeOff : Eye}
        label={isRevealed ? "Hide value" : "Show value"}
        className="absolute end-0.5 top-0.5"
        onClick={() => setIsRevealed(!isRevealed)}
      />
    </div>
  );
}

/** A list's search box. Ctrl/Cmd+F focuses it, Escape clears it, and ArrowDown moves focus to the list. */
export function FilterInput({ label, className, ...rest }: ControlledProps<"input"> & { label: string }) {
  const input = useRef<HTMLInputElement>(null);
  useShortcut("f", () => input.current?.focus());
  return (
    <div className={classNames("relative min-w-0", className)}>
      <Search className="pointer-events-none absolute start-2 top-1.75 text-muted" />
      <Input
        ref={input}
        role="searchbox"
        aria-label={label}
        placeholder={label}
        className="ps-7"
        onKeyDown={(event) => {
          if (event.key === "Escape") rest.onChange("");
          if (event.key !== "ArrowDown") return;
          event.preventDefault();
          focusListAfter(event.currentTarget);
        }}
        {...rest}
      />
    </div>
  );
}
