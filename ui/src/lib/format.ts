const numberFormat = new Intl.NumberFormat("en");
const compactNumberFormat = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const timeFormat = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const dateFormat = new Intl.DateTimeFormat("en", { dateStyle: "medium" });
const listFormat = new Intl.ListFormat("en-GB");

export const formatCount = (value: number, noun: string) =>
  `${numberFormat.format(value)} ${noun}${value === 1 ? "" : "s"}`;
export const formatNumber = (value: number) => numberFormat.format(value);
export const formatList = (items: string[]) => listFormat.format(items);
/** Joins `names` in backticks, which `ServiceMessage` renders as code. */
export const formatCodeList = (names: string[]) => names.map((name) => `\`${name}\``).join(", ");
export const formatCompactNumber = (value: number) => compactNumberFormat.format(value).replace("K", "k");
export const formatTime = (timestamp: number) => timeFormat.format(timestamp);
export const formatDate = (timestamp: number) => dateFormat.format(timestamp);
export const formatDay = (timestamp: number) =>
  formatDate(timestamp) === formatDate(Date.now()) ? "Today" : formatDate(timestamp);
export const formatDateTime = (timestamp: number) =>
  `${formatDay(timestamp)}, ${formatTime(timestamp).slice(0, 5)}`;

/** Formats the range from `since` to `until` (default: now). The end omits its day if that is the same. */
export function formatTimeRange(since: number, until: number | undefined): string {
  const start = formatDateTime(since);
  if (until === undefined) return `${start} – now`;
  const end = formatDay(until) === formatDay(since) ? formatTime(until).slice(0, 5) : formatDateTime(until);
  return `${start} – ${end}`;
}

export function formatDuration(microseconds: number): string {
  const ms = microseconds / 1000;
  if (ms < 9.95) return `${ms.toFixed(1)} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function formatBytes(size: number): string {
  if (size < 1024) return formatCount(size, "byte");
  return size < 1024 ** 2 ? `${Math.round(size / 1024)} KiB` : `${(size / 1024 ** 2).toFixed(1)} MiB`;
}

export const getBaseName = (path: string) => path.split(/[/\\]/).findLast(Boolean) ?? path;

/**
 * Capitalizes a plain first word. Service messages start in lower case, to follow `error:` in a terminal.
 */
export const capitalizeMessage = (text: string) =>
  text.replace(/^[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase());

/** Removes the `postern mcp auth` hint from `message`, because the window shows a Sign in button instead. */
export const stripSignInCommand = (message: string) =>
  message.replace(/[;:,] run `postern mcp auth [^`]*`/, "");
