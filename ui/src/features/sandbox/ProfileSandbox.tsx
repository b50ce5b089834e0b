import { Field } from "@/components/Form";
import { LinesInput } from "@/components/LinesInput";
import { Notice } from "@/components/Notice";
import { Section } from "@/components/Page";
import { SegmentedControl } from "@/components/SegmentedControl";
import { ServiceMessage } from "@/components/Text";
import type { EditorTabProps } from "@/features/permissions/drafts";
import { PRESET_OPTIONS, SANDBOX_PRESETS } from "./presets";

// A workspace cannot loosen the sandbox, so in that layer "off" inherits the user's setting.
const WORKSPACE_OPTIONS = PRESET_OPTIONS.map((option) =>
  option.value === "off" ? { ...option, label: "Inherit" } : option,
);

/** The sandbox settings for a profile's built-in tools. */
export function ProfileSandbox({ draft: { spec, layer }, tree, onChange }: EditorTabProps) {
  const defaultSandbox = layer === "user" ? "standard" : "off";
  const sandbox = spec.sandbox ?? defaultSandbox;
  const inherits = layer === "workspace" && sandbox === "off";
  return (
    <Section
      title="Sandbox"
      hint={
        inherits
          ? "As in your own config. A workspace can only tighten it."
          : `A command of the built-in shell ${SANDBOX_PRESETS[sandbox].description}`
      }
      actions={
        <SegmentedControl
          label="Sandbox"
          value={sandbox}
          options={layer === "user" ? PRESET_OPTIONS : WORKSPACE_OPTIONS}
          onChange={(next) => onChange({ ...spec, sandbox: next === defaultSandbox ? null : next })}
        />
      }
    >
      {tree.sandbox_problem !== null && (sandbox !== "off" || inherits) && (
        <Notice>
          <strong className="block font-semibold text-ink">
            This machine has no sandbox, so each command asks and then runs without one.
          </strong>
          <ServiceMessage>{tree.sandbox_problem}</ServiceMessage>
        </Notice>
      )}
      <Field
        label="Folders"
        note="one on each line"
        hint="The built-in tools may read and write these, besides the workspace."
      >
        {(control) => (
          <LinesInput
            {...control}
            placeholder="~/notes"
            initial={spec.folders ?? []}
            onChange={(lines) => onChange({ ...spec, folders: lines.length > 0 ? lines : null })}
          />
        )}
      </Field>
    </Section>
  );
}
