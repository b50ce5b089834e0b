import { Check, type LucideIcon } from "lucide-react";
import { useState, type KeyboardEvent, type MouseEvent, type ReactNode } from "react";
import { classNames } from "@/lib/classNames";
import { UntrustedText } from "./Text";
import { TopLayer } from "./TopLayer";

type MenuItem = {
  icon: LucideIcon;
  label: string;
  detail?: string | undefined;
  note?: string | undefined;
  current?: boolean;
  disabled?: boolean;
  /** Draws a separator above the item. */
  separatorBefore?: boolean;
  run: () => void;
};

type TriggerProps = {
  "aria-haspopup": "menu";
  "aria-expanded": boolean;
  onClick: (event: MouseEvent) => void;
};
type Props = { label: string; items: MenuItem[]; children: (triggerProps: TriggerProps) => ReactNode };

export function Menu({ label, items, children }: Props) {
  const [anchor, setAnchor] = useState<DOMRect | null>(null);
  return (
    <>
      {children({
        "aria-haspopup": "menu",
        "aria-expanded": anchor !== null,
        onClick: (event) => setAnchor(event.currentTarget.getBoundingClientRect()),
      })}
      {anchor && <MenuPopup label={label} items={items} anchor={anchor} onClose={() => setAnchor(null)} />}
    </>
  );
}

type PopupProps = Omit<Props, "children"> & { anchor: DOMRect; onClose: () => void };

function MenuPopup({ label, items, anchor, onClose }: PopupProps) {
  const onKeyDown = (event: KeyboardEvent) => {
    const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>("button:enabled")];
    const focusedIndex = buttons.findIndex((button) => button === document.activeElement);
    const nextIndex = {
      ArrowUp: focusedIndex - 1,
      ArrowDown: (focusedIndex + 1) % buttons.length,
      Home: 0,
      End: -1,
    }[event.key];
    if (nextIndex !== undefined) buttons.at(nextIndex)?.focus();
    else if (event.key === "Tab") onClose();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  const horizontalPosition =
    anchor.left < innerWidth / 2 ? { left: anchor.left } : { right: innerWidth - anchor.right };

  return (
    <TopLayer
      closeOnOutsideClick
      label={label}
      className="inset-auto max-w-80 min-w-48 bg-raised backdrop:bg-transparent"
      style={{ ...horizontalPosition, top: anchor.bottom + 4, maxHeight: innerHeight - anchor.bottom - 16 }}
      onClose={onClose}
    >
      <div role="menu" aria-label={label} className="overflow-y-auto p-1" onKeyDown={onKeyDown}>
        {items.map(({ icon: Icon, label, detail, note, current, disabled, separatorBefore, run }, index) => (
          <div key={index} className={classNames(separatorBefore && "mt-1 border-t pt-1")}>
            <button
              type="button"
              role={current === undefined ? "menuitem" : "menuitemradio"}
              aria-checked={current}
              disabled={disabled}
              title={detail}
              className="flex w-full items-center gap-2.5 rounded-md px-2 py-1 text-start font-normal ring-inside enabled:hover:bg-hover disabled:opacity-50"
              onClick={() => {
                onClose();
                run();
              }}
            >
              <Icon className="mt-0.75 self-start text-muted" />
              <span className="min-w-0 flex-1 *:block *:truncate">
                <span>
                  <UntrustedText>{label}</UntrustedText>
                </span>
                {detail && (
                  <span className="text-xs text-muted">
                    <UntrustedText>{detail}</UntrustedText>
                  </span>
                )}
              </span>
              {note && <span className="shrink-0 text-sm text-muted">{note}</span>}
              {current && <Check className="text-accent-ink" />}
            </button>
          </div>
        ))}
      </div>
    </TopLayer>
  );
}
