import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import {
  useCallback,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useRef,
  useState,
  type CSSProperties,
  type ReactNode,
} from "react";
import type { ChatMessage } from "@/api/generated";
import { Button } from "@/components/Button";

type Props = {
  messages: ChatMessage[];
  /** Undefined while no earlier messages can be requested. */
  onLoadEarlier: (() => void) | undefined;
  children: (message: ChatMessage) => ReactNode;
};

const END_THRESHOLD_PX = 48;
const LOAD_EARLIER_THRESHOLD_ROWS = 10;
/** The height in pixels of the status line under an agent's message, including its margins. */
const MESSAGE_FOOTER_HEIGHT = 56;

/** An underestimate causes messages far outside the viewport to be parsed and rendered. */
function estimateHeight(message: ChatMessage | undefined): number {
  const { text = "", run = null } = message ?? {};
  const lineCount = text.split("\n", 50).length + Math.floor(text.length / 100);
  return (run ? 48 : 28) + 20 * lineCount;
}

/** A virtual list that grows at both ends. It follows new messages only if it is scrolled to the end. */
export function MessageList({ messages, onLoadEarlier, children }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: messages.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => messages[index]?.id ?? -1, [messages]),
    estimateSize: (index) => estimateHeight(messages[index]),
    initialOffset: () => messages.reduce((sum, message) => sum + estimateHeight(message), 0),
    anchorTo: "end",
    followOnAppend: true,
    scrollEndThreshold: END_THRESHOLD_PX,
    paddingStart: 8,
    paddingEnd: 8,
    overscan: 2,
  });
  const rows = virtualizer.getVirtualItems();

  // Sending a message always scrolls to the end.
  const lastSentId = messages.findLast(({ role, typed }) => role === "user" || typed !== null)?.id;
  useLayoutEffect(() => virtualizer.scrollToEnd(), [virtualizer, lastSentId]);

  // A change of the viewport height also scrolls to the end, unless the user has scrolled up.
  const [isScrolledUp, setIsScrolledUp] = useState(false);
  const stickToEnd = useEffectEvent(() => {
    if (!isScrolledUp) virtualizer.scrollToEnd();
  });
  useLayoutEffect(() => stickToEnd(), [virtualizer.scrollRect?.height]);

  const shouldLoadEarlier =
    onLoadEarlier !== undefined && (rows[0]?.index ?? Infinity) < LOAD_EARLIER_THRESHOLD_ROWS;
  const loadEarlier = useEffectEvent(() => onLoadEarlier?.());
  useEffect(() => {
    if (shouldLoadEarlier) loadEarlier();
  }, [shouldLoadEarlier, messages]);

  return (
    <div className="relative flex min-h-0 flex-1 flex-col">
      <div
        ref={scroller}
        role="group"
        aria-label="Messages"
        tabIndex={0}
        className="min-h-0 flex-1 overflow-x-hidden overflow-y-auto ring-inside [overflow-anchor:none]"
        style={
          { "--room": `${(virtualizer.scrollRect?.height ?? 0) - MESSAGE_FOOTER_HEIGHT}px` } as CSSProperties
        }
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
          setIsScrolledUp(scrollHeight - scrollTop - clientHeight > clientHeight / 2)
        }
      >
        <div className="relative mx-auto max-w-180" style={{ height: virtualizer.getTotalSize() }}>
          {rows.map(({ key, index, start }) => (
            <div
              key={key}
              ref={virtualizer.measureElement}
              data-index={index}
              className="absolute inset-x-0 px-4 py-2"
              style={{ top: start }}
            >
              {messages[index] && children(messages[index])}
            </div>
          ))}
        </div>
      </div>
      {isScrolledUp && (
        <Button
          small
          icon={ArrowDown}
          className="absolute bottom-2 self-center"
          onClick={() => virtualizer.scrollToEnd()}
        >
          Latest
        </Button>
      )}
    </div>
  );
}
