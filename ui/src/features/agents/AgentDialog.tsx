import { useState } from "react";
import type { AgentPreset, AgentSummary } from "@/api/generated";
import { Dialog } from "@/components/Dialog";
import { AgentForm } from "./AgentForm";
import { Presets } from "./Presets";

type Props = { agent: AgentSummary | undefined; preset: AgentPreset | undefined; onClose: () => void };

export function AgentDialog({ agent, preset: initialPreset, onClose }: Props) {
  const [preset, setPreset] = useState(initialPreset);
  const renderContent = () => {
    if (agent?.spec)
      return (
        <AgentForm replace initial={{ ...agent, spec: agent.spec }} onBack={onClose} onSaved={onClose} />
      );
    if (preset)
      return (
        <AgentForm
          initial={{ ...preset, layer: "user" }}
          onBack={() => setPreset(undefined)}
          onSaved={onClose}
        />
      );
    return (
      <div className="min-h-0 overflow-y-auto p-4">
        <Presets onPick={setPreset} />
      </div>
    );
  };

  return (
    <Dialog wide label={agent ? "Edit agent" : "Add agent"} onClose={onClose}>
      {renderContent()}
    </Dialog>
  );
}
