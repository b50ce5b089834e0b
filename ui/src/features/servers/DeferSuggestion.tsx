import { Info, X } from "lucide-react";
import { useState } from "react";
import type { ServerSummary } from "@/api/generated";
import { useSendCommand } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { Button, IconButton } from "@/components/Button";
import { UntrustedText } from "@/components/Text";
import { useToast } from "@/components/Toasts";
import { formatCompactNumber, formatCount, formatList } from "@/lib/format";

const MAX_LISTED_SERVERS = 3;
/**
 * The localStorage key of the newline-separated servers that the advice named when it was last dismissed.
 */
const DISMISSED_STORAGE_KEY = "defer-advice-hidden";

/**
 * Shows the token cost of large servers and offers to defer them, unless a client has its own tool search.
 */
export function DeferSuggestion({ servers }: { servers: ServerSummary[] }) {
  const advice = useCommandQuery("advise_deferring", {}).data;
  const sendCommand = useSendCommand();
  const toast = useToast();
  const [dismissedServers, setDismissedServers] = useState(
    () => localStorage.getItem(DISMISSED_STORAGE_KEY)?.split("\n") ?? [],
  );
  if (!advice || advice.servers.every((name) => dismissedServers.includes(name))) return null;

  const { servers: names, self_searching: clients } = advice;
  const tokens = servers.reduce(
    (sum, server) => sum + (names.includes(server.name) ? (server.context_tokens ?? 0) : 0),
    0,
  );
  const subject =
    names.length > MAX_LISTED_SERVERS ? formatCount(names.length, "large server") : formatList(names);
  const costText = `The tools of ${subject} take about ${formatCompactNumber(tokens)} tokens.`;
  const dismiss = () => {
    localStorage.setItem(DISMISSED_STORAGE_KEY, names.join("\n"));
    setDismissedServers(names);
  };
  const defer = () =>
    sendCommand("defer_servers", { names, deferred: true }, () =>
      toast.show(`Deferred ${formatCount(names.length, "server")}`, {
        label: "Undo",
        run: () => sendCommand("defer_servers", { names, deferred: false }),
      }),
    );
  return (
    <section
      aria-label="Large servers"
      className="flex shrink-0 items-center gap-2 border-t bg-sunken py-2 ps-4 pe-2 text-sm text-muted"
    >
      <Info />
      <p className="me-2 min-w-0 flex-1 wrap-anywhere" title={names.join("\n")}>
        <UntrustedText>{costText}</UntrustedText>{" "}
        {clients.length > 0
          ? `${formatList(clients)} can search tools already, so deferring would cost more than it saves.`
          : "Deferred, they stay out of the prompt until the model searches for them."}
      </p>
      {clients.length === 0 && (
        <Button small onClick={defer}>
          Defer {formatCount(names.length, "server")}
        </Button>
      )}
      <IconButton icon={X} label="Hide this advice" onClick={dismiss} />
    </section>
  );
}
