import { type SettingsTab, useNavigation } from "@/app/navigation";
import { Page, ScrollColumn } from "@/components/Page";
import { Tabs } from "@/components/Tabs";
import { Agents } from "@/features/agents/Agents";
import { WorkspaceSettings } from "@/features/workspaces/WorkspaceSettings";
import { SearchSettings } from "./SearchSettings";
import { Secrets } from "./Secrets";
import { ServiceSettings } from "./ServiceSettings";
import { Tokens } from "./Tokens";

export const SETTINGS_TABS: { id: SettingsTab; label: string }[] = [
  { id: "tokens", label: "Tokens" },
  { id: "secrets", label: "Secrets" },
  { id: "agents", label: "Agents" },
  { id: "workspaces", label: "Workspaces" },
  { id: "search", label: "Search" },
  { id: "service", label: "Service" },
];

export function SettingsScreen({ tab }: { tab: SettingsTab }) {
  const { navigate } = useNavigation();
  return (
    <Page title="Settings">
      <Tabs
        label="Settings"
        tabs={SETTINGS_TABS}
        current={tab}
        onChange={(next) => navigate({ screen: "settings", tab: next })}
      >
        <ScrollColumn>
          {tab === "tokens" && <Tokens />}
          {tab === "secrets" && <Secrets />}
          {tab === "agents" && <Agents />}
          {tab === "workspaces" && <WorkspaceSettings />}
          {tab === "search" && <SearchSettings />}
          {tab === "service" && <ServiceSettings />}
        </ScrollColumn>
      </Tabs>
    </Page>
  );
}
