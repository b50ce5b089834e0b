import {
  Circle,
  CircleCheck,
  LoaderCircle,
  MessageCircleQuestion,
  TriangleAlert,
  Unplug,
  type LucideIcon,
} from "lucide-react";
import type { Task } from "@/api/generated";
import { classNames } from "@/lib/classNames";

const TASK_STATE_STYLES: Record<Task["state"], [icon: LucideIcon, label: string, colorClasses: string]> = {
  open: [Circle, "Open", "text-muted"],
  running: [LoaderCircle, "Running", "text-ink"],
  waiting: [MessageCircleQuestion, "Waiting for input", "font-medium text-accent-ink"],
  done: [CircleCheck, "Done", "text-muted"],
  failed: [TriangleAlert, "Failed", "font-medium text-ink"],
};

export function getTaskStateStyle({ state, last_run }: Task) {
  const [icon, label, colorClasses] = TASK_STATE_STYLES[state];
  const wasInterrupted = state === "failed" && last_run?.state === "interrupted";
  if (wasInterrupted) return { icon: Unplug, label: "Interrupted", colorClasses };
  return { icon, label, colorClasses };
}

export function TaskStateLabel({ task }: { task: Task }) {
  const { icon: Icon, label, colorClasses } = getTaskStateStyle(task);
  return (
    <span className={classNames("flex shrink-0 items-center gap-1.5 text-sm", colorClasses)}>
      <Icon className={classNames(task.state === "running" && "animate-spin")} />
      {label}
    </span>
  );
}
