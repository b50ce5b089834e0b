import type { Level } from "@/api/generated";
import { Select } from "@/components/Input";
import { VERDICT_STYLES } from "@/components/Verdict";
import { classNames } from "@/lib/classNames";

export const LEVELS: Record<
  Level,
  { name: string; description: string; verdict: keyof typeof VERDICT_STYLES }
> = {
  allow: { name: "Allow all", description: "Allow everything", verdict: "allow" },
  "ask-writes": { name: "Ask for writes", description: "Allow reads, ask for writes", verdict: "ask" },
  "deny-writes": { name: "Deny writes", description: "Allow reads, deny writes", verdict: "deny" },
  ask: { name: "Ask for all", description: "Ask for everything", verdict: "ask" },
  deny: { name: "Deny all", description: "Deny everything", verdict: "deny" },
};
const LEVEL_ORDER = Object.keys(LEVELS) as Level[];

type Props = {
  label: string;
  explicitLevel: Level | null;
  /** The effective level, shown dimmed while `explicitLevel` is null. */
  inherited: Level;
  onChange: (level: Level | null) => void;
};

/**
 * Selects the level of a profile or server: the three verdicts, plus two that distinguish reads from writes.
 */
export function LevelSelect({ label, explicitLevel, inherited, onChange }: Props) {
  return (
    <div className="w-48 shrink-0">
      <Select
        aria-label={label}
        title={LEVELS[explicitLevel ?? inherited].description}
        appearanceClasses={classNames(
          "h-6 ps-2 pe-6 text-xs",
          explicitLevel
            ? `border-current font-medium ${VERDICT_STYLES[LEVELS[explicitLevel].verdict].colorClasses}`
            : "bg-hover text-muted",
        )}
        value={explicitLevel ?? ""}
        onChange={(value) => onChange(LEVEL_ORDER.find((level) => level === value) ?? null)}
      >
        <option value="" hidden={explicitLevel === null}>
          {explicitLevel ? "Inherit" : LEVELS[inherited].name}
        </option>
        {LEVEL_ORDER.map((level) => (
          <option key={level} value={level}>
            {LEVELS[level].name}
          </option>
        ))}
      </Select>
    </div>
  );
}
