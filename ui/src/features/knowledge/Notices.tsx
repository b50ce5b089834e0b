import { useMutation } from "@tanstack/react-query";
import { Info, ShieldQuestion, TriangleAlert } from "lucide-react";
import { sendRequest } from "@/api/client";
import { useScope } from "@/api/scope";
import { Button } from "@/components/Button";
import { Collapsible } from "@/components/Collapsible";
import { FixButton } from "@/components/FixButton";
import { ServiceMessage } from "@/components/Text";
import { useToast } from "@/components/Toasts";
import { formatCodeList, formatCount } from "@/lib/format";

const BANNER_CLASSES = "flex shrink-0 gap-2 border-b bg-sunken px-3 py-1.5 text-sm";

export function UnreadableFilesNotice({ problems }: { problems: string[] }) {
  if (problems.length === 0) return null;
  return (
    <div className={BANNER_CLASSES}>
      <TriangleAlert className="mt-1.25" />
      <Collapsible label={`${formatCount(problems.length, "file")} cannot be read`}>
        <ul aria-label="Problems" tabIndex={0} className="max-h-24 overflow-y-auto wrap-anywhere">
          {problems.map((problem) => (
            <li key={problem}>
              <ServiceMessage>{problem}</ServiceMessage>
            </li>
          ))}
        </ul>
      </Collapsible>
    </div>
  );
}

export function UnreviewedNotes({ noteCount }: { noteCount: number }) {
  const { workspace } = useScope();
  if (noteCount === 0 || workspace === null) return null;
  return (
    <div className={`${BANNER_CLASSES} items-center`}>
      <ShieldQuestion className="text-ask" />
      <p className="min-w-0 flex-1">
        {formatCount(noteCount, "pinned note")} changed outside Postern. Runs get a change once you trust it.
      </p>
      <FixButton fix={{ kind: "trust-workspace", root: workspace }} />
    </div>
  );
}

export function UnsharedNotesNotice({ profiles }: { profiles: string[] }) {
  const scope = useScope();
  const toast = useToast();
  const share = useMutation({
    mutationFn: async () => {
      for (const name of profiles)
        await sendRequest(
          "change_profile",
          { name, changes: [{ kind: "add-group", group: "knowledge" }] },
          scope,
        );
    },
    onError: toast.showError,
  });
  if (profiles.length === 0) return null;
  return (
    <div className={`${BANNER_CLASSES} items-center text-muted`}>
      <Info />
      <p className="min-w-0 flex-1 wrap-anywhere">
        <ServiceMessage>{`Clients under ${formatCodeList(profiles)} cannot read the notes.`}</ServiceMessage>
      </p>
      <Button small busy={share.isPending} onClick={() => share.mutate()}>
        Let them read notes
      </Button>
    </div>
  );
}
