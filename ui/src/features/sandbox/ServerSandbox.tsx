import type { ServerOptions } from "@/api/generated";
import { Field } from "@/components/Form";
import { LinesInput } from "@/components/LinesInput";
import { Section } from "@/components/Page";
import { SegmentedControl } from "@/components/SegmentedControl";
import { PRESET_OPTIONS, SANDBOX_PRESETS } from "./presets";

const LIST_FIELDS = [
  { key: "folders", label: "Folders it may write", hint: "Besides the workspace." },
  { key: "read_folders", label: "Folders it may read", hint: "Even if they are hidden." },
  { key: "hosts", label: "Hosts it may reach", hint: "Besides its profile’s." },
] as const;

type Props = { options: ServerOptions; onChange: (options: ServerOptions) => void };

/** The sandbox settings of a local server. */
export function ServerSandbox({ options, onChange }: Props) {
  const sandbox = options.sandbox ?? "off";
  const updateOptions = (patch: ServerOptions) => {
    const next = { ...options, sandbox, ...patch };
    // The list options require the `sandbox` key, so "off" is written explicitly while any list is set.
    const canOmitSandbox = next.sandbox === "off" && !LIST_FIELDS.some(({ key }) => next[key]);
    onChange(canOmitSandbox ? { ...next, sandbox: undefined } : next);
  };
  return (
    <Section
      title="Sandbox"
      hint={`This server ${SANDBOX_PRESETS[sandbox].description}`}
      actions={
        <SegmentedControl
          label="Sandbox"
          value={sandbox}
          options={PRESET_OPTIONS}
          onChange={(next) => updateOptions({ sandbox: next })}
        />
      }
    >
      {sandbox !== "off" && (
        <div className="grid grid-cols-3 gap-3">
          {LIST_FIELDS.map(({ key, label, hint }) => (
            <Field key={key} label={label} hint={hint}>
              {(control) => (
                <LinesInput
                  {...control}
                  placeholder="One on each line"
                  initial={options[key] ?? []}
                  onChange={(lines) => updateOptions({ [key]: lines.length > 0 ? lines : undefined })}
                />
              )}
            </Field>
          ))}
        </div>
      )}
    </Section>
  );
}
