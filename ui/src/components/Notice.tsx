import { Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { ApiError } from "@/api/generated";
import { stripSignInCommand } from "@/lib/format";
import { scrollIntoView } from "@/lib/scroll";
import { Button } from "./Button";
import { CodeBlock } from "./CodeBlock";
import { FixButton } from "./FixButton";
import { ServiceMessage } from "./Text";

export function Notice({ children }: { children: ReactNode }) {
  return (
    <div className="flex gap-2 rounded-md border bg-sunken px-3 py-2 text-muted">
      <Info className="mt-0.75" />
      <p className="min-w-0 wrap-anywhere">{children}</p>
    </div>
  );
}

type Props = {
  title?: string;
  error: Pick<ApiError, "message"> & Partial<Pick<ApiError, "fix" | "last_lines">>;
  /** True for an error in a history view, which is neither announced nor scrolled into view. */
  historical?: boolean;
  onRetry?: () => void;
  /** Called after the fix is applied. Defaults to `onRetry`. */
  onFixed?: () => void;
};

/** Shows an error's message, the server's last output lines, and buttons to fix it or retry. */
export function ErrorNotice({
  title,
  error: { message, fix, last_lines = [] },
  historical,
  onRetry,
  onFixed = onRetry,
}: Props) {
  return (
    <div
      {...(!historical && { role: "alert", ref: scrollIntoView })}
      className="flex scroll-my-4 gap-2 rounded-md border border-edge bg-raised px-3 py-2.5 text-start shadow-control"
    >
      <TriangleAlert className="mt-0.75" />
      <div className="flex min-w-0 flex-1 flex-col gap-2">
        <div className="wrap-anywhere">
          {title && <p className="font-semibold">{title}</p>}
          <p className="whitespace-pre-wrap">
            <ServiceMessage>{stripSignInCommand(message)}</ServiceMessage>
          </p>
        </div>
        {last_lines.length > 0 && <CodeBlock label="Last lines">{last_lines.join("\n")}</CodeBlock>}
        {(fix || onRetry) && (
          <div className="flex flex-wrap gap-2">
            {fix && <FixButton fix={fix} onFixed={onFixed} />}
            {onRetry && (
              <Button small onClick={onRetry}>
                Try again
              </Button>
            )}
          </div>
        )}
      </div>
    </div>
  );
}
