import {
  AppWindow,
  BookOpen,
  Bot,
  ListTodo,
  LogIn,
  MessageSquare,
  Folder,
  ShieldCheck,
  Power,
  ScrollText,
  Server,
  Stethoscope,
} from "lucide-react";
import { useSendCommand } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { isInstalledOrConnected, useClients } from "@/features/clients/clients";
import { useNotes } from "@/features/knowledge/notes";
import { SERVER_STATE_STYLES } from "@/features/servers/ServerStatus";
import { useTasks } from "@/features/tasks/tasks";
import { getTaskStateStyle } from "@/features/tasks/TaskState";
import { useOpenWorkspace, useWorkspaces } from "@/features/workspaces/workspaces";
import { getBaseName } from "@/lib/format";
import { usePaletteCommands } from "./commands";
import type { EntryGroup } from "./rank";
import { useToolEntries } from "./tools";

/** All entries of the palette, by group. */
export function usePaletteEntries(): EntryGroup[] {
  const { navigate, openOverlay } = useNavigation();
  const sendCommand = useSendCommand();
  const servers = useCommandQuery("list_servers", { check: false }).data ?? [];
  const profiles = useCommandQuery("list_profiles", {}).data ?? [];
  const clients = useClients().data?.filter(isInstalledOrConnected) ?? [];
  const accounts = useCommandQuery("list_sign_ins", {}).data ?? [];
  const agents = useCommandQuery("list_agents", {}).data?.agents ?? [];
  const conversations = useCommandQuery("list_conversations", { text: "", limit: 200 }).data ?? [];
  const tasks = useTasks().data ?? [];
  const notes = useNotes().data?.notes ?? [];
  const workspaces = useWorkspaces().data ?? [];
  const { openWorkspace } = useOpenWorkspace();
  const commands = usePaletteCommands();
  const tools = useToolEntries(servers.filter((server) => server.tools).map(({ name }) => name));

  return [
    {
      title: "Servers",
      entries: servers.map(({ name, state }) => ({
        icon: Server,
        label: name,
        note: SERVER_STATE_STYLES[state].label,
        run: () => navigate({ screen: "server", name, tab: "tools" }),
      })),
    },
    ...commands,
    {
      title: "Profiles",
      entries: profiles.map(({ name }) => ({
        icon: ShieldCheck,
        label: name,
        note: "Profile",
        run: () => navigate({ screen: "permissions", profile: name }),
      })),
    },
    {
      title: "Workspaces",
      searchOnly: true,
      entries: workspaces.map(({ root }) => ({
        icon: Folder,
        label: getBaseName(root),
        note: root,
        run: () => openWorkspace(root),
      })),
    },
    { title: "Tools", searchOnly: true, entries: tools },
    {
      title: "Agents",
      searchOnly: true,
      entries: agents
        .filter((agent) => agent.spec)
        .map((agent) => ({
          icon: Bot,
          label: agent.name,
          note: "Agent",
          run: () => openOverlay({ kind: "agent", agent }),
        })),
    },
    {
      title: "Conversations",
      searchOnly: true,
      entries: conversations.map(({ id, title }) => ({
        icon: MessageSquare,
        label: title,
        run: () => navigate({ screen: "chat", item: id }),
      })),
    },
    {
      title: "Tasks",
      searchOnly: true,
      entries: tasks.map((task) => ({
        icon: ListTodo,
        label: task.title,
        note: getTaskStateStyle(task).label,
        run: () => navigate({ screen: "task", id: task.id }),
      })),
    },
    {
      title: "Notes",
      searchOnly: true,
      entries: notes.map(({ id, title, type, retired }) => ({
        icon: BookOpen,
        label: title,
        note: retired ? "Retired" : type,
        run: () => navigate({ screen: "tasks", tab: "knowledge", item: { kind: "note", id } }),
      })),
    },
    {
      title: "Clients",
      searchOnly: true,
      entries: clients.map((client) => ({
        icon: AppWindow,
        label: `${client.connected ? "Disconnect" : "Connect"} ${client.title}`,
        run: () => openOverlay({ kind: client.connected ? "disconnect" : "connect", client }),
      })),
    },
    {
      title: "Sign-in",
      searchOnly: true,
      entries: accounts.map(({ name }) => ({
        icon: LogIn,
        label: `Sign in to ${name}`,
        run: () => openOverlay({ kind: "sign-in", server: name }),
      })),
    },
    {
      title: "Server actions",
      searchOnly: true,
      entries: servers.flatMap(({ name, enabled }) => [
        {
          icon: Stethoscope,
          label: `Diagnose ${name}`,
          run: () => navigate({ screen: "server", name, tab: "diagnose", run: true }),
        },
        {
          icon: ScrollText,
          label: `Show logs of ${name}`,
          run: () => navigate({ screen: "server", name, tab: "logs" }),
        },
        {
          icon: Power,
          label: `Turn ${enabled ? "off" : "on"} ${name}`,
          run: () => sendCommand("enable_server", { name, enabled: !enabled }),
        },
      ]),
    },
  ];
}
