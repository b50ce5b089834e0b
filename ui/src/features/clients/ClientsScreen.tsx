import { AppWindow, Import } from "lucide-react";
import type { ClientSummary } from "@/api/generated";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { Collapsible } from "@/components/Collapsible";
import { Page, ScrollColumn, Section } from "@/components/Page";
import { EmptyRowList, Row, RowList } from "@/components/RowList";
import { QueryResult } from "@/components/States";
import { AccessMap } from "./AccessMap";
import { ClientConfigSnippet } from "./ClientConfigSnippet";
import { ClientRow, ConnectButton } from "./ClientRow";
import { isInstalledOrConnected, useClients } from "./clients";

export function ClientsScreen() {
  const { openOverlay } = useNavigation();
  const query = useClients();
  return (
    <Page
      title="Clients"
      actions={
        <Button icon={Import} onClick={() => openOverlay({ kind: "import" })}>
          Import servers
        </Button>
      }
    >
      <QueryResult query={query}>{(clients) => <ClientSections clients={clients} />}</QueryResult>
    </Page>
  );
}

function ClientSections({ clients }: { clients: ClientSummary[] }) {
  const presentClients = clients.filter(isInstalledOrConnected);
  const absentClients = clients.filter((client) => !isInstalledOrConnected(client));
  return (
    <ScrollColumn>
      {presentClients.length > 0 && <AccessMap clients={presentClients} />}
      <Section
        title="On this machine"
        hint="A connected client reaches your servers through Postern, under its profile."
      >
        {presentClients.length === 0 ? (
          <EmptyRowList>No client was found. Install one, or connect it from the list below.</EmptyRowList>
        ) : (
          <RowList label="Clients">
            {presentClients.map((client) => (
              <ClientRow key={client.name} client={client} />
            ))}
          </RowList>
        )}
        {absentClients.length > 0 && (
          <Collapsible
            label="Not found here"
            note={String(absentClients.length)}
            defaultOpen={presentClients.length === 0}
          >
            <RowList label="Clients not found">
              {absentClients.map((client) => (
                <Row key={client.name} icon={AppWindow} title={client.title}>
                  <ConnectButton client={client} />
                </Row>
              ))}
            </RowList>
          </Collapsible>
        )}
        <Collapsible label="Any other client" note="add this to its MCP servers">
          <ClientConfigSnippet />
        </Collapsible>
      </Section>
    </ScrollColumn>
  );
}
