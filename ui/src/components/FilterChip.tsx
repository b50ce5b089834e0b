import { ChevronDown } from "lucide-react";
import { classNames } from "@/lib/classNames";
import { UntrustedText } from "./Text";

type Props = {
  label: string;
  options: [value: string, label: string][];
  value: string | undefined;
  onChange: (value: string | undefined) => void;
};

/**
 * A filter dropdown. A transparent `<select>` covers it, because a visible one is as wide as its longest
 * option.
 */
export function FilterChip({ label, options, value, onChange }: Props) {
  const selectedOption = options.find(([optionValue]) => optionValue === value);
  return (
    <div
      className={classNames(
        "relative flex h-6 items-center gap-1 rounded-md border ps-2 pe-1 text-sm outline-accent-ink has-focus-visible:outline-2",
        value === undefined
          ? "text-muted hover:bg-hover"
          : "border-transparent bg-accent-soft text-accent-ink",
      )}
    >
      <span aria-hidden className="max-w-60 truncate">
        {label}
        {value !== undefined && (
          <span className="font-medium">
            : <UntrustedText>{selectedOption?.[1] ?? value}</UntrustedText>
          </span>
        )}
      </span>
      <ChevronDown className="size-3" />
      <select
        aria-label={label}
        className="absolute -inset-px size-[calc(100%+2px)] appearance-none text-ink opacity-0"
        value={value ?? ""}
        onChange={(event) => onChange(event.target.value || undefined)}
      >
        <option value="">Any</option>
        {value !== undefined && !selectedOption && <option value={value}>{value}</option>}
        {options.map(([optionValue, optionLabel]) => (
          <option key={optionValue} value={optionValue}>
            {optionLabel}
          </option>
        ))}
      </select>
    </div>
  );
}
