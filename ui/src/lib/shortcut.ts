import { useEffect, useEffectEvent } from "react";

const IS_MAC = navigator.userAgent.includes("Mac");

export const formatShortcut = (key: string) => `${IS_MAC ? "⌘" : "Ctrl "}${key.toUpperCase()}`;

/** Calls `action` on Ctrl+`key` (Cmd+`key` on macOS), unless a dialog is open. */
export function useShortcut(key: string, action: () => void) {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.key.toLowerCase() !== key || !(IS_MAC ? event.metaKey : event.ctrlKey) || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKeyDown(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
