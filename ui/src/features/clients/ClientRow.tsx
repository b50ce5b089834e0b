import { CircleCheck, CircleDashed, ShieldOff, TriangleAlert } from "lucide-react";
import type { ClientSummary } from "@/api/generated";
import { useNavigation } from "@/app/navigation";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { IconMessage } from "@/components/IconMessage";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { formatCodeList, formatCount, formatDateTime } from "@/lib/format";
import { findDuplicateServers } from "./clients";

const MAX_LISTED_SERVERS = 12;

export function ConnectButton({ client }: { client: ClientSummary }) {
  const { openOverlay } = useNavigation();
  const actionLabel = client.connected ? "Change" : "Connect";
  return (
    <Button
      small
      variant={client.installed && !client.connected ? "primary" : "plain"}
      aria-label={`${actionLabel} ${client.title}`}
      onClick={() => openOverlay({ kind: "connect", client })}
    >
      {actionLabel}
    </Button>
  );
}

function getStatusIcon({ problem, connected }: ClientSummary) {
  if (problem) return { Icon: TriangleAlert, colorClass: "" };
  if (connected) return { Icon: CircleCheck, colorClass: "text-accent-ink" };
  return { Icon: CircleDashed, colorClass: "text-muted" };
}

export function ClientRow({ client }: { client: ClientSummary }) {
  const { openOverlay, navigate } = useNavigation();
  const { title, connected, running, profile, last_call, reaches, advice, problem } = client;
  const { Icon, colorClass } = getStatusIcon(client);
  return (
    <li aria-label={title} className="flex gap-2.5 px-3 py-2.5">
      <Icon className={`mt-0.75 ${colorClass}`} />
      <div className="flex min-w-0 flex-1 flex-col gap-2">
        <div className="flex items-center gap-1.5">
          <div className="me-2 min-w-0 flex-1 wrap-anywhere">
            <p className="flex items-center gap-2 font-medium">
              {title}
              {running && <Badge>Running</Badge>}
            </p>
            <p className="text-sm text-muted">
              {profile === null ? (
                "Not connected"
              ) : (
                <>
                  Connected as{" "}
                  <button
                    type="button"
                    title="Open this profile"
                    className="rounded-sm font-medium text-accent-ink hover:underline"
                    onClick={() => navigate({ screen: "permissions", profile })}
                  >
                    <UntrustedText>{profile}</UntrustedText>
                  </button>
                  {` · ${formatCount(reaches.length, "server")} · `}
                  {last_call === null ? "No call yet" : `Last call: ${formatDateTime(last_call)}`}
                </>
              )}
            </p>
            {connected && !running && last_call === null && !problem && (
              <p className="text-sm text-muted">{advice}</p>
            )}
            {problem && (
              <p className="text-sm">
                <ServiceMessage>{problem}</ServiceMessage>
              </p>
            )}
          </div>
          {connected && (
            <Button
              small
              variant="quiet"
              aria-label={`Disconnect ${title}`}
              onClick={() => openOverlay({ kind: "disconnect", client })}
            >
              Disconnect
            </Button>
          )}
          <ConnectButton client={client} />
        </div>
        <UngatedServers client={client} />
      </div>
    </li>
  );
}

/** Lists the servers that `client` uses without Postern, with buttons to import or remove them. */
function UngatedServers({ client }: { client: ClientSummary }) {
  const { openOverlay } = useNavigation();
  const { title, ungated, connected } = client;
  if (ungated.length === 0) return null;
  const names = [...new Set(ungated.map(({ name }) => name))];
  const overflowText =
    names.length > MAX_LISTED_SERVERS ? ` and ${names.length - MAX_LISTED_SERVERS} more` : "";
  return (
    <div className="flex min-h-8 items-center gap-2 rounded-md border border-dashed border-edge py-1 ps-2 pe-1 text-sm text-muted">
      <div className="min-w-0 flex-1" title={[...new Set(ungated.map(({ file }) => file))].join("\n")}>
        <IconMessage
          icon={ShieldOff}
        >{`Ungated: ${formatCodeList(names.slice(0, MAX_LISTED_SERVERS))}${overflowText}`}</IconMessage>
      </div>
      {connected && findDuplicateServers(client).length > 0 && (
        <Button
          small
          aria-label={`Take out of ${title}`}
          onClick={() => openOverlay({ kind: "connect", client })}
        >
          Take out
        </Button>
      )}
      {ungated.some(({ imported }) => !imported) && (
        <Button
          small
          aria-label={`Import from ${title}`}
          onClick={() => openOverlay({ kind: "import", from: title })}
        >
          Import
        </Button>
      )}
    </div>
  );
}
