import { Plug } from "lucide-react";
import { Button } from "@/components/Button";
import { formatCount, formatNumber } from "@/lib/format";

type Props = { callCount: number; open: boolean; tabIndex?: number; onOpen: (anchor: HTMLElement) => void };

export function CallsButton({ callCount, open, tabIndex, onOpen }: Props) {
  const label = `Show ${formatCount(callCount, "call")}`;
  return (
    <Button
      small
      icon={Plug}
      tabIndex={tabIndex}
      title={label}
      aria-label={label}
      aria-haspopup="dialog"
      aria-expanded={open}
      className="tabular-nums aria-expanded:border-accent-ink aria-expanded:text-accent-ink"
      onClick={({ currentTarget }) => {
        // Safari does not focus a clicked button, and the popup restores focus to the previously focused
        // element.
        currentTarget.focus();
        onOpen(currentTarget);
      }}
    >
      {formatNumber(callCount)}
    </Button>
  );
}
