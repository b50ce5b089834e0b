/**
 * Returns a function that runs `task`, never concurrently. All calls during a run trigger a single rerun.
 */
export function coalesce(task: () => Promise<void>): () => void {
  let isRunning = false;
  let isRerunRequested = false;
  const request = () => {
    isRerunRequested = isRunning;
    if (isRunning) return;
    isRunning = true;
    void task().finally(() => {
      isRunning = false;
      if (isRerunRequested) request();
    });
  };
  return request;
}
