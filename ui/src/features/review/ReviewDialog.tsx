import { CircleCheck } from "lucide-react";
import { useState } from "react";
import type { ChangeKind, ToolChange } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { useUncachedCommandQuery } from "@/api/queries";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { Diff } from "@/components/Diff";
import { ErrorNotice } from "@/components/Notice";
import { EmptyState, QueryResult } from "@/components/States";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { useToast } from "@/components/Toasts";
import { formatCount } from "@/lib/format";
import { useInputGuardElapsed } from "@/lib/useInputGuard";

const CHANGE_KIND_LABELS: Record<ChangeKind, [label: string, effectUntilAccepted: string]> = {
  new: ["New", "Hidden from clients until you accept it."],
  changed: ["Changed", "Its schema or annotations changed. No call runs without asking until you accept it."],
  reworded: ["Reworded", "Clients see the old wording until you accept it."],
};
const PAGE_SIZE = 50;

type Props = { name: string; onClose: () => void };

/** Shows the tools of a server that differ from their pinned definitions. */
export function ReviewDialog({ name, onClose }: Props) {
  return (
    <Dialog wide label="Review changed tools" onClose={onClose}>
      <QueryResult query={useUncachedCommandQuery("list_changes", { name })}>
        {(changes) =>
          changes.length === 0 ? (
            <EmptyState icon={CircleCheck} title="Nothing to review" hint="Every tool is as you accepted it.">
              <Button autoFocus onClick={onClose}>
                Done
              </Button>
            </EmptyState>
          ) : (
            <ToolChangesForm name={name} changes={changes} onClose={onClose} />
          )
        }
      </QueryResult>
    </Dialog>
  );
}

function ToolChangesForm({ name, changes, onClose }: Props & { changes: ToolChange[] }) {
  const toast = useToast();
  const accept = useCommandMutation("accept_changes");
  const [visibleCount, setVisibleCount] = useState(PAGE_SIZE);
  const digests = changes.map((change) => change.digest);
  const canConfirm = useInputGuardElapsed(digests.join());
  const onSuccess = () => {
    toast.show(`Accepted ${formatCount(digests.length, "change")}`);
    onClose();
  };

  return (
    <DialogForm
      label="Changes"
      onSubmit={() => accept.mutate({ name, digests }, { onSuccess })}
      footer={accept.error && <ErrorNotice error={accept.error} />}
      actions={
        <>
          <Button onClick={onClose}>Not now</Button>
          <Button type="submit" variant="primary" disabled={!canConfirm} busy={accept.isPending}>
            {changes.length === 1 ? "Accept" : `Accept all ${changes.length}`}
          </Button>
        </>
      }
    >
      <p className="wrap-anywhere text-muted">
        <ServiceMessage>{`\`${name}\` has changed its tools, prompts or instructions. Agents follow what a description says, so read each as an instruction.`}</ServiceMessage>
      </p>
      {changes.slice(0, visibleCount).map(({ id, kind, diff, digest }) => (
        <div key={id} className="flex flex-col gap-2 border-t pt-3.5">
          <div className="flex items-center gap-2">
            <div className="min-w-0 flex-1 wrap-anywhere">
              <h3 className="flex items-center gap-2">
                <span className="mono font-semibold">
                  <UntrustedText>{id}</UntrustedText>
                </span>
                <Badge>{CHANGE_KIND_LABELS[kind][0]}</Badge>
              </h3>
              <p className="text-sm text-muted">{CHANGE_KIND_LABELS[kind][1]}</p>
            </div>
            {changes.length > 1 && (
              <Button
                small
                aria-label={`Accept ${id}`}
                disabled={!canConfirm}
                onClick={() => accept.mutate({ name, digests: [digest] })}
              >
                Accept
              </Button>
            )}
          </div>
          <Diff label={`Changes to ${id}`} lines={diff} />
        </div>
      ))}
      {changes.length > visibleCount && (
        <Button onClick={() => setVisibleCount(visibleCount + PAGE_SIZE)}>
          {formatCount(changes.length - visibleCount, "more change")}
        </Button>
      )}
    </DialogForm>
  );
}
