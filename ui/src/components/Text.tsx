import { Fragment } from "react";
import { capitalizeMessage } from "@/lib/format";
import { splitInvisibleCharacters } from "@/lib/invisible";

/** Renders invisible characters as code points. Use it for code; `UntrustedText` adds bidi isolation. */
export function EscapedText({ children }: { children: string }) {
  return splitInvisibleCharacters(children).map(({ text, hidden }, index) =>
    hidden ? (
      <mark
        key={index}
        dir="ltr"
        title="Invisible character"
        className="mx-px rounded-sm bg-ink px-1 font-mono text-xs text-surface"
      >
        {text}
      </mark>
    ) : (
      <Fragment key={index}>{text}</Fragment>
    ),
  );
}

/** Renders text from outside Postern, so that it cannot hide characters or reorder the surrounding text. */
export function UntrustedText({ children }: { children: string }) {
  return (
    <bdi>
      <EscapedText>{children}</EscapedText>
    </bdi>
  );
}

/** Renders a server's description as plain text, with automatic text direction. */
export function UntrustedParagraph({ children }: { children: string }) {
  return (
    <p dir="auto" className="wrap-anywhere whitespace-pre-wrap text-muted">
      <EscapedText>{children.trim()}</EscapedText>
    </p>
  );
}

/** Renders a message from the service, with backtick-quoted names as code. */
export function ServiceMessage({ children }: { children: string }) {
  return capitalizeMessage(children)
    .split(/`([^`]+)`/)
    .map((patch, index) =>
      index % 2 ? (
        <code key={index} className="rounded-sm bg-hover box-decoration-clone px-0.75 mono text-ink">
          <UntrustedText>{patch}</UntrustedText>
        </code>
      ) : (
        <EscapedText key={index}>{patch}</EscapedText>
      ),
    );
}
