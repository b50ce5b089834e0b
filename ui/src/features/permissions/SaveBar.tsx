import { useMutation } from "@tanstack/react-query";
import { History } from "lucide-react";
import { useState } from "react";
import { sendRequest } from "@/api/client";
import type { ProfileChange, ProfileDraft } from "@/api/generated";
import { queryClient } from "@/api/queries";
import { useScope } from "@/api/scope";
import { Button } from "@/components/Button";
import { FieldError } from "@/components/Form";
import { useToast } from "@/components/Toasts";
import { formatCount } from "@/lib/format";
import { formatShortcut, useShortcut } from "@/lib/shortcut";
import { ApplyToAllDialog } from "./ApplyToAllDialog";
import type { ProfileEdit } from "./drafts";
import { ReplayDialog } from "./ReplayDialog";
import { countChanges, getAdditions, isEquivalent, rebaseSpec } from "./spec";

type Props = {
  saved: ProfileDraft;
  edit: ProfileEdit;
  problem: string | null;
  onReplace: (edit: ProfileEdit | undefined) => void;
};

export function SaveBar({ saved, edit: { base, spec }, problem, onReplace }: Props) {
  const scope = useScope();
  const toast = useToast();
  const [dialog, setDialog] = useState<"replay" | "every" | null>(null);
  const close = () => setDialog(null);
  const draft = { ...saved, spec };

  const save = useMutation({
    mutationFn: async (changesForAllProfiles: ProfileChange[]) => {
      try {
        await sendRequest("save_profile", { draft, base }, scope);
        if (changesForAllProfiles.length > 0)
          await sendRequest("change_profile", { name: null, changes: changesForAllProfiles }, scope);
      } finally {
        // Wait for the refetch: the editor shows the saved profile again, and must not flash the old
        // version.
        await queryClient.invalidateQueries({ queryKey: ["read_profile"] });
      }
    },
    onSuccess: () => {
      onReplace(undefined);
      toast.show(`Saved \`${saved.name}\``);
    },
  });
  const isStale = !isEquivalent(base, saved.spec) && !save.isPending;
  const isSaveBlocked = isStale || problem !== null;
  const submit = (changesForAllProfiles: ProfileChange[] = []) => {
    close();
    if (!isSaveBlocked && !save.isPending) save.mutate(changesForAllProfiles);
  };
  useShortcut("s", submit);
  const merge = () => {
    save.reset();
    onReplace({ base: saved.spec, spec: rebaseSpec(base, spec, saved.spec) });
  };
  const addedChanges = saved.layer === "user" ? getAdditions(base, spec) : [];
  const error = problem ?? save.error?.message;

  return (
    <section
      aria-label="Unsaved changes"
      className="flex shrink-0 flex-col gap-2 border-t bg-sunken px-4 py-2.5"
    >
      {isStale ? (
        <div className="flex items-center justify-between gap-3">
          <FieldError>This profile was changed elsewhere while you edited it.</FieldError>
          <Button small onClick={merge}>
            Keep both changes
          </Button>
        </div>
      ) : (
        error && <FieldError>{error}</FieldError>
      )}
      <div className="flex items-center gap-2">
        <p role="status" className="flex-1 truncate text-muted">
          {formatCount(countChanges(base, spec), "change")}
          <span className="hidden @xl:inline"> not saved</span>
        </p>
        <Button variant="quiet" onClick={() => onReplace(undefined)}>
          Discard
        </Button>
        <Button
          icon={History}
          title="See what this would have done to past calls"
          disabled={problem !== null}
          onClick={() => setDialog("replay")}
        >
          Replay
        </Button>
        {addedChanges.length > 0 && (
          <Button disabled={isSaveBlocked} onClick={() => setDialog("every")}>
            Apply to all…
          </Button>
        )}
        <Button
          variant="primary"
          title={formatShortcut("s")}
          disabled={isSaveBlocked}
          busy={save.isPending}
          onClick={() => submit()}
        >
          Save
        </Button>
      </div>
      {dialog === "replay" && (
        <ReplayDialog draft={draft} onSave={isSaveBlocked ? null : submit} onClose={close} />
      )}
      {dialog === "every" && (
        <ApplyToAllDialog changes={addedChanges} onConfirm={() => submit(addedChanges)} onClose={close} />
      )}
    </section>
  );
}
