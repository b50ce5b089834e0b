import { Checkbox } from "@/components/Checkbox";
import { KeyValueInput } from "@/components/KeyValueInput";
import { ScrollColumn, Section } from "@/components/Page";
import { SecondsField } from "@/components/SecondsField";
import { SegmentedControl } from "@/components/SegmentedControl";
import { UntrustedText } from "@/components/Text";
import { ProfileSandbox } from "@/features/sandbox/ProfileSandbox";
import { isBuiltIn } from "./builtins";
import type { EditorTabProps } from "./drafts";

function getClientApprovalChoice(setting: boolean | null | undefined) {
  if (typeof setting !== "boolean") return "default";
  return setting ? "all" : "none";
}

function getDeferralChoice(setting: boolean | null | undefined) {
  if (typeof setting !== "boolean") return "each";
  return setting ? "all" : "none";
}

export function OptionsTab({ draft, tree, onChange }: EditorTabProps) {
  const { spec } = draft;
  const allowedServers = spec.servers;
  // The tree also contains the built-in groups, which `spec.servers` cannot list.
  const servers = tree.servers.filter((node) => !isBuiltIn(node));
  const names = new Map(servers.map(({ id, name }) => [id, name]));
  // `spec.servers` can list a server that is not configured in this scope.
  const ids = [...new Set([...names.keys(), ...(allowedServers ?? [])])];
  return (
    <ScrollColumn>
      <Section
        title="Servers"
        hint="A server that is left out is hidden, whatever its levels say."
        actions={
          <SegmentedControl
            label="Servers within reach"
            value={allowedServers ? "some" : "all"}
            options={[
              { value: "all", label: "All" },
              { value: "some", label: "Only these" },
            ]}
            onChange={(choice) => onChange({ ...spec, servers: choice === "all" ? null : ids })}
          />
        }
      >
        {allowedServers && ids.length > 0 && (
          <div className="grid grid-cols-2 gap-x-3 gap-y-1 rounded-lg border p-2 @xl:grid-cols-3">
            {ids.map((id) => (
              <label key={id} className="flex items-center gap-1">
                <Checkbox
                  label={names.get(id) ?? id}
                  checked={allowedServers.includes(id)}
                  onChange={(isChecked) =>
                    onChange({
                      ...spec,
                      servers: isChecked
                        ? [...allowedServers, id]
                        : allowedServers.filter((candidate) => candidate !== id),
                    })
                  }
                />
                <span className="truncate">
                  <UntrustedText>{names.get(id) ?? id}</UntrustedText>
                </span>
              </label>
            ))}
          </div>
        )}
      </Section>
      <Section
        title="Deferred tools"
        hint="They stay out of the prompt until the model searches for them. Claude Code, Codex and Cursor search by themselves, and do best with none."
      >
        <SegmentedControl
          label="Servers to defer"
          value={getDeferralChoice(spec.deferred)}
          options={[
            { value: "each", label: "As each server says" },
            { value: "all", label: "Defer all" },
            { value: "none", label: "Defer none" },
          ]}
          onChange={(choice) => onChange({ ...spec, deferred: choice === "each" ? null : choice === "all" })}
        />
      </Section>
      <ProfileSandbox draft={draft} tree={tree} onChange={onChange} />
      <Section
        title="Asking"
        hint="Many clients give up after 60 seconds. 0 refuses at once, which suits CI."
      >
        <div className="w-48">
          <SecondsField
            label="Wait for an answer"
            defaultSeconds={45}
            initial={spec.ask_timeout ?? undefined}
            onChange={(seconds) => onChange({ ...spec, ask_timeout: seconds ?? null })}
          />
        </div>
      </Section>
      <Section
        title="Approving in the client"
        hint="With no window open, the client can show the question. Postern cannot tell whether a person answers it, so key files and pushes are never asked there."
      >
        <SegmentedControl
          label="Clients that may show approvals"
          value={getClientApprovalChoice(spec.approve_in_client)}
          options={[
            { value: "default", label: "Only without a token" },
            { value: "all", label: "Any client" },
            { value: "none", label: "Never" },
          ]}
          onChange={(choice) =>
            onChange({ ...spec, approve_in_client: choice === "default" ? null : choice === "all" })
          }
        />
      </Section>
      <Section title="Environment" hint="Every local server gets these. For a secret, write ${secret:NAME}.">
        <KeyValueInput
          legend="Variables"
          itemNoun="variable"
          initial={spec.env}
          onChange={(env) => onChange({ ...spec, env })}
        />
      </Section>
    </ScrollColumn>
  );
}
