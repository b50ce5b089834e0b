import { FileUp, FolderOpen, Plus, X } from "lucide-react";
import { pickDirectory, pickFile } from "@/api/client";
import { usePathPicker } from "@/api/desktop";
import type { FormField } from "@/api/generated";
import { Button, IconButton } from "@/components/Button";
import { type ControlProps, Field } from "@/components/Form";
import { Input, MaskedInput, Select } from "@/components/Input";
import { UntrustedText } from "@/components/Text";

type Props = {
  field: FormField;
  values: string[];
  autoFocus: boolean;
  error: string | undefined;
  onChange: (values: string[]) => void;
};

/** One setting of a form, with a row for each of its values. */
export function SettingField({ field, values, autoFocus, error, onChange }: Props) {
  const rows = values.length > 0 ? values : [""];
  const note = [!field.required && "optional", field.secret && "kept in the secret store"]
    .filter(Boolean)
    .join(", ");
  return (
    <Field
      label={<UntrustedText>{field.label}</UntrustedText>}
      note={note}
      hint={field.description && <UntrustedText>{field.description}</UntrustedText>}
      error={error}
    >
      {(control) =>
        rows.map((value, index) => (
          <div key={index} className="flex items-center gap-1.5 *:first:flex-1">
            <SettingInput
              field={field}
              control={
                index === 0
                  ? { ...control, autoFocus }
                  : {
                      ...control,
                      id: `${control.id}-${index}`,
                      "aria-label": `${field.label} ${index + 1}`,
                      autoFocus: !value,
                    }
              }
              value={value}
              onChange={(next) => onChange(rows.with(index, next))}
            />
            {field.multiple &&
              (index === 0 ? (
                <IconButton
                  icon={Plus}
                  label={`Add to ${field.label}`}
                  onClick={() => onChange([...rows, ""])}
                />
              ) : (
                <IconButton
                  icon={X}
                  label={`Remove ${field.label} ${index + 1}`}
                  onClick={() => onChange(rows.toSpliced(index, 1))}
                />
              ))}
          </div>
        ))
      }
    </Field>
  );
}

const FLAG_OPTIONS = [
  ["true", "Yes"],
  ["false", "No"],
];
const PICKERS = {
  file: { icon: FileUp, label: "Choose a file", pick: pickFile },
  folder: { icon: FolderOpen, label: "Choose a folder", pick: pickDirectory },
};

type SettingInputProps = {
  field: FormField;
  control: ControlProps & { autoFocus: boolean; "aria-label"?: string };
  value: string;
  onChange: (value: string) => void;
};

function SettingInput({ field: { kind, secret, choices }, control, value, onChange }: SettingInputProps) {
  const pickPath = usePathPicker();
  const props = { ...control, value, onChange };
  if (secret) return <MaskedInput {...props} />;
  if (kind === "flag" || choices.length > 0) {
    const options = choices.length > 0 ? choices.map((choice) => [choice, choice]) : FLAG_OPTIONS;
    return (
      <Select {...props}>
        <option value="">Not set</option>
        {options.map(([choice, label], index) => (
          <option key={index} value={choice}>
            {label}
          </option>
        ))}
      </Select>
    );
  }
  const picker = kind === "file" || kind === "folder" ? PICKERS[kind] : null;

  return (
    <>
      <Input {...props} className="mono" inputMode={kind === "number" ? "decimal" : undefined} />
      {picker && (
        <Button
          icon={picker.icon}
          aria-label={picker.label}
          title={picker.label}
          onClick={() => pickPath(picker.pick, onChange)}
        />
      )}
    </>
  );
}
