import { type ControlProps, Field } from "@/components/Form";
import { Select, TextArea } from "@/components/Input";
import { UntrustedText } from "@/components/Text";
import { tryParseJson } from "@/lib/json";
import type { SchemaField } from "./schema";

type Props = {
  field: SchemaField;
  value: string;
  error: string | undefined;
  onChange: (value: string) => void;
};

function getChoiceLabel(json: string) {
  const value = tryParseJson(json);
  return typeof value === "string" ? value : json;
}

function getTypeLabel(field: SchemaField): string {
  if (field.kind === "lines") return "one on each line";
  if (field.kind === "json") return `${field.type}, as JSON`;
  return field.type;
}

export function SchemaInput({ field, value, error, onChange }: Props) {
  const { kind, placeholder } = field;
  const typeLabel = getTypeLabel(field);
  const isSingleLine = kind === "string" || kind === "number";

  const renderControl = (control: ControlProps) =>
    kind === "choice" ? (
      <Select {...control} aria-required={field.required} value={value} onChange={onChange}>
        <option value="">{placeholder ? `Default (${placeholder})` : "Not set"}</option>
        {field.choices.map((choice) => (
          <option key={choice} value={choice}>
            {getChoiceLabel(choice)}
          </option>
        ))}
      </Select>
    ) : (
      // Strings also use a textarea, because an input would drop the line breaks of pasted text.
      <TextArea
        {...control}
        aria-required={field.required}
        dir={kind === "string" ? "auto" : "ltr"}
        rows={isSingleLine ? 1 : 2}
        className="mono"
        placeholder={placeholder}
        value={value}
        onChange={onChange}
        onKeyDown={(event) => {
          if (
            !isSingleLine ||
            event.key !== "Enter" ||
            event.shiftKey ||
            event.nativeEvent.isComposing ||
            value.includes("\n")
          )
            return;
          event.preventDefault();
          event.currentTarget.form?.requestSubmit();
        }}
      />
    );

  return (
    <Field
      label={<UntrustedText>{field.name}</UntrustedText>}
      note={field.required ? `${typeLabel} · required` : typeLabel}
      hint={field.description && <UntrustedText>{field.description}</UntrustedText>}
      error={error}
    >
      {renderControl}
    </Field>
  );
}
