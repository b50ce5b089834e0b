import {
  Check,
  CircleMinus,
  CircleX,
  Clock,
  LoaderCircle,
  TriangleAlert,
  Unplug,
  type LucideIcon,
} from "lucide-react";
import type { Outcome } from "@/api/generated";
import { classNames } from "@/lib/classNames";

export const OUTCOMES: Record<Outcome, [LucideIcon, string]> = {
  running: [LoaderCircle, "Running"],
  ok: [Check, "Done"],
  error: [TriangleAlert, "Error"],
  refused: [CircleMinus, "Refused"],
  failed: [CircleX, "Failed"],
  "timed-out": [Clock, "Timed out"],
  cancelled: [CircleX, "Cancelled"],
  interrupted: [Unplug, "Interrupted"],
  missed: [Clock, "Missed"],
};

export function OutcomeLabel({ outcome }: { outcome: Outcome }) {
  const [Icon, label] = OUTCOMES[outcome];
  return (
    <span
      className={classNames(
        "flex items-center gap-1.5 text-sm whitespace-nowrap",
        outcome === "ok" ? "text-muted" : "font-medium",
      )}
    >
      <Icon className={classNames(outcome === "running" && "animate-spin")} />
      {label}
    </span>
  );
}
