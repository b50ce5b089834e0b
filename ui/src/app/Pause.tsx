import { CirclePause, Play } from "lucide-react";
import { useSendCommand } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { Button } from "@/components/Button";

export function usePauseToggle() {
  const sendCommand = useSendCommand();
  const paused = useCommandQuery("status", {}).data?.paused ?? false;
  return {
    paused,
    icon: paused ? Play : CirclePause,
    label: paused ? "Resume calls" : "Pause all calls",
    run: () => sendCommand("set_paused", { paused: !paused }),
  };
}

export function PauseBanner() {
  const { paused, run } = usePauseToggle();
  if (!paused) return null;
  return (
    <div
      role="status"
      className="flex shrink-0 items-center gap-2 border-b bg-deny-soft px-4 py-1.5 text-deny"
    >
      <CirclePause />
      <p className="flex-1">
        <strong className="font-semibold">Paused.</strong> Every call is refused until you resume.
      </p>
      <Button small icon={Play} onClick={run}>
        Resume
      </Button>
    </div>
  );
}
