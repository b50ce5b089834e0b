import {
  BookOpen,
  Bot,
  Clock,
  Compass,
  Import,
  LibraryBig,
  ListTodo,
  SquarePen,
  FileDiff,
  FolderOpen,
  Hand,
  ShieldCheck,
  WandSparkles,
  KeyRound,
  Plus,
  Settings,
  Ticket,
} from "lucide-react";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { NAVIGATION_ITEMS } from "@/app/navigationItems";
import { usePauseToggle } from "@/app/Pause";
import { SETTINGS_TABS } from "@/features/settings/SettingsScreen";
import { useOpenWorkspace } from "@/features/workspaces/workspaces";
import { formatShortcut } from "@/lib/shortcut";
import type { EntryGroup } from "./rank";

/** The palette's navigation and action entries. */
export function usePaletteCommands(): EntryGroup[] {
  const { navigate, openOverlay } = useNavigation();
  const servers = useCommandQuery("list_servers", { check: false }).data ?? [];
  const { browseForWorkspace } = useOpenWorkspace();
  const pause = usePauseToggle();

  return [
    {
      title: "Go to",
      entries: [
        ...NAVIGATION_ITEMS.map(({ icon, label, route }) => ({ icon, label, run: () => navigate(route) })),
        {
          icon: Hand,
          label: "Approvals",
          note: "Activity",
          run: () => navigate({ screen: "activity", tab: "approvals" }),
        },
        {
          icon: FileDiff,
          label: "Proposals",
          note: "Chat",
          run: () => navigate({ screen: "chat", item: "proposals" }),
        },
        {
          icon: BookOpen,
          label: "Knowledge",
          note: "Tasks",
          run: () => navigate({ screen: "tasks", tab: "knowledge" }),
        },
        {
          icon: Settings,
          label: "Start at login",
          note: "Settings",
          run: () => navigate({ screen: "settings", tab: "service" }),
        },
        ...SETTINGS_TABS.map(({ id, label }) => ({
          icon: Settings,
          label,
          note: "Settings",
          run: () => navigate({ screen: "settings", tab: id }),
        })),
      ],
    },
    {
      title: "Actions",
      entries: [
        {
          icon: Plus,
          label: "Add server",
          note: formatShortcut("n"),
          run: () => openOverlay({ kind: "add-server" }),
        },
        {
          icon: LibraryBig,
          label: "Browse the catalog",
          run: () => openOverlay({ kind: "add-server", catalog: true }),
        },
        { icon: Import, label: "Import servers from clients", run: () => openOverlay({ kind: "import" }) },
        pause,
        { icon: Compass, label: "Guided setup", run: () => navigate({ screen: "first-run" }) },
        { icon: Plus, label: "New profile", run: () => openOverlay({ kind: "new-profile" }) },
        { icon: SquarePen, label: "New conversation", run: () => navigate({ screen: "chat" }) },
        { icon: ListTodo, label: "New task", run: () => openOverlay({ kind: "task" }) },
        {
          icon: BookOpen,
          label: "New note",
          run: () => navigate({ screen: "tasks", tab: "knowledge", item: { kind: "new" } }),
        },
        { icon: Bot, label: "Add agent", run: () => openOverlay({ kind: "agent" }) },
        { icon: FolderOpen, label: "Open a workspace", run: browseForWorkspace },
        { icon: KeyRound, label: "Add secret", run: () => openOverlay({ kind: "secret" }) },
        { icon: Ticket, label: "Create token", run: () => openOverlay({ kind: "token" }) },
        { icon: WandSparkles, label: "Suggest a profile", run: () => openOverlay({ kind: "suggest" }) },
        {
          icon: ShieldCheck,
          label: "Test a call",
          run: () => navigate({ screen: "permissions", tab: "test" }),
        },
        { icon: Clock, label: "Change retention", run: () => openOverlay({ kind: "retention" }) },
        ...servers
          .filter((server) => server.changes > 0)
          .map(({ name }) => ({
            icon: FileDiff,
            label: `Review changes of ${name}`,
            run: () => openOverlay({ kind: "review", server: name }),
          })),
      ],
    },
  ];
}
