import type { ReactNode } from "react";
import type { Task, Timing } from "@/api/generated";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { JsonBlock } from "@/components/CodeBlock";
import { UntrustedText } from "@/components/Text";
import { getBaseName } from "@/lib/format";
import { formatInTimeZone, SERVICE_REQUIRED_NOTE } from "./timing";

export function TaskDetails({ task: { agent, profile, workspace, timing, memory } }: { task: Task }) {
  return (
    <div
      role="group"
      aria-label="Details"
      tabIndex={0}
      className="w-[28%] max-w-64 shrink-0 overflow-y-auto border-s p-4 text-sm ring-inside"
    >
      <dl className="flex flex-col gap-3">
        <Detail name="Agent">
          {agent === null ? "The default one" : <UntrustedText>{agent}</UntrustedText>}
        </Detail>
        <Detail name="Profile">
          {profile === null ? "The agent’s" : <UntrustedText>{profile}</UntrustedText>}
        </Detail>
        <Detail name="Workspace">
          <span title={workspace ?? undefined}>
            {workspace === null ? "None" : <UntrustedText>{getBaseName(workspace)}</UntrustedText>}
          </span>
        </Detail>
        {timing ? <Schedule timing={timing} /> : <Detail name="Repeats">Never</Detail>}
        {(timing || memory !== null) && (
          <Detail name="Kept from run to run">
            {memory === null ? "Nothing yet" : <JsonBlock label="Kept state">{memory}</JsonBlock>}
          </Detail>
        )}
      </dl>
    </div>
  );
}

function Schedule({ timing: { description, zone, next } }: { timing: Timing }) {
  const { navigate } = useNavigation();
  return (
    <>
      <Detail name="Repeats">
        {description} <span className="text-muted">({zone})</span>
      </Detail>
      <Detail name="Next runs">
        {next.length === 0 ? (
          "None until it is reopened"
        ) : (
          <>
            <ul className="tabular-nums">
              {next.slice(0, 3).map((timestamp) => (
                <li key={timestamp}>{formatInTimeZone(timestamp, zone)}</li>
              ))}
            </ul>
            <p className="my-1.5 text-muted">{SERVICE_REQUIRED_NOTE}</p>
            <Button small onClick={() => navigate({ screen: "settings", tab: "service" })}>
              Start at login…
            </Button>
          </>
        )}
      </Detail>
    </>
  );
}

function Detail({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div>
      <dt className="mb-0.5 text-muted">{name}</dt>
      <dd className="wrap-anywhere">{children}</dd>
    </div>
  );
}
