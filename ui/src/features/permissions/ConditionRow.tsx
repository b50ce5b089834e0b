import { X } from "lucide-react";
import type { ArgumentInfo, Condition } from "@/api/generated";
import { IconButton } from "@/components/Button";
import { Combobox } from "@/components/Combobox";
import { Select } from "@/components/Input";
import {
  ALL_TESTS,
  createConditionForArgument,
  createEmptyCondition,
  getTestKind,
  TEST_LABELS,
} from "./conditions";
import { ConditionValue } from "./ConditionValue";

type Props = {
  ordinal: number;
  condition: Condition;
  knownArguments: ArgumentInfo[];
  onChange: (condition: Condition) => void;
  onRemove: () => void;
};

export function ConditionRow({ ordinal, condition, knownArguments, onChange, onRemove }: Props) {
  const { arg, not } = condition;
  const argumentInfo = knownArguments.find(({ path }) => path === arg);
  const test = getTestKind(condition);
  const tests = [...new Set([...(argumentInfo?.tests ?? ALL_TESTS), test])];

  const changeArgument = (path: string) => {
    const next = knownArguments.find((candidate) => candidate.path === path);
    onChange(next && path !== arg ? createConditionForArgument(next) : { ...condition, arg: path });
  };
  const changeTest = (value: string) => {
    const next = tests.find((testKind) => value === testKind || value === `not ${testKind}`) ?? test;
    const baseCondition = next === test ? condition : createEmptyCondition(arg, next, argumentInfo);
    onChange({ ...baseCondition, not: value !== next || undefined });
  };

  return (
    <div className="grid grid-cols-[36px_136px_minmax(0,1fr)_auto] items-start gap-2 border-t pt-3.5">
      <span className="leading-7 text-muted">{ordinal === 1 ? "when" : "and"}</span>
      <Combobox
        aria-label={`Argument ${ordinal}`}
        placeholder="argument"
        suggestions={knownArguments.map(({ path, kind, description }) => ({
          value: path,
          note: description || kind,
        }))}
        value={arg}
        onChange={changeArgument}
      />
      <div className="flex flex-col gap-2">
        <Select aria-label={`Test ${ordinal}`} value={not ? `not ${test}` : test} onChange={changeTest}>
          {tests.flatMap((testKind) => [
            <option key={testKind} value={testKind}>
              {TEST_LABELS[testKind][0]}
            </option>,
            <option key={`not ${testKind}`} value={`not ${testKind}`}>
              {TEST_LABELS[testKind][1]}
            </option>,
          ])}
        </Select>
        <ConditionValue
          key={`${test} ${argumentInfo?.path ?? ""}`}
          ordinal={ordinal}
          condition={condition}
          argumentInfo={argumentInfo}
          onChange={onChange}
        />
      </div>
      <IconButton icon={X} label={`Remove condition ${ordinal}`} className="mt-0.5" onClick={onRemove} />
    </div>
  );
}
