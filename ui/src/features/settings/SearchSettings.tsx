import { Check } from "lucide-react";
import { useEffect } from "react";
import type { SearchStatus } from "@/api/generated";
import { useSendCommand, useStreamingCommand } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { DescriptionItem, DescriptionList } from "@/components/DescriptionList";
import { ErrorNotice, Notice } from "@/components/Notice";
import { Section } from "@/components/Page";
import { Progress } from "@/components/Progress";
import { QueryResult } from "@/components/States";
import { SwitchField } from "@/components/Switch";
import { UntrustedText } from "@/components/Text";

const STAGE_LABELS = { downloading: "Fetching the model", reading: "Reading your tools" };
/** Any search with `wait: true` loads the model and reports the progress. */
const WARM_UP_SEARCH = { words: "tool", limit: 1, all: true, wait: true };

export function SearchSettings() {
  const query = useCommandQuery("read_search", {});
  const sendCommand = useSendCommand();
  return (
    <Section
      title="Tool search"
      hint="How clients find deferred tools. Searching by words needs no download."
    >
      <QueryResult query={query}>
        {(status) => (
          <>
            <div className="flex flex-col gap-3 rounded-lg border px-3 py-2.5">
              <SwitchField
                label="Search by meaning"
                hint="Finds a weather tool for “do I need an umbrella”. A small model is fetched once from Hugging Face, and runs on this machine."
                checked={status.semantic}
                onChange={(semantic) => sendCommand("set_semantic", { semantic })}
              />
              <DescriptionList>
                <DescriptionItem name="Model">
                  <UntrustedText>{status.model}</UntrustedText>
                </DescriptionItem>
              </DescriptionList>
            </div>
            {status.semantic && <ModelStatus key={status.model} {...status} />}
          </>
        )}
      </QueryResult>
    </Section>
  );
}

function ModelStatus({ problem }: SearchStatus) {
  const sendCommand = useSendCommand();
  const { mutate, data, error, progress } = useStreamingCommand("search_tools");
  useEffect(() => mutate(WARM_UP_SEARCH), [mutate]);

  if (!data && !error) {
    return (
      <Progress
        showBar
        label={progress?.stage ? STAGE_LABELS[progress.stage] : "Getting the model ready"}
        progress={progress}
        onCancel={() => sendCommand("set_semantic", { semantic: false })}
      />
    );
  }
  const message = error?.message ?? problem ?? data?.note;
  if (message) {
    return (
      <ErrorNotice
        title="Only words are searched for now"
        error={{ message }}
        onRetry={() => sendCommand("set_semantic", { semantic: true }, () => mutate(WARM_UP_SEARCH))}
      />
    );
  }
  // Semantic search always returns a result, so an empty reply means that there are no tools.
  if (data?.tools.length === 0) return <Notice>The model is fetched once there are tools to search.</Notice>;
  return (
    <p role="status" className="flex items-center gap-2 text-muted">
      <Check /> The model is ready.
    </p>
  );
}
