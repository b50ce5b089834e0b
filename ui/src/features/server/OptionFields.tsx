import type { ServerOptions } from "@/api/generated";
import { Field } from "@/components/Form";
import { LinesInput } from "@/components/LinesInput";
import { SecondsField } from "@/components/SecondsField";
import { SwitchField } from "@/components/Switch";

type Props = { options: ServerOptions; isLocal: boolean; onChange: (options: ServerOptions) => void };

const TIMEOUT_FIELDS = [
  { key: "timeout", label: "Call time-out", defaultSeconds: 600 },
  { key: "start_timeout", label: "Start time-out", defaultSeconds: 120 },
  { key: "idle_timeout", label: "Stop when idle for", defaultSeconds: 300 },
] as const;

/** Edits a server's options. An option that is reset to its default is removed from the entry. */
export function OptionFields({ options, isLocal, onChange }: Props) {
  const updateOptions = (patch: ServerOptions) => onChange({ ...options, ...patch });
  const undefinedIfEmpty = (lines: string[]) => (lines.length > 0 ? lines : undefined);
  const inheritEnv = options.inherit_env;
  return (
    <div className="flex flex-col gap-4">
      <div className="grid grid-cols-3 gap-3">
        {TIMEOUT_FIELDS.map(({ key, label, defaultSeconds }) => (
          <SecondsField
            key={key}
            label={label}
            defaultSeconds={defaultSeconds}
            initial={options[key]}
            onChange={(seconds) => updateOptions({ [key]: seconds })}
          />
        ))}
      </div>
      <SwitchField
        label="Defer its tools"
        hint="They stay out of the prompt until the model searches for them."
        checked={options.deferred === true}
        onChange={(isChecked) => updateOptions({ deferred: isChecked || undefined })}
      />
      <SwitchField
        label="Review changed tools"
        hint="Off accepts new and changed tools without showing them to you."
        checked={options.review_changes !== false}
        onChange={(isChecked) => updateOptions({ review_changes: isChecked ? undefined : false })}
      />
      <SwitchField
        label="Share between clients"
        hint="Off gives each connection its own copy, as a browser server wants."
        checked={options.shared !== false}
        onChange={(isChecked) => updateOptions({ shared: isChecked ? undefined : false })}
      />
      <SwitchField
        label="Offer the workspace as its root"
        hint="Tells the server which folder the caller works in."
        checked={options.roots === true}
        onChange={(isChecked) => updateOptions({ roots: isChecked || undefined })}
      />
      <SwitchField
        label="Record arguments and results"
        hint="Off keeps only who called what, when, and how it ended."
        checked={options.record !== "metadata"}
        onChange={(isChecked) => updateOptions({ record: isChecked ? undefined : "metadata" })}
      />
      {isLocal && (
        <SwitchField
          label="Pass the whole environment"
          hint="The server sees every variable of its caller, secrets included."
          checked={inheritEnv === true}
          onChange={(isChecked) => updateOptions({ inherit_env: isChecked || undefined })}
        />
      )}
      <div className="grid auto-cols-fr grid-flow-col gap-3">
        {isLocal && inheritEnv !== true && (
          <Field label="Variables to pass" note="one on each line">
            {(control) => (
              <LinesInput
                {...control}
                initial={Array.isArray(inheritEnv) ? inheritEnv : []}
                onChange={(names) => updateOptions({ inherit_env: undefinedIfEmpty(names) })}
              />
            )}
          </Field>
        )}
        <Field label="Only in these folders" note="one on each line">
          {(control) => (
            <LinesInput
              {...control}
              placeholder="Everywhere"
              initial={options.workspaces ?? []}
              onChange={(directories) => updateOptions({ workspaces: undefinedIfEmpty(directories) })}
            />
          )}
        </Field>
      </div>
    </div>
  );
}
