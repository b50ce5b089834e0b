import { useState } from "react";
import type { DiffLine } from "@/api/generated";
import { classNames } from "@/lib/classNames";
import { formatCount, getBaseName } from "@/lib/format";
import { Button } from "./Button";
import { EscapedText, UntrustedText } from "./Text";

const PAGE_LINE_COUNT = 500;

// Avoids green and red, which mean allow and deny in this UI.
const LINE_STYLES = {
  same: { sign: "", screenReaderText: "", className: "text-muted" },
  added: {
    sign: "+",
    screenReaderText: "Added: ",
    className: "bg-accent-soft shadow-[inset_2px_0_var(--color-accent-ink)]",
  },
  removed: {
    sign: "−",
    screenReaderText: "Removed: ",
    className: "bg-pressed text-muted shadow-[inset_2px_0_var(--color-control)]",
  },
  heading: { sign: "", screenReaderText: "", className: "pt-1.5 font-bold first:pt-0" },
  gap: {
    sign: "⋯",
    screenReaderText: "Unchanged lines left out",
    className: "my-1 border-y border-dashed text-muted",
  },
};

export function Diff({ label, lines }: { label: string; lines: DiffLine[] }) {
  const [visibleCount, setVisibleCount] = useState(PAGE_LINE_COUNT);
  return (
    <div
      role="group"
      aria-label={label}
      dir="ltr"
      className="overflow-hidden rounded-md border bg-sunken py-1.5"
    >
      {lines.slice(0, visibleCount).map(({ kind, text }, index) => (
        <div key={index} className={classNames("flex min-h-4.5 pe-3 mono", LINE_STYLES[kind].className)}>
          <span aria-hidden className="w-6 shrink-0 text-center select-none">
            {LINE_STYLES[kind].sign}
          </span>
          <span className="relative min-w-0 cursor-text wrap-anywhere whitespace-pre-wrap">
            <span className="sr-only select-none">{LINE_STYLES[kind].screenReaderText}</span>
            <EscapedText>{text}</EscapedText>
          </span>
        </div>
      ))}
      {lines.length > visibleCount && (
        <Button small className="mx-2 mt-1.5" onClick={() => setVisibleCount(visibleCount + PAGE_LINE_COUNT)}>
          {formatCount(lines.length - visibleCount, "more line")}
        </Button>
      )}
    </div>
  );
}

export function FileDiffView({ file, lines }: { file: string; lines: DiffLine[] }) {
  return (
    <div className="flex flex-col gap-1">
      <p className="font-mono text-xs wrap-anywhere text-muted">
        <UntrustedText>{file}</UntrustedText>
      </p>
      <Diff label={`Changes to ${getBaseName(file)}`} lines={lines} />
    </div>
  );
}
