import { Check, Minus } from "lucide-react";

type Props = {
  label: string;
  checked: boolean | "some";
  disabled?: boolean;
  /** `isRangeSelection` is true if Shift was held. */
  onChange: (checked: boolean, isRangeSelection: boolean) => void;
};

export function Checkbox({ label, checked, disabled, onChange }: Props) {
  const CheckIcon = checked === "some" ? Minus : Check;
  return (
    <button
      type="button"
      role="checkbox"
      aria-label={label}
      aria-checked={checked === "some" ? "mixed" : checked}
      disabled={disabled}
      // The icon ignores pointer events: a wrapping label clicks again if the click's target was unmounted.
      className="flex size-6 shrink-0 items-center justify-center rounded-md ring-inside *:pointer-events-none disabled:opacity-40"
      onClick={(event) => onChange(checked !== true, event.shiftKey)}
    >
      {checked ? (
        <CheckIcon className="rounded-sm bg-accent p-0.5 text-on-accent" strokeWidth={4} />
      ) : (
        <span className="size-3.5 rounded-sm border border-control" />
      )}
    </button>
  );
}
