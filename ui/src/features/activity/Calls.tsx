import { Activity, SearchX } from "lucide-react";
import { useState } from "react";
import type { CallFilter } from "@/api/generated";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { EmptyState, QueryResult } from "@/components/States";
import { CallChart } from "./CallChart";
import { CallDetail } from "./CallDetail";
import { CallFilters } from "./CallFilters";
import { CallList } from "./CallList";
import { RetentionSummary } from "./Retention";
import { useCalls } from "./useCalls";

type Props = { filter: CallFilter; onFilterChange: (filter: CallFilter) => void; onClear: () => void };

export function Calls({ filter, onFilterChange, onClear }: Props) {
  const { navigate } = useNavigation();
  const calls = useCalls(filter);
  const [selectedCallId, setSelectedCallId] = useState<number | null>(null);
  const filterKey = JSON.stringify(filter);
  const hasFilter = filterKey !== "{}";
  const loadMore = () => {
    if (calls.hasNextPage && !calls.isFetchingNextPage) void calls.fetchNextPage();
  };

  if (!hasFilter && calls.data?.length === 0 && !calls.isPlaceholderData) {
    return (
      <EmptyState
        icon={Activity}
        title="No calls yet"
        hint="Once a client is connected, each call that it makes appears here as it happens."
      >
        <Button variant="primary" onClick={() => navigate({ screen: "clients" })}>
          Connect a client
        </Button>
      </EmptyState>
    );
  }
  return (
    <>
      <div className="flex shrink-0 items-start justify-between gap-1.5 border-b py-2 ps-4 pe-2">
        <CallFilters
          filterKeys={["client", "server", "decision", "outcome", "profile", "workspace"]}
          filter={filter}
          onChange={onFilterChange}
        />
        {hasFilter && (
          <Button small variant="quiet" onClick={onClear}>
            Clear
          </Button>
        )}
      </div>
      <div
        className="flex min-h-0 flex-1"
        onKeyDown={(event) => {
          if (event.key === "Escape") setSelectedCallId(null);
        }}
      >
        <div className="@container flex min-w-0 flex-1 flex-col">
          <CallChart
            filter={filter}
            onSelectRange={(since, until) => onFilterChange({ ...filter, since, until })}
          />
          <QueryResult query={calls}>
            {(rows) =>
              rows.length === 0 ? (
                <EmptyState
                  icon={SearchX}
                  title="No call matches"
                  hint="The search finds the starts of words in tools, arguments and results."
                />
              ) : (
                <CallList
                  key={filterKey}
                  rows={rows}
                  busy={calls.isPlaceholderData}
                  selectedCallId={selectedCallId}
                  onSelect={setSelectedCallId}
                  onNearEnd={loadMore}
                />
              )
            }
          </QueryResult>
          <RetentionSummary />
        </div>
        {selectedCallId !== null && (
          <CallDetail
            id={selectedCallId}
            onFilterByTool={(tool) => onFilterChange({ ...filter, tool })}
            onClose={() => setSelectedCallId(null)}
          />
        )}
      </div>
    </>
  );
}
