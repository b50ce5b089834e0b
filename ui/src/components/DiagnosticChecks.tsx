import { Check, CircleX, Play, RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import type { ApiError, Step } from "@/api/generated";
import { formatCount, stripSignInCommand } from "@/lib/format";
import { scrollIntoView } from "@/lib/scroll";
import { Button } from "./Button";
import { FixButton } from "./FixButton";
import { ErrorNotice } from "./Notice";
import { Section } from "./Page";
import { EmptyRowList, Row, RowList } from "./RowList";
import { BusyStatus } from "./States";
import { ServiceMessage } from "./Text";

type Props = {
  title: string;
  hint: ReactNode;
  mutation: {
    steps: Step[];
    data: Step[] | undefined;
    error: ApiError | null;
    isPending: boolean;
    isIdle: boolean;
    cancel: () => void;
  };
  onRun: () => void;
};

/** Runs a streaming diagnostic and lists each step's result as the service reports it. */
export function DiagnosticChecks({ title, hint, mutation, onRun }: Props) {
  const steps = mutation.data ?? mutation.steps;
  const failedCount = steps.filter((step) => !step.ok).length;
  const button = mutation.isPending ? (
    <Button onClick={mutation.cancel}>Cancel</Button>
  ) : (
    <Button icon={mutation.isIdle ? Play : RefreshCw} onClick={onRun}>
      {mutation.isIdle ? "Run checks" : "Run again"}
    </Button>
  );
  return (
    <Section title={title} hint={hint} actions={button}>
      {mutation.isIdle && <EmptyRowList>Each step appears here as it is checked.</EmptyRowList>}
      {steps.length > 0 && (
        <RowList label="Steps">
          {steps.map(({ step, ok, detail, fix }, index) => (
            <Row
              key={index}
              icon={ok ? Check : CircleX}
              title={<ServiceMessage>{step.charAt(0).toUpperCase() + step.slice(1)}</ServiceMessage>}
              detail={detail && <ServiceMessage>{stripSignInCommand(detail)}</ServiceMessage>}
            >
              {fix && <FixButton fix={fix} onFixed={onRun} />}
              <span className={ok ? "text-sm text-muted" : "text-sm font-semibold"}>
                {ok ? "Passed" : "Failed"}
              </span>
            </Row>
          ))}
        </RowList>
      )}
      {mutation.isPending && <BusyStatus>Checking…</BusyStatus>}
      {mutation.error && mutation.error.code !== "cancelled" && (
        <ErrorNotice error={mutation.error} onRetry={onRun} />
      )}
      <p role="status" ref={mutation.data && scrollIntoView} className="scroll-mb-6 text-muted empty:hidden">
        {mutation.error?.code === "cancelled" && "Cancelled."}
        {mutation.data &&
          (failedCount ? `${formatCount(failedCount, "check")} failed.` : "Every check passed.")}
      </p>
    </Section>
  );
}
