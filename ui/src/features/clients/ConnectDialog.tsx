import { Info } from "lucide-react";
import { useState } from "react";
import type { ClientSummary } from "@/api/generated";
import { useCommandMutation, useSendCommand } from "@/api/mutations";
import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { IconMessage } from "@/components/IconMessage";
import { ErrorNotice } from "@/components/Notice";
import { useToast } from "@/components/Toasts";
import { createConnectInput, DEFAULT_CONNECT_OPTIONS, useConnectPreview } from "./clients";
import { ConnectOptionFields } from "./ConnectOptionFields";
import { FileChanges } from "./FileChanges";

export function ConnectDialog({ client, onClose }: { client: ClientSummary; onClose: () => void }) {
  const { name, title, connected, advice } = client;
  const toast = useToast();
  const sendCommand = useSendCommand();
  const connect = useCommandMutation("connect_client");
  const [options, setOptions] = useState({
    ...DEFAULT_CONNECT_OPTIONS,
    profile: client.profile ?? DEFAULT_CONNECT_OPTIONS.profile,
    // Off for a connected client, because the user may have declined it when connecting.
    pre_approve: !connected,
  });
  const preview = useConnectPreview(client, options);

  const onSuccess = () => {
    onClose();
    const undo = { label: "Undo", run: () => sendCommand("disconnect_client", { name, dry_run: false }) };
    toast.show(connected ? `Changed ${title}` : `Connected ${title}`, connected ? undefined : undo);
  };
  const submit = () => connect.mutate(createConnectInput(client, options, false), { onSuccess });

  return (
    <Dialog wide label={connected ? `Change ${title}` : `Connect ${title}`} onClose={onClose}>
      <DialogForm
        label="What changes"
        onSubmit={submit}
        footer={
          <div className="text-sm text-muted">
            <IconMessage icon={Info}>{advice}</IconMessage>
          </div>
        }
        actions={
          <>
            <Button onClick={onClose}>Cancel</Button>
            <Button
              type="submit"
              variant="primary"
              busy={connect.isPending}
              disabled={!preview.isSuccess || preview.isPlaceholderData}
            >
              {connected ? "Save" : "Connect"}
            </Button>
          </>
        }
      >
        {connect.error && (
          <ErrorNotice title={`${title} was not connected`} error={connect.error} onFixed={submit} />
        )}
        <ConnectOptionFields clients={[client]} options={options} onChange={setOptions} />
        <hr />
        <FileChanges query={preview} />
      </DialogForm>
    </Dialog>
  );
}
