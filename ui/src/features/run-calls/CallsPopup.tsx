import { X } from "lucide-react";
import type { ComponentProps } from "react";
import type { CallSummary } from "@/api/generated";
import { IconButton } from "@/components/Button";
import { QueryResult } from "@/components/States";
import { UntrustedText } from "@/components/Text";
import { TopLayer } from "@/components/TopLayer";
import { usePlacement } from "@/lib/placement";
import { ExpandableCallList } from "./ExpandableCallList";

type Props = {
  anchor: HTMLElement;
  title: string;
  caller: string;
  /** The query for the calls, newest first. */
  query: ComponentProps<typeof QueryResult<CallSummary[]>>["query"];
  onClose: () => void;
};

/** `minHeightBelow` is the height that one expanded call needs. */
const SIZE = { width: 480, maxHeight: 440, minHeightBelow: 260 };

/** A popup that lists the calls of one message. */
export function CallsPopup({ anchor, title, caller, query, onClose }: Props) {
  return (
    <TopLayer
      closeOnOutsideClick
      label={title}
      className="inset-auto max-w-none bg-raised backdrop:bg-transparent"
      style={usePlacement(anchor, SIZE)}
      onClose={onClose}
    >
      <div className="flex h-9 shrink-0 items-center gap-2 border-b ps-3 pe-1.5 text-sm">
        <h2 className="shrink-0 font-semibold">{title}</h2>
        <span className="flex-1 truncate text-muted">
          <UntrustedText>{caller}</UntrustedText>
        </span>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </div>
      <QueryResult query={query}>{(calls) => <ExpandableCallList calls={calls} />}</QueryResult>
    </TopLayer>
  );
}
