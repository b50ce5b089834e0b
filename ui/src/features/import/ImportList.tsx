import { Folder, Info, TriangleAlert } from "lucide-react";
import { useState } from "react";
import type { ImportItem, ImportProblem, ImportReport, Level } from "@/api/generated";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { Collapsible } from "@/components/Collapsible";
import { IconMessage } from "@/components/IconMessage";
import { ErrorNotice } from "@/components/Notice";
import { EmptyRowList, RowList } from "@/components/RowList";
import { UntrustedText } from "@/components/Text";
import { VERDICT_STYLES } from "@/components/Verdict";
import { SecretAccessWarning, ServerEffects } from "@/features/add-server/DraftPreview";
import { LEVELS } from "@/features/permissions/levels";
import { formatCodeList, formatCount } from "@/lib/format";
import { hasImportableChanges, type ImportFlow } from "./useImport";

const PAGE_SIZE = 100;

/** Lists the discovered servers for selection, each with the exact command or URL that it would use. */
export function ImportList({
  report: { items, problems },
  importFlow,
}: {
  report: ImportReport;
  importFlow: ImportFlow;
}) {
  const { selectedItems, setChecked, save } = importFlow;
  const [visibleCount, setVisibleCount] = useState(PAGE_SIZE);
  const importableItems = items.filter(hasImportableChanges);
  const existingItems = items.filter((item) => !hasImportableChanges(item));
  const warnings = problems.filter(({ harmless }) => !harmless);
  const notes = problems.filter(({ harmless }) => harmless);

  return (
    <>
      {save.error && <ErrorNotice title="Nothing was imported" error={save.error} />}
      {warnings.length > 0 && (
        <div className="rounded-lg border border-edge px-3 py-2">
          <ProblemList label="Problems" problems={warnings} />
        </div>
      )}
      {importableItems.length === 0 ? (
        <EmptyRowList>
          {existingItems.length > 0
            ? "Postern has all of these servers already."
            : "There is no server to import."}
        </EmptyRowList>
      ) : (
        <RowList label="Servers to import">
          {importableItems.length > 1 && (
            <li className="flex items-center gap-1.5 rounded-t-lg bg-sunken px-2 py-1 text-sm text-muted">
              <Checkbox
                label="All servers"
                checked={
                  selectedItems.length === importableItems.length || (selectedItems.length > 0 && "some")
                }
                onChange={(isChecked) => setChecked(importableItems, isChecked)}
              />
              {selectedItems.length} of {importableItems.length} picked
            </li>
          )}
          {importableItems.slice(0, visibleCount).map((item) => (
            <ImportItemRow
              key={item.name}
              item={item}
              selected={selectedItems.includes(item)}
              onChange={(isChecked) => setChecked([item], isChecked)}
            />
          ))}
        </RowList>
      )}
      {importableItems.length > visibleCount && (
        <Button className="self-start" onClick={() => setVisibleCount(visibleCount + PAGE_SIZE)}>
          {formatCount(importableItems.length - visibleCount, "more server")}
        </Button>
      )}
      {existingItems.length > 0 && importableItems.length > 0 && (
        <div className="text-sm text-muted">
          <IconMessage
            icon={Info}
          >{`In Postern already: ${formatCodeList(existingItems.map(({ name }) => name))}`}</IconMessage>
        </div>
      )}
      {notes.length > 0 && (
        <Collapsible label={formatCount(notes.length, "note")} note="nothing is lost">
          <ProblemList label="Notes" problems={notes} />
        </Collapsible>
      )}
    </>
  );
}

function ProblemList({ label, problems }: { label: string; problems: ImportProblem[] }) {
  return (
    <ul aria-label={label} className="flex flex-col gap-1 text-sm">
      {problems.map(({ server, message, harmless }, index) => (
        <li key={index} className={harmless ? "text-muted" : undefined}>
          <IconMessage icon={harmless ? Info : TriangleAlert}>
            {server === null ? message : `\`${server}\` · ${message}`}
          </IconMessage>
        </li>
      ))}
    </ul>
  );
}

function ImportItemRow({
  item,
  selected,
  onChange,
}: {
  item: ImportItem;
  selected: boolean;
  onChange: (isChecked: boolean) => void;
}) {
  const { name, was_named, sources, preview, options, levels, exists, in_project_file } = item;
  return (
    <li className="flex items-start gap-1.5 py-1.5 ps-2 pe-3">
      <Checkbox label={`Import ${name}`} checked={selected} onChange={onChange} />
      <div className="flex min-w-0 flex-1 flex-col gap-1 pb-1 text-sm text-muted">
        <div className="-mb-0.5 flex min-h-6 flex-wrap items-center gap-x-2">
          <span className="text-base font-medium wrap-anywhere text-ink">
            <UntrustedText>{name}</UntrustedText>
          </span>
          {was_named !== name && (
            <span className="wrap-anywhere">
              was <UntrustedText>{was_named}</UntrustedText>
            </span>
          )}
          {options.enabled === false && <Badge>Off</Badge>}
          {exists && <Badge>Only its levels are new</Badge>}
          {in_project_file && <Badge title="Someone else may have written it">From a project’s file</Badge>}
          <span className="ms-auto">{sources.join(", ")}</span>
        </div>
        <ServerEffects preview={preview} />
        {options.workspaces && (
          <IconMessage icon={Folder}>{`Only in ${formatCodeList(options.workspaces)}`}</IconMessage>
        )}
        <ImportedLevels server={name} levels={levels} />
        {!exists && <SecretAccessWarning preview={preview} />}
      </div>
    </li>
  );
}

/** The permission levels derived from the tools that the client had denied or approved. */
function ImportedLevels({ server, levels }: { server: string; levels: ImportItem["levels"] }) {
  const entries = Object.entries<Level>(levels);
  if (entries.length === 0) return null;
  return (
    <ul aria-label={`Levels of ${server}`} className="flex flex-wrap gap-1">
      {entries.map(([id, level]) => {
        const { Icon, label, colorClasses } = VERDICT_STYLES[LEVELS[level].verdict];
        const tool = id.slice(`mcp.${server}.`.length);
        return (
          <li
            key={id}
            className={`flex min-w-0 items-center gap-1 rounded-sm px-1.5 py-0.5 text-xs font-medium ${colorClasses}`}
          >
            <Icon className="size-3" strokeWidth={2.5} />
            {tool && level === LEVELS[level].verdict ? label : LEVELS[level].name}
            {tool && (
              <span className="truncate font-mono font-normal">
                <UntrustedText>{tool}</UntrustedText>
              </span>
            )}
          </li>
        );
      })}
    </ul>
  );
}
