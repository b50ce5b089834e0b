import { FolderOpen } from "lucide-react";
import { pickDirectory } from "@/api/client";
import { usePathPicker } from "@/api/desktop";
import type { Target } from "@/api/generated";
import { Button } from "@/components/Button";
import { Field } from "@/components/Form";
import { Input } from "@/components/Input";
import { KeyValueInput } from "@/components/KeyValueInput";
import { LinesInput } from "@/components/LinesInput";
import { OAuthFields } from "@/features/sign-in/OAuthFields";

type Props = {
  target: Target;
  getFieldError: (field: string) => string | undefined;
  onChange: (target: Target) => void;
};

/** The values of `ApiError.field` that these fields display. */
export const TARGET_FIELDS = ["command", "env", "url", "headers"];

/** Edits a server's command or URL. Shared by the wizard and the server's Settings tab. */
export function TargetFields({ target, getFieldError, onChange }: Props) {
  const pickPath = usePathPicker();
  if (target.kind === "remote") {
    return (
      <>
        <Field label="URL" error={getFieldError("url")}>
          {(control) => (
            <Input
              {...control}
              className="mono"
              placeholder="https://mcp.example.com/mcp"
              value={target.url}
              onChange={(url) => onChange({ ...target, url })}
            />
          )}
        </Field>
        <KeyValueInput
          key="headers"
          legend="Headers"
          itemNoun="header"
          initial={target.headers}
          error={getFieldError("headers")}
          onChange={(headers) => onChange({ ...target, headers })}
        />
        <OAuthFields oauth={target.oauth} onChange={(oauth) => onChange({ ...target, oauth })} />
      </>
    );
  }
  const chooseDirectory = () => pickPath(pickDirectory, (cwd) => onChange({ ...target, cwd }));
  return (
    <>
      <div className="grid grid-cols-2 gap-3">
        <Field label="Command" error={getFieldError("command")}>
          {(control) => (
            <Input
              {...control}
              className="mono"
              placeholder="npx"
              value={target.command}
              onChange={(command) => onChange({ ...target, command })}
            />
          )}
        </Field>
        <Field label="Runs in" note="optional">
          {(control) => (
            <div className="flex gap-1.5">
              <Input
                {...control}
                className="mono"
                value={target.cwd ?? ""}
                onChange={(cwd) => onChange({ ...target, cwd: cwd || null })}
              />
              <Button
                icon={FolderOpen}
                aria-label="Choose a folder"
                title="Choose a folder"
                onClick={chooseDirectory}
              />
            </div>
          )}
        </Field>
      </div>
      <Field label="Arguments" note="one on each line">
        {(control) => (
          <LinesInput {...control} initial={target.args} onChange={(args) => onChange({ ...target, args })} />
        )}
      </Field>
      <KeyValueInput
        key="env"
        legend="Environment"
        itemNoun="variable"
        initial={target.env}
        error={getFieldError("env")}
        onChange={(env) => onChange({ ...target, env })}
      />
    </>
  );
}
