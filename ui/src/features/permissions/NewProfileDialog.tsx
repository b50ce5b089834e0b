import { useState } from "react";
import type { Layer, Level, ProfileDraft } from "@/api/generated";
import { useScope } from "@/api/scope";
import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { Input, Select } from "@/components/Input";
import { SegmentedControl } from "@/components/SegmentedControl";
import { getLayerOptions } from "@/features/workspaces/layers";
import { LEVELS } from "./levels";
import { useCreateProfile } from "./profiles";
import { EMPTY_SPEC } from "./spec";

/** Creates an empty profile, or a copy of `source`. */
export function NewProfileDialog({ source, onClose }: { source?: ProfileDraft; onClose: () => void }) {
  const { workspace } = useScope();
  const { create, error, isPending } = useCreateProfile(onClose);
  const [name, setName] = useState(source ? `${source.name}-copy` : "");
  const [layer, setLayer] = useState<Layer>(source?.layer ?? "user");
  const [level, setLevel] = useState<Level>("ask-writes");

  return (
    <Dialog label={source ? "Copy profile" : "New profile"} onClose={onClose}>
      <DialogForm
        onSubmit={() => create({ name, layer, spec: source?.spec ?? { ...EMPTY_SPEC, level } })}
        actions={
          <>
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" variant="primary" busy={isPending}>
              Create
            </Button>
          </>
        }
      >
        <Field
          label="Name"
          hint="One word, such as the client or the job that it is for."
          error={error?.message}
        >
          {(control) => <Input {...control} data-autofocus value={name} onChange={setName} />}
        </Field>
        {!source && (
          <Field label="Level" hint="For every tool that you give no level of its own.">
            {(control) => (
              <Select {...control} value={level} onChange={(value) => setLevel(value as Level)}>
                {Object.entries(LEVELS).map(([value, { description }]) => (
                  <option key={value} value={value}>
                    {description}
                  </option>
                ))}
              </Select>
            )}
          </Field>
        )}
        {workspace !== null && (
          <SegmentedControl
            showLabel
            label="Scope"
            value={layer}
            options={getLayerOptions()}
            onChange={setLayer}
          />
        )}
      </DialogForm>
    </Dialog>
  );
}
