import { Plus, SearchX, WandSparkles } from "lucide-react";
import type { ProfileSummary } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { type Route, useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { Page } from "@/components/Page";
import { SelectList } from "@/components/SelectList";
import { EmptyState, QueryResult } from "@/components/States";
import { UntrustedText } from "@/components/Text";
import { useDrafts } from "./drafts";
import { LEVELS } from "./levels";
import { ProfilePane } from "./ProfilePane";

const getName = (profile: ProfileSummary) => profile.name;

export function PermissionsScreen({ route }: { route: Extract<Route, { screen: "permissions" }> }) {
  const { navigate, openOverlay } = useNavigation();
  const query = useCommandQuery("list_profiles", {});
  const { profile: name = "default", tab = "tools" } = route;
  const profile = query.data?.find((candidate) => candidate.name === name);

  return (
    <Page
      title="Permissions"
      actions={
        <>
          <Button icon={WandSparkles} onClick={() => openOverlay({ kind: "suggest" })}>
            Suggest
          </Button>
          <Button icon={Plus} onClick={() => openOverlay({ kind: "new-profile" })}>
            New profile
          </Button>
        </>
      }
    >
      <QueryResult query={query}>
        {(profiles) => (
          <div className="flex min-h-0 flex-1">
            <div className="flex w-32 shrink-0 flex-col border-e wide:w-44">
              <SelectList
                label="Profiles"
                items={profiles}
                itemKey={getName}
                estimatedRowHeight={48}
                selectedKey={name}
                onSelect={(next) => navigate({ screen: "permissions", profile: next.name, tab })}
              >
                {(item) => <ProfileRow profile={item} />}
              </SelectList>
            </div>
            <div className="@container flex min-w-0 flex-1 flex-col">
              {profile ? (
                <ProfilePane key={name} profile={profile} tab={tab} />
              ) : (
                <EmptyState
                  icon={SearchX}
                  title="This profile is not here"
                  hint="It was removed or renamed, or belongs to another workspace."
                />
              )}
            </div>
          </div>
        )}
      </QueryResult>
    </Page>
  );
}

function ProfileRow({ profile: { name, level } }: { profile: ProfileSummary }) {
  return (
    <div title={name} className="flex h-12 flex-col justify-center ps-4 pe-3">
      <div className="flex items-center justify-between gap-2 leading-4.5 font-medium">
        <span className="truncate">
          <UntrustedText>{name}</UntrustedText>
        </span>
        {useDrafts().has(name) && (
          <span
            role="img"
            aria-label="Unsaved"
            title="Unsaved"
            className="size-1.5 shrink-0 rounded-full bg-accent-ink"
          />
        )}
      </div>
      <div className="truncate text-xs text-muted">{level ? LEVELS[level].name : "Has a problem"}</div>
    </div>
  );
}
