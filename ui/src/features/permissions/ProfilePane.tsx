import { useState } from "react";
import type { Layer, ProfileSummary } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { useScope } from "@/api/scope";
import type { PermissionsTab } from "@/app/navigation";
import { Badge } from "@/components/Badge";
import { FixButton } from "@/components/FixButton";
import { ErrorNotice } from "@/components/Notice";
import { SegmentedControl } from "@/components/SegmentedControl";
import { QueryResult } from "@/components/States";
import { UntrustedText } from "@/components/Text";
import { getLayerOptions } from "@/features/workspaces/layers";
import { needsTrust, useWorkspaces } from "@/features/workspaces/workspaces";
import { ProfileEditor } from "./ProfileEditor";
import { ProfileMenu } from "./ProfileMenu";

/** Shows one profile, as defined in the user's or the workspace's config file. */
export function ProfilePane({ profile, tab }: { profile: ProfileSummary; tab: PermissionsTab }) {
  const { name, preset, layers, problem } = profile;
  const { workspace } = useScope();
  const [layer, setLayer] = useState<Layer>(preset || layers.includes("user") ? "user" : "workspace");
  const saved = useCommandQuery("read_profile", { name, layer });
  const untrustedWorkspace = useWorkspaces().data?.find(
    (candidate) => candidate.root === workspace && needsTrust(candidate),
  );

  return (
    <>
      <div className="flex h-11 shrink-0 items-center gap-2 ps-4 pe-3 pt-1">
        <h2 className="truncate text-lg font-semibold">
          <UntrustedText>{name}</UntrustedText>
        </h2>
        {preset && <Badge title="It exists without being written">Built in</Badge>}
        <div className="flex-1" />
        {workspace !== null && (
          <SegmentedControl
            small
            label="The file to edit"
            value={layer}
            options={getLayerOptions()}
            onChange={setLayer}
          />
        )}
        <ProfileMenu profile={profile} layer={layer} spec={saved.data?.spec} />
      </div>
      {layer === "workspace" && untrustedWorkspace && (
        <div className="mx-4 mb-1 flex shrink-0 items-center gap-2 rounded-md border bg-sunken py-1.5 ps-3 pe-1.5 text-sm">
          <p className="flex-1">What this file says is not in force until you trust it.</p>
          <FixButton fix={{ kind: "trust-workspace", root: untrustedWorkspace.root }} />
        </div>
      )}
      {problem !== null && saved.error ? (
        <div className="overflow-y-auto border-t p-4">
          <ErrorNotice title="Its calls are refused until this is mended" error={saved.error} />
        </div>
      ) : (
        <QueryResult query={saved}>
          {(loaded) => <ProfileEditor key={layer} saved={loaded} tab={tab} />}
        </QueryResult>
      )}
    </>
  );
}
