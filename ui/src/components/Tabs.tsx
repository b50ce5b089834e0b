import { useId, type KeyboardEvent, type ReactNode } from "react";

type Props<T> = {
  label: string;
  tabs: { id: T; label: string; count?: number | undefined }[];
  current: T;
  onChange: (tab: T) => void;
  children: ReactNode;
};

export function Tabs<T extends string>({ label, tabs, current, onChange, children }: Props<T>) {
  const id = useId();
  const onKeyDown = (event: KeyboardEvent) => {
    const currentIndex = tabs.findIndex((tab) => tab.id === current);
    const nextIndex = {
      ArrowLeft: currentIndex - 1,
      ArrowRight: (currentIndex + 1) % tabs.length,
      Home: 0,
      End: -1,
    }[event.key];
    const nextTab = nextIndex === undefined ? undefined : tabs.at(nextIndex);
    if (!nextTab) return;
    event.preventDefault();
    onChange(nextTab.id);
    document.getElementById(id + nextTab.id)?.focus();
  };
  return (
    <>
      <div role="tablist" aria-label={label} className="flex shrink-0 border-b px-2" onKeyDown={onKeyDown}>
        {tabs.map((tab) => (
          <button
            key={tab.id}
            id={id + tab.id}
            type="button"
            role="tab"
            aria-selected={tab.id === current}
            aria-controls={id}
            tabIndex={tab.id === current ? 0 : -1}
            className="relative flex h-9 items-center gap-1.5 rounded-md px-2 font-medium text-muted ring-inside after:absolute after:inset-x-2 after:-bottom-px after:h-0.5 hover:text-ink aria-selected:text-ink aria-selected:after:bg-accent-ink"
            onClick={() => onChange(tab.id)}
          >
            {tab.label}
            {Boolean(tab.count) && (
              <span className="text-sm font-normal text-muted tabular-nums"> {tab.count}</span>
            )}
          </button>
        ))}
      </div>
      <div id={id} role="tabpanel" aria-labelledby={id + current} className="flex min-h-0 flex-1 flex-col">
        {children}
      </div>
    </>
  );
}
