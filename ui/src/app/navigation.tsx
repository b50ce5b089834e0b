import { createContext, use, useMemo, useState, type ReactNode } from "react";
import type { AgentPreset, AgentSummary, ClientSummary, Fact, Task } from "@/api/generated";
import { ScopeContext } from "@/api/scope";
import { prefetchRoute } from "./prefetch";

type ServerTab = "tools" | "prompts" | "resources" | "logs" | "settings" | "diagnose";
export type SettingsTab = "tokens" | "secrets" | "agents" | "workspaces" | "search" | "service";
export type PermissionsTab = "tools" | "rules" | "hosts" | "options" | "test";
export type ActivityTab = "calls" | "approvals";
export type KnowledgeItem = { kind: "note"; id: string } | { kind: "new"; fact?: Fact } | { kind: "facts" };

export type Route =
  | { screen: "servers" }
  /** `item` is the selected tool, prompt or resource. `run` starts the diagnostics on mount. */
  | { screen: "server"; name: string; tab: ServerTab; item?: string; run?: boolean }
  | { screen: "permissions"; profile?: string; tab?: PermissionsTab }
  | { screen: "activity"; tab: ActivityTab }
  /**
   * `item` is a conversation ID, or the list of pending proposals. If omitted, a new conversation is shown.
   */
  | { screen: "chat"; item?: number | "proposals" }
  | { screen: "tasks"; tab: "tasks" | "knowledge"; item?: KnowledgeItem }
  | { screen: "task"; id: number }
  | { screen: "clients" }
  | { screen: "first-run" }
  | { screen: "settings"; tab: SettingsTab };

/** The dialogs that any screen can open. Several can be open at once, as a stack. */
export type Overlay =
  | { kind: "palette" }
  | { kind: "add-server"; catalog?: boolean }
  /** `from` is the title of the client whose servers are checked initially. */
  | { kind: "import"; from?: string }
  | { kind: "connect"; client: ClientSummary }
  | { kind: "disconnect"; client: ClientSummary }
  | { kind: "sign-in"; server: string; onSignedIn?: () => void }
  /** Edits `agent`. Without it, creates an agent from `preset`, or from a preset that the user selects. */
  | { kind: "agent"; agent?: AgentSummary; preset?: AgentPreset }
  /** Edits `task`, or creates a task if it is omitted. */
  | { kind: "task"; task?: Task }
  | { kind: "token" }
  | { kind: "new-profile" }
  | { kind: "suggest" }
  | { kind: "retention" }
  | { kind: "trust"; root: string; onTrusted?: () => void }
  | { kind: "review"; server: string }
  | { kind: "secret"; name?: string; onSaved?: () => void };

type Navigation = {
  route: Route;
  overlays: Overlay[];
  navigate: (route: Route) => void;
  openOverlay: (overlay: Overlay) => void;
  closeOverlay: (overlay: Overlay) => void;
  setWorkspace: (root: string | null) => void;
};

const NavigationContext = createContext<Navigation | null>(null);

export function useNavigation(): Navigation {
  const navigation = use(NavigationContext);
  if (!navigation) throw new Error("no NavigationProvider");
  return navigation;
}

export function NavigationProvider({ children }: { children: ReactNode }) {
  const [route, setRoute] = useState<Route>({ screen: "servers" });
  const [overlays, setOverlays] = useState<Overlay[]>([]);
  const [workspace, setWorkspace] = useState<string | null>(null);
  const scope = useMemo(() => ({ workspace, profile: null }), [workspace]);
  const navigation = useMemo(
    (): Navigation => ({
      route,
      overlays,
      navigate: (next) => {
        // Ignore the error here: the screen runs the same query and renders its error.
        prefetchRoute(next, scope).catch(() => undefined);
        setRoute(next);
      },
      setWorkspace,
      openOverlay: (overlay) =>
        setOverlays((previous) => [...previous.filter(({ kind }) => kind !== overlay.kind), overlay]),
      closeOverlay: (overlay) =>
        setOverlays((previous) => previous.filter((candidate) => candidate !== overlay)),
    }),
    [route, overlays, scope],
  );
  return (
    <NavigationContext value={navigation}>
      <ScopeContext value={scope}>{children}</ScopeContext>
    </NavigationContext>
  );
}
