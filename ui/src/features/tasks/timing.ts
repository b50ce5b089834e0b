import { formatDateTime } from "@/lib/format";

export const SERVICE_REQUIRED_NOTE = "Schedules run only while Postern’s service runs.";

/** Formats `timestamp` in the schedule's `timeZone`. */
export function formatInTimeZone(timestamp: number, timeZone: string): string {
  const dayOptions = { weekday: "short", month: "short", day: "numeric" } as const;
  const year = new Date(timestamp).getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const timeOptions = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  try {
    return new Date(timestamp).toLocaleString("en", { ...dayOptions, year, ...timeOptions, timeZone });
  } catch {
    // The web view's time zone database can be older than the service's.
    return `${formatDateTime(timestamp)} local time`;
  }
}
