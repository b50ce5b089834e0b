import { ListChecks, Pencil, Plus, SearchX, Trash2, TriangleAlert } from "lucide-react";
import { useMemo, useState } from "react";
import type { Rule } from "@/api/generated";
import { Button, IconButton } from "@/components/Button";
import { IconMessage } from "@/components/IconMessage";
import { FilterInput } from "@/components/Input";
import { EmptyState } from "@/components/States";
import { VirtualList } from "@/components/VirtualList";
import { filterByQuery } from "@/lib/search";
import type { EditorTabProps } from "./drafts";
import type { AnnotatedRule } from "./preview";
import { RuleDialog } from "./RuleDialog";
import { RuleSentence } from "./RuleSentence";
import { isEquivalent } from "./spec";

const getIndex = (item: { index: number }) => item.index;

export function RulesTab({ draft, tree, rules, onChange }: EditorTabProps & { rules: AnnotatedRule[] }) {
  const { spec } = draft;
  const [filter, setFilter] = useState("");
  const [editing, setEditing] = useState<{ rule: Rule | null } | null>(null);
  const matches = useMemo(
    () =>
      filterByQuery(
        rules.map((item, index) => ({ ...item, index })),
        filter,
        (item) => [item.sentence],
      ),
    [rules, filter],
  );
  const replaceRule = (oldRule: Rule | null, ...next: Rule[]) => {
    const ruleIndex = spec.rules.findIndex((rule) => isEquivalent(rule, oldRule));
    onChange({
      ...spec,
      rules: ruleIndex < 0 ? [...spec.rules, ...next] : spec.rules.toSpliced(ruleIndex, 1, ...next),
    });
  };
  const addButton = (
    <Button icon={Plus} onClick={() => setEditing({ rule: null })}>
      Add rule
    </Button>
  );

  return (
    <>
      {rules.length === 0 ? (
        <EmptyState
          icon={ListChecks}
          title="No rules"
          hint="A rule looks at a call’s arguments: allow a query that only reads, or a file inside one folder."
        >
          {addButton}
        </EmptyState>
      ) : (
        <>
          <div className="flex h-11 shrink-0 items-center gap-3 border-b px-4">
            <FilterInput label="Filter rules" className="w-56" value={filter} onChange={setFilter} />
            <p className="me-auto shrink-0 text-sm text-muted">Deny beats ask beats allow.</p>
            {addButton}
          </div>
          {matches.length === 0 ? (
            <EmptyState icon={SearchX} title="No rule matches">
              <Button onClick={() => setFilter("")}>Clear filter</Button>
            </EmptyState>
          ) : (
            <VirtualList
              role="list"
              aria-label="Rules"
              items={matches}
              itemKey={getIndex}
              estimatedRowHeight={41}
            >
              {({ rule, sentence, problem, warning, index }) => (
                <div
                  role="listitem"
                  className="flex items-start gap-1 border-b py-2 ps-4 pe-3 hover:bg-hover"
                >
                  <div className="me-2 min-w-0 flex-1 py-0.5">
                    <RuleSentence rule={rule} sentence={sentence} />
                    <RuleProblem>{problem ?? warning}</RuleProblem>
                  </div>
                  <IconButton
                    icon={Pencil}
                    label={`Edit rule ${index + 1}`}
                    onClick={() => setEditing({ rule })}
                  />
                  <IconButton
                    icon={Trash2}
                    label={`Remove rule ${index + 1}`}
                    onClick={() => replaceRule(rule)}
                  />
                </div>
              )}
            </VirtualList>
          )}
        </>
      )}
      {editing && (
        <RuleDialog
          draft={draft}
          tree={tree}
          initial={editing.rule}
          onDone={(rule) => replaceRule(editing.rule, rule)}
          onClose={() => setEditing(null)}
        />
      )}
    </>
  );
}

function RuleProblem({ children }: { children: string | null }) {
  if (children === null) return null;
  return (
    <div className="ms-17.5 mt-1 text-sm text-muted">
      <IconMessage icon={TriangleAlert}>{children}</IconMessage>
    </div>
  );
}
