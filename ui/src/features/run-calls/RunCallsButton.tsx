import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { sendRequest } from "@/api/client";
import type { CallSummary, RunSummary, Scope } from "@/api/generated";
import { useScope } from "@/api/scope";
import { formatCount } from "@/lib/format";
import { CallsButton } from "./CallsButton";
import { CallsPopup } from "./CallsPopup";

const PAGE_SIZE = 1000;

async function fetchRunCalls(runId: number, scope: Scope) {
  const calls: CallSummary[] = [];
  for (;;) {
    const page = await sendRequest(
      "list_calls",
      { filter: { run: runId }, before: calls.at(-1)?.id ?? null, limit: PAGE_SIZE },
      scope,
    );
    calls.push(...page);
    if (page.length < PAGE_SIZE) return calls;
  }
}

/** The button under an agent's message that opens its run's calls. Hidden until the run has made a call. */
export function RunCallsButton({ run }: { run: RunSummary }) {
  const scope = useScope();
  const [anchor, setAnchor] = useState<HTMLElement | null>(null);
  const isQueryEnabled = run.state === "running" || anchor !== null;
  const query = useQuery({
    queryKey: ["list_calls", "of run", run.id, scope],
    queryFn: () => fetchRunCalls(run.id, scope),
    enabled: isQueryEnabled,
  });
  const callCount = Math.max(run.calls, isQueryEnabled ? (query.data?.length ?? 0) : 0);
  if (callCount === 0) return null;
  return (
    <>
      <CallsButton callCount={callCount} open={anchor !== null} onOpen={setAnchor} />
      {anchor && (
        <CallsPopup
          anchor={anchor}
          title={`Message with ${formatCount(callCount, "call")}`}
          caller={run.agent}
          query={query}
          onClose={() => setAnchor(null)}
        />
      )}
    </>
  );
}
