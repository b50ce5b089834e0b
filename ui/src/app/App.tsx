import { useQueryInvalidation } from "@/api/invalidation";
import { useScope } from "@/api/scope";
import { FixButton } from "@/components/FixButton";
import { BusyStatus } from "@/components/States";
import { ServiceMessage } from "@/components/Text";
import { ToastList } from "@/components/Toasts";
import { ActivityScreen } from "@/features/activity/ActivityScreen";
import { useOpenWizardOnRequest } from "@/features/add-server/openRequests";
import { ChatScreen } from "@/features/chat/ChatScreen";
import { ClientsScreen } from "@/features/clients/ClientsScreen";
import { FirstRun } from "@/features/first-run/FirstRun";
import { useMarkdownModule } from "@/features/markdown/Markdown";
import { PermissionsScreen } from "@/features/permissions/PermissionsScreen";
import { usePrefetchedProfiles } from "@/features/permissions/preview";
import { ServerScreen } from "@/features/server/ServerScreen";
import { ServersScreen } from "@/features/servers/ServersScreen";
import { SettingsScreen } from "@/features/settings/SettingsScreen";
import { TaskScreen } from "@/features/tasks/TaskScreen";
import { TasksScreen } from "@/features/tasks/TasksScreen";
import { useShortcut } from "@/lib/shortcut";
import { ErrorBoundary } from "./ErrorBoundary";
import { type Route, useNavigation } from "./navigation";
import { OverlayView } from "./OverlayView";
import { PauseBanner } from "./Pause";
import { Sidebar } from "./Sidebar";

export function App() {
  const { route, overlays, openOverlay, closeOverlay } = useNavigation();
  const { workspace } = useScope();
  const connectionError = useQueryInvalidation();
  usePrefetchedProfiles();
  useMarkdownModule();
  useOpenWizardOnRequest();
  useShortcut("k", () => openOverlay({ kind: "palette" }));
  useShortcut("n", () => openOverlay({ kind: "add-server" }));

  return (
    <div className="flex h-full">
      <Sidebar />
      <main className="my-1.5 me-1.5 flex min-w-0 flex-1 flex-col overflow-hidden rounded-lg border bg-surface">
        {connectionError && (
          <div className="shrink-0 border-b bg-accent-soft px-4 py-2">
            <BusyStatus>
              <strong className="font-medium text-ink">The service went away. Starting it again…</strong>{" "}
              <ServiceMessage>{connectionError.message}</ServiceMessage>
            </BusyStatus>
          </div>
        )}
        <PauseBanner />
        <ErrorBoundary key={`${route.screen} ${workspace ?? ""}`}>
          <Screen route={route} />
        </ErrorBoundary>
        <ToastList renderFixButton={(fix, onFixed) => <FixButton fix={fix} onFixed={onFixed} />} />
      </main>
      {overlays.map((overlay) => (
        <OverlayView key={overlay.kind} overlay={overlay} onClose={() => closeOverlay(overlay)} />
      ))}
    </div>
  );
}

function Screen({ route }: { route: Route }) {
  switch (route.screen) {
    case "servers":
      return <ServersScreen />;
    case "server":
      return <ServerScreen key={route.name} route={route} />;
    case "permissions":
      return <PermissionsScreen route={route} />;
    case "activity":
      return <ActivityScreen tab={route.tab} />;
    case "chat":
      return <ChatScreen item={route.item} />;
    case "tasks":
      return <TasksScreen route={route} />;
    case "task":
      return <TaskScreen key={route.id} id={route.id} />;
    case "clients":
      return <ClientsScreen />;
    case "first-run":
      return <FirstRun />;
    case "settings":
      return <SettingsScreen tab={route.tab} />;
  }
}
