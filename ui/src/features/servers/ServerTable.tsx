import { Trash2 } from "lucide-react";
import type { ServerSummary } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { IconButton } from "@/components/Button";
import { EscapedText, UntrustedText } from "@/components/Text";
import { VirtualList } from "@/components/VirtualList";
import { SandboxIcon } from "@/features/sandbox/SandboxIcon";
import { LAYER_NAMES } from "@/features/workspaces/layers";
import { classNames } from "@/lib/classNames";
import { formatCompactNumber } from "@/lib/format";
import { ServerSwitch, useRemoveServer } from "./controls";
import { ServerStatus } from "./ServerStatus";
import { Sparkline } from "./Sparkline";

const ROW_GRID_CLASSES =
  "grid grid-cols-[88px_minmax(0,1fr)_64px_36px_52px_72px_60px] items-center gap-x-3 border-b px-4 @3xl:gap-x-5";
const NUMBER_CELL_CLASSES = "text-end text-sm text-muted tabular-nums";
const getName = (server: ServerSummary) => server.name;

export function ServerTable({ servers }: { servers: ServerSummary[] }) {
  const activity = useCommandQuery("server_activity", {}).data;
  return (
    <div
      role="table"
      aria-label="Servers"
      aria-rowcount={servers.length + 1}
      className="@container flex min-h-0 flex-1 flex-col"
    >
      <div
        role="row"
        aria-rowindex={1}
        className={classNames(ROW_GRID_CLASSES, "h-8 shrink-0 text-sm text-muted")}
      >
        <span role="columnheader">Status</span>
        <span role="columnheader">Server</span>
        <span role="columnheader">Layer</span>
        <span role="columnheader" className="text-end">
          Tools
        </span>
        <span
          role="columnheader"
          className="text-end"
          title="About how many tokens its tools take in a prompt"
        >
          Tokens
        </span>
        <span role="columnheader">Calls, 24 h</span>
        <span role="columnheader" className="pe-1 text-end">
          On
        </span>
      </div>
      <VirtualList role="rowgroup" items={servers} itemKey={getName} estimatedRowHeight={48}>
        {(server, index) => (
          <ServerRow
            server={server}
            index={index}
            hourlyCallCounts={activity?.find((candidate) => candidate.server === server.name)?.hours}
          />
        )}
      </VirtualList>
    </div>
  );
}

function ServerRow({
  server,
  index,
  hourlyCallCounts,
}: {
  server: ServerSummary;
  index: number;
  hourlyCallCounts: number[] | undefined;
}) {
  const { navigate } = useNavigation();
  const removeServer = useRemoveServer();
  const { name, target, tools, context_tokens: tokens } = server;
  return (
    <div
      role="row"
      aria-rowindex={index + 2}
      className={classNames(ROW_GRID_CLASSES, "group relative h-12 hover:bg-hover")}
    >
      <div role="cell">
        <ServerStatus state={server.state} />
        {server.signed_in && <div className="ps-5 text-xs text-muted">(OAuth)</div>}
      </div>
      <div role="rowheader">
        <div className="flex items-center gap-1.5">
          <button
            type="button"
            title={`${name}\n${target}`}
            className={classNames(
              "block max-w-full truncate leading-4.5 font-medium outline-none after:absolute after:inset-0 after:outline-accent-ink after:ring-inside focus-visible:after:outline-2",
              !server.enabled && "text-muted",
            )}
            onClick={() => navigate({ screen: "server", name, tab: "tools" })}
          >
            <UntrustedText>{name}</UntrustedText>
          </button>
          <SandboxIcon server={server} />
        </div>
        <div className="truncate font-mono text-xs text-muted">
          <EscapedText>{target}</EscapedText>
        </div>
      </div>
      <div role="cell" className="text-sm whitespace-nowrap text-muted">
        {LAYER_NAMES[server.layer]}
        {server.replaces_user && <div className="text-xs">over user’s</div>}
      </div>
      <div role="cell" className={NUMBER_CELL_CLASSES}>
        {tools === null ? "–" : formatCompactNumber(tools)}
      </div>
      <div role="cell" className={NUMBER_CELL_CLASSES}>
        {tokens === null ? "–" : formatCompactNumber(tokens)}
        {server.deferred && <div className="text-xs">deferred</div>}
      </div>
      <div role="cell">
        <Sparkline hourlyCallCounts={hourlyCallCounts} />
      </div>
      <div role="cell" className="flex justify-between">
        <IconButton
          icon={Trash2}
          label={`Remove ${name}`}
          className="relative opacity-0 group-focus-within:opacity-100 group-hover:opacity-100"
          onClick={() => removeServer(name)}
        />
        <ServerSwitch server={server} />
      </div>
    </div>
  );
}
