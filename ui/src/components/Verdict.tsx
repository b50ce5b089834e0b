import { Ban, Check, Hand } from "lucide-react";
import { useId } from "react";
import type { Verdict } from "@/api/generated";
import { classNames } from "@/lib/classNames";

export const VERDICT_STYLES = {
  allow: { Icon: Check, label: "Allow", colorClasses: "bg-allow-soft text-allow" },
  ask: { Icon: Hand, label: "Ask", colorClasses: "bg-ask-soft text-ask" },
  deny: { Icon: Ban, label: "Deny", colorClasses: "bg-deny-soft text-deny" },
};
export const VERDICT_ORDER: Verdict[] = ["allow", "ask", "deny"];

export function VerdictBadge({ verdict }: { verdict: Verdict }) {
  const { Icon, label, colorClasses } = VERDICT_STYLES[verdict];
  return (
    <span
      className={classNames(
        "inline-flex h-5 w-15 shrink-0 items-center gap-1 rounded-sm px-1.5 text-xs font-medium",
        colorClasses,
      )}
    >
      <Icon className="size-3" strokeWidth={2.5} />
      {label}
    </span>
  );
}

type PickerProps = {
  /** The tool or group that the verdict applies to. Options are labelled "Allow SUBJECT" and so on. */
  subject: string;
  value: Verdict | null;
  /** The verdict that applies while `value` is null. It is rendered dimmed. */
  inherited?: Verdict;
  tall?: boolean;
  onChange: (verdict: Verdict) => void;
};

export function VerdictPicker({ subject, value, inherited, tall, onChange }: PickerProps) {
  const name = useId();
  return (
    <div
      role="radiogroup"
      aria-label={value === null && inherited ? `${subject}, inherits ${inherited}` : subject}
      className={classNames("grid w-48 shrink-0 grid-cols-3 rounded-md border text-xs", tall ? "h-7" : "h-6")}
    >
      {VERDICT_ORDER.map((verdict) => {
        const { Icon, label, colorClasses } = VERDICT_STYLES[verdict];
        const isSelected = verdict === value;
        const isInherited = value === null && verdict === inherited;
        return (
          <label
            key={verdict}
            className={classNames(
              "relative -m-px flex items-center justify-center gap-1 rounded-md border outline-accent-ink has-focus-visible:outline-2",
              isSelected && `border-current font-semibold ${colorClasses}`,
              isInherited && "border-line bg-hover font-medium text-ink",
              !isSelected && !isInherited && "border-transparent text-muted hover:text-ink",
            )}
          >
            <input
              type="radio"
              name={name}
              aria-label={`${label} ${subject}`}
              className="absolute inset-0 size-full appearance-none outline-none"
              checked={isSelected}
              onChange={() => onChange(verdict)}
            />
            {(isSelected || isInherited) && (
              <Icon
                className={classNames("size-3", isInherited && `${colorClasses} bg-transparent`)}
                strokeWidth={2.5}
              />
            )}
            {label}
          </label>
        );
      })}
    </div>
  );
}
