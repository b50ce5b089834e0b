import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { FilterInput } from "./Input";

type Props = {
  /** The accessible name of the search box. */
  label: string;
  searchText: string;
  onSearchChange: (text: string) => void;
  /** A button for items that await review. It is shown above the list if `count` > 0 or it is `current`. */
  queue: { icon: LucideIcon; label: string; count: number; current: boolean; onShow: () => void };
  children: ReactNode;
};

/** The searchable list pane of a list-detail layout. */
export function SidePane({ label, searchText, onSearchChange, queue, children }: Props) {
  return (
    <div className="flex w-[27%] max-w-64 shrink-0 flex-col border-e">
      <div className="border-b p-2">
        <FilterInput label={label} placeholder="Search" value={searchText} onChange={onSearchChange} />
      </div>
      {(queue.count > 0 || queue.current) && (
        <button
          type="button"
          aria-current={queue.current || undefined}
          className="flex h-9 shrink-0 items-center gap-2 border-b px-3 font-medium ring-inside hover:bg-hover aria-[current]:bg-accent-soft"
          onClick={queue.onShow}
        >
          <queue.icon className="text-muted" />
          <span>{queue.label}</span>
          <span className="ms-auto text-sm font-normal text-muted tabular-nums">{queue.count}</span>
        </button>
      )}
      {children}
    </div>
  );
}

export function EmptyListMessage({ children }: { children: string }) {
  return (
    <p role="status" className="px-3 py-6 text-center text-sm text-muted">
      {children}
    </p>
  );
}
