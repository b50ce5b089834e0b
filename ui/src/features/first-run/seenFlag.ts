const STORAGE_KEY = "first-run-seen";

/** The first-run screen opens automatically only once. */
export const hasSeenFirstRun = () => localStorage.getItem(STORAGE_KEY) !== null;
export const markFirstRunSeen = () => localStorage.setItem(STORAGE_KEY, "yes");
