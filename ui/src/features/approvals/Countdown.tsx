import { useEffect, useState } from "react";
import type { Approval } from "@/api/generated";

/** Shows the time until the approval expires. */
export function Countdown({ approval: { at, expires } }: { approval: Approval }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 500);
    return () => clearInterval(timer);
  }, []);
  const remainingMs = Math.max(0, Math.min(expires - now, expires - at));
  const seconds = Math.ceil(remainingMs / 1000);
  return (
    <span
      role="timer"
      title="Unanswered, the call is refused"
      className="flex shrink-0 items-center gap-1.5 text-sm font-medium text-ask tabular-nums"
    >
      <svg aria-hidden viewBox="0 0 16 16" className="size-3.5 -rotate-90" fill="none" strokeWidth={2.5}>
        <circle cx={8} cy={8} r={6.5} className="stroke-edge" />
        <circle
          cx={8}
          cy={8}
          r={6.5}
          className="stroke-ask"
          pathLength={1}
          strokeDasharray={`${remainingMs / Math.max(1, expires - at)} 1`}
        />
      </svg>
      {Math.floor(seconds / 60)}:{String(seconds % 60).padStart(2, "0")}
      <span className="sr-only"> left</span>
    </span>
  );
}
