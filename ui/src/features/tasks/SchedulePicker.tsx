import { useLiveCommandQuery } from "@/api/queries";
import { Field, FieldError } from "@/components/Form";
import { Input, Select } from "@/components/Input";
import { formatCount } from "@/lib/format";
import { useDebouncedValue } from "@/lib/useDebouncedValue";
import { FIELD_CHOICES, type Repeat, type ScheduleFields, toCron } from "./schedule";
import { formatInTimeZone, SERVICE_REQUIRED_NOTE } from "./timing";

const REPEAT_LABELS: Record<Repeat, string> = {
  never: "Never",
  minutes: "Every few minutes",
  hours: "Every few hours",
  daily: "Daily",
  weekdays: "On weekdays",
  weekly: "Weekly",
  monthly: "Monthly",
  cron: "By a cron expression",
};
const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const padToTwoDigits = (value: string) => value.padStart(2, "0");

const FIELD_LABELS: Record<
  keyof typeof FIELD_CHOICES,
  [label: string, formatOption: (value: string) => string]
> = {
  minutes: ["Minutes between runs", (value) => `every ${formatCount(Number(value), "minute")}`],
  hours: ["Hours between runs", (value) => `every ${formatCount(Number(value), "hour")}`],
  weekday: ["Day of the week", (value) => `on ${WEEKDAYS[Number(value)] ?? value}`],
  day: ["Day of the month", (value) => (value === "L" ? "on the last day" : `on day ${value}`)],
  hour: ["Hour", padToTwoDigits],
  minute: ["Minute", padToTwoDigits],
};

type Props = { fields: ScheduleFields; onChange: (fields: ScheduleFields) => void };

export function SchedulePicker({ fields, onChange }: Props) {
  const { repeat } = fields;
  const cron = toCron(fields);
  const renderFieldSelect = (key: keyof typeof FIELD_CHOICES) => (
    <Select
      aria-label={FIELD_LABELS[key][0]}
      value={fields[key]}
      onChange={(value) => onChange({ ...fields, [key]: value })}
    >
      {FIELD_CHOICES[key].map((value) => (
        <option key={value} value={value}>
          {FIELD_LABELS[key][1](value)}
        </option>
      ))}
    </Select>
  );
  return (
    <div className="flex flex-col gap-2">
      <Field label="Repeat">
        {(control) => (
          <div className="flex items-center gap-2">
            <Select
              {...control}
              value={repeat}
              onChange={(next) => onChange({ ...fields, repeat: next as Repeat, cron: cron ?? fields.cron })}
            >
              {Object.entries(REPEAT_LABELS).map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </Select>
            {(repeat === "minutes" || repeat === "hours") && renderFieldSelect(repeat)}
            {repeat === "weekly" && renderFieldSelect("weekday")}
            {repeat === "monthly" && renderFieldSelect("day")}
            {["daily", "weekdays", "weekly", "monthly"].includes(repeat) && (
              <div className="flex items-center gap-1 text-muted">
                <span className="me-1">at</span>
                {renderFieldSelect("hour")}:{renderFieldSelect("minute")}
              </div>
            )}
            {repeat === "cron" && (
              <Input
                aria-label="Cron expression"
                placeholder="minute hour day month weekday"
                dir="ltr"
                className="flex-1 mono"
                value={fields.cron}
                onChange={(cron) => onChange({ ...fields, cron })}
              />
            )}
          </div>
        )}
      </Field>
      {cron !== null && <SchedulePreview cron={cron} />}
    </div>
  );
}

function SchedulePreview({ cron }: { cron: string }) {
  const { data, error } = useLiveCommandQuery("preview_schedule", { schedule: useDebouncedValue(cron) });
  if (error) return <FieldError>{error.message}</FieldError>;
  if (!data) return null;
  return (
    <div role="status" aria-label="Schedule" className="rounded-md border bg-sunken px-3 py-2 text-sm">
      <p>
        <span className="font-medium">{data.description}</span>{" "}
        <span className="text-muted">({data.zone})</span>
      </p>
      <p className="text-muted">
        Next:{" "}
        {data.next
          .slice(0, 3)
          .map((timestamp) => formatInTimeZone(timestamp, data.zone))
          .join(" · ")}
      </p>
      <p className="mt-1 text-muted">{SERVICE_REQUIRED_NOTE} Settings has Start at login.</p>
    </div>
  );
}
