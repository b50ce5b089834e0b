import { useEffect, useRef, type ReactNode } from "react";
import { Form } from "@/components/Form";

type Props = {
  title: string;
  hint: ReactNode;
  /** Shown beside the buttons. */
  status?: ReactNode;
  actions: ReactNode;
  onSubmit: () => void;
  children: ReactNode;
};

/**
 * The layout of one first-run step. The buttons follow short content, and stick to the bottom under long
 * content.
 */
export function Stage({ title, hint, status, actions, onSubmit, children }: Props) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);
  return (
    <Form className="min-h-0 flex-1 scroll-pb-16 overflow-y-auto" onSubmit={onSubmit}>
      <div className="mx-auto flex max-w-168 flex-col gap-4 px-6 pt-[clamp(20px,12vh-38px,56px)]">
        <div className="mb-1">
          <h2 ref={heading} tabIndex={-1} className="text-xl font-semibold text-balance outline-none">
            {title}
          </h2>
          <p className="mt-1 text-muted">{hint}</p>
        </div>
        {children}
        <div className="sticky bottom-0 -mx-1 flex items-center gap-2 bg-surface px-1 pt-2 pb-3 before:pointer-events-none before:absolute before:inset-x-0 before:-top-4 before:h-4 before:bg-linear-to-t before:from-surface">
          <div className="me-auto min-w-0">{status}</div>
          {actions}
        </div>
      </div>
    </Form>
  );
}
