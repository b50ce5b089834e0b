import { Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Conversation } from "@/api/generated";
import { useCommandMutation, useSendCommand } from "@/api/mutations";
import { Button, IconButton } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { Input } from "@/components/Input";
import { useToast } from "@/components/Toasts";

type Props = { conversation: Conversation; onRemoved: () => void; onRestored: () => void };

export function ConversationActions({ conversation, onRemoved, onRestored }: Props) {
  const sendCommand = useSendCommand();
  const toast = useToast();
  const [renaming, setRenaming] = useState(false);
  const { id } = conversation;
  const remove = () =>
    sendCommand("remove_conversation", { id, removed: true }, () => {
      onRemoved();
      toast.show("Removed the conversation", {
        label: "Undo",
        run: () => sendCommand("remove_conversation", { id, removed: false }, onRestored),
      });
    });
  return (
    <>
      <IconButton icon={Pencil} label="Rename conversation" onClick={() => setRenaming(true)} />
      <IconButton icon={Trash2} label="Remove conversation" onClick={remove} />
      {renaming && <RenameDialog conversation={conversation} onClose={() => setRenaming(false)} />}
    </>
  );
}

function RenameDialog({ conversation, onClose }: { conversation: Conversation; onClose: () => void }) {
  const rename = useCommandMutation("rename_conversation");
  const [title, setTitle] = useState(conversation.title);
  return (
    <Dialog label="Rename conversation" onClose={onClose}>
      <DialogForm
        onSubmit={() => rename.mutate({ id: conversation.id, title }, { onSuccess: onClose })}
        actions={
          <>
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" variant="primary" busy={rename.isPending} disabled={!title.trim()}>
              Rename
            </Button>
          </>
        }
      >
        <Field label="Title" error={rename.error?.message}>
          {(control) => (
            <Input
              {...control}
              data-autofocus
              dir="auto"
              value={title}
              onChange={setTitle}
              onFocus={(event) => event.currentTarget.select()}
            />
          )}
        </Field>
      </DialogForm>
    </Dialog>
  );
}
