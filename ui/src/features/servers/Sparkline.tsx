import { formatCount } from "@/lib/format";

const HEIGHT = 16;
const NO_CALLS = Array<number>(24).fill(0);

export function Sparkline({ hourlyCallCounts = NO_CALLS }: { hourlyCallCounts?: number[] | undefined }) {
  const maxCallCount = Math.max(1, ...hourlyCallCounts);
  const totalCallCount = hourlyCallCounts.reduce((sum, callCount) => sum + callCount, 0);
  const label = `${formatCount(totalCallCount, "call")} in the last 24 hours`;
  const getBarsPath = (hasCalls: boolean) =>
    hourlyCallCounts
      .map((callCount, hour) => {
        const height = callCount ? Math.max(3, Math.round((callCount / maxCallCount) * HEIGHT)) : 1;
        const isActiveHour = callCount > 0;
        return isActiveHour === hasCalls ? `M${hour * 3 + 1},${HEIGHT}v-${height}` : "";
      })
      .join("");
  return (
    <svg role="img" aria-label={label} width={hourlyCallCounts.length * 3} height={HEIGHT} strokeWidth={2}>
      <path d={getBarsPath(false)} className="stroke-edge" />
      <path d={getBarsPath(true)} className="stroke-accent-ink" />
    </svg>
  );
}
