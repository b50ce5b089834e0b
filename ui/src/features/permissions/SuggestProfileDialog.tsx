import { useState } from "react";
import type { CallFilter } from "@/api/generated";
import { useUncachedCommandQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { Input } from "@/components/Input";
import { EmptyRowList } from "@/components/RowList";
import { QueryResult } from "@/components/States";
import { CallFilters } from "@/features/activity/CallFilters";
import { ChangeList } from "./ChangeList";
import { useCreateProfile } from "./profiles";
import { EMPTY_SPEC, getAdditions } from "./spec";

/** Suggests the narrowest profile that allows a client's recorded calls. */
export function SuggestProfileDialog({ onClose }: { onClose: () => void }) {
  const [filter, setFilter] = useState<CallFilter>({});
  const [customName, setCustomName] = useState<string | null>(null);
  const name = customName ?? filter.client?.toLowerCase().replaceAll(/\s+/g, "-") ?? "suggested";
  const suggestion = useUncachedCommandQuery("suggest_profile", { filter });
  const { create, error, isPending } = useCreateProfile(onClose);
  const spec = suggestion.data;
  const changes = spec ? getAdditions(EMPTY_SPEC, spec) : [];

  return (
    <Dialog wide label="Suggest a profile" onClose={onClose}>
      <DialogForm
        label="Suggestion"
        onSubmit={() => spec && create({ name, layer: "user", spec })}
        footer={
          changes.length > 0 && (
            <Field label="Name" error={error?.message}>
              {(control) => <Input {...control} value={name} onChange={setCustomName} />}
            </Field>
          )
        }
        actions={
          <>
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" variant="primary" disabled={changes.length === 0} busy={isPending}>
              Create profile
            </Button>
          </>
        }
      >
        <p className="text-muted">
          The narrowest profile that allows the calls that really ran, and denies everything else.
        </p>
        <CallFilters filterKeys={["client", "profile", "workspace"]} filter={filter} onChange={setFilter} />
        <QueryResult query={suggestion}>
          {() =>
            changes.length > 0 ? (
              <ChangeList changes={changes} />
            ) : (
              <EmptyRowList>
                No such call has run. Let a client work for a while, then come back.
              </EmptyRowList>
            )
          }
        </QueryResult>
      </DialogForm>
    </Dialog>
  );
}
