import { Globe, KeyRound, TriangleAlert } from "lucide-react";
import type { ServerDraft, ServerPreview } from "@/api/generated";
import { useLiveCommandQuery } from "@/api/queries";
import { IconMessage } from "@/components/IconMessage";
import { EscapedText } from "@/components/Text";
import { formatCodeList } from "@/lib/format";

export const useServerPreview = (draft: ServerDraft) => useLiveCommandQuery("preview_server", { draft });

/** Shows exactly what saving the draft would configure. */
export function DraftPreview({ preview, isRemote }: { preview: ServerPreview; isRemote: boolean }) {
  return (
    <div className="flex flex-col gap-2">
      <div
        role="group"
        aria-label="What will be set up"
        tabIndex={0}
        className="flex max-h-[22vh] flex-col gap-1 overflow-y-auto text-sm text-muted"
      >
        <p title={`Saved in ${preview.file}`}>{isRemote ? "Postern will connect to" : "Postern will run"}</p>
        <ServerEffects preview={preview} />
      </div>
      <SecretAccessWarning preview={preview} />
    </div>
  );
}

/** Shows the command or URL, its details, and the secrets stored and host granted for it. */
export function ServerEffects({
  preview: { target, details, secrets, unset_secrets, host },
}: {
  preview: ServerPreview;
}) {
  return (
    <>
      <div dir="ltr" className="wrap-anywhere whitespace-pre-wrap">
        <code className="block mono text-ink">
          <EscapedText>{target}</EscapedText>
        </code>
        {details.map((line, index) => (
          <code key={index} className="block font-mono text-xs">
            <EscapedText>{line}</EscapedText>
          </code>
        ))}
      </div>
      {secrets.length > 0 && (
        <IconMessage
          icon={KeyRound}
        >{`Kept in the secret store, not the config: ${formatCodeList(secrets)}`}</IconMessage>
      )}
      {unset_secrets.length > 0 && (
        <IconMessage
          icon={TriangleAlert}
        >{`It cannot start until you set ${formatCodeList(unset_secrets)}`}</IconMessage>
      )}
      {host && <IconMessage icon={Globe}>{`This lets servers be reached at \`${host}\``}</IconMessage>}
    </>
  );
}

/**
 * An untrusted link or file can reference the user's secrets, so this warning stays outside the scrolling
 * area.
 */
export function SecretAccessWarning({ preview: { reads_secrets: names } }: { preview: ServerPreview }) {
  if (names.length === 0) return null;
  return (
    <div
      role="note"
      className="rounded-md border border-ink bg-raised px-2 py-1.5 text-sm font-semibold text-ink"
    >
      <IconMessage icon={TriangleAlert}>
        {`This server gets your stored ${names.length > 1 ? "secrets" : "secret"} ${formatCodeList(names)}`}
      </IconMessage>
    </div>
  );
}
