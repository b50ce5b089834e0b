import { ChevronRight, Eye, ListChecks, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Layer, Level, LevelSource, ServerNode, ToolNode } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { Badge } from "@/components/Badge";
import { Button, IconButton } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { Switch } from "@/components/Switch";
import { UntrustedText } from "@/components/Text";
import { VerdictPicker } from "@/components/Verdict";
import { SERVER_STATE_STYLES } from "@/features/servers/ServerStatus";
import { classNames } from "@/lib/classNames";
import { formatCount } from "@/lib/format";
import { LevelSelect } from "./levels";

type LevelProps = { explicitLevel: Level | null; layer: Layer; onLevelChange: (level: Level | null) => void };

const ROW_CLASSES = "flex h-8 items-center gap-2 border-b ps-3 pe-4";

/** Shows the source of an inherited level, or a button that removes the explicit level. */
function LevelOrigin({
  name,
  from,
  explicitLevel,
  layer,
  onLevelChange,
}: LevelProps & { name: string; from: LevelSource | "other file" }) {
  const otherLayer = layer === "user" ? "workspace" : "user";
  const source = from === "other file" ? otherLayer : from;
  return (
    <div className="flex min-w-18 shrink-0 justify-end text-xs text-muted">
      {explicitLevel ? (
        <IconButton icon={Undo2} label={`Let ${name} inherit`} onClick={() => onLevelChange(null)} />
      ) : (
        `from ${source}`
      )}
    </div>
  );
}

type NodeProps = LevelProps & {
  server: ServerNode;
  collapsed: boolean;
  onCollapsedChange: (collapsed: boolean) => void;
};

type ParentProps = NodeProps & { disabled?: boolean; control: ReactNode; children: ReactNode };

/**
 * The row layout shared by servers and built-in groups. A `disabled` row cannot be expanded or given a
 * level.
 */
function ParentRow({
  server,
  collapsed,
  onCollapsedChange,
  disabled,
  control,
  children,
  ...levelProps
}: ParentProps) {
  const { name, level, source } = server;
  const isExpanded = !collapsed && !disabled;
  return (
    <div role="listitem" aria-level={1} className={classNames(ROW_CLASSES, "bg-sunken")}>
      {control}
      <div className="flex min-w-0 flex-1 items-center gap-2">
        <button
          type="button"
          aria-expanded={isExpanded}
          disabled={disabled}
          className="flex h-6 min-w-0 items-center gap-1.5 rounded-sm font-semibold"
          onClick={() => onCollapsedChange(!collapsed)}
        >
          <ChevronRight
            className={classNames("text-muted", isExpanded && "rotate-90", disabled && "invisible")}
          />
          <span className="truncate">
            <UntrustedText>{name}</UntrustedText>
          </span>
        </button>
        {children}
      </div>
      {!disabled && (
        <LevelOrigin name={name} from={source === "server" ? "other file" : source} {...levelProps} />
      )}
      {disabled ? (
        <span className="shrink-0 text-xs text-muted">Off</span>
      ) : (
        <LevelSelect
          label={`Level of ${name}`}
          explicitLevel={levelProps.explicitLevel}
          inherited={level}
          onChange={levelProps.onLevelChange}
        />
      )}
    </div>
  );
}

type ServerProps = NodeProps & {
  visibleToolCount: number;
  selectedToolCount: number;
  onSelect: (isChecked: boolean) => void;
};

export function ServerRow({ visibleToolCount, selectedToolCount, onSelect, ...props }: ServerProps) {
  const { name, state, listed, in_reach } = props.server;
  const sendCommand = useSendCommand();
  return (
    <ParentRow
      {...props}
      control={
        <Checkbox
          label={`Select the tools of ${name}`}
          checked={selectedToolCount > 0 && (selectedToolCount === visibleToolCount || "some")}
          disabled={visibleToolCount === 0}
          onChange={onSelect}
        />
      }
    >
      {!listed && state === "idle" ? (
        <Button
          small
          variant="quiet"
          title="Connect, to see its tools"
          onClick={() => sendCommand("describe_server", { name, connect: true })}
        >
          List its tools
        </Button>
      ) : (
        <span className="shrink-0 text-sm text-muted tabular-nums">
          {listed ? visibleToolCount : SERVER_STATE_STYLES[state].label}
        </span>
      )}
      {!in_reach && <Badge title="It is not among this profile’s servers. See Options.">Out of reach</Badge>}
    </ParentRow>
  );
}

type GroupProps = NodeProps & { enabled: boolean; onEnabledChange: (enabled: boolean) => void };

export function GroupRow({ enabled, onEnabledChange, ...props }: GroupProps) {
  const { name, built_in: summary, in_reach } = props.server;
  return (
    <ParentRow
      {...props}
      disabled={!in_reach}
      control={
        <div className="-me-1 shrink-0">
          <Switch aria-label={`Offer ${name}`} checked={enabled} onChange={onEnabledChange} />
        </div>
      }
    >
      <span title={summary ?? undefined} className="flex-1 truncate text-sm text-muted">
        {summary}
      </span>
    </ParentRow>
  );
}

type ToolProps = LevelProps & {
  tool: ToolNode;
  inReach: boolean;
  builtIn: boolean;
  selected: boolean;
  onSelect: (isChecked: boolean, isRangeSelection: boolean) => void;
};

export function ToolRow({ tool, inReach, builtIn, selected, onSelect, ...levelProps }: ToolProps) {
  const { name, summary, read_only, level, source, access, rules, unreviewed } = tool;
  const { explicitLevel, onLevelChange } = levelProps;
  // A tool can also have a read/write level. For a single tool that resolves to one verdict, `access`.
  const verdict = explicitLevel === "ask-writes" || explicitLevel === "deny-writes" ? access : explicitLevel;
  const isOverridden = explicitLevel !== null && explicitLevel === level && verdict !== access;
  const readOnlyTitle = builtIn ? "Read-only" : "Read-only, by the server’s own claim";
  return (
    <div role="listitem" aria-level={2} className={classNames(ROW_CLASSES, selected && "bg-accent-soft")}>
      <Checkbox label={`Select ${name}`} checked={selected} onChange={onSelect} />
      <div title={`${name}\n${summary}`} className="flex-1 truncate ps-5 text-sm text-muted">
        <span className={classNames("mono", inReach && "text-ink")}>
          <UntrustedText>{name}</UntrustedText>
        </span>
        <span className="ms-3 hidden @xl:inline">
          <UntrustedText>{summary}</UntrustedText>
        </span>
      </div>
      {unreviewed && <Badge>To review</Badge>}
      {isOverridden && inReach && (
        <Badge title="A rule, a pending review or the other file has the last word">Gets {access}</Badge>
      )}
      {rules > 0 && (
        <span
          role="img"
          aria-label={formatCount(rules, "rule")}
          title={`${formatCount(rules, "rule")} may decide otherwise`}
          className="flex shrink-0 items-center gap-0.5 text-xs text-accent-ink tabular-nums"
        >
          <ListChecks />
          {rules}
        </span>
      )}
      <span
        className="hidden w-3.5 shrink-0 text-muted @xl:block"
        title={read_only ? readOnlyTitle : undefined}
      >
        {read_only && <Eye role="img" aria-label="Read-only" />}
      </span>
      <LevelOrigin name={name} from={source === "tool" ? "other file" : source} {...levelProps} />
      <VerdictPicker subject={name} value={verdict} inherited={access} onChange={onLevelChange} />
    </div>
  );
}
