import { X } from "lucide-react";
import { useState } from "react";
import type { CallFilter } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { FilterChip } from "@/components/FilterChip";
import { UntrustedText } from "@/components/Text";
import { VERDICT_STYLES } from "@/components/Verdict";
import { OUTCOMES } from "@/features/calls/OutcomeLabel";
import { formatTimeRange, getBaseName } from "@/lib/format";

type FilterKey = "client" | "server" | "decision" | "outcome" | "profile" | "workspace";
type Props = { filterKeys: FilterKey[]; filter: CallFilter; onChange: (filter: CallFilter) => void };

const HOUR_MS = 3_600_000;
const PERIODS = new Map([
  ["Last hour", HOUR_MS],
  ["Last 24 hours", 24 * HOUR_MS],
  ["Last 7 days", 7 * 24 * HOUR_MS],
  ["Last 30 days", 30 * 24 * HOUR_MS],
]);
const toOptions = (names: Iterable<string> = []) => [...names].map((name): [string, string] => [name, name]);

/** Filter controls for recorded calls, shared by Activity, replay and profile suggestion. */
export function CallFilters({ filterKeys, filter, onChange }: Props) {
  const summary = useCommandQuery("summarize_audit", {}).data;
  const [selectedPeriod, setSelectedPeriod] = useState<{ name: string; since: number } | null>(null);
  const { since, until, tool } = filter;
  const filterOptions: Record<FilterKey, [label: string, options: [string, string][]]> = {
    client: ["Client", toOptions(summary?.clients)],
    server: ["Server", toOptions(summary?.servers)],
    decision: ["Decision", Object.entries(VERDICT_STYLES).map(([verdict, { label }]) => [verdict, label])],
    outcome: ["Outcome", Object.entries(OUTCOMES).map(([outcome, [, word]]) => [outcome, word])],
    profile: ["Profile", toOptions(summary?.profiles)],
    workspace: ["Workspace", summary?.workspaces.map((root) => [root, getBaseName(root)]) ?? []],
  };

  const choosePeriod = (name: string | undefined) => {
    const durationMs = PERIODS.get(name ?? "");
    const next = name && durationMs ? { name, since: Date.now() - durationMs } : null;
    setSelectedPeriod(next);
    onChange({ ...filter, since: next?.since, until: undefined });
  };
  // The chart can set a range that is not one of `PERIODS`.
  const rangeLabel = since === undefined ? undefined : formatTimeRange(since, until);

  return (
    <div role="group" aria-label="Filters" className="flex flex-wrap items-center gap-1.5">
      <FilterChip
        label="Time"
        options={toOptions(PERIODS.keys())}
        value={
          selectedPeriod && selectedPeriod.since === since && until === undefined
            ? selectedPeriod.name
            : rangeLabel
        }
        onChange={choosePeriod}
      />
      {filterKeys.map((key) => (
        <FilterChip
          key={key}
          label={filterOptions[key][0]}
          options={filterOptions[key][1]}
          value={filter[key]}
          onChange={(value) => onChange({ ...filter, [key]: value })}
        />
      ))}
      {tool !== undefined && (
        <Button
          small
          icon={X}
          title="Show every tool"
          onClick={() => onChange({ ...filter, tool: undefined })}
        >
          <span className="max-w-56 truncate">
            <UntrustedText>{tool}</UntrustedText>
          </span>
        </Button>
      )}
    </div>
  );
}
