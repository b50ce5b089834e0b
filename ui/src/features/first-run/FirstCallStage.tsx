import { AppWindow } from "lucide-react";
import type { CallSummary, ClientSummary } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { ErrorNotice } from "@/components/Notice";
import { Row, RowList } from "@/components/RowList";
import { BusyStatus } from "@/components/States";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { VerdictBadge } from "@/components/Verdict";
import { OutcomeLabel } from "@/features/calls/OutcomeLabel";
import { ClientConfigSnippet } from "@/features/clients/ClientConfigSnippet";
import { StartAtLogin } from "@/features/settings/StartAtLogin";
import { formatTime } from "@/lib/format";
import { Stage } from "./Stage";

export function FirstCallStage({ clients, since }: { clients: ClientSummary[]; since: number }) {
  const { navigate } = useNavigation();
  const calls = useCommandQuery("list_calls", { filter: { since }, before: null, limit: 1 });
  const onlineClient = useCommandQuery("status", {}).data?.clients.at(-1);
  const call = calls.data?.[0];
  const finish = () => navigate({ screen: "servers" });

  const getHint = () => {
    if (call) return "From now on each one is checked against its profile, and recorded under Activity.";
    if (clients.length > 0)
      return "Ask your agent for something that needs a tool, and watch it arrive here.";
    return "Add this to the MCP servers of your client, and ask its agent for something that needs a tool.";
  };

  const renderCallStatus = () => {
    if (call) return <FirstCallSummary call={call} />;
    if (calls.error) return <ErrorNotice error={calls.error} onRetry={() => void calls.refetch()} />;
    return (
      <div className="flex justify-center rounded-lg border border-dashed border-edge px-6 py-7">
        <BusyStatus>
          {onlineClient && (
            <>
              <UntrustedText>{onlineClient.name}</UntrustedText> is here.{" "}
            </>
          )}
          Waiting for a call…
        </BusyStatus>
      </div>
    );
  };

  return (
    <Stage
      title={call ? "Your first call came through" : "Make your first call"}
      hint={getHint()}
      actions={
        call ? (
          <>
            <Button onClick={() => navigate({ screen: "activity", tab: "calls" })}>Open Activity</Button>
            <Button type="submit" variant="primary">
              Done
            </Button>
          </>
        ) : (
          <Button type="submit" variant="quiet">
            Skip
          </Button>
        )
      }
      onSubmit={finish}
    >
      <div aria-live="polite">{renderCallStatus()}</div>
      {!call && clients.length === 0 && <ClientConfigSnippet />}
      {!call && clients.length > 0 && (
        <RowList label="Connected clients">
          {clients.map(({ name, title, advice }) => (
            <Row key={name} icon={AppWindow} title={title} detail={advice} />
          ))}
        </RowList>
      )}
      <StartAtLogin />
    </Stage>
  );
}

function FirstCallSummary({ call: { client, at, tool, decision, reason, outcome } }: { call: CallSummary }) {
  return (
    <div
      role="group"
      aria-label="The call"
      className="flex flex-col gap-1.5 rounded-lg border border-accent-ink px-3 py-3"
    >
      <div className="flex items-center gap-2.5">
        <VerdictBadge verdict={decision} />
        <span className="min-w-0 flex-1 truncate mono">
          <UntrustedText>{tool}</UntrustedText>
        </span>
        <OutcomeLabel outcome={outcome} />
      </div>
      <p className="text-sm wrap-anywhere text-muted">
        From <UntrustedText>{client}</UntrustedText> at {formatTime(at)}.{" "}
        <ServiceMessage>{reason}</ServiceMessage>
      </p>
    </div>
  );
}
