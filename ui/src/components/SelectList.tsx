import { useId, type KeyboardEvent, type ReactNode } from "react";
import { classNames } from "@/lib/classNames";
import { VirtualList, type VirtualListProps } from "./VirtualList";

type Props<T> = Pick<
  VirtualListProps<T>,
  | "items"
  | "itemKey"
  | "estimatedRowHeight"
  | "growthEdge"
  | "onNearEnd"
  | "children"
  | "className"
  | "aria-busy"
> & {
  label: string;
  selectedKey: string | number | null | undefined;
  onSelect: (item: T) => void;
  /** Called when Enter is pressed on the selected row. */
  onEnter?: (row: HTMLElement) => void;
  /** Keyboard selection skips headings, so each row must repeat its heading's text for screen readers. */
  isHeading?: (item: T) => boolean;
};

/** A virtual list with one selected row. It is one tab stop, and the arrow keys move the selection. */
export function SelectList<T>({
  label,
  selectedKey,
  onSelect,
  onEnter,
  isHeading,
  children,
  className,
  ...listProps
}: Props<T>) {
  const id = useId();
  const { items, itemKey } = listProps;
  const selectedIndex = items.findIndex((item) => itemKey(item) === selectedKey);

  // ARIA allows only options in a listbox, so a list with headings uses the grid role.
  const isGrid = isHeading !== undefined;
  const wrapInCell = (content: ReactNode) => (isGrid ? <div role="gridcell">{content}</div> : content);

  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    const row =
      event.key === "Enter" &&
      event.target === event.currentTarget &&
      onEnter &&
      document.getElementById(`${id}${selectedIndex}`);
    if (row) {
      event.preventDefault();
      onEnter(row);
    }
    const offset = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity }[
      event.key
    ];
    if (offset === undefined) return;
    event.preventDefault();
    event.currentTarget.focus();
    const options = items.filter((item) => !isHeading?.(item));
    const currentIndex = options.findIndex((item) => itemKey(item) === selectedKey);
    const next = options[Math.max(0, Math.min(options.length - 1, currentIndex + offset))];
    if (next !== undefined) onSelect(next);
  };

  return (
    <VirtualList
      role={isGrid ? "grid" : "listbox"}
      tabIndex={0}
      aria-label={label}
      aria-activedescendant={selectedIndex < 0 ? undefined : `${id}${selectedIndex}`}
      className={classNames(
        "group/list aria-busy:opacity-50 aria-busy:transition-opacity aria-busy:delay-200",
        selectedIndex >= 0 && "outline-none",
        className,
      )}
      scrollToIndex={selectedIndex}
      onKeyDown={onKeyDown}
      {...listProps}
    >
      {(item, index) =>
        isHeading?.(item) ? (
          <div role="row">{wrapInCell(children(item, index))}</div>
        ) : (
          <div
            id={`${id}${index}`}
            role={isGrid ? "row" : "option"}
            aria-selected={index === selectedIndex}
            className="outline-accent-ink ring-inside hover:bg-hover aria-selected:bg-accent-soft group-focus-visible/list:aria-selected:outline-2"
            onClick={() => onSelect(item)}
          >
            {wrapInCell(children(item, index))}
          </div>
        )
      }
    </VirtualList>
  );
}
