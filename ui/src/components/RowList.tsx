import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

/** A short, bordered list. Use `VirtualList` for long lists. */
export function RowList({ label, children }: { label: string; children: ReactNode }) {
  return (
    <ul aria-label={label} className="divide-y rounded-lg border">
      {children}
    </ul>
  );
}

type RowProps = { icon: LucideIcon; title: ReactNode; detail?: ReactNode; children?: ReactNode };

export function Row({ icon: Icon, title, detail, children }: RowProps) {
  return (
    <li className="flex items-center gap-2 px-3 py-2">
      <Icon className="me-0.5 mt-0.75 self-start" />
      <div className="me-2 min-w-0 flex-1 wrap-anywhere">
        <div className="font-medium">{title}</div>
        {detail && <div className="text-sm whitespace-pre-wrap text-muted">{detail}</div>}
      </div>
      {children}
    </li>
  );
}

export function EmptyRowList({ children }: { children: ReactNode }) {
  return (
    <p className="rounded-lg border border-dashed border-edge px-6 py-7 text-center text-balance text-muted">
      {children}
    </p>
  );
}
