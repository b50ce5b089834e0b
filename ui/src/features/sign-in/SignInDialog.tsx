import { useSendCommand } from "@/api/mutations";
import { Dialog } from "@/components/Dialog";
import { useToast } from "@/components/Toasts";
import { SignInStep } from "./SignInStep";

type Props = { name: string; onSignedIn: (() => void) | undefined; onClose: () => void };

export function SignInDialog({ name, onSignedIn, onClose }: Props) {
  const sendCommand = useSendCommand();
  const toast = useToast();
  // A sign-in continues after its command is cancelled, so cancel it by server name.
  const cancel = () => {
    sendCommand("cancel_sign_in", { name });
    onClose();
  };
  const handleSignedIn = () => {
    onClose();
    toast.show(`Signed in to \`${name}\``);
    // Connect now, because the server's tools may never have been listed.
    sendCommand("describe_server", { name, connect: true });
    onSignedIn?.();
  };
  return (
    <Dialog label="Sign in" onClose={cancel}>
      <SignInStep name={name} onSignedIn={handleSignedIn} onCancel={cancel} />
    </Dialog>
  );
}
