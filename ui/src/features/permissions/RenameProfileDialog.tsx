import { useState } from "react";
import type { Layer } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { Input } from "@/components/Input";
import { useDrafts } from "./drafts";
import { useShowProfile } from "./profiles";

export function RenameProfileDialog({
  name,
  layer,
  onClose,
}: {
  name: string;
  layer: Layer;
  onClose: () => void;
}) {
  const rename = useCommandMutation("rename_profile");
  const drafts = useDrafts();
  const showProfile = useShowProfile();
  const [newName, setNewName] = useState(name);
  const handleRenamed = () => {
    drafts.set(newName, layer, drafts.get(name, layer));
    drafts.set(name, layer, undefined);
    showProfile(newName);
    onClose();
  };
  const submit = () => {
    if (newName === name) onClose();
    // Uses `mutateAsync`: the rename can unmount this dialog before the reply, and `onSuccess` would then
    // not run.
    else rename.mutateAsync({ name, layer, to: newName }).then(handleRenamed, () => undefined);
  };

  return (
    <Dialog label="Rename profile" onClose={onClose}>
      <DialogForm
        onSubmit={submit}
        actions={
          <>
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" variant="primary" busy={rename.isPending}>
              Rename
            </Button>
          </>
        }
      >
        <Field
          label="Name"
          hint="Its tokens follow. A client that is started with the old name is refused."
          error={rename.error?.message}
        >
          {(control) => <Input {...control} data-autofocus value={newName} onChange={setNewName} />}
        </Field>
      </DialogForm>
    </Dialog>
  );
}
