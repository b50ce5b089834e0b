import { useMemo, useState } from "react";
import type { CallSummary, Offer, Verdict } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { useUncachedCommandQuery } from "@/api/queries";
import { ScopeContext } from "@/api/scope";
import { Button } from "@/components/Button";
import { ErrorNotice } from "@/components/Notice";
import { Subsection } from "@/components/Page";
import { RowList } from "@/components/RowList";
import { BusyStatus } from "@/components/States";
import { ServiceMessage } from "@/components/Text";
import { useToast } from "@/components/Toasts";
import { VERDICT_STYLES, VerdictPicker } from "@/components/Verdict";
import { useWorkspaces } from "@/features/workspaces/workspaces";

/** Suggests minimal changes to the call's profile that would give similar calls a different verdict. */
export function RuleSuggestions({ call }: { call: CallSummary }) {
  // Use the call's workspace as the scope, because its profile may be defined only there.
  const workspace =
    useWorkspaces().data?.find(({ root, has_config }) => has_config && root === call.workspace)?.root ?? null;
  const scope = useMemo(() => ({ workspace, profile: null }), [workspace]);
  return (
    <ScopeContext value={scope}>
      <SuggestionList call={call} />
    </ScopeContext>
  );
}

function SuggestionList({ call: { id, profile, decision } }: { call: CallSummary }) {
  const toast = useToast();
  const [targetVerdict, setTargetVerdict] = useState<Verdict>(decision === "allow" ? "ask" : "allow");
  const suggestions = useUncachedCommandQuery("offer_changes", { call: id, then: targetVerdict });
  const changeProfile = useCommandMutation("change_profile");
  const [added, setAdded] = useState<Offer[]>([]);
  const { label } = VERDICT_STYLES[targetVerdict];
  const isAdded = (suggestion: Offer) =>
    added.some((candidate) => JSON.stringify(candidate) === JSON.stringify(suggestion));
  const applySuggestion = (suggestion: Offer) => {
    const onSuccess = () => {
      setAdded([...added, suggestion]);
      toast.show(`Added to profile \`${profile}\``);
    };
    changeProfile.mutate({ name: profile, changes: [suggestion.change] }, { onSuccess });
  };

  return (
    <Subsection
      title="Next time"
      actions={<VerdictPicker subject="calls like this" value={targetVerdict} onChange={setTargetVerdict} />}
    >
      {suggestions.isPending && <BusyStatus>Finding rules…</BusyStatus>}
      {suggestions.data?.length ? (
        <RowList label="Rules to add">
          {suggestions.data.map((suggestion) => (
            <li key={suggestion.label} className="flex items-center gap-3 py-2 ps-3 pe-2">
              <p className="min-w-0 flex-1 text-sm wrap-anywhere">
                <ServiceMessage>{suggestion.label}</ServiceMessage>
              </p>
              <Button
                small
                title={`${label}: ${suggestion.label}`}
                disabled={isAdded(suggestion)}
                onClick={() => applySuggestion(suggestion)}
              >
                {isAdded(suggestion) ? "Added" : "Add"}
              </Button>
            </li>
          ))}
        </RowList>
      ) : (
        !suggestions.isPending && (
          <p className="text-sm wrap-anywhere text-muted">
            <ServiceMessage>
              {suggestions.error?.message ??
                `No single addition to \`${profile}\` would ${targetVerdict} this call. A stricter rule may stand in the way, or the tool is gone.`}
            </ServiceMessage>
          </p>
        )
      )}
      {changeProfile.error && <ErrorNotice error={changeProfile.error} />}
    </Subsection>
  );
}
