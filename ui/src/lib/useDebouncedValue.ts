import { useEffect, useState } from "react";

/** Returns `value` once it has been unchanged for `delayMs`. */
export function useDebouncedValue<T>(value: T, delayMs = 150): T {
  const [debouncedValue, setDebouncedValue] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebouncedValue(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return debouncedValue;
}
