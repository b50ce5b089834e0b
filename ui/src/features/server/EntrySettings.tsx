import { useState } from "react";
import type { ServerDetails, ServerDraft } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { Form } from "@/components/Form";
import { ErrorNotice, Notice } from "@/components/Notice";
import { ScrollColumn, Section } from "@/components/Page";
import { QueryResult } from "@/components/States";
import { useToast } from "@/components/Toasts";
import { DraftPreview, useServerPreview } from "@/features/add-server/DraftPreview";
import { TARGET_FIELDS, TargetFields } from "@/features/add-server/TargetFields";
import { ServerSandbox } from "@/features/sandbox/ServerSandbox";
import { Account } from "@/features/sign-in/Account";
import { OptionFields } from "./OptionFields";
import { ServerAbout } from "./ServerAbout";

export function EntrySettings({ details }: { details: ServerDetails }) {
  return (
    <QueryResult query={useCommandQuery("read_server", { name: details.summary.name })}>
      {(entry) => <EntryForm entry={entry} details={details} />}
    </QueryResult>
  );
}

const isSameDraft = (a: ServerDraft, b: ServerDraft) => JSON.stringify(a) === JSON.stringify(b);

function EntryForm({ entry, details }: { entry: ServerDraft; details: ServerDetails }) {
  const toast = useToast();
  const save = useCommandMutation("save_server");
  // Null until the first edit, so that the form tracks the file. `base` is the entry when editing started.
  const [edit, setEdit] = useState<{ base: ServerDraft; draft: ServerDraft } | null>(null);
  const { base, draft } = edit ?? { base: entry, draft: entry };
  const [discardCount, setDiscardCount] = useState(0);
  const preview = useServerPreview(draft);
  const error = edit && (preview.error ?? save.error);
  const updateDraft = (patch: Partial<ServerDraft>) => setEdit({ base, draft: { ...draft, ...patch } });

  const discard = () => {
    save.reset();
    setEdit(null);
    setDiscardCount(discardCount + 1);
  };
  const onSuccess = () => {
    discard();
    toast.show("Saved");
  };
  const submit = () => {
    // `enabled` is controlled by the switch in the header, so keep its saved value.
    const options = { ...draft.options, enabled: entry.options.enabled };
    if (edit) save.mutate({ draft: { ...draft, options }, replace: true }, { onSuccess });
  };

  return (
    <Form className="flex min-h-0 flex-1 flex-col" onSubmit={submit}>
      <ScrollColumn>
        {details.summary.remote && <Account name={entry.name} />}
        {/* Some fields keep their text in local state, so a new key is needed to reset them. */}
        <div key={JSON.stringify([discardCount, base])} className="contents">
          <Section title="Connection">
            <TargetFields
              target={draft.target}
              getFieldError={(field) => (error?.field === field ? error.message : undefined)}
              onChange={(target) => updateDraft({ target })}
            />
          </Section>
          {draft.target.kind === "local" && (
            <ServerSandbox options={draft.options} onChange={(options) => updateDraft({ options })} />
          )}
          <Section title="Options">
            <OptionFields
              options={draft.options}
              isLocal={draft.target.kind === "local"}
              onChange={(options) => updateDraft({ options })}
            />
          </Section>
        </div>
        <ServerAbout details={details} />
      </ScrollColumn>
      {edit && (
        <div className="flex shrink-0 flex-col gap-2 border-t bg-sunken px-4 py-3">
          {!isSameDraft(base, entry) && !save.isPending && (
            <Notice>
              This entry was changed elsewhere while you edited it. Saving replaces that change.
            </Notice>
          )}
          {error && !TARGET_FIELDS.includes(error.field ?? "") && <ErrorNotice error={error} />}
          <div className="flex items-end gap-2">
            <div className="me-4 min-w-0 flex-1">
              {preview.data && (
                <DraftPreview preview={preview.data} isRemote={draft.target.kind === "remote"} />
              )}
            </div>
            <Button onClick={discard}>Discard</Button>
            <Button type="submit" variant="primary" busy={save.isPending}>
              Save
            </Button>
          </div>
        </div>
      )}
    </Form>
  );
}
