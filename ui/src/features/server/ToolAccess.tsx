import type { ToolInfo } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { useScope } from "@/api/scope";
import { ServiceMessage } from "@/components/Text";
import { VerdictPicker } from "@/components/Verdict";

/**
 * Shows the current profile's verdict for a tool, and the reason. Selecting a verdict saves it immediately.
 */
export function ToolAccess({ tool: { id, name, access } }: { tool: ToolInfo }) {
  const sendCommand = useSendCommand();
  const profile = useScope().profile ?? "default";
  return (
    <div className="flex flex-wrap items-center gap-x-3 gap-y-2 border-y py-2.5">
      <VerdictPicker
        subject={name}
        value={access.decision}
        onChange={(level) =>
          sendCommand("change_profile", { name: profile, changes: [{ kind: "set-level", id, level }] })
        }
      />
      <p className="min-w-0 flex-[1_1_200px] text-sm wrap-anywhere text-muted">
        <ServiceMessage>{access.reason}</ServiceMessage>
      </p>
    </div>
  );
}
