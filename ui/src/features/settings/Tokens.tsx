import { Plus, Ticket } from "lucide-react";
import { useState } from "react";
import { useSendCommand } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { CodeBlock } from "@/components/CodeBlock";
import { ConfirmDialog } from "@/components/Dialog";
import { ErrorNotice } from "@/components/Notice";
import { Section } from "@/components/Page";
import { EmptyRowList, Row, RowList } from "@/components/RowList";
import { QueryResult } from "@/components/States";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import { formatDate } from "@/lib/format";

export function Tokens() {
  const { openOverlay } = useNavigation();
  const sendCommand = useSendCommand();
  const query = useCommandQuery("list_tokens", {});
  const status = useCommandQuery("status", {}).data;
  const file = useCommandQuery("check_config", {}).data?.files[0];
  const [tokenToRevoke, setTokenToRevoke] = useState<string | null>(null);

  return (
    <>
      <Section
        title="Tokens"
        hint="For clients that connect by URL instead of starting a command."
        actions={
          <Button icon={Plus} onClick={() => openOverlay({ kind: "token" })}>
            Create token
          </Button>
        }
      >
        {status?.http_problem && (
          <ErrorNotice
            title="The HTTP endpoint is not listening"
            error={{
              message: status.http_problem,
              fix: file ? { kind: "edit-config", file, line: null } : null,
            }}
          />
        )}
        <QueryResult query={query}>
          {(tokens) =>
            tokens.length === 0 ? (
              <EmptyRowList>No tokens. Postern listens on no port until there is one.</EmptyRowList>
            ) : (
              <RowList label="Tokens">
                {tokens.map(({ name, profile, workspace, discovery, created }) => (
                  <Row
                    key={name}
                    icon={Ticket}
                    title={<UntrustedText>{name}</UntrustedText>}
                    detail={
                      <UntrustedText>
                        {[`Profile ${profile}`, workspace, `created ${formatDate(created)}`]
                          .filter(Boolean)
                          .join(" · ")}
                      </UntrustedText>
                    }
                  >
                    {discovery && <Badge>Discovery only</Badge>}
                    <Button small aria-label={`Revoke ${name}`} onClick={() => setTokenToRevoke(name)}>
                      Revoke
                    </Button>
                  </Row>
                ))}
              </RowList>
            )
          }
        </QueryResult>
      </Section>
      {status?.url && (
        <Section title="Endpoint" hint="Reachable from this machine only.">
          <CodeBlock label="Endpoint">{status.url}</CodeBlock>
        </Section>
      )}
      {tokenToRevoke !== null && (
        <ConfirmDialog
          label="Revoke this token?"
          confirmLabel="Revoke"
          onConfirm={() => sendCommand("revoke_token", { name: tokenToRevoke })}
          onClose={() => setTokenToRevoke(null)}
        >
          <ServiceMessage>{`Clients that use \`${tokenToRevoke}\` lose access at once. This cannot be undone.`}</ServiceMessage>
        </ConfirmDialog>
      )}
    </>
  );
}
