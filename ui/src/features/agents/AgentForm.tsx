import { useState } from "react";
import type { AgentSpec, Backend, Layer } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { useScope } from "@/api/scope";
import { Button } from "@/components/Button";
import { Collapsible } from "@/components/Collapsible";
import { DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { Input, Select, TextArea } from "@/components/Input";
import { ErrorNotice, Notice } from "@/components/Notice";
import { SecondsField } from "@/components/SecondsField";
import { SegmentedControl } from "@/components/SegmentedControl";
import { ProfileOptions } from "@/features/permissions/ProfileOptions";
import { getLayerOptions } from "@/features/workspaces/layers";
import { BackendFields, BackendOptions } from "./BackendFields";
import { BACKENDS, keepBackendFields, OWN_TOOLS_WARNING } from "./spec";
import { ToolGroups } from "./ToolGroups";

type Props = {
  initial: { name: string; layer: Layer; spec: AgentSpec; own_tools: boolean };
  replace?: boolean;
  onBack: () => void;
  onSaved: () => void;
};

const BACKEND_ORDER: Backend[] = ["model", "acp", "cli"];

export function AgentForm({ initial, replace = false, onBack, onSaved }: Props) {
  const { workspace } = useScope();
  const save = useCommandMutation("save_agent");
  const [name, setName] = useState(initial.name);
  const [layer, setLayer] = useState(initial.layer);
  const [spec, setSpec] = useState(initial.spec);
  const updateSpec = (patch: Partial<AgentSpec>) => setSpec({ ...spec, ...patch });
  const submit = () =>
    save.mutate({ name, layer, spec: keepBackendFields(spec), replace }, { onSuccess: onSaved });
  const nameError = save.error?.field === "name" ? save.error.message : undefined;
  const profile = spec.profile ?? "default";
  // `own_tools` applies only to the initial command, so assume that an edited command has its own tools.
  const mayHaveOwnTools =
    spec.backend !== "model" && (initial.own_tools || spec.command !== initial.spec.command);

  return (
    <DialogForm
      onSubmit={submit}
      footer={save.error && !nameError && <ErrorNotice error={save.error} onFixed={submit} />}
      actions={
        <>
          <Button className={replace ? undefined : "me-auto"} onClick={onBack}>
            {replace ? "Cancel" : "Back"}
          </Button>
          <Button type="submit" variant="primary" busy={save.isPending}>
            Save
          </Button>
        </>
      }
    >
      <div className="flex gap-3 *:first:flex-1">
        <Field label="Name" error={nameError}>
          {(control) => (
            <Input
              {...control}
              autoFocus
              data-autofocus={!replace || undefined}
              disabled={replace}
              value={name}
              onChange={setName}
            />
          )}
        </Field>
        {!replace && workspace !== null && (
          <SegmentedControl
            showLabel
            label="Scope"
            value={layer}
            options={getLayerOptions()}
            onChange={setLayer}
          />
        )}
        <SegmentedControl
          showLabel
          label="Backend"
          value={spec.backend}
          options={BACKEND_ORDER.map((value) => ({ value, label: BACKENDS[value].label }))}
          onChange={(backend) => updateSpec({ backend })}
        />
      </div>
      <BackendFields spec={spec} onChange={updateSpec} />
      {mayHaveOwnTools && <Notice>{OWN_TOOLS_WARNING}</Notice>}
      <Field label="Profile" hint="Decides each of its calls, unless a conversation picks another.">
        {(control) => (
          <Select {...control} value={profile} onChange={(profile) => updateSpec({ profile })}>
            <ProfileOptions current={profile} />
          </Select>
        )}
      </Field>
      <ToolGroups selectedGroups={spec.tool_groups} onChange={(tool_groups) => updateSpec({ tool_groups })} />
      <Collapsible label="More options">
        <Field label="Instructions" note="optional">
          {(control) => (
            <TextArea
              {...control}
              value={spec.instructions ?? ""}
              onChange={(text) => updateSpec({ instructions: text || null })}
            />
          )}
        </Field>
        <SecondsField
          label="Longest run"
          defaultSeconds={3600}
          initial={spec.timeout ?? undefined}
          onChange={(timeout) => updateSpec({ timeout })}
        />
        <BackendOptions spec={spec} onChange={updateSpec} />
      </Collapsible>
    </DialogForm>
  );
}
