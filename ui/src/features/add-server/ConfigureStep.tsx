import { useState } from "react";
import type { ApiError, ServerDraft, Target } from "@/api/generated";
import { useScope } from "@/api/scope";
import { Button } from "@/components/Button";
import { DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { Input } from "@/components/Input";
import { ErrorNotice, Notice } from "@/components/Notice";
import { SegmentedControl } from "@/components/SegmentedControl";
import { ServiceMessage } from "@/components/Text";
import { getLayerOptions } from "@/features/workspaces/layers";
import { DraftPreview, useServerPreview } from "./DraftPreview";
import { TARGET_FIELDS, TargetFields } from "./TargetFields";
import type { DraftStep } from "./wizardSteps";

type Props = {
  draftStep: DraftStep;
  /** The error from the last attempt to save or connect. */
  failure: { title: string; error: ApiError } | null;
  saving: boolean;
  onChange: (draft: ServerDraft) => void;
  onBack: () => void;
  onSubmit: () => void;
};

export function ConfigureStep({ draftStep, failure, saving, onChange, onBack, onSubmit }: Props) {
  const { draft, notes = [], fromLink } = draftStep;
  const { workspace } = useScope();
  const preview = useServerPreview(draft);
  const isRemote = draft.target.kind === "remote";
  // Keeps the input of the unselected target type, so that switching types loses nothing.
  const [inactiveTarget, setInactiveTarget] = useState<Target>(
    isRemote
      ? { kind: "local", command: "", args: [], env: {}, cwd: null }
      : { kind: "remote", url: "", headers: {}, oauth: null },
  );
  // Validation errors are hidden until the first submit.
  const [submitted, setSubmitted] = useState(false);
  const error = (submitted ? preview.error : null) ?? failure?.error;
  const getFieldError = (field: string) => (error?.field === field ? error.message : undefined);

  const submit = () => {
    setSubmitted(true);
    // Submit only if the preview is current, so that the command that runs is the one displayed.
    if (preview.isSuccess && !preview.isPlaceholderData) onSubmit();
  };

  return (
    <DialogForm
      onSubmit={submit}
      footer={preview.data && <DraftPreview preview={preview.data} isRemote={isRemote} />}
      actions={
        <>
          <Button className="me-auto" onClick={onBack}>
            Back
          </Button>
          <Button
            type="submit"
            variant="primary"
            busy={saving}
            disabled={preview.isPending || preview.isPlaceholderData}
          >
            Save and connect
          </Button>
        </>
      }
    >
      {error && !["name", ...TARGET_FIELDS].includes(error.field ?? "") && (
        <ErrorNotice title={failure?.title} error={error} onFixed={submit} />
      )}
      {fromLink && (
        <Notice>A link filled this in. Go on only if you trust its source, and what is shown below.</Notice>
      )}
      {notes.map((note, index) => (
        <Notice key={index}>
          <ServiceMessage>{note}</ServiceMessage>
        </Notice>
      ))}
      <div className="grid grid-cols-[minmax(0,1fr)_auto_auto] gap-3">
        <Field label="Name" error={getFieldError("name")}>
          {(control) => (
            <Input
              {...control}
              // No autofocus for an install link: an Enter aimed at another window must not run the link's
              // command.
              autoFocus={!fromLink}
              value={draft.name}
              onChange={(name) => onChange({ ...draft, name })}
            />
          )}
        </Field>
        <SegmentedControl
          showLabel
          label="Scope"
          value={draft.layer}
          options={getLayerOptions(
            workspace === null ? "Open a workspace first, from the top of the sidebar" : undefined,
          )}
          onChange={(layer) => onChange({ ...draft, layer })}
        />
        <SegmentedControl
          showLabel
          label="Type"
          value={draft.target.kind}
          options={[
            { value: "local", label: "Local" },
            { value: "remote", label: "Remote" },
          ]}
          onChange={() => {
            setInactiveTarget(draft.target);
            onChange({ ...draft, target: inactiveTarget });
          }}
        />
      </div>
      <TargetFields
        target={draft.target}
        getFieldError={getFieldError}
        onChange={(target) => onChange({ ...draft, target })}
      />
    </DialogForm>
  );
}
