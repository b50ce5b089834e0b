import { useEffect, useEffectEvent, useSyncExternalStore } from "react";
import { type OpenRequest, watchOpenRequests } from "@/api/client";
import { useNavigation } from "@/app/navigation";

// Requests are queued, so that a new one cannot replace a command that the user is about to confirm.
const queue: OpenRequest[] = [];
const listeners = new Set<() => void>();
let isWatching = false;

function notifyListeners() {
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  if (!isWatching) {
    isWatching = true;
    void watchOpenRequests((request) => {
      queue.push(request);
      notifyListeners();
    });
  }
  return () => listeners.delete(listener);
}

const useNextOpenRequest = () => useSyncExternalStore(subscribe, () => queue[0]);

/** Opens the wizard for an install link or a dropped file. */
export function useOpenWizardOnRequest() {
  const { overlays, openOverlay } = useNavigation();
  const shouldOpenWizard =
    useNextOpenRequest() !== undefined && !overlays.some(({ kind }) => kind === "add-server");
  useEffect(() => {
    if (shouldOpenWizard) openOverlay({ kind: "add-server" });
  }, [shouldOpenWizard, openOverlay]);
}

/** Passes the next queued request to `onRequest` whenever `ready` is true. */
export function useOpenRequestHandler(ready: boolean, onRequest: (request: OpenRequest) => void) {
  const next = useNextOpenRequest();
  const dequeue = useEffectEvent(() => {
    const request = queue.shift();
    if (request) onRequest(request);
    notifyListeners();
  });
  useEffect(() => {
    if (!ready || !next) return;
    // The delay lets `ready` turn false if the previous request made the handler busy.
    const timer = setTimeout(() => dequeue(), 50);
    return () => clearTimeout(timer);
  }, [ready, next]);
}
