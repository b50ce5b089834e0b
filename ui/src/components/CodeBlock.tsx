import { useMemo } from "react";
import { formatCount } from "@/lib/format";
import { formatJson } from "@/lib/json";
import { CopyButton } from "./CopyButton";
import { EscapedText } from "./Text";

/** Laying out megabytes of text would freeze the window. */
const MAX_DISPLAYED_LENGTH = 100_000;

type Props = { label: string; children: string; copyText?: string };

/** Shows text verbatim, with a button that copies `copyText` (default: the untruncated text). */
export function CodeBlock({ label, children, copyText = children }: Props) {
  return (
    <div role="group" aria-label={label} className="relative min-w-0 rounded-md border bg-sunken text-start">
      <pre dir="ltr" className="cursor-text py-2 ps-3 pe-9 mono wrap-anywhere whitespace-pre-wrap text-ink">
        <EscapedText>{children.slice(0, MAX_DISPLAYED_LENGTH)}</EscapedText>
      </pre>
      {children.length > MAX_DISPLAYED_LENGTH && (
        <p className="border-t px-3 py-1.5 text-sm text-muted">
          Only the first {formatCount(MAX_DISPLAYED_LENGTH, "character")} are shown. Copy takes everything.
        </p>
      )}
      <div className="absolute end-1 top-1.25 flex">
        <CopyButton text={copyText} label={`Copy ${label.toLowerCase()}`} />
      </div>
    </div>
  );
}

export function JsonBlock({ label, children }: Omit<Props, "copyText">) {
  const formatted = useMemo(() => formatJson(children.slice(0, 2 * MAX_DISPLAYED_LENGTH)), [children]);
  return (
    <CodeBlock label={label} copyText={children}>
      {formatted}
    </CodeBlock>
  );
}
