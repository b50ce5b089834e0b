import { Clock } from "lucide-react";
import type { Approval } from "@/api/generated";
import { useUncachedCommandQuery } from "@/api/queries";
import { Collapsible } from "@/components/Collapsible";
import { DescriptionItem, DescriptionList } from "@/components/DescriptionList";
import { QueryResult } from "@/components/States";
import { ServiceMessage, UntrustedParagraph, UntrustedText } from "@/components/Text";
import { formatDateTime, getBaseName } from "@/lib/format";
import { ApprovalActions } from "./ApprovalActions";
import { Arguments } from "./Arguments";
import { Countdown } from "./Countdown";

type Props = { approval: Approval; missed?: boolean };

/**
 * A call that awaits approval, with its actions. It fills its parent's height and can be used on any screen.
 */
export function ApprovalCard(props: Props) {
  // The key resets the note, the selection and the input guard for each call.
  return <ApprovalCardContent key={`${props.approval.id} ${String(props.missed)}`} {...props} />;
}

function ApprovalCardContent({ approval, missed = false }: Props) {
  const { id, client, tool, workspace, profile, reason, at } = approval;
  const query = useUncachedCommandQuery("describe_approval", { id });
  return (
    <article aria-label="Approval" className="flex min-h-0 min-w-0 flex-1 flex-col">
      <div className="shrink-0 border-b px-4 py-3">
        <div className="flex items-center justify-between gap-3">
          <p className="flex min-w-0 gap-1 whitespace-nowrap text-muted">
            <strong title={client} className="truncate font-semibold text-ink">
              <UntrustedText>{client}</UntrustedText>
            </strong>
            {missed ? "asked to run" : "asks to run"}
          </p>
          {missed ? (
            <span className="flex shrink-0 items-center gap-1.5 text-sm text-muted">
              <Clock /> Missed · {formatDateTime(at)}
            </span>
          ) : (
            <Countdown approval={approval} />
          )}
        </div>
        <h2 className="mt-0.5 max-h-24 overflow-y-auto font-mono text-lg font-semibold wrap-anywhere">
          <UntrustedText>{tool}</UntrustedText>
        </h2>
        {workspace !== null && (
          <p title={workspace} className="truncate text-sm text-muted">
            in <UntrustedText>{getBaseName(workspace)}</UntrustedText>
          </p>
        )}
      </div>
      <div
        role="group"
        aria-label="The call"
        tabIndex={0}
        className="flex min-h-0 flex-1 flex-col gap-3 overflow-y-auto px-4 py-3 ring-inside *:shrink-0"
      >
        <p title="Why it asks" className="text-sm wrap-anywhere text-muted">
          <ServiceMessage>{reason}</ServiceMessage>
        </p>
        {/* The arguments come first, so that a small window shows them without scrolling. */}
        <QueryResult query={query}>{(details) => <Arguments details={details} />}</QueryResult>
        <div className="border-t pt-3 text-sm">
          <DescriptionList>
            <DescriptionItem name="Workspace">
              {workspace === null ? "None" : <UntrustedText>{workspace}</UntrustedText>}
            </DescriptionItem>
            <DescriptionItem name="Profile">
              <UntrustedText>{profile}</UntrustedText>
            </DescriptionItem>
          </DescriptionList>
        </div>
        {query.data?.description && (
          <Collapsible label="What the server says of this tool">
            <UntrustedParagraph>{query.data.description}</UntrustedParagraph>
          </Collapsible>
        )}
      </div>
      <ApprovalActions
        id={id}
        profile={profile}
        missed={missed}
        asksEveryTime={approval.every_time}
        offers={query.error ? undefined : query.data?.offers}
      />
    </article>
  );
}
