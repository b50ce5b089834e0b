import { Plug, Power } from "lucide-react";
import type { ServerSummary } from "@/api/generated";
import { useSendCommand, useStreamingCommand } from "@/api/mutations";
import { Button } from "@/components/Button";
import { ErrorNotice } from "@/components/Notice";
import { EmptyState } from "@/components/States";
import { hasProblemState } from "@/features/servers/attention";

/** Shown instead of the tool, prompt and resource lists of a server that has not listed them yet. */
export function NotConnected({ server }: { server: ServerSummary }) {
  const { name } = server;
  const sendCommand = useSendCommand();
  const connect = useStreamingCommand("describe_server");
  const startConnecting = () => connect.mutate({ name, connect: true });
  const storedError =
    hasProblemState(server) && server.problem ? { ...server, message: server.problem } : null;
  const connectError = connect.error?.code === "cancelled" ? null : connect.error;
  const failure = connect.isPending ? null : (storedError ?? connectError);

  if (!server.enabled) {
    return (
      <EmptyState icon={Power} title="This server is off" hint="Turn it on to see what it offers.">
        <Button onClick={() => sendCommand("enable_server", { name, enabled: true })}>Turn on</Button>
      </EmptyState>
    );
  }
  if (failure) {
    return (
      <div className="mx-auto w-full max-w-180 overflow-y-auto p-6">
        <ErrorNotice title="The server did not connect" error={failure} onRetry={startConnecting} />
      </div>
    );
  }
  return (
    <EmptyState
      icon={Plug}
      title="Not connected yet"
      hint="A server starts on its first use. Connect now to see what it offers."
    >
      <div className="flex gap-2">
        <Button variant="primary" busy={connect.isPending} onClick={startConnecting}>
          Connect
        </Button>
        {connect.isPending && <Button onClick={connect.cancel}>Cancel</Button>}
      </div>
    </EmptyState>
  );
}
