import { ChevronRight, CircleStop, FileDiff, SearchX, TriangleAlert } from "lucide-react";
import type { ServerDetails, ServerSummary } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { type Route, useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { FixButton } from "@/components/FixButton";
import { Page } from "@/components/Page";
import { EmptyState, QueryResult } from "@/components/States";
import { Tabs } from "@/components/Tabs";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { SandboxIcon } from "@/features/sandbox/SandboxIcon";
import { hasProblemState } from "@/features/servers/attention";
import { ServerSwitch } from "@/features/servers/controls";
import { ServerStatus } from "@/features/servers/ServerStatus";
import { formatCount, stripSignInCommand } from "@/lib/format";
import { Diagnose } from "./Diagnose";
import { EntrySettings } from "./EntrySettings";
import { Logs } from "./Logs";
import { NotConnected } from "./NotConnected";
import { PromptBrowser, ResourceBrowser, ToolBrowser } from "./ServerListings";

type ServerRoute = Extract<Route, { screen: "server" }>;

export function ServerScreen({ route }: { route: ServerRoute }) {
  const { name, tab } = route;
  const { navigate } = useNavigation();
  const sendCommand = useSendCommand();
  const query = useCommandQuery("describe_server", { name, connect: false });
  const isNotFound = query.error?.code === "not-found";
  const details = isNotFound ? undefined : query.data;
  const server = details?.summary;
  const goBack = () => navigate({ screen: "servers" });

  return (
    <Page
      title={<UntrustedText>{name}</UntrustedText>}
      beforeTitle={
        <div className="flex shrink-0 items-center gap-2 text-muted">
          <button type="button" className="rounded-sm py-0.5 font-medium hover:text-ink" onClick={goBack}>
            Servers
          </button>
          <ChevronRight className="size-3" />
        </div>
      }
      afterTitle={
        server && (
          <div className="ms-2 flex shrink-0 items-center gap-1">
            <SandboxIcon server={server} className="-ms-2 me-3" />
            <ServerStatus state={server.state} />
            {server.signed_in && (
              <button
                type="button"
                title="Show the sign-in"
                className="rounded-sm text-sm text-muted hover:text-ink"
                onClick={() => navigate({ screen: "server", name, tab: "settings" })}
              >
                (OAuth)
              </button>
            )}
          </div>
        )
      }
      actions={
        server && (
          <>
            {(server.state === "connected" || server.state === "starting") && (
              <Button
                small
                variant="quiet"
                icon={CircleStop}
                title="It starts again on its next use"
                onClick={() => sendCommand("stop_server", { name })}
              >
                Stop
              </Button>
            )}
            <ServerSwitch server={server} />
          </>
        )
      }
    >
      {isNotFound ? (
        <EmptyState icon={SearchX} title="This server is gone" hint="It is no longer in the config.">
          <Button onClick={goBack}>Back to Servers</Button>
        </EmptyState>
      ) : (
        <Tabs
          label="Server"
          current={tab}
          tabs={[
            { id: "tools", label: "Tools", count: details?.tools.length },
            { id: "prompts", label: "Prompts", count: details?.prompts.length },
            { id: "resources", label: "Resources", count: details?.resources.length },
            { id: "logs", label: "Logs" },
            { id: "settings", label: "Settings" },
            { id: "diagnose", label: "Diagnose" },
          ]}
          onChange={(next) => navigate({ screen: "server", name, tab: next })}
        >
          {tab === "diagnose" ? (
            <Diagnose name={name} runOnMount={route.run === true} />
          ) : (
            <QueryResult query={query}>
              {(loaded) => <ServerTabPanel route={route} details={loaded} />}
            </QueryResult>
          )}
        </Tabs>
      )}
    </Page>
  );
}

function ServerTabPanel({ route, details }: { route: ServerRoute; details: ServerDetails }) {
  const { navigate } = useNavigation();
  const { name, tab } = route;
  const server = details.summary;
  if (tab === "logs") return <Logs name={name} />;
  if (tab === "settings") return <EntrySettings details={details} />;
  if (server.tools === null) return <NotConnected server={server} />;

  const selection = { selected: route.item, onSelect: (item: string) => navigate({ ...route, item }) };
  return (
    <>
      <ServerProblemBanner server={server} />
      {tab === "tools" && <UnreviewedChangesBanner server={server} />}
      {tab === "tools" && <ToolBrowser tools={details.tools} {...selection} />}
      {tab === "prompts" && <PromptBrowser prompts={details.prompts} {...selection} />}
      {tab === "resources" && <ResourceBrowser server={name} resources={details.resources} {...selection} />}
    </>
  );
}

function UnreviewedChangesBanner({ server: { name, changes } }: { server: ServerSummary }) {
  const { openOverlay } = useNavigation();
  if (changes === 0) return null;
  return (
    <div className="flex shrink-0 items-center gap-2 border-b bg-sunken px-4 py-2">
      <FileDiff />
      <p className="flex-1">{formatCount(changes, "new or changed tool")} to review.</p>
      <Button small onClick={() => openOverlay({ kind: "review", server: name })}>
        Review changes
      </Button>
    </div>
  );
}

/** Shows the server's current problem above the lists that were cached before it failed. */
function ServerProblemBanner({ server }: { server: ServerSummary }) {
  const { navigate } = useNavigation();
  if (!hasProblemState(server) || !server.problem) return null;
  return (
    <div role="alert" className="flex shrink-0 items-center gap-2 border-b bg-sunken px-4 py-2">
      <TriangleAlert />
      <p className="line-clamp-2 flex-1 wrap-anywhere">
        <ServiceMessage>{stripSignInCommand(server.problem)}</ServiceMessage>
      </p>
      {server.fix && <FixButton fix={server.fix} />}
      <Button
        small
        onClick={() => navigate({ screen: "server", name: server.name, tab: "diagnose", run: true })}
      >
        Diagnose
      </Button>
    </div>
  );
}
