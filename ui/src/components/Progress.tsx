import { Button } from "./Button";
import { BusyStatus } from "./States";

export type ProgressCount = { done: number; total: number };

type Props = { label: string; progress: ProgressCount | null; showBar?: boolean; onCancel: () => void };

/** The status of a long-running operation, with a percentage once the service reports `progress`. */
export function Progress({ label, progress, showBar, onCancel }: Props) {
  const percent = progress?.total ? Math.min(100, Math.floor((100 * progress.done) / progress.total)) : null;
  return (
    <div className="flex items-center gap-2">
      <BusyStatus>{percent === null ? `${label}…` : `${label}… ${percent}%`}</BusyStatus>
      {showBar && (
        <div
          role="progressbar"
          aria-label={label}
          aria-valuenow={percent ?? undefined}
          className="ms-auto h-1.5 w-2/5 shrink-0 overflow-hidden rounded-full bg-pressed"
        >
          <div className="h-full bg-accent" style={{ width: `${percent ?? 0}%` }} />
        </div>
      )}
      <Button small variant="quiet" onClick={onCancel}>
        Cancel
      </Button>
    </div>
  );
}
