import { useState } from "react";
import type { CallFilter, ChartBucket } from "@/api/generated";
import { useCommandQuery, useLiveCommandQuery } from "@/api/queries";
import { formatCount, formatNumber, formatTimeRange } from "@/lib/format";

import { getChartInput } from "./chartInput";

const MIN_RANGE_MS = 3_600_000;

type Props = { filter: CallFilter; onSelectRange: (since: number, until: number) => void };

/** A bar chart of calls over time, with refused calls marked. Clicking a bar filters by its time range. */
export function CallChart({ filter, onSelectRange }: Props) {
  const [minRangeStart] = useState(() => Date.now() - MIN_RANGE_MS);
  // Show at least `MIN_RANGE_MS`, so that a history of a few seconds does not fill the whole width.
  const oldest = useCommandQuery("summarize_audit", {}).data?.oldest ?? 0;
  const since = filter.since ?? (oldest > minRangeStart ? minRangeStart : undefined);
  const { data: buckets = [], error } = useLiveCommandQuery(
    "chart_calls",
    getChartInput({ ...filter, since }),
  );
  const [hoveredIndex, setHoveredIndex] = useState<number | null>(null);
  const maxCallCount = Math.max(1, ...buckets.map((bucket) => bucket.calls));
  const bucketDurationMs = (buckets[1]?.at ?? 0) - (buckets[0]?.at ?? 0);
  const hoveredBucket = hoveredIndex === null ? undefined : buckets[hoveredIndex];
  const sumBuckets = (key: keyof ChartBucket) =>
    (hoveredBucket ? [hoveredBucket] : buckets).reduce((total, bucket) => total + bucket[key], 0);
  const start = (hoveredBucket ?? buckets[0])?.at;

  return (
    <figure aria-label="Calls over time" className="flex shrink-0 flex-col gap-1.5 border-b px-4 py-2">
      <div
        aria-hidden
        className="flex h-12 border-b border-edge [@media(height<600px)]:h-6"
        onPointerLeave={() => setHoveredIndex(null)}
      >
        {buckets.map(({ at, calls, refused }, index) => (
          <div
            key={index}
            className="flex flex-1 items-end px-px hover:bg-hover"
            onPointerEnter={() => setHoveredIndex(index)}
            onClick={() => calls > 0 && onSelectRange(at, at + bucketDurationMs)}
          >
            {calls > 0 && (
              <div
                className="flex min-h-1 w-full flex-col gap-px"
                style={{ height: `${(100 * calls) / maxCallCount}%` }}
              >
                {refused > 0 && <div className="min-h-px bg-deny" style={{ flex: refused }} />}
                {calls > refused && (
                  <div className="min-h-px bg-accent/60" style={{ flex: calls - refused }} />
                )}
              </div>
            )}
          </div>
        ))}
      </div>
      <figcaption className="flex h-4 items-center gap-3 text-xs whitespace-nowrap text-muted tabular-nums">
        {error && <span className="truncate">The chart could not be drawn: {error.message}</span>}
        {!error && start !== undefined && (
          <>
            <span className="me-auto truncate">
              {formatTimeRange(start, hoveredBucket ? start + bucketDurationMs : filter.until)}
            </span>
            <span className="flex items-center gap-1.5">
              <span className="size-2 bg-accent/60" />
              {formatCount(sumBuckets("calls"), "call")}
            </span>
            <span className="flex items-center gap-1.5">
              <span className="size-2 bg-deny" />
              {formatNumber(sumBuckets("refused"))} refused
            </span>
          </>
        )}
      </figcaption>
    </figure>
  );
}
