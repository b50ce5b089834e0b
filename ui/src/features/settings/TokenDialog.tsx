import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { sendRequest } from "@/api/client";
import type { NewToken } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { useScope } from "@/api/scope";
import { Button } from "@/components/Button";
import { CodeBlock } from "@/components/CodeBlock";
import { Dialog, DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { Input, Select } from "@/components/Input";
import { ErrorNotice, Notice } from "@/components/Notice";
import { SwitchField } from "@/components/Switch";
import { LEVELS } from "@/features/permissions/levels";

export function TokenDialog({ onClose }: { onClose: () => void }) {
  const scope = useScope();
  const profiles = useCommandQuery("list_profiles", {}).data ?? [];
  const [name, setName] = useState("");
  const [profile, setProfile] = useState(scope.profile ?? "default");
  const [discovery, setDiscovery] = useState(false);
  const create = useMutation({
    mutationFn: () => sendRequest("create_token", { name, discovery }, { ...scope, profile }),
  });
  const nameError = create.error?.field === "name" ? create.error.message : undefined;

  if (create.data) {
    return (
      <Dialog key="created" wide label="Token created" onClose={onClose}>
        <CreatedTokenView token={create.data} onDone={onClose} />
      </Dialog>
    );
  }
  return (
    <Dialog label="Create token" onClose={onClose}>
      <DialogForm
        onSubmit={() => create.mutate()}
        actions={
          <>
            <Button onClick={onClose}>Cancel</Button>
            <Button type="submit" variant="primary" busy={create.isPending}>
              Create
            </Button>
          </>
        }
      >
        {create.error && !nameError && <ErrorNotice error={create.error} />}
        <Field label="Name" hint="Usually the client that will use it." error={nameError}>
          {(control) => <Input {...control} data-autofocus value={name} onChange={setName} />}
        </Field>
        <Field label="Profile" hint="Every call made with the token is checked against it.">
          {(control) => (
            <Select {...control} value={profile} onChange={setProfile}>
              {profiles.map(({ name, level }) => (
                <option key={name} value={name} disabled={level === null}>
                  {name} ({level ? LEVELS[level].name : "Has a problem"})
                </option>
              ))}
            </Select>
          )}
        </Field>
        <SwitchField
          label="Discovery only"
          hint="It lists tools and never calls one."
          checked={discovery}
          onChange={setDiscovery}
        />
      </DialogForm>
    </Dialog>
  );
}

function CreatedTokenView({ token, onDone }: { token: NewToken; onDone: () => void }) {
  const values = [
    ["Token", "sent as Authorization: Bearer", token.token],
    ["URL", "", token.url],
    ["URL with token", "for clients that cannot set a header", token.url_with_token],
  ] as const;
  return (
    <DialogForm
      onSubmit={onDone}
      actions={
        <Button type="submit" variant="primary">
          Done
        </Button>
      }
    >
      {/*
       * Focus the notice: with a button focused, a second Enter would close the dialog before the token is
       * read.
       */}
      <div data-autofocus tabIndex={-1} className="outline-none">
        <Notice>Copy the token now. Postern keeps only its hash, and cannot show it again.</Notice>
      </div>
      {token.problem && (
        <ErrorNotice title="The HTTP endpoint is not listening" error={{ message: token.problem }} />
      )}
      {values.map(([label, note, value]) => (
        <div key={label} className="flex flex-col gap-1">
          <p className="text-sm font-medium">
            {label} <span className="ms-1 font-normal text-muted">{note}</span>
          </p>
          <CodeBlock label={label}>{value}</CodeBlock>
        </div>
      ))}
    </DialogForm>
  );
}
