import { expect, test } from "vitest";
import { fromCron, toCron } from "./schedule";

test.each([
  [null, "never"],
  ["* * * * *", "minutes"],
  ["*/15 * * * *", "minutes"],
  ["0 * * * *", "hours"],
  ["0 */6 * * *", "hours"],
  ["30 7 * * *", "daily"],
  ["0 9 * * 1-5", "weekdays"],
  ["5 23 * * 0", "weekly"],
  ["0 0 L * *", "monthly"],
  ["*/7 * * * *", "cron"],
  ["30 * * * *", "cron"],
  ["0 9 31 * *", "cron"],
  ["0 9 1 6 *", "cron"],
  ["0 9 1 * 1", "cron"],
  ["@daily", "cron"],
])("%s opens as %s, and is saved as it was", (cron, repeat) => {
  expect(fromCron(cron).repeat).toBe(repeat);
  expect(toCron(fromCron(cron))).toBe(cron);
});
