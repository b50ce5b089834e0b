import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";

type Props = { label: ReactNode; note?: string; defaultOpen?: boolean; children: ReactNode };

/** A collapsible section. `children` are mounted only while it is open. */
export function Collapsible({ label, note, defaultOpen = false, children }: Props) {
  const [open, setOpen] = useState(defaultOpen);
  return (
    <details open={open} className="min-w-0" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="flex min-h-6 w-fit list-none items-center gap-1 rounded-sm text-sm font-medium [&::-webkit-details-marker]:hidden">
        <ChevronRight className={open ? "rotate-90 text-muted" : "text-muted"} />
        {label}
        {note && <span className="ms-1 font-normal text-muted">{note}</span>}
      </summary>
      {open && <div className="mt-2 flex flex-col gap-3">{children}</div>}
    </details>
  );
}
