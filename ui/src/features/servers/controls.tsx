import type { ServerSummary } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { Switch } from "@/components/Switch";
import { useToast } from "@/components/Toasts";

export function ServerSwitch({ server: { name, enabled } }: { server: ServerSummary }) {
  const sendCommand = useSendCommand();
  return (
    <Switch
      aria-label={`Enable ${name}`}
      checked={enabled}
      onChange={(isChecked) => sendCommand("enable_server", { name, enabled: isChecked })}
    />
  );
}

export function useRemoveServer() {
  const sendCommand = useSendCommand();
  const toast = useToast();
  return (name: string, onRemoved?: () => void) =>
    sendCommand("remove_server", { name }, (token) => {
      onRemoved?.();
      toast.show(`Removed \`${name}\``, { label: "Undo", run: () => sendCommand("undo", { token }) });
    });
}
