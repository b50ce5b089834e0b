import type { ApprovalDetails, ArgumentField } from "@/api/generated";
import { CodeBlock, JsonBlock } from "@/components/CodeBlock";
import { Diff } from "@/components/Diff";
import { EscapedText, UntrustedText } from "@/components/Text";
import { formatCount } from "@/lib/format";
import { highlight } from "./highlight";

const MAX_HIGHLIGHTED_LENGTH = 20_000;
const MAX_INLINE_LENGTH = 48;
const PUBLISHING_TOOLS = ["git.push", "run.create_pr"];
const TOKEN_CLASSES = {
  plain: undefined,
  word: "font-bold text-accent-ink",
  string: "text-muted",
  operator: "rounded-sm bg-pressed font-bold",
};

/** Shows every argument of a call, formatted by its kind. */
export function Arguments({ details: { approval, fields, diff } }: { details: ApprovalDetails }) {
  if (fields.length === 0) return <p className="text-muted">It has no arguments.</p>;
  const publishes = PUBLISHING_TOOLS.includes(approval.tool);
  const label = publishes ? "What it publishes" : "The edit";
  // For an edit the order is: the paths, the diff, then the raw arguments that the diff was built from.
  const precedesDiff = (field: ArgumentField) => publishes || diff.length === 0 || field.kind === "path";
  const renderField = (field: ArgumentField, index: number) => <FieldView key={index} field={field} />;
  return (
    <dl aria-label="Arguments" className="flex flex-col gap-3">
      {fields.filter(precedesDiff).map(renderField)}
      {diff.length > 0 && (
        <div>
          <dt className="mb-1 text-sm font-medium">
            {label}
            {publishes && (
              <span className="ms-2 font-normal text-muted">{formatCount(diff.length, "line")}</span>
            )}
          </dt>
          <dd>
            <Diff label={label} lines={diff} />
          </dd>
        </div>
      )}
      {fields.filter((field) => !precedesDiff(field)).map(renderField)}
    </dl>
  );
}

/** Returns a note on what is easy to overlook: a URL's actual host, or the line count of multi-line text. */
function getFieldNote({ kind, text }: ArgumentField): string {
  if (kind === "url" && URL.canParse(text) && new URL(text).host) return `goes to ${new URL(text).host}`;
  const lineCount = text.split("\n").length;
  return kind !== "json" && lineCount > 1 ? formatCount(lineCount, "line") : "";
}

function FieldView({ field }: { field: ArgumentField }) {
  const { name, kind, text } = field;
  const isInline =
    (kind === "text" || kind === "json") && text.length <= MAX_INLINE_LENGTH && !text.includes("\n");
  return (
    <div className={isInline ? "flex flex-wrap items-baseline gap-x-3" : "flex flex-col gap-1"}>
      <dt className="text-sm wrap-anywhere">
        <span className="font-medium">
          <UntrustedText>{name}</UntrustedText>
        </span>{" "}
        <span className="ms-1 text-muted empty:hidden">{getFieldNote(field)}</span>
      </dt>
      <dd className="min-w-0">
        {isInline ? (
          <code dir="ltr" className="mono wrap-anywhere whitespace-pre-wrap">
            <EscapedText>{text || '""'}</EscapedText>
          </code>
        ) : (
          <FieldBlock field={field} />
        )}
      </dd>
    </div>
  );
}

function FieldBlock({ field: { name, kind, text } }: { field: ArgumentField }) {
  if (kind === "json") return <JsonBlock label={name}>{text}</JsonBlock>;
  if ((kind !== "shell" && kind !== "sql") || text.length > MAX_HIGHLIGHTED_LENGTH)
    return <CodeBlock label={name}>{text}</CodeBlock>;
  return (
    <pre
      dir="ltr"
      className="cursor-text rounded-md border bg-sunken px-3 py-2 mono wrap-anywhere whitespace-pre-wrap"
    >
      {highlight(text, kind).map((token, index) => (
        <span key={index} className={TOKEN_CLASSES[token.kind]}>
          <EscapedText>{token.text}</EscapedText>
        </span>
      ))}
    </pre>
  );
}
