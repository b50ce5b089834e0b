import { ChevronLeft, ChevronRight, CircleCheck, Hand } from "lucide-react";
import { useState } from "react";
import { useQueryInvalidation } from "@/api/invalidation";
import { useCommandQuery } from "@/api/queries";
import { ErrorBoundary } from "@/app/ErrorBoundary";
import { IconButton } from "@/components/Button";
import { EmptyState, QueryResult } from "@/components/States";
import { ApprovalCard } from "./ApprovalCard";

/** The approval window, which opens automatically. New calls are queued after the displayed one. */
export function ApprovalWindow() {
  useQueryInvalidation();
  const query = useCommandQuery("list_approvals", {});
  const [selectedId, setSelectedId] = useState<string>();
  const waiting = query.data?.waiting ?? [];
  const currentIndex = Math.max(
    0,
    waiting.findIndex(({ id }) => id === selectedId),
  );
  const currentApproval = waiting[currentIndex];

  return (
    <main className="flex h-full flex-col bg-surface">
      {/* The height is fixed, so that a new call does not shift the layout under the pointer. */}
      <div className="flex h-8 shrink-0 items-center gap-1.5 bg-ask-soft ps-4 pe-2 text-sm text-ask">
        <Hand />
        <h1 className="flex-1 font-medium">Approval needed</h1>
        {waiting.length > 1 && (
          <>
            <IconButton
              icon={ChevronLeft}
              label="Previous call"
              onClick={() => setSelectedId(waiting.at(currentIndex - 1)?.id)}
            />
            <span role="status" className="tabular-nums">
              {currentIndex + 1} of {waiting.length}
            </span>
            <IconButton
              icon={ChevronRight}
              label="Next call"
              onClick={() => setSelectedId(waiting[currentIndex + 1]?.id)}
            />
          </>
        )}
      </div>
      <ErrorBoundary key={currentApproval?.id}>
        <QueryResult query={query}>
          {() =>
            currentApproval ? (
              <ApprovalCard approval={currentApproval} />
            ) : (
              <EmptyState icon={CircleCheck} title="Nothing waits for you" />
            )
          }
        </QueryResult>
      </ErrorBoundary>
    </main>
  );
}
