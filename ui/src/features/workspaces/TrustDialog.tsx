import { useMemo, useState } from "react";
import type { TrustReport } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { useUncachedCommandQuery } from "@/api/queries";
import { ScopeContext } from "@/api/scope";
import { Button } from "@/components/Button";
import { Collapsible } from "@/components/Collapsible";
import { Dialog, DialogForm } from "@/components/Dialog";
import { Diff } from "@/components/Diff";
import { ErrorNotice, Notice } from "@/components/Notice";
import { Subsection } from "@/components/Page";
import { QueryResult } from "@/components/States";
import { UntrustedText } from "@/components/Text";
import { useToast } from "@/components/Toasts";
import { getBaseName } from "@/lib/format";
import { useInputGuardElapsed } from "@/lib/useInputGuard";
import { TrustEffects } from "./TrustEffects";

type Props = { onTrusted?: (() => void) | undefined; onClose: () => void };

export function TrustDialog({ root, ...props }: Props & { root: string }) {
  const scope = useMemo(() => ({ workspace: root, profile: null }), [root]);
  return (
    <ScopeContext value={scope}>
      <TrustReportDialog {...props} />
    </ScopeContext>
  );
}

const TITLES = {
  untrusted: "Trust this workspace?",
  changed: "This workspace has changed",
  trusted: "This workspace is trusted",
};

function TrustReportDialog(props: Props) {
  const query = useUncachedCommandQuery("read_trust", {});
  return (
    <Dialog wide label={TITLES[query.data?.state ?? "untrusted"]} onClose={props.onClose}>
      <QueryResult query={query}>{(report) => <TrustForm report={report} {...props} />}</QueryResult>
    </Dialog>
  );
}

function TrustForm({ report, onTrusted, onClose }: Props & { report: TrustReport }) {
  const { root, state, digest, diff, notes_diff: notesDiff, file, problems } = report;
  const hasConfigChanges = diff.some(({ kind }) => kind === "added" || kind === "removed");
  const toast = useToast();
  const trust = useCommandMutation("trust_workspace");
  const canConfirm = useInputGuardElapsed(digest);
  const [firstDigest] = useState(digest);
  const onSuccess = () => {
    toast.show(`Trusted \`${getBaseName(root)}\``);
    onClose();
    onTrusted?.();
  };

  return (
    <DialogForm
      label="What it would do"
      onSubmit={() => trust.mutate({ digest }, { onSuccess })}
      footer={
        trust.error ? (
          <ErrorNotice error={trust.error} />
        ) : (
          digest !== firstDigest && (
            <Notice>The file changed while this was open. What it says now is shown.</Notice>
          )
        )
      }
      actions={
        state === "trusted" ? (
          <Button onClick={onClose}>Done</Button>
        ) : (
          <>
            <Button onClick={onClose}>Not now</Button>
            <Button type="submit" variant="primary" disabled={!canConfirm} busy={trust.isPending}>
              {state === "changed" ? "Trust the change" : "Trust"}
            </Button>
          </>
        )
      }
    >
      <div className="wrap-anywhere">
        <p className="mono font-semibold">
          <UntrustedText>{root}</UntrustedText>
        </p>
        <p className="mt-1 text-muted">
          {state === "changed" && "What you trusted stays in force until you trust this change."}
          {state === "untrusted" &&
            "Trust it only if you trust whoever wrote it. Its servers run as you, and your own servers will run inside this folder."}
          {state === "trusted" &&
            "This is what its config puts in force. Any change to it waits for your review."}
        </p>
      </div>
      {problems.map(({ message, line }, index) => (
        <ErrorNotice
          key={index}
          title={line === null ? "Its config has a problem" : `Its config has a problem on line ${line}`}
          error={{ message, fix: { kind: "edit-config", file, line } }}
        />
      ))}
      {state === "changed" && hasConfigChanges && (
        <Subsection title="What changed">
          <Diff label="What changed" lines={diff} />
        </Subsection>
      )}
      {notesDiff.length > 0 && (
        <Subsection title="Pinned notes, which every run is given">
          <Diff label="Pinned notes" lines={notesDiff} />
        </Subsection>
      )}
      {(state !== "changed" || hasConfigChanges) && <TrustEffects report={report} />}
      {state === "untrusted" && diff.length > 0 && (
        <Collapsible label="The whole file">
          <Diff label="The whole file" lines={diff} />
        </Collapsible>
      )}
    </DialogForm>
  );
}
