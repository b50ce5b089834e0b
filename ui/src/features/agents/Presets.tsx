import { Check, ChevronRight } from "lucide-react";
import type { AgentPreset } from "@/api/generated";
import { useUncachedCommandQuery } from "@/api/queries";
import { QueryResult } from "@/components/States";
import { ServiceMessage } from "@/components/Text";
import { BACKENDS } from "./spec";

const CUSTOM_PRESET: AgentPreset = {
  name: "",
  title: "Something else",
  about: "Any endpoint or command",
  spec: { backend: "model" },
  found: false,
  own_tools: false,
};

/** Lists the agent presets, with those installed on this machine first. */
export function Presets({ onPick }: { onPick: (preset: AgentPreset) => void }) {
  return (
    <QueryResult query={useUncachedCommandQuery("list_presets", {})}>
      {(presets) => (
        <ul aria-label="Presets" className="w-full divide-y overflow-hidden rounded-lg border">
          {[...presets.toSorted((a, b) => Number(b.found) - Number(a.found)), CUSTOM_PRESET].map((preset) => (
            <li key={preset.name}>
              <PresetButton preset={preset} onPick={() => onPick(preset)} />
            </li>
          ))}
        </ul>
      )}
    </QueryResult>
  );
}

function PresetButton({
  preset: { title, about, spec, found },
  onPick,
}: {
  preset: AgentPreset;
  onPick: () => void;
}) {
  const Icon = BACKENDS[spec.backend].icon;
  return (
    <button
      type="button"
      className="flex w-full items-center gap-2.5 px-3 py-1.5 text-start ring-inside hover:bg-hover"
      onClick={onPick}
    >
      <Icon className="text-muted" />
      <span className="w-28 shrink-0 font-medium">{title}</span>
      <span className="min-w-0 flex-1 text-sm text-muted">
        <ServiceMessage>{about}</ServiceMessage>
      </span>
      {found && (
        <span className="flex items-center gap-1 text-sm font-medium text-accent-ink">
          <Check /> Found
        </span>
      )}
      <ChevronRight className="text-muted" />
    </button>
  );
}
