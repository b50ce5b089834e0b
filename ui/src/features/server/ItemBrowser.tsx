import { useMemo, useState, type ReactNode } from "react";
import { FilterInput } from "@/components/Input";
import { SelectList } from "@/components/SelectList";
import { UntrustedParagraph, UntrustedText } from "@/components/Text";
import { filterByQuery } from "@/lib/search";

export type SelectionProps = { selected: string | undefined; onSelect: (key: string) => void };

type Props<T> = SelectionProps & {
  /** The name of the items, in lower case. */
  pluralNoun: string;
  items: T[];
  itemKey: (item: T) => string;
  renderBadge?: (item: T) => ReactNode;
  children: (item: T) => ReactNode;
};

/** A filterable list next to the details of the selected item. */
export function ItemBrowser<T extends { name: string; description: string }>({
  pluralNoun,
  items,
  itemKey,
  selected,
  onSelect,
  renderBadge,
  children,
}: Props<T>) {
  const [filter, setFilter] = useState("");
  const matches = useMemo(
    () => filterByQuery(items, filter, (item) => [item.name, item.description]),
    [items, filter],
  );
  const currentItem = items.find((item) => itemKey(item) === selected) ?? matches[0];
  return (
    <div className="flex min-h-0 flex-1">
      <div className="flex w-[36%] max-w-80 shrink-0 flex-col border-e">
        <FilterInput label={`Filter ${pluralNoun}`} className="m-2" value={filter} onChange={setFilter} />
        {matches.length === 0 ? (
          <p className="px-4 py-6 text-center text-muted">No {pluralNoun} match.</p>
        ) : (
          <SelectList
            label={pluralNoun}
            items={matches}
            itemKey={itemKey}
            estimatedRowHeight={32}
            selectedKey={currentItem && itemKey(currentItem)}
            onSelect={(item) => onSelect(itemKey(item))}
          >
            {(item) => (
              <div title={item.name} className="flex h-8 items-center justify-between gap-2 ps-4 pe-2">
                <span className="truncate mono">
                  <UntrustedText>{item.name}</UntrustedText>
                </span>
                {renderBadge?.(item)}
              </div>
            )}
          </SelectList>
        )}
      </div>
      {currentItem && (
        <div key={itemKey(currentItem)} className="min-w-0 flex-1 overflow-y-auto">
          <div className="flex max-w-180 flex-col gap-5 px-5 py-4">{children(currentItem)}</div>
        </div>
      )}
    </div>
  );
}

type HeadingProps = { title: string; id: string; description: string; badge?: ReactNode };

export function ItemHeading({ title, id, description, badge }: HeadingProps) {
  return (
    <div className="flex flex-col gap-2 wrap-anywhere">
      <div>
        <div className="flex items-center gap-2">
          <h2 className="min-w-0 text-lg font-semibold">
            <UntrustedText>{title}</UntrustedText>
          </h2>
          {badge}
        </div>
        <p className="mono text-muted">
          <UntrustedText>{id}</UntrustedText>
        </p>
      </div>
      {description && <UntrustedParagraph>{description}</UntrustedParagraph>}
    </div>
  );
}
