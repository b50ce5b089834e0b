import { useEffect, useRef, type ReactNode } from "react";

type PageProps = {
  title: ReactNode;
  beforeTitle?: ReactNode;
  afterTitle?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
};

export function Page({ title, beforeTitle, afterTitle, actions, children }: PageProps) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    // The focused control may have been unmounted with the previous page.
    if (document.activeElement === document.body) heading.current?.focus();
  }, []);
  return (
    <>
      <header className="flex h-12 shrink-0 items-center gap-2 border-b px-4">
        {beforeTitle}
        <h1 ref={heading} tabIndex={-1} className="truncate font-semibold outline-none">
          {title}
        </h1>
        {afterTitle}
        <div className="ms-auto flex shrink-0 items-center gap-2 ps-2">{actions}</div>
      </header>
      {children}
    </>
  );
}

/** A scrolling column of sections, with a maximum width. */
export function ScrollColumn({ children }: { children: ReactNode }) {
  return (
    <div className="min-h-0 flex-1 overflow-y-auto">
      <div className="mx-auto flex max-w-180 flex-col gap-8 p-6">{children}</div>
    </div>
  );
}

type SectionProps = { title: string; hint?: ReactNode; actions?: ReactNode; children: ReactNode };

export function Section({ title, hint, actions, children }: SectionProps) {
  return (
    <section className="flex flex-col gap-3">
      <div className="flex items-center gap-2">
        <div className="me-4 min-w-0 flex-1">
          <h2 className="font-semibold">{title}</h2>
          {hint && <p className="text-muted">{hint}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

/** A titled section of a detail pane. */
export function Subsection({ title, actions, children }: Omit<SectionProps, "hint">) {
  return (
    <section className="flex flex-col gap-2">
      <div className="flex min-h-6 items-center gap-3">
        <h3 className="me-auto font-semibold">{title}</h3>
        {actions}
      </div>
      {children}
    </section>
  );
}
