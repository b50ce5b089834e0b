import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useMemo, useState } from "react";
import { sendRequest } from "@/api/client";
import type { Condition, ProfileDraft, ProfileTree, Rule } from "@/api/generated";
import { useLiveCommandQuery } from "@/api/queries";
import { useScope } from "@/api/scope";
import { Button } from "@/components/Button";
import { Combobox } from "@/components/Combobox";
import { Dialog, DialogForm } from "@/components/Dialog";
import { FieldError } from "@/components/Form";
import { VerdictPicker } from "@/components/Verdict";
import { ConditionRow } from "./ConditionRow";
import { createDefaultCondition } from "./conditions";
import { EMPTY_SPEC } from "./spec";

type Props = {
  draft: ProfileDraft;
  tree: ProfileTree;
  initial: Rule | null;
  onDone: (rule: Rule) => void;
  onClose: () => void;
};

const VERDICT_HINTS = {
  allow: "An argument that cannot be judged never matches an allow rule.",
  ask: "An argument that cannot be judged always matches an ask rule.",
  deny: "An argument that cannot be judged always matches a deny rule.",
};

/** Edits one rule: its verdict, tool pattern and conditions. */
export function RuleDialog({ draft, tree, initial, onDone, onClose }: Props) {
  const scope = useScope();
  const [verdict, setVerdict] = useState(initial?.then ?? "allow");
  const [tool, setTool] = useState(initial?.tool ?? "");
  const [rows, setRows] = useState(() => (initial?.when ?? []).map((condition, key) => ({ key, condition })));
  const argumentsQuery = useLiveCommandQuery("list_arguments", { tool });
  const suggestions = useMemo(
    () => [
      ...tree.servers.flatMap(({ id, name, tools }) => [
        { value: `${id}.*`, note: `Every tool of ${name}` },
        ...tools.map((item) => ({ value: item.id, note: item.summary })),
      ]),
      { value: "*", note: "Every tool" },
    ],
    [tree],
  );

  const validateRule = useMutation({
    mutationFn: async (rule: Rule) => {
      if (rule.tool === "") return "Pick a tool.";
      const singleRuleDraft = { ...draft, spec: { ...EMPTY_SPEC, rules: [rule] } };
      return (await sendRequest("preview_profile", { draft: singleRuleDraft }, scope)).rules[0]?.problem;
    },
  });
  const submit = () => {
    const rule = { tool, then: verdict, when: rows.map((row) => row.condition) };
    const onSuccess = (problem: string | null | undefined) => {
      if (problem) return;
      onDone(rule);
      onClose();
    };
    validateRule.mutate(rule, { onSuccess });
  };
  const problem = validateRule.error?.message ?? validateRule.data;

  const updateCondition = (key: number, condition: Condition) =>
    setRows(rows.map((row) => (row.key === key ? { key, condition } : row)));
  const addCondition = () => {
    const unusedArguments =
      argumentsQuery.data?.filter(({ path }) => !rows.some((row) => row.condition.arg === path)) ?? [];
    setRows([
      ...rows,
      { key: (rows.at(-1)?.key ?? 0) + 1, condition: createDefaultCondition(unusedArguments) },
    ]);
  };

  return (
    <Dialog wide label={initial ? "Edit rule" : "Add rule"} onClose={onClose}>
      <DialogForm
        onSubmit={submit}
        footer={problem && <FieldError>{problem}</FieldError>}
        actions={
          <>
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" variant="primary" busy={validateRule.isPending}>
              {initial ? "Done" : "Add"}
            </Button>
          </>
        }
      >
        <div className="flex gap-2">
          <VerdictPicker tall subject="these calls" value={verdict} onChange={setVerdict} />
          <Combobox
            data-autofocus
            aria-label="Tool"
            placeholder="A tool, or a pattern with *"
            className="flex-1"
            suggestions={suggestions}
            value={tool}
            onChange={setTool}
          />
        </div>
        {rows.map(({ key, condition }, index) => (
          <ConditionRow
            key={key}
            ordinal={index + 1}
            condition={condition}
            knownArguments={argumentsQuery.data ?? []}
            onChange={(next) => updateCondition(key, next)}
            onRemove={() => setRows(rows.filter((row) => row.key !== key))}
          />
        ))}
        <div className="flex items-center gap-3">
          <Button
            small
            icon={Plus}
            disabled={tool === "" || argumentsQuery.isPlaceholderData || argumentsQuery.isPending}
            onClick={addCondition}
          >
            Add condition
          </Button>
          <p className="text-sm text-muted">
            {rows.length === 0 ? "Without one, it holds for every call." : VERDICT_HINTS[verdict]}
          </p>
        </div>
      </DialogForm>
    </Dialog>
  );
}
