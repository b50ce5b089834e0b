import { useLayoutEffect, useRef, type ComponentProps, type SyntheticEvent } from "react";
import { classNames } from "@/lib/classNames";

type Props = Omit<ComponentProps<"dialog">, "onClose"> & {
  label: string;
  closeOnOutsideClick?: boolean;
  onClose: () => void;
};

/**
 * A modal `<dialog>` that is open while mounted. The browser traps focus in it and restores focus on close.
 */
export function TopLayer({ label, closeOnOutsideClick, onClose, className, ...rest }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // React applies `autoFocus` before the dialog is open, when it has no effect.
    dialog?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    return () => dialog?.close();
  }, []);
  const close = (event: SyntheticEvent) => {
    event.preventDefault();
    event.stopPropagation();
    onClose();
  };

  return (
    <dialog
      ref={ref}
      aria-label={label}
      className={classNames(
        "flex-col overflow-hidden rounded-lg border border-edge text-base text-ink shadow-float outline-none open:flex",
        className,
      )}
      onKeyDown={(event) => {
        // By default a second Escape closes the dialog, even if `onClose` asks for confirmation first.
        if (event.key === "Escape" && !event.nativeEvent.isComposing) close(event);
      }}
      onCancel={close}
      onMouseDown={(event) => {
        if (closeOnOutsideClick && event.target === event.currentTarget) close(event);
      }}
      {...rest}
    />
  );
}
