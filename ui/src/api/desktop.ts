// Hooks for native desktop actions. Errors are shown in a toast.

import { useToast } from "@/components/Toasts";
import { openLink } from "./client";

export function useOpenLink() {
  const toast = useToast();
  return (url: string) => void openLink(url).catch(toast.showError);
}

/** Returns a function that opens a native file or directory picker. `onPicked` is not called on cancel. */
export function usePathPicker() {
  const toast = useToast();
  return (openPicker: () => Promise<string | null>, onPicked: (path: string) => void) =>
    void openPicker().then((path) => {
      if (path !== null) onPicked(path);
    }, toast.showError);
}
