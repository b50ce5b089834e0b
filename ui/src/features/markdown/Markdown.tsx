import { useQuery } from "@tanstack/react-query";
import { useDeferredValue } from "react";
import { ErrorBoundary } from "@/app/ErrorBoundary";
import { EscapedText } from "@/components/Text";

/** Parsing more than this would freeze the window. */
const MAX_MARKDOWN_LENGTH = 100_000;

/**
 * Loads the parser as a separate chunk, so that it does not delay the first screen. `React.lazy` is not
 * used, because React would show its fallback for at least 300 ms.
 */
export const useMarkdownModule = () =>
  useQuery({
    queryKey: ["markdown"],
    queryFn: () => import("./MarkdownRenderer"),
    structuralSharing: false,
    gcTime: Infinity,
  }).data;

export function PlainText({ children }: { children: string }) {
  return (
    <p dir="auto" className="cursor-text wrap-anywhere whitespace-pre-wrap">
      <EscapedText>{children}</EscapedText>
    </p>
  );
}

/**
 * Renders model output as Markdown. Falls back to plain text while the parser loads, or if parsing fails.
 */
export function Markdown({ children }: { children: string }) {
  const module = useMarkdownModule();
  const text = useDeferredValue(children);
  const plain = <PlainText>{text}</PlainText>;
  if (!module || text.length > MAX_MARKDOWN_LENGTH) return plain;
  return (
    <ErrorBoundary fallback={plain}>
      <module.MarkdownRenderer text={text} />
    </ErrorBoundary>
  );
}
