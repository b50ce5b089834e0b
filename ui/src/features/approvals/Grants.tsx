import { Timer } from "lucide-react";
import type { Grant } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { Button } from "@/components/Button";
import { UntrustedText } from "@/components/Text";
import { formatTime, getBaseName } from "@/lib/format";

/** Lists the active temporary grants, each with a Revoke button. */
export function Grants({ grants }: { grants: Grant[] }) {
  const sendCommand = useSendCommand();
  return (
    <ul aria-label="Allowed for now" className="max-h-1/4 shrink-0 divide-y overflow-y-auto border-t">
      {grants.map(({ id, client, tool, profile, workspace, exact, expires }) => (
        <li key={id} className="flex h-9 items-center gap-2 ps-4 pe-3 text-sm">
          <Timer className="text-allow" />
          <span className="truncate mono">
            <UntrustedText>{tool}</UntrustedText>
          </span>
          <span className="flex-1 truncate text-muted">
            {exact ? "One exact retry is" : "Similar calls are"} allowed until{" "}
            {formatTime(expires).slice(0, 5)} · <UntrustedText>{`${client} · ${profile}`}</UntrustedText>
            {workspace !== null && <UntrustedText>{` · ${getBaseName(workspace)}`}</UntrustedText>}
          </span>
          <Button small aria-label={`Revoke ${tool}`} onClick={() => sendCommand("revoke_grant", { id })}>
            Revoke
          </Button>
        </li>
      ))}
    </ul>
  );
}
