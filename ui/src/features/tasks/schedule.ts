export type Repeat = "never" | "minutes" | "hours" | "daily" | "weekdays" | "weekly" | "monthly" | "cron";

/** The state of the schedule picker, as cron fields. Each `repeat` kind uses only some of them. */
export type ScheduleFields = {
  repeat: Repeat;
  minutes: string;
  hours: string;
  minute: string;
  hour: string;
  weekday: string;
  day: string;
  cron: string;
};

const createRange = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => String(from + index));

/**
 * Cron steps restart each hour and day, so only divisors give even intervals. Days 1 to 28 exist in every
 * month.
 */
export const FIELD_CHOICES = {
  minutes: ["1", "2", "5", "10", "15", "20", "30"],
  hours: ["1", "2", "3", "4", "6", "8", "12"],
  minute: createRange(0, 59),
  hour: createRange(0, 23),
  weekday: [...createRange(1, 6), "0"],
  day: [...createRange(1, 28), "L"],
};

const DEFAULT_FIELDS: ScheduleFields = {
  repeat: "never",
  minutes: "15",
  hours: "1",
  minute: "0",
  hour: "9",
  weekday: "1",
  day: "1",
  cron: "0 9 * * *",
};

const formatStep = (step: string) => (step === "1" ? "*" : `*/${step}`);

export function toCron({
  repeat,
  minutes,
  hours,
  minute,
  hour,
  weekday,
  day,
  cron,
}: ScheduleFields): string | null {
  return {
    never: null,
    minutes: `${formatStep(minutes)} * * * *`,
    hours: `0 ${formatStep(hours)} * * *`,
    daily: `${minute} ${hour} * * *`,
    weekdays: `${minute} ${hour} * * 1-5`,
    weekly: `${minute} ${hour} * * ${weekday}`,
    monthly: `${minute} ${hour} ${day} * *`,
    cron,
  }[repeat];
}

/** Returns the fields that produce exactly `cron`. If there are none, `repeat` is "cron". */
export function fromCron(cron: string | null): ScheduleFields {
  if (cron === null) return DEFAULT_FIELDS;
  const [minute = "", hour = "", day = "", , weekday = ""] = cron.split(" ");
  const parseStep = (field: string) => (field === "*" ? "1" : field.slice(2));
  const getChoiceOrDefault = (key: keyof typeof FIELD_CHOICES, value: string) =>
    FIELD_CHOICES[key].includes(value) ? value : DEFAULT_FIELDS[key];
  const parsedFields = {
    minutes: getChoiceOrDefault("minutes", parseStep(minute)),
    hours: getChoiceOrDefault("hours", parseStep(hour)),
    minute: getChoiceOrDefault("minute", minute),
    hour: getChoiceOrDefault("hour", hour),
    weekday: getChoiceOrDefault("weekday", weekday),
    day: getChoiceOrDefault("day", day),
    cron,
  };
  const simpleRepeats = ["minutes", "hours", "daily", "weekdays", "weekly", "monthly"] as const;
  const repeat = simpleRepeats.find((repeat) => toCron({ ...parsedFields, repeat }) === cron) ?? "cron";
  return { ...parsedFields, repeat };
}
