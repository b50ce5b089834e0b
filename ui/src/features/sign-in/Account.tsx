import { LogIn, LogOut } from "lucide-react";
import type { SignedOut, SignInSummary } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { DescriptionItem, DescriptionList } from "@/components/DescriptionList";
import { ErrorNotice } from "@/components/Notice";
import { Section } from "@/components/Page";
import { UntrustedText } from "@/components/Text";
import { useToast } from "@/components/Toasts";
import { formatDateTime } from "@/lib/format";

function describeSignInStatus({ status, needed, expires, renews }: SignInSummary): string {
  if (status === "signed-out") {
    return needed
      ? "Signed out. The server needs a sign-in."
      : "Signed out. The server has not asked for one.";
  }
  if (status === "expired") return renews ? "Expired. It is renewed on the next call." : "Expired";
  if (renews) return "Signed in, and renewed by itself";
  return expires === null ? "Signed in" : `Signed in until ${formatDateTime(expires)}`;
}

function describeSignOut({ revoked, problem }: SignedOut): string {
  if (revoked) return "Signed out. The provider has revoked the tokens.";
  return problem ? `Signed out here, but the provider could not be told: ${problem}` : "Signed out";
}

/** The OAuth status of a remote server. Renders nothing if the server does not support sign-in. */
export function Account({ name }: { name: string }) {
  const { openOverlay } = useNavigation();
  const toast = useToast();
  const query = useCommandQuery("list_sign_ins", {});
  const signOut = useCommandMutation("sign_out");
  const account = query.data?.find((candidate) => candidate.name === name);
  if (query.error) return <ErrorNotice error={query.error} onRetry={() => void query.refetch()} />;
  if (!account) return null;

  const hasTokens = account.status !== "signed-out";
  const handleSignOut = () =>
    signOut.mutate({ name }, { onSuccess: (reply) => toast.show(describeSignOut(reply)) });
  return (
    <Section
      title="Sign-in"
      hint={describeSignInStatus(account)}
      actions={
        <>
          {hasTokens && (
            <Button variant="quiet" icon={LogOut} busy={signOut.isPending} onClick={handleSignOut}>
              Sign out
            </Button>
          )}
          <Button icon={LogIn} onClick={() => openOverlay({ kind: "sign-in", server: name })}>
            {hasTokens ? "Sign in again" : "Sign in"}
          </Button>
        </>
      }
    >
      {signOut.error && <ErrorNotice error={signOut.error} onRetry={handleSignOut} />}
      {hasTokens && (
        <div className="rounded-lg border px-3 py-2.5">
          <DescriptionList>
            <DescriptionItem name="Provider">
              <UntrustedText>{account.issuer ?? "Unknown"}</UntrustedText>
            </DescriptionItem>
            <DescriptionItem name="Scopes">
              <div className="flex min-h-5 flex-wrap items-center gap-1">
                {account.scopes.length === 0 && "The provider’s default"}
                {account.scopes.map((scope) => (
                  <Badge key={scope} title={scope}>
                    <UntrustedText>{scope}</UntrustedText>
                  </Badge>
                ))}
              </div>
            </DescriptionItem>
          </DescriptionList>
        </div>
      )}
    </Section>
  );
}
