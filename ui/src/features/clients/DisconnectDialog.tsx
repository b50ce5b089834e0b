import { useMutation, useQuery } from "@tanstack/react-query";
import { sendRequest } from "@/api/client";
import type { ClientSummary, ConnectClient } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { GLOBAL_SCOPE } from "@/api/scope";
import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { ErrorNotice } from "@/components/Notice";
import { useToast } from "@/components/Toasts";
import { disconnectClient } from "./clients";
import { FileChanges } from "./FileChanges";

export function DisconnectDialog({ client, onClose }: { client: ClientSummary; onClose: () => void }) {
  const { name, title, advice } = client;
  const sendCommand = useSendCommand();
  const toast = useToast();
  const disconnectMutation = useMutation({ mutationFn: disconnectClient });
  const preview = useQuery({
    queryKey: ["disconnect preview", name],
    queryFn: () => sendRequest("disconnect_client", { name, dry_run: true }, GLOBAL_SCOPE),
    gcTime: 0,
  });
  const onSuccess = (reconnectInput: ConnectClient) => {
    onClose();
    toast.show(`Disconnected ${title}`, {
      label: "Undo",
      run: () => sendCommand("connect_client", reconnectInput),
    });
  };
  const submit = () => disconnectMutation.mutate(client, { onSuccess });

  return (
    <Dialog wide label={`Disconnect ${title}`} onClose={onClose}>
      <DialogForm
        label="What changes"
        onSubmit={submit}
        actions={
          <>
            <Button data-autofocus onClick={onClose}>
              Cancel
            </Button>
            <Button
              type="submit"
              variant="primary"
              busy={disconnectMutation.isPending}
              disabled={!preview.isSuccess}
            >
              Disconnect
            </Button>
          </>
        }
      >
        {disconnectMutation.error && (
          <ErrorNotice
            title={`${title} is still connected`}
            error={disconnectMutation.error}
            onFixed={submit}
          />
        )}
        <p className="text-muted">
          This undoes what Connect did, and keeps what you have changed since. {advice}
        </p>
        <FileChanges query={preview} />
      </DialogForm>
    </Dialog>
  );
}
