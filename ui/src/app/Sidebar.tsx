import { Search } from "lucide-react";
import { useUnansweredApprovalCount } from "@/features/approvals/Approvals";
import { usePendingProposals } from "@/features/proposals/PendingProposals";
import { useAttentionItems } from "@/features/servers/attention";
import { useBlockedTaskCount } from "@/features/tasks/tasks";
import { WorkspaceSwitcher } from "@/features/workspaces/WorkspaceSwitcher";
import { classNames } from "@/lib/classNames";
import { formatShortcut } from "@/lib/shortcut";
import { type Route, useNavigation } from "./navigation";
import { NAVIGATION_ITEMS, type NavigationItem, SETTINGS_ITEM } from "./navigationItems";
import { usePauseToggle } from "./Pause";

const ITEM_CLASSES =
  "relative flex h-7.5 w-full items-center gap-2.5 rounded-md px-2 font-medium text-muted hover:text-ink";
const LABEL_CLASSES = "sr-only wide:not-sr-only";
const PARENT_SCREENS: Partial<Record<Route["screen"], Route["screen"]>> = {
  server: "servers",
  task: "tasks",
};

/** The main navigation. A narrow window shows only the icons. */
export function Sidebar() {
  const { openOverlay } = useNavigation();
  const badgeCounts: Partial<Record<Route["screen"], number>> = {
    servers: useAttentionItems().total,
    activity: useUnansweredApprovalCount(),
    chat: usePendingProposals().data?.length,
    tasks: useBlockedTaskCount(),
  };
  const pause = usePauseToggle();
  return (
    <nav aria-label="Main" className="flex w-12 shrink-0 flex-col gap-0.5 px-2 pb-2 wide:w-48">
      <WorkspaceSwitcher />
      <button
        type="button"
        title="Search"
        className={classNames(ITEM_CLASSES, "mb-2")}
        onClick={() => openOverlay({ kind: "palette" })}
      >
        <Search className="size-4" />
        <span className={LABEL_CLASSES}>Search</span>
        <kbd className="ms-auto hidden font-sans text-xs font-normal wide:block">{formatShortcut("k")}</kbd>
      </button>
      {NAVIGATION_ITEMS.map((item) => (
        <SidebarItem key={item.label} item={item} badgeCount={badgeCounts[item.route.screen] ?? 0} />
      ))}
      <div className="flex-1" />
      <button type="button" title={pause.label} className={ITEM_CLASSES} onClick={pause.run}>
        <pause.icon className="size-4" />
        <span className={LABEL_CLASSES}>{pause.label}</span>
      </button>
      <SidebarItem item={SETTINGS_ITEM} badgeCount={0} />
    </nav>
  );
}

function SidebarItem({
  item: { label, icon: Icon, route },
  badgeCount,
}: {
  item: NavigationItem;
  badgeCount: number;
}) {
  const navigation = useNavigation();
  const screen = PARENT_SCREENS[navigation.route.screen] ?? navigation.route.screen;
  const isCurrent = screen === route.screen;
  return (
    <button
      type="button"
      title={label}
      aria-current={isCurrent ? "page" : undefined}
      className={classNames(ITEM_CLASSES, "aria-[current]:bg-pressed aria-[current]:text-ink")}
      onClick={() => navigation.navigate(route)}
    >
      <Icon className="size-4" />
      <span className={LABEL_CLASSES}>{label}</span>
      {badgeCount > 0 && (
        <span className="absolute -end-1 -top-1 ms-auto min-w-4 rounded-full bg-accent px-1 text-center text-xs text-on-accent tabular-nums wide:static">
          {badgeCount}
          <span className="sr-only"> to attend to</span>
        </span>
      )}
    </button>
  );
}
