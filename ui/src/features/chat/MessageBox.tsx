import type { ReactNode } from "react";
import { Form } from "@/components/Form";

type Props = { above: ReactNode; below?: ReactNode; onSubmit: () => void; children: ReactNode };

/** The layout below a thread that contains a `MessageInput` and its buttons. */
export function MessageBox({ above, below, onSubmit, children }: Props) {
  return (
    <div className="mx-auto flex w-full max-w-180 shrink-0 flex-col gap-2 px-4 pb-3">
      <div className="max-h-(--room) overflow-y-auto [--room:50vh] empty:hidden">{above}</div>
      <Form
        className="relative rounded-lg border border-edge bg-raised shadow-control has-[textarea:focus]:border-accent-ink"
        onSubmit={onSubmit}
      >
        {children}
      </Form>
      {below}
    </div>
  );
}
