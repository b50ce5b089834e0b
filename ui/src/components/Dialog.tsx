import { X } from "lucide-react";
import type { ReactNode } from "react";
import { classNames } from "@/lib/classNames";
import { Button, IconButton } from "./Button";
import { Form } from "./Form";
import { TopLayer } from "./TopLayer";

type ModalProps = {
  label: string;
  wide?: boolean;
  closeOnOutsideClick?: boolean;
  onClose: () => void;
  children: ReactNode;
};

export function Modal({ wide, ...topLayerProps }: ModalProps) {
  return (
    <TopLayer
      className={classNames(
        "mx-auto mt-(--gap) max-h-[calc(100vh-2*var(--gap))] bg-surface [--gap:clamp(16px,25vh-112px,96px)] backdrop:bg-scrim",
        wide ? "w-150" : "w-110",
      )}
      {...topLayerProps}
    />
  );
}

export function Dialog({ headerExtra, children, ...modalProps }: ModalProps & { headerExtra?: ReactNode }) {
  return (
    <Modal {...modalProps}>
      <div className="flex h-11 shrink-0 items-center gap-4 border-b ps-4 pe-2.5">
        <h2 className="flex-1 truncate font-semibold">{modalProps.label}</h2>
        {headerExtra}
        <IconButton icon={X} label="Close" onClick={modalProps.onClose} />
      </div>
      {children}
    </Modal>
  );
}

type DialogFormProps = {
  /** Makes the body a labelled tab stop, so that read-only content can be scrolled by keyboard. */
  label?: string;
  onSubmit: () => void;
  actions: ReactNode;
  footer?: ReactNode;
  children: ReactNode;
};

/** A dialog's scrollable body, followed by `footer` and `actions`, which stay visible. */
export function DialogForm({ label, onSubmit, actions, footer, children }: DialogFormProps) {
  return (
    <Form className="flex min-h-0 flex-col" onSubmit={onSubmit}>
      <div
        {...(label && { role: "group", "aria-label": label, tabIndex: 0 })}
        className="flex min-h-0 flex-col gap-3.5 overflow-y-auto p-4 ring-inside *:shrink-0"
      >
        {children}
      </div>
      <div className="flex shrink-0 flex-col gap-3 border-t bg-sunken px-4 py-3">
        {footer}
        <div className="flex items-center justify-end gap-2">{actions}</div>
      </div>
    </Form>
  );
}

type ConfirmProps = {
  label: string;
  confirmLabel: string;
  onConfirm: () => void;
  onClose: () => void;
  children: ReactNode;
};

/** Use only for irreversible actions. Reversible actions run immediately and offer Undo. */
export function ConfirmDialog({ label, confirmLabel, onConfirm, onClose, children }: ConfirmProps) {
  return (
    <Dialog label={label} onClose={onClose}>
      <DialogForm
        onSubmit={() => {
          onConfirm();
          onClose();
        }}
        actions={
          <>
            <Button data-autofocus onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" variant="primary">
              {confirmLabel}
            </Button>
          </>
        }
      >
        <p className="wrap-anywhere">{children}</p>
      </DialogForm>
    </Dialog>
  );
}
