import { useQuery } from "@tanstack/react-query";
import { useId } from "react";
import type { ClientSummary } from "@/api/generated";
import { getCommandQueryOptions } from "@/api/queries";
import { GLOBAL_SCOPE } from "@/api/scope";
import { Select } from "@/components/Input";
import { SwitchField } from "@/components/Switch";
import { LEVELS } from "@/features/permissions/levels";
import { formatCount } from "@/lib/format";
import { type ConnectOptions, DEFAULT_CONNECT_OPTIONS, findDuplicateServers } from "./clients";

type Props = {
  clients: ClientSummary[];
  options: ConnectOptions;
  onChange: (options: ConnectOptions) => void;
};

/** The options for connecting one or more clients. An option that applies to none of `clients` is hidden. */
export function ConnectOptionFields({ clients, options, onChange }: Props) {
  const id = useId();
  // A client can start in any directory, so workspace profiles are not listed.
  const profiles = useQuery(getCommandQueryOptions("list_profiles", {}, GLOBAL_SCOPE)).data ?? [];
  const level = profiles.find(({ name }) => name === options.profile)?.level;
  const duplicateCount = new Set(clients.flatMap(findDuplicateServers).map(({ name }) => name)).size;
  return (
    <div className="flex flex-col gap-3">
      <div className="flex items-center justify-between gap-6">
        <div className="text-sm">
          <label htmlFor={id} className="font-medium">
            Profile
          </label>
          <p className="text-muted">
            {level ? `${LEVELS[level].description}.` : "Decides each of its calls."}
          </p>
        </div>
        <div className="w-44 shrink-0">
          <Select
            id={id}
            data-autofocus
            value={options.profile ?? ""}
            onChange={(profile) => onChange({ ...options, profile })}
          >
            {profiles.map(({ name }) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </Select>
        </div>
      </div>
      <SwitchField
        label="Offer built-in tools"
        hint="Files, search, shell, git and the web, through the coder profile."
        checked={options.profile === "coder"}
        onChange={(isChecked) =>
          onChange({ ...options, profile: isChecked ? "coder" : DEFAULT_CONNECT_OPTIONS.profile })
        }
      />
      {duplicateCount > 0 && (
        <SwitchField
          label="Take imported servers out"
          hint={`Otherwise ${formatCount(duplicateCount, "server")} would still be reached around Postern.`}
          checked={options.remove_imported}
          onChange={(isChecked) => onChange({ ...options, remove_imported: isChecked })}
        />
      )}
      {clients.some((client) => client.can_pre_approve) && (
        <SwitchField
          label="Pre-approve Postern"
          hint="The client leaves the asking to Postern, so that nobody is asked twice."
          checked={options.pre_approve}
          onChange={(isChecked) => onChange({ ...options, pre_approve: isChecked })}
        />
      )}
    </div>
  );
}
