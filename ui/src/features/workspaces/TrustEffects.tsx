import { Globe, SquareTerminal } from "lucide-react";
import type { TrustReport, TrustServer } from "@/api/generated";
import { Badge } from "@/components/Badge";
import { DescriptionItem, DescriptionList } from "@/components/DescriptionList";
import { Subsection } from "@/components/Page";
import { Row, RowList } from "@/components/RowList";
import { EscapedText, UntrustedText } from "@/components/Text";

/** Shows the servers that a workspace's config would run, and the access that it would be granted. */
export function TrustEffects({ report: { servers, hosts, secrets, permissions } }: { report: TrustReport }) {
  return (
    <>
      <Subsection title="What it runs">
        {servers.length === 0 ? (
          <p className="text-muted">It has no server of its own.</p>
        ) : (
          <RowList label="What it runs">
            {servers.map((server) => (
              <ServerRow key={server.name} server={server} />
            ))}
          </RowList>
        )}
      </Subsection>
      <Subsection title="What it gets">
        <DescriptionList>
          <DescriptionItem name="Hosts">
            <LineList lines={hosts} />
          </DescriptionItem>
          <DescriptionItem name="Secrets">
            <LineList lines={secrets} />
          </DescriptionItem>
          <DescriptionItem name="Permissions">
            <LineList lines={permissions} />
          </DescriptionItem>
        </DescriptionList>
      </Subsection>
    </>
  );
}

function ServerRow({
  server: { name, remote, target, details, replaces_user, inherits },
}: {
  server: TrustServer;
}) {
  return (
    <Row
      icon={remote ? Globe : SquareTerminal}
      title={
        <span className="flex items-center gap-2">
          <UntrustedText>{name}</UntrustedText>
          {replaces_user && <Badge>Replaces your own</Badge>}
        </span>
      }
      detail={
        <>
          <p dir="ltr" className="mono text-ink">
            <EscapedText>{target}</EscapedText>
          </p>
          {details.length > 0 && <LineList lines={details} />}
          {inherits.length > 0 && (
            <>
              <p className="mt-1.5">It inherits from your profiles:</p>
              <LineList lines={inherits} />
            </>
          )}
        </>
      }
    />
  );
}

function LineList({ lines }: { lines: string[] }) {
  if (lines.length === 0) return <span className="text-muted">None</span>;
  return (
    <ul dir="ltr" className="mono leading-5">
      {lines.map((line, index) => (
        <li key={index}>
          <EscapedText>{line}</EscapedText>
        </li>
      ))}
    </ul>
  );
}
