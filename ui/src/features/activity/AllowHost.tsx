import { Check, Globe } from "lucide-react";
import type { CallSummary } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { Button } from "@/components/Button";
import { ErrorNotice } from "@/components/Notice";
import { Row, RowList } from "@/components/RowList";
import { ServiceMessage, UntrustedText } from "@/components/Text";
import type { BlockedHost } from "./blockedHost";

export function AllowHost({ call, blocked: { host, server } }: { call: CallSummary; blocked: BlockedHost }) {
  const allowMutation = useCommandMutation("allow_blocked_host");
  const grantee = server === null ? `profile \`${call.profile}\`` : `server \`${server}\``;
  return (
    <>
      <RowList label="Blocked host">
        <Row
          icon={Globe}
          title={<UntrustedText>{host}</UntrustedText>}
          detail={
            <span role="status">
              <ServiceMessage>{`${allowMutation.isSuccess ? "Granted" : "Allow grants it"} to ${grantee}.`}</ServiceMessage>
            </span>
          }
        >
          <Button
            small
            icon={allowMutation.isSuccess ? Check : undefined}
            busy={allowMutation.isPending}
            disabled={allowMutation.isSuccess}
            onClick={() => allowMutation.mutate({ call: call.id })}
          >
            {allowMutation.isSuccess ? "Allowed" : "Allow"}
          </Button>
        </Row>
      </RowList>
      {allowMutation.error && <ErrorNotice error={allowMutation.error} />}
    </>
  );
}
