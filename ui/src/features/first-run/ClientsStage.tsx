import { useMutation } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { useState } from "react";
import { sendRequest } from "@/api/client";
import type { ClientSummary } from "@/api/generated";
import { GLOBAL_SCOPE } from "@/api/scope";
import { Button } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { Collapsible } from "@/components/Collapsible";
import { ErrorNotice } from "@/components/Notice";
import { EmptyRowList, RowList } from "@/components/RowList";
import { QueryResult } from "@/components/States";
import { ServiceMessage } from "@/components/Text";
import {
  type ConnectOptions,
  createConnectInput,
  DEFAULT_CONNECT_OPTIONS,
  isInstalledOrConnected,
  useClients,
  useConnectPreview,
} from "@/features/clients/clients";
import { ConnectOptionFields } from "@/features/clients/ConnectOptionFields";
import { FileChanges } from "@/features/clients/FileChanges";
import { formatCount } from "@/lib/format";
import { Stage } from "./Stage";

export function ClientsStage({ onNext }: { onNext: (connected: ClientSummary[], since: number) => void }) {
  const query = useClients();
  const [since] = useState(Date.now);
  const [options, setOptions] = useState(DEFAULT_CONNECT_OPTIONS);
  const [checkedOverrides, setCheckedOverrides] = useState(new Map<string, boolean>());
  const presentClients = query.data?.filter(isInstalledOrConnected) ?? [];
  const connected = presentClients.filter((client) => client.connected);
  const selectedClients = presentClients.filter(
    (client) => !client.connected && (checkedOverrides.get(client.name) ?? !client.problem),
  );

  // Stops at the first failure. Earlier clients then show as connected, and the rest stay checked.
  const connect = useMutation({
    mutationFn: async (clients: ClientSummary[]) => {
      for (const client of clients)
        await sendRequest("connect_client", createConnectInput(client, options, false), GLOBAL_SCOPE);
    },
  });
  const submit = () =>
    connect.mutate(selectedClients, { onSuccess: () => onNext([...connected, ...selectedClients], since) });
  const pending = connect.isPending ? connect.variables : selectedClients;

  return (
    <Stage
      title="Connect your clients"
      hint="Postern adds itself to each one’s config. You can undo this under Clients."
      actions={
        <>
          {pending.length > 0 && (
            <Button variant="quiet" onClick={() => onNext(connected, since)}>
              Skip
            </Button>
          )}
          <Button type="submit" variant="primary" busy={connect.isPending} disabled={query.isPending}>
            {pending.length > 0 ? `Connect ${formatCount(pending.length, "client")}` : "Continue"}
          </Button>
        </>
      }
      onSubmit={submit}
    >
      {connect.error && (
        <ErrorNotice title="Not every client was connected" error={connect.error} onFixed={submit} />
      )}
      <QueryResult query={query}>
        {() =>
          presentClients.length === 0 ? (
            <EmptyRowList>
              No client was found on this machine. The next step shows what to add to one by hand.
            </EmptyRowList>
          ) : (
            <RowList label="Clients to connect">
              {presentClients.map((client) => (
                <ClientOption
                  key={client.name}
                  client={client}
                  options={options}
                  selected={selectedClients.includes(client)}
                  onChange={(isChecked) =>
                    setCheckedOverrides(new Map(checkedOverrides).set(client.name, isChecked))
                  }
                />
              ))}
            </RowList>
          )
        }
      </QueryResult>
      {pending.length > 0 && (
        <div className="rounded-lg border px-3 py-2.5">
          <ConnectOptionFields clients={pending} options={options} onChange={setOptions} />
        </div>
      )}
    </Stage>
  );
}

type ClientOptionProps = {
  client: ClientSummary;
  options: ConnectOptions;
  selected: boolean;
  onChange: (isChecked: boolean) => void;
};

function ClientOption({ client, options, selected, onChange }: ClientOptionProps) {
  const { title, connected, advice, problem } = client;
  return (
    <li className="flex items-start gap-1.5 py-1.5 ps-2 pe-3">
      {connected ? (
        <CircleCheck className="m-1.25 text-accent-ink" />
      ) : (
        <Checkbox label={`Connect ${title}`} checked={selected} onChange={onChange} />
      )}
      <div className="relative min-w-0 flex-1 py-0.5 [&_summary]:absolute [&_summary]:end-0 [&_summary]:top-0 [&_summary]:text-muted">
        <p className="font-medium">{title}</p>
        <p className="text-sm wrap-anywhere text-muted">
          <ServiceMessage>{problem ?? (connected ? "Connected" : advice)}</ServiceMessage>
        </p>
        {selected && (
          <Collapsible label="Changes">
            <ConnectPreview client={client} options={options} />
          </Collapsible>
        )}
      </div>
    </li>
  );
}

function ConnectPreview({ client, options }: { client: ClientSummary; options: ConnectOptions }) {
  return <FileChanges query={useConnectPreview(client, options)} />;
}
