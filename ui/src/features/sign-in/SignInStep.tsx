import { useMutation } from "@tanstack/react-query";
import { ExternalLink, LoaderCircle } from "lucide-react";
import { useEffect, useState } from "react";
import { openLink } from "@/api/client";
import { useCommandMutation, useStreamingCommand } from "@/api/mutations";
import { Button, IconButton } from "@/components/Button";
import { Collapsible } from "@/components/Collapsible";
import { CopyButton } from "@/components/CopyButton";
import { DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { Input } from "@/components/Input";
import { ErrorNotice } from "@/components/Notice";
import { EscapedText, UntrustedText } from "@/components/Text";
import { useOnMount } from "@/lib/useOnMount";

type Props = { name: string; onSignedIn: () => void; onCancel: () => void };

/** Starts an OAuth sign-in and waits for the browser's redirect. */
export function SignInStep({ name, onSignedIn, onCancel }: Props) {
  const signIn = useStreamingCommand("sign_in");
  const finish = useCommandMutation("finish_sign_in");
  const browser = useMutation({ mutationFn: openLink });
  const [redirectUrl, setRedirectUrl] = useState("");
  const { browserUrl } = signIn;
  const { mutate: openInBrowser } = browser;

  const startSignIn = () => {
    finish.reset();
    browser.reset();
    setRedirectUrl("");
    signIn.mutate({ name }, { onSuccess: onSignedIn });
  };
  useOnMount(startSignIn);
  useEffect(() => {
    if (browserUrl !== null) openInBrowser(browserUrl);
  }, [browserUrl, openInBrowser]);

  const cancelButton = (
    <Button autoFocus data-autofocus onClick={onCancel}>
      Cancel
    </Button>
  );
  if (signIn.error) {
    return (
      <DialogForm onSubmit={startSignIn} actions={cancelButton}>
        <ErrorNotice title="You are not signed in" error={signIn.error} onRetry={startSignIn} />
      </DialogForm>
    );
  }
  return (
    <DialogForm onSubmit={() => finish.mutate({ url: redirectUrl })} actions={cancelButton}>
      <div role="status" className="flex gap-2.5">
        <LoaderCircle className="mt-0.5 size-4.5 animate-spin text-accent-ink" />
        <div className="min-w-0 wrap-anywhere">
          <h3 className="text-lg font-semibold">
            {browserUrl === null ? "Finding the sign-in page" : "Waiting for your browser"}
          </h3>
          <p className="text-muted">
            Sign in to <UntrustedText>{name}</UntrustedText> there. Once is enough for every client.
          </p>
        </div>
      </div>
      {browserUrl !== null && (
        <>
          {browser.error && (
            <ErrorNotice
              title="No browser opened. Copy the link into one."
              error={{ message: browser.error.message }}
            />
          )}
          <div className="flex items-center gap-0.5 rounded-md border bg-sunken py-1 ps-3 pe-1">
            <p dir="ltr" className="me-2 min-w-0 flex-1 truncate mono text-muted">
              <EscapedText>{browserUrl}</EscapedText>
            </p>
            <CopyButton text={browserUrl} label="Copy the link" />
            <IconButton icon={ExternalLink} label="Open it again" onClick={() => openInBrowser(browserUrl)} />
          </div>
          <Collapsible label="The browser did not come back">
            <Field
              label="Address that it ended on"
              hint="Copy all of the address bar, even if the page did not load."
              error={finish.error?.message}
            >
              {(control) => (
                <div className="flex gap-1.5">
                  <Input
                    {...control}
                    autoFocus
                    className="mono"
                    value={redirectUrl}
                    onChange={setRedirectUrl}
                  />
                  <Button type="submit" variant="primary" busy={finish.isPending} disabled={!redirectUrl}>
                    Finish
                  </Button>
                </div>
              )}
            </Field>
          </Collapsible>
        </>
      )}
    </DialogForm>
  );
}
