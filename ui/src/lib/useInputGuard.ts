import { useEffect, useState } from "react";

const INPUT_GUARD_DELAY_MS = 800;

/**
 * Returns false for `INPUT_GUARD_DELAY_MS` after `contentKey` changes, so that a click or keystroke aimed at
 * earlier content cannot confirm content that has just appeared.
 */
export function useInputGuardElapsed(contentKey: string): boolean {
  const [elapsedKey, setElapsedKey] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setElapsedKey(contentKey), INPUT_GUARD_DELAY_MS);
    return () => {
      clearTimeout(timer);
      setElapsedKey(null);
    };
  }, [contentKey]);
  return elapsedKey === contentKey;
}
