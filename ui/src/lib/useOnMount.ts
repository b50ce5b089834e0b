import { useEffect, useEffectEvent } from "react";

/**
 * Calls `callback` after mount. It is deferred by one tick, so that StrictMode's extra mount does not call
 * it.
 */
export function useOnMount(callback: () => void) {
  const runCallback = useEffectEvent(callback);
  useEffect(() => {
    const timer = setTimeout(() => runCallback());
    return () => clearTimeout(timer);
  }, []);
}
