import { ExternalLink, Package } from "lucide-react";
import { useOpenLink } from "@/api/desktop";
import type { FormSource, ServerDraft, ServerForm } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { useUncachedCommandQuery } from "@/api/queries";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { Select } from "@/components/Input";
import { ErrorNotice, Notice } from "@/components/Notice";
import { QueryResult } from "@/components/States";
import { UntrustedParagraph, UntrustedText } from "@/components/Text";
import type { FormOrigin } from "@/features/add-server/wizardSteps";
import { formatList } from "@/lib/format";
import { SettingField } from "./SettingField";

export type FormAnswers = { launchOptionIndex: number; values: Map<string, string[]> };
export const EMPTY_ANSWERS: FormAnswers = { launchOptionIndex: 0, values: new Map() };

type Props = {
  origin: FormOrigin;
  answers: FormAnswers;
  onChange: (answers: FormAnswers) => void;
  onBack: () => void;
  onDraft: (draft: ServerDraft) => void;
};

/** The settings that a catalog entry or a bundle asks for. */
export function FormStep({
  origin,
  answers: { launchOptionIndex, values },
  onChange,
  onBack,
  onDraft,
}: Props) {
  const entry = origin.kind === "catalog" ? origin.entry : null;
  const source: FormSource =
    origin.kind === "bundle" ? origin : { kind: "catalog", name: origin.entry.name, way: launchOptionIndex };
  const query = useUncachedCommandQuery("read_form", { source });
  const fillForm = useCommandMutation("fill_form");
  const submit = () =>
    fillForm.mutate({ source, answers: Object.fromEntries(values) }, { onSuccess: onDraft });
  const handleChange = (answers: FormAnswers) => {
    fillForm.reset();
    onChange(answers);
  };
  const metadata = entry ?? query.data;

  return (
    <DialogForm
      onSubmit={submit}
      actions={
        <>
          <Button className="me-auto" onClick={onBack}>
            Back
          </Button>
          <Button type="submit" variant="primary" busy={fillForm.isPending} disabled={!query.data}>
            Continue
          </Button>
        </>
      }
    >
      {metadata && (
        <ServerHeader
          {...metadata}
          name={entry?.built_in ? null : (entry?.name ?? null)}
          link={entry?.link ?? null}
        />
      )}
      {entry?.deprecated && <Notice>Its publisher has marked it as deprecated.</Notice>}
      {entry && entry.ways.length > 1 && (
        <Field label="How to run it">
          {(control) => (
            <Select
              {...control}
              value={String(launchOptionIndex)}
              onChange={(next) => handleChange({ ...EMPTY_ANSWERS, launchOptionIndex: Number(next) })}
            >
              {entry.ways.map((label, index) => (
                <option key={index} value={index}>
                  {label}
                </option>
              ))}
            </Select>
          )}
        </Field>
      )}
      <QueryResult query={query}>
        {({ needs, fields }) => (
          <>
            {needs.length > 0 && (
              <Notice>
                It needs <UntrustedText>{formatList(needs)}</UntrustedText> on this machine.
              </Notice>
            )}
            {fillForm.error && !fields.some(({ key }) => key === fillForm.error.field) && (
              <ErrorNotice error={fillForm.error} />
            )}
            {fields.length === 0 && (
              <p className="text-muted">It has no settings. Next you see exactly what it sets up.</p>
            )}
            {fields.map((field, index) => (
              <SettingField
                key={field.key}
                field={field}
                autoFocus={index === 0}
                values={values.get(field.key) ?? field.default}
                error={fillForm.error?.field === field.key ? fillForm.error.message : undefined}
                onChange={(next) =>
                  handleChange({ launchOptionIndex, values: new Map(values).set(field.key, next) })
                }
              />
            ))}
          </>
        )}
      </QueryResult>
    </DialogForm>
  );
}

type ServerHeaderProps = Pick<ServerForm, "title" | "description" | "version"> & {
  name: string | null;
  link: string | null;
};

function ServerHeader({ title, description, version, name, link }: ServerHeaderProps) {
  const openLink = useOpenLink();
  return (
    <div className="flex items-start gap-3 border-b pb-3.5">
      <div className="flex size-9 shrink-0 items-center justify-center rounded-md border bg-sunken text-muted">
        <Package className="size-4.5" strokeWidth={1.75} />
      </div>
      <div className="min-w-0 flex-1">
        <h3 className="flex items-center gap-2 text-lg font-semibold wrap-anywhere">
          <UntrustedText>{title}</UntrustedText>
          {version && (
            <Badge>
              <UntrustedText>{version}</UntrustedText>
            </Badge>
          )}
        </h3>
        {name && (
          <p className="font-mono text-xs wrap-anywhere text-muted">
            <UntrustedText>{name}</UntrustedText>
          </p>
        )}
        <UntrustedParagraph>{description}</UntrustedParagraph>
      </div>
      {link && (
        <Button small variant="quiet" icon={ExternalLink} title={link} onClick={() => openLink(link)}>
          Website
        </Button>
      )}
    </div>
  );
}
