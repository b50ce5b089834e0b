// Converts a JSON Schema to form fields, and field values to and from JSON text.
import { getRawJsonMembers, isObject, tryParseJson } from "@/lib/json";

export type FieldKind = "string" | "number" | "choice" | "lines" | "json";

export type SchemaField = {
  name: string;
  kind: FieldKind;
  /** The type name from the schema. */
  type: string;
  description: string;
  required: boolean;
  /** For a "choice" field, the JSON text of each allowed value. */
  choices: string[];
  placeholder: string;
};

/** The text of each field, by name. Empty fields are omitted from the call. */
export type FieldValues = ReadonlyMap<string, string>;

/** Schemas often express an optional value as a union with null. Returns the non-null variant. */
function unwrapNullable(schema: Record<string, unknown>): Record<string, unknown> {
  const branches = schema.anyOf ?? schema.oneOf;
  const nonNullBranches = Array.isArray(branches)
    ? branches.filter(isObject).filter((branch) => branch.type !== "null")
    : [];
  const types = Array.isArray(schema.type)
    ? (schema.type as unknown[]).filter((type) => type !== "null")
    : [];
  return {
    ...(nonNullBranches.length === 1 && nonNullBranches[0]),
    ...schema,
    ...(types.length === 1 && { type: types[0] }),
  };
}

function getChoices({ type, enum: enumValues }: Record<string, unknown>): string[] {
  let values: unknown[] = [];
  if (Array.isArray(enumValues)) values = enumValues;
  else if (type === "boolean") values = [true, false];
  // Numbers above `MAX_SAFE_INTEGER` were rounded by JSON parsing, so the user must type the value.
  const hasUnsafeNumber = values.some(
    (value) => typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER,
  );
  return hasUnsafeNumber ? [] : values.map((value) => JSON.stringify(value));
}

function getFieldKind({ type, items }: Record<string, unknown>): FieldKind {
  if (type === "string") return "string";
  if (type === "number" || type === "integer") return "number";
  return type === "array" && isObject(items) && items.type === "string" ? "lines" : "json";
}

export function getSchemaFields({ properties, required }: Record<string, unknown>): SchemaField[] {
  return Object.entries(isObject(properties) ? properties : {}).map(([name, property]) => {
    const schema = unwrapNullable(isObject(property) ? property : {});
    const choices = getChoices(schema);
    const defaultValue = schema.default ?? "";
    return {
      name,
      kind: choices.length > 0 ? "choice" : getFieldKind(schema),
      type: typeof schema.type === "string" ? schema.type : "any",
      description: typeof schema.description === "string" ? schema.description : "",
      required: Array.isArray(required) && required.includes(name),
      choices,
      placeholder: typeof defaultValue === "string" ? defaultValue : JSON.stringify(defaultValue),
    };
  });
}

function encodeField(kind: FieldKind, text: string): string | undefined {
  if (kind === "string") return JSON.stringify(text);
  if (kind === "lines") return JSON.stringify(text.split("\n").filter(Boolean));
  const value = tryParseJson(text);
  const isValid = kind === "number" ? typeof value === "number" : value !== undefined;
  return isValid ? text.trim() : undefined;
}

/** Returns the arguments as JSON text, and an error for each invalid field, which is omitted. */
export function toJson(fields: SchemaField[], values: FieldValues) {
  const parts: string[] = [];
  const errors = new Map<string, string>();
  for (const { name, kind } of fields) {
    const text = values.get(name);
    if (!text) continue;
    const json = encodeField(kind, text);
    if (json === undefined) errors.set(name, kind === "number" ? "Enter a number." : "Enter valid JSON.");
    else parts.push(`${JSON.stringify(name)}:${json}`);
  }
  return { json: `{${parts.join(",")}}`, errors };
}

function decodeField({ kind, choices }: SchemaField, json: string): string | undefined {
  const value = tryParseJson(json);
  const isLine = (item: unknown) => typeof item === "string" && /^[^\r\n]+$/.test(item);
  switch (kind) {
    case "string":
      return typeof value === "string" ? value : undefined;
    case "number":
      return typeof value === "number" ? json : undefined;
    case "choice":
      return choices.includes(json) ? json : undefined;
    case "lines":
      return Array.isArray(value) && value.every(isLine) ? value.join("\n") : undefined;
    case "json":
      return json;
  }
}

/** Converts JSON text to field values. Returns undefined if the form cannot represent all of it. */
export function fromJson(fields: SchemaField[], json: string): FieldValues | undefined {
  const jsonMembers = getRawJsonMembers(json);
  const values = new Map<string, string>();
  for (const [name, value] of jsonMembers ?? []) {
    const field = fields.find((candidate) => candidate.name === name);
    const text = field && decodeField(field, value);
    if (text) values.set(name, text);
  }
  return values.size === jsonMembers?.length ? values : undefined;
}
