import { openConfig } from "@/api/client";
import type { Fix } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { useScope } from "@/api/scope";
import { useNavigation } from "@/app/navigation";
import { Button } from "./Button";
import { UntrustedText } from "./Text";
import { useToast } from "./Toasts";

/** A button that applies the `fix` that the service attached to an error. */
export function FixButton({ fix, onFixed }: { fix: Fix; onFixed?: (() => void) | undefined }) {
  const sendCommand = useSendCommand();
  const scope = useScope();
  const toast = useToast();
  const { openOverlay } = useNavigation();
  const notifyFixed = () => onFixed?.();

  const getFixAction = (): [label: string, run: () => void] => {
    switch (fix.kind) {
      case "grant-host":
        return [`Allow ${fix.host}`, () => sendCommand("grant_host", { host: fix.host }, notifyFixed)];
      case "set-secret":
        return [
          `Set secret ${fix.name}`,
          () => openOverlay({ kind: "secret", name: fix.name, onSaved: notifyFixed }),
        ];
      case "use-file-store":
        return ["Keep the key in a file", () => sendCommand("use_file_store", {}, notifyFixed)];
      case "pass-variable":
        return [
          `Pass ${fix.variable}`,
          () => sendCommand("pass_variable", { name: fix.server, variable: fix.variable }, notifyFixed),
        ];
      case "enable-server":
        return [
          "Turn on",
          () => sendCommand("enable_server", { name: fix.server, enabled: true }, notifyFixed),
        ];
      case "trust-workspace":
        return [
          "Review and trust",
          () => openOverlay({ kind: "trust", root: fix.root, onTrusted: notifyFixed }),
        ];
      case "sign-in":
        return [
          "Sign in",
          () => openOverlay({ kind: "sign-in", server: fix.server, onSignedIn: notifyFixed }),
        ];
      case "edit-config":
        return ["Open config", () => void openConfig(scope, fix.file).catch(toast.showError)];
    }
  };
  const [label, applyFix] = getFixAction();

  return (
    <Button small onClick={applyFix}>
      <span className="max-w-56 truncate">
        <UntrustedText>{label}</UntrustedText>
      </span>
    </Button>
  );
}
