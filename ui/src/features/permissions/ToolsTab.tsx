import { ChevronsDownUp, ChevronsUpDown, SearchX } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import type { Level, ProfileTree } from "@/api/generated";
import { Button, IconButton } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { FilterInput } from "@/components/Input";
import { EmptyState } from "@/components/States";
import { VERDICT_ORDER, VERDICT_STYLES } from "@/components/Verdict";
import { VirtualList } from "@/components/VirtualList";
import { formatNumber } from "@/lib/format";
import { getEnabledGroups, isBuiltIn, withGroupEnabled } from "./builtins";
import type { EditorTabProps } from "./drafts";
import { LevelSelect } from "./levels";
import { withLevel } from "./spec";
import { buildTreeRows, filterTree, type TreeRow, withMembership } from "./toolTree";
import { BuiltInsHeading, NoServersHeading } from "./TreeHeadings";
import { GroupRow, ServerRow, ToolRow } from "./TreeRows";

const EMPTY_SET: ReadonlySet<string> = new Set();
const getId = (item: { id: string }) => item.id;
/** With more servers than this, they start collapsed, so that the server rows are easy to find. */
const MAX_EXPANDED_SERVERS = 8;

const getInitiallyCollapsedIds = ({ servers }: ProfileTree) =>
  servers.filter((node) => !isBuiltIn(node)).length > MAX_EXPANDED_SERVERS
    ? new Set(servers.map(getId))
    : EMPTY_SET;

export function ToolsTab({ draft: { spec, layer }, tree, onChange }: EditorTabProps) {
  const [filter, setFilter] = useState("");
  const [collapsedIds, setCollapsedIds] = useState(() => getInitiallyCollapsedIds(tree));
  const [checkedIds, setCheckedIds] = useState(EMPTY_SET);
  const lastCheckedId = useRef<string>(null);
  const groups = useMemo(() => filterTree(tree.servers, filter), [tree.servers, filter]);
  const noServers = filter === "" && tree.servers.every(isBuiltIn);
  const rows = useMemo(
    () => buildTreeRows(groups, collapsedIds, noServers),
    [groups, collapsedIds, noServers],
  );
  const visibleIds = useMemo(() => groups.flatMap(({ tools }) => tools.map(getId)), [groups]);
  // Bulk changes never apply to tools that the filter hides.
  const selectedIds = useMemo(() => visibleIds.filter((id) => checkedIds.has(id)), [visibleIds, checkedIds]);

  const setLevel = (targets: string[], level: Level | null) => onChange(withLevel(spec, targets, level));
  const setLevelOfSelected = (level: Level | null) => {
    setLevel(selectedIds, level);
    setCheckedIds(EMPTY_SET);
  };
  const selectTool = (id: string, isChecked: boolean, isRangeSelection: boolean) => {
    const anchorIndex = visibleIds.indexOf(lastCheckedId.current ?? "");
    const targetIndex = visibleIds.indexOf(id);
    setCheckedIds(
      withMembership(
        checkedIds,
        isRangeSelection && anchorIndex >= 0
          ? visibleIds.slice(Math.min(anchorIndex, targetIndex), Math.max(anchorIndex, targetIndex) + 1)
          : [id],
        isChecked,
      ),
    );
    lastCheckedId.current = id;
  };
  const changeFilter = (text: string) => {
    setFilter(text);
    setCollapsedIds(text ? EMPTY_SET : getInitiallyCollapsedIds(tree));
  };

  const renderRow = (row: TreeRow) => {
    if (!row.server) return row.id === "no servers" ? <NoServersHeading /> : <BuiltInsHeading />;
    const { id, server, tools, tool } = row;
    const levelProps = {
      explicitLevel: spec.levels[id] ?? null,
      layer,
      onLevelChange: (next: Level | null) => setLevel([id], next),
    };
    if (tool)
      return (
        <ToolRow
          tool={tool}
          inReach={server.in_reach}
          builtIn={isBuiltIn(server)}
          selected={checkedIds.has(id)}
          onSelect={(isChecked, isRangeSelection) => selectTool(id, isChecked, isRangeSelection)}
          {...levelProps}
        />
      );
    const parentProps = {
      server,
      collapsed: collapsedIds.has(id),
      onCollapsedChange: (collapsed: boolean) =>
        setCollapsedIds(withMembership(collapsedIds, [id], collapsed)),
      ...levelProps,
    };
    if (!isBuiltIn(server))
      return (
        <ServerRow
          visibleToolCount={tools.length}
          selectedToolCount={
            checkedIds.size === 0 ? 0 : tools.filter((candidate) => checkedIds.has(candidate.id)).length
          }
          onSelect={(isChecked) => setCheckedIds(withMembership(checkedIds, tools.map(getId), isChecked))}
          {...parentProps}
        />
      );
    return (
      <GroupRow
        enabled={getEnabledGroups(spec, tree).includes(id)}
        onEnabledChange={(isChecked) => onChange(withGroupEnabled(spec, tree, id, isChecked))}
        {...parentProps}
      />
    );
  };

  return (
    <>
      <div className="flex h-11 shrink-0 items-center gap-2 border-b ps-3 pe-4">
        <Checkbox
          label="Select every tool shown"
          checked={selectedIds.length > 0 && (selectedIds.length === visibleIds.length || "some")}
          disabled={visibleIds.length === 0}
          onChange={(isChecked) => setCheckedIds(isChecked ? new Set(visibleIds) : EMPTY_SET)}
        />
        <FilterInput label="Filter tools" className="w-56" value={filter} onChange={changeFilter} />
        <IconButton
          icon={collapsedIds.size > 0 ? ChevronsUpDown : ChevronsDownUp}
          label={collapsedIds.size > 0 ? "Expand all" : "Collapse all"}
          className="me-auto"
          onClick={() =>
            setCollapsedIds(collapsedIds.size > 0 ? EMPTY_SET : new Set(tree.servers.map(getId)))
          }
        />
        {selectedIds.length > 0 ? (
          <>
            <span role="status" className="shrink-0 text-sm font-medium">
              {formatNumber(selectedIds.length)} selected
            </span>
            <Button small variant="quiet" onClick={() => setLevelOfSelected(null)}>
              Inherit
            </Button>
            <div className="grid w-48 shrink-0 grid-cols-3 gap-1">
              {VERDICT_ORDER.map((verdict) => (
                <Button
                  key={verdict}
                  small
                  variant={verdict}
                  aria-label={`${VERDICT_STYLES[verdict].label} the selected tools`}
                  onClick={() => setLevelOfSelected(verdict)}
                >
                  {VERDICT_STYLES[verdict].label}
                </Button>
              ))}
            </div>
          </>
        ) : (
          <>
            <span className="shrink-0 text-sm font-medium">Whole profile</span>
            <LevelSelect
              label="Level of the profile"
              explicitLevel={spec.level}
              inherited={tree.level}
              onChange={(level) => onChange({ ...spec, level })}
            />
          </>
        )}
      </div>
      {rows.length > 0 ? (
        <VirtualList
          role="list"
          aria-label="Servers and tools"
          items={rows}
          itemKey={getId}
          estimatedRowHeight={32}
        >
          {renderRow}
        </VirtualList>
      ) : (
        <EmptyState icon={SearchX} title="No tool matches" hint="The filter looks at names and descriptions.">
          <Button onClick={() => changeFilter("")}>Clear filter</Button>
        </EmptyState>
      )}
    </>
  );
}
