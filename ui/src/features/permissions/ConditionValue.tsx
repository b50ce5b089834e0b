import { FolderOpen } from "lucide-react";
import { useState, type ComponentProps } from "react";
import { pickDirectory } from "@/api/client";
import { usePathPicker } from "@/api/desktop";
import type { ArgumentInfo, Condition } from "@/api/generated";
import { IconButton } from "@/components/Button";
import { Checkbox } from "@/components/Checkbox";
import { Input, Select } from "@/components/Input";
import { LinesInput } from "@/components/LinesInput";
import { UntrustedText } from "@/components/Text";
import { formatConditionValue, getTestKind, parseConditionValue } from "./conditions";
import { isEquivalent } from "./spec";

type Props = {
  ordinal: number;
  condition: Condition;
  argumentInfo: ArgumentInfo | undefined;
  onChange: (condition: Condition) => void;
};

const EXAMPLES = { glob: "docs/*.md", regex: "v[0-9]+", command: "git status" };

/** The value input for a condition, chosen by its test and its argument's schema. */
export function ConditionValue({ ordinal, condition, argumentInfo, onChange }: Props) {
  const pickPath = usePathPicker();
  const updateCondition = (patch: Omit<Condition, "arg">) => onChange({ ...condition, ...patch });
  const label = `Value ${ordinal}`;
  const choices = argumentInfo?.choices ?? [];
  const isChoice = (value: unknown) => choices.some((choice) => isEquivalent(choice, value));
  const test = getTestKind(condition);

  switch (test) {
    case "sql":
      return null;
    case "equals":
      return isChoice(condition.equals) ? (
        <Select
          aria-label={label}
          value={String(choices.findIndex((choice) => isEquivalent(choice, condition.equals)))}
          onChange={(index) => updateCondition({ equals: choices[Number(index)] })}
        >
          {choices.map((choice, index) => (
            <option key={index} value={index}>
              {formatConditionValue(choice)}
            </option>
          ))}
        </Select>
      ) : (
        <UncontrolledInput
          aria-label={label}
          placeholder={argumentInfo?.kind ?? "value"}
          initial={formatConditionValue(condition.equals)}
          onChange={(text) => updateCondition({ equals: parseConditionValue(text, argumentInfo) })}
        />
      );
    case "one_of": {
      const values = condition.one_of ?? [];
      return choices.length > 0 && values.every(isChoice) ? (
        <div role="group" aria-label={label} className="flex flex-wrap gap-x-3">
          {choices.map((choice, index) => (
            <label key={index} className="flex items-center mono wrap-anywhere">
              <Checkbox
                label={formatConditionValue(choice)}
                checked={values.some((value) => isEquivalent(value, choice))}
                onChange={(isChecked) =>
                  updateCondition({
                    one_of: isChecked
                      ? [...values, choice]
                      : values.filter((value) => !isEquivalent(value, choice)),
                  })
                }
              />
              <UntrustedText>{formatConditionValue(choice)}</UntrustedText>
            </label>
          ))}
        </div>
      ) : (
        <LinesInput
          aria-label={label}
          placeholder="One on each line"
          initial={values.map(formatConditionValue)}
          onChange={(lines) =>
            updateCondition({ one_of: lines.map((line) => parseConditionValue(line, argumentInfo)) })
          }
        />
      );
    }
    case "range":
      return (
        <div className="flex items-center gap-2 text-muted">
          <RangeBoundInput
            label={`Least ${ordinal}`}
            initial={condition.min}
            onChange={(min) => updateCondition({ min })}
          />
          and
          <RangeBoundInput
            label={`Most ${ordinal}`}
            initial={condition.max}
            onChange={(max) => updateCondition({ max })}
          />
        </div>
      );
    case "host":
      return (
        <UncontrolledInput
          aria-label={label}
          placeholder="docs.rs, *.github.com"
          initial={condition.host?.join(", ") ?? ""}
          onChange={(text) => updateCondition({ host: text.split(/[\s,]+/).filter(Boolean) })}
        />
      );
    case "inside": {
      // Escape `$`, which starts a variable in the config.
      const chooseDirectory = () =>
        pickPath(pickDirectory, (directory) => updateCondition({ inside: directory.split("$").join("$$") }));
      return (
        <div className="relative">
          <Input
            aria-label={label}
            placeholder="${workspace}"
            className="pe-8 mono"
            value={condition.inside ?? ""}
            onChange={(inside) => updateCondition({ inside })}
          />
          <IconButton
            icon={FolderOpen}
            label="Choose a folder"
            className="absolute end-0.5 top-0.5"
            onClick={chooseDirectory}
          />
        </div>
      );
    }
    case "glob":
    case "regex":
    case "command":
      return (
        <Input
          aria-label={label}
          placeholder={EXAMPLES[test]}
          className="mono"
          value={condition[test] ?? ""}
          onChange={(text) => updateCondition({ [test]: text })}
        />
      );
  }
}

/** The raw text is local state, because it can differ from the formatted value. */
function UncontrolledInput({
  initial,
  onChange,
  ...rest
}: Omit<ComponentProps<typeof Input>, "value"> & { initial: string }) {
  const [text, setText] = useState(initial);
  const handleChange = (next: string) => {
    setText(next);
    onChange(next);
  };
  return <Input className="mono" value={text} onChange={handleChange} {...rest} />;
}

type RangeBoundInputProps = {
  label: string;
  initial: number | undefined;
  onChange: (bound: number | undefined) => void;
};

function RangeBoundInput({ label, initial, onChange }: RangeBoundInputProps) {
  return (
    <UncontrolledInput
      aria-label={label}
      type="number"
      step="any"
      placeholder="any"
      initial={String(initial ?? "")}
      onChange={(text) => onChange(text === "" ? undefined : Number(text))}
    />
  );
}
