import { KeyRound, Lock, LogIn, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import type { SecretSummary } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { Button, IconButton } from "@/components/Button";
import { ConfirmDialog } from "@/components/Dialog";
import { Section } from "@/components/Page";
import { EmptyRowList, Row, RowList } from "@/components/RowList";
import { QueryResult } from "@/components/States";
import { ServiceMessage, UntrustedText } from "@/components/Text";

const STORE_DESCRIPTIONS = {
  keyring: "Encrypted under a key in the system’s keyring.",
  file: "Encrypted under a key in a file that only you can read.",
};

const BACKUP_KEY = "backups/key";

function describeUsage({ name, used_by, managed, sign_in }: SecretSummary): string {
  if (sign_in !== null) return "Its OAuth tokens, which Postern stores and renews";
  if (name === BACKUP_KEY) return "Encrypts the backups of clients’ files, which Disconnect needs";
  if (managed) return "Made by Postern for its own use";
  return used_by.length > 0 ? `Used by ${used_by.join(", ")}` : "Not used";
}

const getSecretTitle = ({ name, sign_in }: SecretSummary) =>
  sign_in === null ? name : `Sign-in to ${sign_in}`;

const getRemovalWarning = (secret: SecretSummary) =>
  secret.sign_in === null
    ? `The value of \`${secret.name}\` is erased, which cannot be undone. ${describeUsage(secret)}.`
    : `The tokens are erased, and \`${secret.sign_in}\` needs a new sign-in. To have its provider revoke them too, use Sign out in the server’s settings.`;

function getSecretIcon(secret: SecretSummary) {
  if (secret.sign_in !== null) return LogIn;
  return secret.managed ? Lock : KeyRound;
}

export function Secrets() {
  const { openOverlay } = useNavigation();
  const sendCommand = useSendCommand();
  const query = useCommandQuery("list_secrets", {});
  const [secretToRemove, setSecretToRemove] = useState<SecretSummary | null>(null);

  return (
    <Section
      title="Secrets"
      hint={query.data && STORE_DESCRIPTIONS[query.data.store]}
      actions={
        <Button icon={Plus} onClick={() => openOverlay({ kind: "secret" })}>
          Add secret
        </Button>
      }
    >
      <QueryResult query={query}>
        {({ secrets }) =>
          secrets.length === 0 ? (
            <EmptyRowList>
              No secrets. A token or password given to a server is moved here by itself.
            </EmptyRowList>
          ) : (
            <RowList label="Secrets">
              {secrets.map((secret) => (
                <Row
                  key={secret.name}
                  icon={getSecretIcon(secret)}
                  title={<UntrustedText>{getSecretTitle(secret)}</UntrustedText>}
                  detail={<UntrustedText>{describeUsage(secret)}</UntrustedText>}
                >
                  {!secret.managed && (
                    <Button
                      small
                      aria-label={`Replace ${secret.name}`}
                      onClick={() => openOverlay({ kind: "secret", name: secret.name })}
                    >
                      Replace
                    </Button>
                  )}
                  <IconButton
                    icon={Trash2}
                    label={`Remove ${getSecretTitle(secret)}`}
                    onClick={() => setSecretToRemove(secret)}
                  />
                </Row>
              ))}
            </RowList>
          )
        }
      </QueryResult>
      {secretToRemove && (
        <ConfirmDialog
          label="Remove this secret?"
          confirmLabel="Remove"
          onConfirm={() => sendCommand("remove_secret", { name: secretToRemove.name })}
          onClose={() => setSecretToRemove(null)}
        >
          <ServiceMessage>{getRemovalWarning(secretToRemove)}</ServiceMessage>
        </ConfirmDialog>
      )}
    </Section>
  );
}
