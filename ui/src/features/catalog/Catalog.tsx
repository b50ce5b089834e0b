import type { CatalogEntry } from "@/api/generated";
import { useLiveCommandQuery } from "@/api/queries";
import { Button } from "@/components/Button";
import { QueryResult } from "@/components/States";
import { formatCount } from "@/lib/format";
import { useDebouncedValue } from "@/lib/useDebouncedValue";
import { CatalogEntries } from "./CatalogEntries";
import { CatalogSync } from "./CatalogSync";

const MAX_RESULTS = 50;

type Props = {
  searchText: string;
  /** While false, only the local copy of the catalog is searched. */
  open: boolean;
  onOpen: () => void;
  onPick: (entry: CatalogEntry) => void;
  onUseAsCommand: () => void;
};

export function Catalog({ searchText, open, onOpen, onPick, onUseAsCommand }: Props) {
  const query = useLiveCommandQuery("search_catalog", {
    words: useDebouncedValue(searchText, 80),
    limit: MAX_RESULTS,
  });
  const page = query.data;
  return (
    <div className="flex flex-col gap-1.5">
      <div className="flex h-[clamp(156px,100vh-364px,288px)] flex-col overflow-y-auto rounded-lg border">
        <QueryResult query={query}>
          {({ entries }) =>
            entries.length > 0 ? (
              <CatalogEntries entries={entries} hasMore={entries.length === MAX_RESULTS} onPick={onPick} />
            ) : (
              <div className="m-auto flex flex-col items-center gap-2 p-4 text-center text-muted">
                <p>
                  {open
                    ? "Nothing in the catalog matches."
                    : "Nothing here matches. Enter searches the whole catalog."}
                </p>
                <Button small onClick={onUseAsCommand}>
                  Use it as a command
                </Button>
              </div>
            )
          }
        </QueryResult>
      </div>
      <div className="flex min-h-6 items-center justify-between gap-3 text-sm text-muted">
        {open ? (
          <CatalogSync page={page} />
        ) : (
          <>
            <p className="min-w-0 truncate">
              {page?.size ? `${formatCount(page.size, "server")} from the registry` : "Well-known servers"}
            </p>
            <Button small variant="quiet" title={page && `Fetches ${page.url}`} onClick={onOpen}>
              Browse the whole catalog
            </Button>
          </>
        )}
      </div>
    </div>
  );
}
