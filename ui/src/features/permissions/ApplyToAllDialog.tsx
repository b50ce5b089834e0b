import type { ProfileChange } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { ServiceMessage } from "@/components/Text";
import { ChangeList } from "./ChangeList";

type Props = { changes: ProfileChange[]; onConfirm: () => void; onClose: () => void };

export function ApplyToAllDialog({ changes, onConfirm, onClose }: Props) {
  const names = (useCommandQuery("list_profiles", {}).data ?? [])
    .filter(({ preset, layers }) => preset || layers.includes("user"))
    .map(({ name }) => `\`${name}\``);
  return (
    <Dialog wide label="Apply to every profile?" onClose={onClose}>
      <DialogForm
        label="Changes"
        onSubmit={onConfirm}
        actions={
          <>
            <Button data-autofocus onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" variant="primary">
              Save and apply to all
            </Button>
          </>
        }
      >
        <p className="wrap-anywhere text-muted">
          <ServiceMessage>{`This goes into ${names.join(", ")}. Anything else that you changed or removed is saved in this profile alone.`}</ServiceMessage>
        </p>
        <ChangeList changes={changes} />
      </DialogForm>
    </Dialog>
  );
}
