import { useVirtualizer } from "@tanstack/react-virtual";
import {
  memo,
  useCallback,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useRef,
  useState,
  type ComponentProps,
  type ReactNode,
} from "react";
import { classNames } from "@/lib/classNames";
import { moveFocusBetweenRows } from "@/lib/listNavigation";

export type VirtualListProps<T> = Omit<ComponentProps<"div">, "children"> & {
  items: T[];
  /** Must be referentially stable between renders. */
  itemKey: (item: T) => string | number;
  /** The initial estimate in pixels. Rendered rows are measured. */
  estimatedRowHeight: number;
  /** The index of a row to scroll into view. Applied whenever the item at that index changes. */
  scrollToIndex?: number;
  /**
   * The edge where new rows are added. A list scrolled to that edge follows them; otherwise it keeps its
   * position.
   */
  growthEdge?: "start" | "end";
  onNearEnd?: () => void;
  children: (item: T, index: number) => ReactNode;
};

type ItemProps<T> = { item: T; index: number; renderItem: (item: T, index: number) => ReactNode };

/** Memoized, so that scrolling renders only the rows that enter the viewport. */
const MemoizedItem = memo(({ item, index, renderItem }: ItemProps<unknown>) => renderItem(item, index)) as <
  T,
>(
  props: ItemProps<T>,
) => ReactNode;

export function VirtualList<T>({
  items,
  itemKey,
  estimatedRowHeight,
  scrollToIndex = -1,
  growthEdge,
  onNearEnd,
  children,
  className,
  ...rest
}: VirtualListProps<T>) {
  const scroller = useRef<HTMLDivElement>(null);
  const getKeyAt = useCallback(
    (index: number) => (items[index] === undefined ? -1 : itemKey(items[index])),
    [items, itemKey],
  );
  const [hasScrolled, setHasScrolled] = useState(false);
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => estimatedRowHeight,
    getItemKey: getKeyAt,
    // Use little overscan until the first scroll, because off-screen rows delay the first paint.
    overscan: hasScrolled ? 12 : 2,
  });
  const rows = virtualizer.getVirtualItems();
  const height = virtualizer.getTotalSize();

  const targetKey = getKeyAt(scrollToIndex);
  const scrollToTarget = useEffectEvent(() => {
    if (scrollToIndex >= 0) virtualizer.scrollToIndex(scrollToIndex);
  });
  useEffect(() => scrollToTarget(), [targetKey]);

  const scrollAnchor = useRef<{ key: unknown; start: number; atEnd: boolean }>({
    key: null,
    start: 0,
    atEnd: true,
  });
  const saveScrollAnchor = () => {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = scroller.current ?? {};
    const topRow = scrollTop > 0 ? virtualizer.getVirtualItemForOffset(scrollTop) : undefined;
    scrollAnchor.current = {
      key: topRow?.key,
      start: topRow?.start ?? 0,
      atEnd: scrollHeight - scrollTop - clientHeight < estimatedRowHeight,
    };
  };
  const restoreScrollAnchor = useEffectEvent(() => {
    const element = scroller.current;
    if (!element || !growthEdge) return;
    const { key, start, atEnd } = scrollAnchor.current;
    if (growthEdge === "end") {
      if (atEnd) element.scrollTop = element.scrollHeight;
      return;
    }
    const anchorRow = virtualizer.measurementsCache[items.findIndex((item) => itemKey(item) === key)];
    if (anchorRow) element.scrollTop += anchorRow.start - start;
    saveScrollAnchor();
  });
  // The total height changes as rows are measured, so the scroll position must be restored again.
  const endOffset = growthEdge === "end" ? height : 0;
  useLayoutEffect(() => restoreScrollAnchor(), [items, endOffset]);

  const nearEnd = (rows.at(-1)?.index ?? -1) >= items.length - 1;
  const notifyNearEnd = useEffectEvent(() => onNearEnd?.());
  useEffect(() => {
    if (nearEnd) notifyNearEnd();
  }, [nearEnd, items]);

  return (
    <div
      ref={scroller}
      data-list
      className={classNames(
        "min-h-0 flex-1 overflow-x-hidden overflow-y-auto ring-inside [overflow-anchor:none]",
        className,
      )}
      onScroll={() => {
        setHasScrolled(true);
        saveScrollAnchor();
      }}
      onKeyDown={moveFocusBetweenRows}
      {...rest}
    >
      <div className="relative" style={{ height }}>
        {rows.map(({ key, index, start }) => (
          <div
            key={key}
            ref={virtualizer.measureElement}
            data-index={index}
            className="absolute inset-x-0"
            style={{ top: start }}
          >
            {items[index] !== undefined && (
              <MemoizedItem item={items[index]} index={index} renderItem={children} />
            )}
          </div>
        ))}
      </div>
    </div>
  );
}
