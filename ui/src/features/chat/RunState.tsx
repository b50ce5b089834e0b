import {
  CircleStop,
  LoaderCircle,
  MessageCircleQuestion,
  TriangleAlert,
  Unplug,
  type LucideIcon,
} from "lucide-react";
import type { RunState } from "@/api/generated";
import { classNames } from "@/lib/classNames";

const RUN_STATE_LABELS: Record<Exclude<RunState, "done">, [LucideIcon, string]> = {
  running: [LoaderCircle, "Working"],
  waiting: [MessageCircleQuestion, "Waiting for you"],
  failed: [TriangleAlert, "Failed"],
  stopped: [CircleStop, "Stopped"],
  interrupted: [Unplug, "Interrupted"],
};

/** Renders nothing for a run that completed normally. */
export function RunStateLabel({ state }: { state: RunState }) {
  if (state === "done") return null;
  const [Icon, label] = RUN_STATE_LABELS[state];
  return (
    <span className="flex shrink-0 items-center gap-1 font-medium text-ink">
      <Icon className={classNames("size-3", state === "running" && "animate-spin")} />
      {label}
    </span>
  );
}
