import { Circle, CircleCheck, CircleDashed, LoaderCircle, TriangleAlert } from "lucide-react";
import type { ImportItem } from "@/api/generated";
import { Button } from "@/components/Button";
import { FixButton } from "@/components/FixButton";
import { Progress } from "@/components/Progress";
import { RowList } from "@/components/RowList";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { formatCount, stripSignInCommand } from "@/lib/format";
import type { Connection } from "./useConnectQueue";
import type { ImportFlow } from "./useImport";

/** Shows the progress or the result of the first connections to the imported servers. */
export function ConnectionsProgress({
  connections: { states, progress, cancel },
}: Pick<ImportFlow, "connections">) {
  if (progress) {
    return (
      <Progress
        label={`Connecting, ${progress.done} of ${progress.total} done`}
        progress={null}
        onCancel={cancel}
      />
    );
  }
  const allConnections = [...states.values()];
  const connectedCount = allConnections.filter(({ state }) => state === "connected").length;
  return (
    <p role="status" className="text-muted">
      {allConnections.length > 0 && `${connectedCount} of ${allConnections.length} connected.`}
      {allConnections.some(({ state }) => state === "failed") && " The rest can be mended later."}
    </p>
  );
}

type Props = Pick<ImportFlow, "connections"> & { items: ImportItem[] };

export function Connections({ items, connections }: Props) {
  return (
    <RowList label="Imported servers">
      {items.map((item) => (
        <ConnectionRow
          key={item.name}
          item={item}
          connection={connections.states.get(item.name)}
          onRetry={() => connections.enqueue([item])}
        />
      ))}
    </RowList>
  );
}

function getConnectionStatus({ exists, options }: ImportItem, connection: Connection | undefined) {
  if (exists) return { Icon: CircleCheck, iconClasses: "text-muted", label: "Levels carried over" };
  if (options.enabled === false) return { Icon: Circle, iconClasses: "text-muted", label: "Off" };
  switch (connection?.state) {
    case undefined:
    case "waiting":
      return { Icon: CircleDashed, iconClasses: "text-muted", label: "Waiting" };
    case "skipped":
      return { Icon: CircleDashed, iconClasses: "text-muted", label: "Starts on its first use" };
    case "connecting":
      return { Icon: LoaderCircle, iconClasses: "animate-spin text-accent-ink", label: "Connecting" };
    case "connected":
      return {
        Icon: CircleCheck,
        iconClasses: "text-accent-ink",
        label: formatCount(connection.tools, "tool"),
      };
    case "failed":
      return { Icon: TriangleAlert, iconClasses: "", label: "" };
  }
}

type ConnectionRowProps = { item: ImportItem; connection: Connection | undefined; onRetry: () => void };

function ConnectionRow({ item, connection, onRetry }: ConnectionRowProps) {
  const { Icon, iconClasses, label } = getConnectionStatus(item, connection);
  const error = connection?.state === "failed" ? connection.error : null;
  return (
    <li className="flex items-center gap-2.5 px-3 py-2">
      <Icon className={`mt-0.75 self-start ${iconClasses}`} />
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className="font-medium">
          <UntrustedText>{item.name}</UntrustedText>
        </p>
        {error && (
          <div className="text-sm text-muted">
            <p className="line-clamp-2">
              <ServiceMessage>{stripSignInCommand(error.message)}</ServiceMessage>
            </p>
            <p className="truncate font-mono text-xs">
              <UntrustedText>{error.last_lines.at(-1) ?? ""}</UntrustedText>
            </p>
          </div>
        )}
      </div>
      {!error && <span className="text-sm text-muted">{label}</span>}
      {error?.fix && <FixButton fix={error.fix} onFixed={onRetry} />}
      {error && !error.fix && (
        <Button small onClick={onRetry}>
          Try again
        </Button>
      )}
    </li>
  );
}
