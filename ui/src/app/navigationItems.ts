import {
  Activity,
  AppWindow,
  ListTodo,
  MessageSquare,
  Server,
  Settings,
  ShieldCheck,
  type LucideIcon,
} from "lucide-react";
import type { Route } from "./navigation";

export type NavigationItem = { label: string; icon: LucideIcon; route: Route };

/** The top-level screens, listed in the sidebar and the command palette. */
export const NAVIGATION_ITEMS: NavigationItem[] = [
  { label: "Servers", icon: Server, route: { screen: "servers" } },
  { label: "Permissions", icon: ShieldCheck, route: { screen: "permissions" } },
  { label: "Activity", icon: Activity, route: { screen: "activity", tab: "calls" } },
  { label: "Chat", icon: MessageSquare, route: { screen: "chat" } },
  { label: "Tasks", icon: ListTodo, route: { screen: "tasks", tab: "tasks" } },
  { label: "Clients", icon: AppWindow, route: { screen: "clients" } },
];

export const SETTINGS_ITEM: NavigationItem = {
  label: "Settings",
  icon: Settings,
  route: { screen: "settings", tab: "tokens" },
};
