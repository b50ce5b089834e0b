import { useState } from "react";
import { useCommandMutation } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { Input, MaskedInput } from "@/components/Input";
import { ErrorNotice } from "@/components/Notice";
import { ServiceMessage } from "@/components/Text";

type Props = { name: string | undefined; onSaved: (() => void) | undefined; onClose: () => void };

export function SecretDialog({ name: fixedName, onSaved, onClose }: Props) {
  const save = useCommandMutation("set_secret");
  const [name, setName] = useState(fixedName ?? "");
  const [value, setValue] = useState("");
  const exists = useCommandQuery("list_secrets", {}).data?.secrets.some((secret) => secret.name === name);
  const nameError = save.error?.field === "name" ? save.error.message : undefined;
  const onSuccess = () => {
    onClose();
    onSaved?.();
  };
  const submit = () => save.mutate({ name, value }, { onSuccess });

  return (
    <Dialog label={fixedName === undefined ? "Add secret" : "Set secret"} onClose={onClose}>
      <DialogForm
        onSubmit={submit}
        actions={
          <>
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" variant="primary" busy={save.isPending} disabled={!name || !value}>
              {exists ? "Replace" : "Save"}
            </Button>
          </>
        }
      >
        {save.error && !nameError && <ErrorNotice error={save.error} onFixed={submit} />}
        <Field
          label="Name"
          hint={
            <ServiceMessage>{`A server refers to it as \`\${secret:${name || "NAME"}}\``}</ServiceMessage>
          }
          error={nameError}
        >
          {(control) => (
            <Input
              {...control}
              data-autofocus={fixedName === undefined || undefined}
              disabled={fixedName !== undefined}
              value={name}
              onChange={setName}
            />
          )}
        </Field>
        <Field label="Value" hint="Once saved, it is never shown again.">
          {(control) => <MaskedInput {...control} data-autofocus value={value} onChange={setValue} />}
        </Field>
      </DialogForm>
    </Dialog>
  );
}
