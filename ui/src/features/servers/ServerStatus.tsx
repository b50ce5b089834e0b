import {
  Circle,
  CircleCheck,
  CircleDashed,
  CircleX,
  LoaderCircle,
  TriangleAlert,
  type LucideIcon,
} from "lucide-react";
import type { ServerState } from "@/api/generated";
import { classNames } from "@/lib/classNames";

const PROBLEM_CLASSES = "font-medium text-ink";

export const SERVER_STATE_STYLES: Record<
  ServerState,
  { icon: LucideIcon; label: string; colorClasses: string }
> = {
  idle: { icon: CircleDashed, label: "Idle", colorClasses: "text-muted" },
  starting: { icon: LoaderCircle, label: "Starting", colorClasses: "text-accent-ink *:animate-spin" },
  connected: { icon: CircleCheck, label: "Connected", colorClasses: "text-accent-ink" },
  disabled: { icon: Circle, label: "Off", colorClasses: "text-muted" },
  "needs-sign-in": { icon: TriangleAlert, label: "Sign in", colorClasses: PROBLEM_CLASSES },
  untrusted: { icon: TriangleAlert, label: "Untrusted", colorClasses: PROBLEM_CLASSES },
  blocked: { icon: TriangleAlert, label: "Blocked", colorClasses: PROBLEM_CLASSES },
  failed: { icon: CircleX, label: "Failed", colorClasses: PROBLEM_CLASSES },
  invalid: { icon: CircleX, label: "Invalid", colorClasses: PROBLEM_CLASSES },
};

export function ServerStatus({ state }: { state: ServerState }) {
  const { icon: Icon, label, colorClasses } = SERVER_STATE_STYLES[state];
  return (
    <span className={classNames("flex shrink-0 items-center gap-1.5 text-sm", colorClasses)}>
      <Icon />
      {label}
    </span>
  );
}
