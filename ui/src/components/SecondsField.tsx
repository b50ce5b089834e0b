import { useState } from "react";
import { Field } from "./Form";
import { Input } from "./Input";

type Props = {
  label: string;
  defaultSeconds: number;
  initial: number | undefined;
  onChange: (seconds: number | undefined) => void;
};

/** A duration field. The raw text is local state, so that a partial number such as "1." can be typed. */
export function SecondsField({ label, defaultSeconds, initial, onChange }: Props) {
  const [text, setText] = useState(initial?.toString() ?? "");
  const handleChange = (next: string) => {
    if (!/^(\d+\.?\d*)?$/.test(next)) return;
    setText(next);
    onChange(next ? Number(next) : undefined);
  };
  return (
    <Field label={label} note="seconds">
      {(control) => (
        <Input
          {...control}
          inputMode="decimal"
          placeholder={String(defaultSeconds)}
          value={text}
          onChange={handleChange}
        />
      )}
    </Field>
  );
}
