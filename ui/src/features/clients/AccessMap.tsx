import { AppWindow, CirclePause, ShieldCheck, ShieldOff } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { ClientSummary } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { UntrustedText } from "@/components/Text";
import { SERVER_STATE_STYLES } from "@/features/servers/ServerStatus";
import { classNames } from "@/lib/classNames";
import { formatCount, formatList } from "@/lib/format";

const ROW_HEIGHT = 32;
const MAX_SERVER_NODES = 6;
const NODE_CLASSES = "flex h-6.5 w-full items-center gap-2 rounded-md border px-2 text-sm";
const HIGHLIGHTED_CLASSES = "border-edge bg-raised font-medium text-ink shadow-control";
const DIMMED_CLASSES = "text-muted";

/** Returns an SVG curve that is horizontal at both ends. `x1` and `x2` are percentages of the width. */
const getCurvePath = (x1: number, y1: number, x2: number, y2: number) =>
  `M${x1},${y1} C${(x1 + x2) / 2},${y1} ${(x1 + x2) / 2},${y2} ${x2},${y2}`;

/**
 * A diagram of the servers that each client can reach. Hovering or focusing a client highlights only its
 * edges.
 */
export function AccessMap({ clients }: { clients: ClientSummary[] }) {
  const { navigate } = useNavigation();
  const paused = useCommandQuery("status", {}).data?.paused ?? false;
  const servers =
    useCommandQuery("list_servers", { check: false }).data?.filter(({ enabled }) => enabled) ?? [];
  const [hoveredClient, setHoveredClient] = useState<string | null>(null);

  const highlightedClients = clients.filter(({ name }) => hoveredClient === null || name === hoveredClient);
  const reachableServers = new Set(paused ? [] : highlightedClients.flatMap(({ reaches }) => reaches));
  const visibleServers = servers.length > MAX_SERVER_NODES ? servers.slice(0, MAX_SERVER_NODES - 1) : servers;
  const overflowServers = servers.slice(visibleServers.length);
  const serversByNode = visibleServers.map((server) => [server]);
  if (overflowServers.length > 0) serversByNode.push(overflowServers);
  const isNodeReachable = serversByNode.map((group) => group.some(({ name }) => reachableServers.has(name)));
  const ungatedNames = highlightedClients.flatMap(({ ungated }) => ungated.map(({ name }) => name));
  const ungatedCount = new Set(ungatedNames).size;
  const hasBypass = clients.some(({ ungated }) => ungated.length > 0);

  const gatedHeight = Math.max(clients.length, isNodeReachable.length, 2) * ROW_HEIGHT;
  const centerY = gatedHeight / 2;
  const bypassY = gatedHeight + ROW_HEIGHT / 2 + 4;
  const height = hasBypass ? gatedHeight + ROW_HEIGHT + 4 : gatedHeight;
  const getNodeY = (index: number, nodeCount: number) => centerY + (index - (nodeCount - 1) / 2) * ROW_HEIGHT;
  const GatewayIcon = paused ? CirclePause : ShieldCheck;

  return (
    <section
      aria-label="Who can reach what"
      dir="ltr"
      className="grid shrink-0 grid-cols-[148px_minmax(0,1fr)_148px] rounded-lg border bg-sunken px-4 py-3"
    >
      <NodeColumn height={gatedHeight}>
        {clients.map((client) => (
          <li key={client.name}>
            <button
              type="button"
              aria-label={`${client.title} reaches ${client.reaches.length > 0 ? formatList(client.reaches) : "nothing"} through Postern`}
              className={classNames(
                NODE_CLASSES,
                client.connected && highlightedClients.includes(client)
                  ? HIGHLIGHTED_CLASSES
                  : DIMMED_CLASSES,
              )}
              onPointerEnter={() => setHoveredClient(client.name)}
              onPointerLeave={() => setHoveredClient(null)}
              onFocus={() => setHoveredClient(client.name)}
              onBlur={() => setHoveredClient(null)}
              onClick={() => setHoveredClient(client.name)}
            >
              <AppWindow className="text-muted" />
              <span className="truncate">{client.title}</span>
              {client.running && (
                <span title="Running" className="ms-auto size-1.5 shrink-0 rounded-full bg-accent-ink" />
              )}
            </button>
          </li>
        ))}
      </NodeColumn>
      <div className="relative">
        <svg
          aria-hidden
          viewBox={`0 0 100 ${height}`}
          preserveAspectRatio="none"
          className="w-full fill-none **:[vector-effect:non-scaling-stroke]"
          style={{ height }}
        >
          {clients.map((client, index) => {
            const clientY = getNodeY(index, clients.length);
            const isHighlighted = highlightedClients.includes(client);
            return (
              <g key={client.name}>
                {client.ungated.length > 0 && (
                  <path
                    d={`${getCurvePath(0, clientY, 34, bypassY)} H100`}
                    strokeDasharray="3 3"
                    className={isHighlighted ? "stroke-control" : "stroke-line"}
                  />
                )}
                {client.connected && (
                  <Edge
                    d={`${getCurvePath(0, clientY, 38, centerY)} H50`}
                    highlighted={isHighlighted}
                    lastCall={client.last_call}
                  />
                )}
              </g>
            );
          })}
          {isNodeReachable.map((isReached, index) => (
            <Edge
              key={index}
              d={`M50,${centerY} H62 ${getCurvePath(62, centerY, 100, getNodeY(index, isNodeReachable.length))}`}
              highlighted={isReached}
            />
          ))}
        </svg>
        <p
          className={classNames(
            "absolute left-1/2 flex h-8 -translate-1/2 items-center gap-1.5 rounded-md px-3 font-medium shadow-control",
            paused ? "border border-deny bg-deny-soft text-deny" : "bg-accent text-on-accent",
          )}
          style={{ top: centerY }}
        >
          <GatewayIcon />
          {paused ? "Paused" : "Postern"}
        </p>
      </div>
      <div>
        <NodeColumn height={gatedHeight}>
          {visibleServers.map(({ name, state }, index) => {
            const { icon: Icon, label, colorClasses } = SERVER_STATE_STYLES[state];
            return (
              <li key={name}>
                <button
                  type="button"
                  title={`${name}: ${label}`}
                  data-reached={isNodeReachable[index]}
                  className={classNames(
                    NODE_CLASSES,
                    isNodeReachable[index] ? HIGHLIGHTED_CLASSES : DIMMED_CLASSES,
                  )}
                  onClick={() => navigate({ screen: "server", name, tab: "tools" })}
                >
                  <span className={colorClasses}>
                    <Icon />
                  </span>
                  <span className="truncate">
                    <UntrustedText>{name}</UntrustedText>
                  </span>
                </button>
              </li>
            );
          })}
          {overflowServers.length > 0 && (
            <li
              className={classNames(
                NODE_CLASSES,
                isNodeReachable.at(-1) ? HIGHLIGHTED_CLASSES : DIMMED_CLASSES,
              )}
              title={overflowServers.map(({ name }) => name).join("\n")}
            >
              {formatCount(overflowServers.length, "more server")}
            </li>
          )}
          {servers.length === 0 && <li className="ps-2 text-sm text-muted">No servers yet</li>}
        </NodeColumn>
        {hasBypass && (
          <p className={classNames(NODE_CLASSES, DIMMED_CLASSES, "mt-1.75 border-dashed border-control")}>
            <ShieldOff />
            {ungatedCount} ungated
          </p>
        )}
      </div>
    </section>
  );
}

function NodeColumn({ height, children }: { height: number; children: ReactNode }) {
  return (
    <ul className="flex flex-col justify-center gap-1.5" style={{ height }}>
      {children}
    </ul>
  );
}

/** An edge of the diagram. It flashes when `lastCall` changes. */
function Edge({ d, highlighted, lastCall }: { d: string; highlighted: boolean; lastCall?: number | null }) {
  const [initialLastCall] = useState(lastCall);
  return (
    <>
      <path
        d={d}
        strokeWidth={highlighted ? 1.5 : 1}
        className={highlighted ? "stroke-accent-ink" : "stroke-edge"}
      />
      {lastCall !== initialLastCall && (
        <path key={lastCall} d={d} strokeWidth={5} className="flash stroke-accent-ink" />
      )}
    </>
  );
}
