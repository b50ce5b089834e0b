import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { ApiError } from "@/api/generated";
import { ErrorNotice } from "./Notice";

function CenteredLayout({ children }: { children: ReactNode }) {
  return (
    <div className="flex min-h-0 flex-1 overflow-y-auto p-6">
      <div className="m-auto flex w-full max-w-120 flex-col gap-4">{children}</div>
    </div>
  );
}

type EmptyStateProps = { icon: LucideIcon; title: string; hint?: ReactNode; children?: ReactNode };

export function EmptyState({ icon: Icon, title, hint, children }: EmptyStateProps) {
  return (
    <CenteredLayout>
      <div className="flex flex-col items-center text-center">
        <div className="mb-3 flex h-11 w-10 items-end justify-center rounded-t-full rounded-b-sm border border-edge bg-sunken pb-2.5 text-muted">
          <Icon className="size-4.5" strokeWidth={1.75} />
        </div>
        <h2 className="text-lg font-semibold">{title}</h2>
        {hint && <p className="mt-1 max-w-96 text-balance wrap-anywhere text-muted">{hint}</p>}
      </div>
      {children && <div className="flex flex-col items-center gap-3">{children}</div>}
    </CenteredLayout>
  );
}

export function BusyStatus({ children }: { children: ReactNode }) {
  return (
    <p role="status" className="flex min-w-0 items-center gap-2 text-muted">
      <LoaderCircle className="animate-spin" />
      <span className="min-w-0 wrap-anywhere">{children}</span>
    </p>
  );
}

function LoadingSkeleton() {
  return (
    <div role="status" aria-label="Loading" className="flex flex-1 appear-late flex-col gap-5 p-4">
      {["w-2/5", "w-3/5", "w-1/3", "w-1/2"].map((width) => (
        <div key={width} className={`h-3 animate-pulse rounded-sm bg-pressed ${width}`} />
      ))}
    </div>
  );
}

type QueryResultProps<T> = {
  query: { data: T | undefined; error: ApiError | null; refetch: () => unknown };
  children: (data: T) => ReactNode;
};

/** Renders the loading or error state of `query`, or `children` with its data. */
export function QueryResult<T>({ query: { data, error, refetch }, children }: QueryResultProps<T>) {
  // While the service is unreachable, a banner reports it. Keep rendering cached data to preserve form
  // state.
  if (data !== undefined && (!error || error.code === "unavailable" || error.code === "unresponsive"))
    return children(data);
  if (!error) return <LoadingSkeleton />;
  return (
    <CenteredLayout>
      <ErrorNotice title="This could not be loaded" error={error} onRetry={() => void refetch()} />
    </CenteredLayout>
  );
}
