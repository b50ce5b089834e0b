import { useState } from "react";
import type { AuditSummary } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { Input } from "@/components/Input";
import { ErrorNotice } from "@/components/Notice";
import { QueryResult } from "@/components/States";
import { formatCount, formatDate, formatNumber } from "@/lib/format";

/** The retention limit is in decimal megabytes (10^6 bytes). */
const formatMegabytes = (byteCount: number) => `${formatNumber(Math.ceil(byteCount / 1e6))} MB`;

export function RetentionSummary() {
  const { openOverlay } = useNavigation();
  const summary = useCommandQuery("summarize_audit", {}).data;
  return (
    <div className="flex h-8 shrink-0 items-center gap-2 border-t ps-4 pe-2 text-sm text-muted">
      {summary && (
        <p className="truncate">
          {formatCount(summary.calls, "call")} kept, each for {formatCount(summary.keep_days, "day")} ·{" "}
          {formatMegabytes(summary.bytes)} of {formatNumber(summary.max_mb)} MB
        </p>
      )}
      <Button small variant="quiet" className="ms-auto" onClick={() => openOverlay({ kind: "retention" })}>
        Retention…
      </Button>
    </div>
  );
}

export function RetentionDialog({ onClose }: { onClose: () => void }) {
  return (
    <Dialog label="Retention" onClose={onClose}>
      <QueryResult query={useCommandQuery("summarize_audit", {})}>
        {(summary) => <RetentionForm summary={summary} onClose={onClose} />}
      </QueryResult>
    </Dialog>
  );
}

function RetentionForm({ summary, onClose }: { summary: AuditSummary; onClose: () => void }) {
  const save = useCommandMutation("set_retention");
  const [days, setDays] = useState(String(summary.keep_days));
  const [maxMegabytes, setMaxMegabytes] = useState(String(summary.max_mb));
  const getValidationError = (text: string) =>
    /^[1-9]\d{0,8}$/.test(text) ? undefined : "Enter a whole number above 0.";
  const isValid = !getValidationError(days) && !getValidationError(maxMegabytes);
  return (
    <DialogForm
      onSubmit={() =>
        save.mutate({ keep_days: Number(days), max_mb: Number(maxMegabytes) }, { onSuccess: onClose })
      }
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={!isValid} busy={save.isPending}>
            Save
          </Button>
        </>
      }
    >
      {save.error && <ErrorNotice error={save.error} />}
      <div className="grid grid-cols-2 gap-3">
        <Field
          label="Keep calls for"
          note="days"
          hint={summary.oldest !== null && `The oldest is from ${formatDate(summary.oldest)}.`}
          error={getValidationError(days)}
        >
          {(control) => (
            <Input {...control} data-autofocus inputMode="numeric" value={days} onChange={setDays} />
          )}
        </Field>
        <Field
          label="Use at most"
          note="MB"
          hint={`They now take ${formatMegabytes(summary.bytes)}.`}
          error={getValidationError(maxMegabytes)}
        >
          {(control) => (
            <Input {...control} inputMode="numeric" value={maxMegabytes} onChange={setMaxMegabytes} />
          )}
        </Field>
      </div>
      <p className="text-muted">Past either limit the oldest calls are deleted, at once and for good.</p>
    </DialogForm>
  );
}
