import { TriangleAlert, X } from "lucide-react";
import { createContext, use, useEffect, useEffectEvent, useMemo, useState, type ReactNode } from "react";
import { toCommandError } from "@/api/client";
import type { Fix } from "@/api/generated";
import { Button, IconButton } from "./Button";
import { ServiceMessage } from "./Text";

type ToastAction = { label: string; run: () => void };
type Toast = { id: number; message: string; action?: ToastAction; isError?: boolean; fix?: Fix | null };
type Toaster = { show: (message: string, action?: ToastAction) => void; showError: (error: unknown) => void };

const MAX_TOAST_COUNT = 4;
const ToasterContext = createContext<Toaster | null>(null);
const ListContext = createContext<{ toasts: Toast[]; dismiss: (toast: Toast) => void } | null>(null);
let lastId = 0;

export function useToast(): Toaster {
  const toaster = use(ToasterContext);
  if (!toaster) throw new Error("no ToastProvider");
  return toaster;
}

export function ToastProvider({ children }: { children: ReactNode }) {
  const [toasts, setToasts] = useState<Toast[]>([]);
  const toaster = useMemo((): Toaster => {
    const addToast = (toast: Toast) => setToasts((previous) => [...previous, toast].slice(-MAX_TOAST_COUNT));
    return {
      show: (message, action) => addToast({ id: ++lastId, message, action }),
      showError: (error) => {
        const { message, fix } = toCommandError(error);
        addToast({ id: ++lastId, message, fix, isError: true });
      },
    };
  }, []);
  const dismiss = (toast: Toast) =>
    setToasts((previous) => previous.filter((candidate) => candidate !== toast));
  return (
    <ToasterContext value={toaster}>
      <ListContext value={{ toasts, dismiss }}>{children}</ListContext>
    </ToasterContext>
  );
}

/** `renderFixButton` is a prop to avoid an import cycle: `FixButton` reports its errors with `useToast`. */
export function ToastList({
  renderFixButton,
}: {
  renderFixButton: (fix: Fix, onFixed: () => void) => ReactNode;
}) {
  const list = use(ListContext);
  return (
    // The bottom offset keeps toasts from covering a screen's Save button.
    <div role="status" className="fixed end-4 bottom-17 z-10 flex max-w-120 flex-col items-end gap-2">
      {list?.toasts.map((toast) => (
        <ToastView key={toast.id} toast={toast} onDismiss={() => list.dismiss(toast)}>
          {toast.fix && renderFixButton(toast.fix, () => list.dismiss(toast))}
        </ToastView>
      ))}
    </div>
  );
}

function ToastView({
  toast,
  onDismiss,
  children,
}: {
  toast: Toast;
  onDismiss: () => void;
  children: ReactNode;
}) {
  const { action, isError } = toast;
  const [isTimerPaused, setIsTimerPaused] = useState(false);
  const expire = useEffectEvent(onDismiss);
  useEffect(() => {
    if (isTimerPaused || isError) return;
    const timer = setTimeout(() => expire(), action ? 15_000 : 4000);
    return () => clearTimeout(timer);
  }, [isTimerPaused, isError, action]);

  return (
    <div
      className="flex items-center gap-2.5 rounded-lg border border-edge bg-raised py-2 ps-3 pe-2 shadow-float"
      onPointerEnter={() => setIsTimerPaused(true)}
      onPointerLeave={() => setIsTimerPaused(false)}
      onFocus={() => setIsTimerPaused(true)}
      onBlur={() => setIsTimerPaused(false)}
    >
      {isError && <TriangleAlert />}
      <p className="min-w-0 wrap-anywhere">
        <ServiceMessage>{toast.message}</ServiceMessage>
      </p>
      {children}
      {action && (
        <Button
          small
          // The element that had focus was just removed by the action that this toast undoes.
          autoFocus
          onClick={() => {
            action.run();
            onDismiss();
          }}
        >
          {action.label}
        </Button>
      )}
      <IconButton icon={X} label="Dismiss" onClick={onDismiss} />
    </div>
  );
}
