import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { ServiceMessage } from "@/components/Text";
import { useRemoveServer } from "@/features/servers/controls";

type Props = { name: string; onCancel: () => void; onDone: () => void };

export function KeepServerDialog({ name, onCancel, onDone }: Props) {
  const removeServer = useRemoveServer();
  const discard = () => {
    removeServer(name);
    onDone();
  };
  return (
    <Dialog label="Keep this server?" onClose={onCancel}>
      <DialogForm
        onSubmit={onDone}
        actions={
          <>
            <Button onClick={discard}>Remove it</Button>
            <Button type="submit" variant="primary" data-autofocus>
              Keep it
            </Button>
          </>
        }
      >
        <p className="wrap-anywhere">
          <ServiceMessage>{`\`${name}\` is saved, but has never connected. If you keep it, you can mend it later from its page.`}</ServiceMessage>
        </p>
      </DialogForm>
    </Dialog>
  );
}
