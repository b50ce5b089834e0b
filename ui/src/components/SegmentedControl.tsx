import { useId } from "react";
import { classNames } from "@/lib/classNames";

type Props<T> = {
  label: string;
  value: T;
  options: { value: T; label: string; disabledReason?: string | undefined }[];
  small?: boolean;
  /** Shows the label above, as a `Field` does. */
  showLabel?: boolean;
  onChange: (value: T) => void;
};

/** Selects one of a few options. Uses native radio buttons for their keyboard behaviour. */
export function SegmentedControl<T extends string>({
  label,
  value,
  options,
  small,
  showLabel,
  onChange,
}: Props<T>) {
  const name = useId();
  const group = (
    <div
      role="radiogroup"
      aria-label={label}
      className={classNames("flex w-fit shrink-0 rounded-md border bg-canvas text-sm", small ? "h-6" : "h-7")}
    >
      {options.map((option) => (
        <label
          key={option.value}
          title={option.disabledReason}
          className="relative -m-px flex items-center rounded-md border border-transparent px-2.5 font-medium whitespace-nowrap text-muted outline-accent-ink has-checked:border-edge has-checked:bg-raised has-checked:text-ink has-focus-visible:outline-2 has-disabled:opacity-50"
        >
          <input
            type="radio"
            className="absolute inset-0 size-full appearance-none outline-none"
            name={name}
            checked={option.value === value}
            disabled={Boolean(option.disabledReason)}
            onChange={() => onChange(option.value)}
          />
          {option.label}
        </label>
      ))}
    </div>
  );
  if (!showLabel) return group;
  return (
    <div className="flex flex-col gap-1">
      <span aria-hidden className="text-sm font-medium">
        {label}
      </span>
      {group}
    </div>
  );
}
