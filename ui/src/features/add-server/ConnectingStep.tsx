import { useCommandQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { CodeBlock } from "@/components/CodeBlock";
import { DialogForm } from "@/components/Dialog";
import { BusyStatus } from "@/components/States";
import { UntrustedText } from "@/components/Text";

export function ConnectingStep({ name, onCancel }: { name: string; onCancel: () => void }) {
  const lines =
    useCommandQuery("server_log", { name })
      .data?.filter((line) => !line.note)
      .slice(-6) ?? [];
  return (
    <DialogForm
      onSubmit={onCancel}
      actions={
        <Button type="submit" autoFocus>
          Cancel
        </Button>
      }
    >
      <BusyStatus>
        Connecting to <UntrustedText>{name}</UntrustedText>… The first start is slow if a package has to be
        downloaded.
      </BusyStatus>
      {lines.length > 0 && (
        <CodeBlock label="Last lines">{lines.map((line) => line.text).join("\n")}</CodeBlock>
      )}
    </DialogForm>
  );
}
