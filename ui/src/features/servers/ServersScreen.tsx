import { Plus, SearchX } from "lucide-react";
import { useState } from "react";
import { useCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { FilterInput } from "@/components/Input";
import { Page } from "@/components/Page";
import { EmptyState, QueryResult } from "@/components/States";
import { filterByQuery } from "@/lib/search";
import { DeferSuggestion } from "./DeferSuggestion";
import { NeedsAttention } from "./NeedsAttention";
import { NoServers } from "./NoServers";
import { SERVER_STATE_STYLES } from "./ServerStatus";
import { ServerTable } from "./ServerTable";

export function ServersScreen() {
  const { openOverlay } = useNavigation();
  const query = useCommandQuery("list_servers", { check: false });
  const [filter, setFilter] = useState("");
  const total = query.data?.length ?? 0;

  return (
    <Page
      title="Servers"
      afterTitle={total > 0 && <span className="text-muted tabular-nums">{total}</span>}
      actions={
        total > 0 && (
          <>
            <FilterInput label="Filter servers" className="w-48" value={filter} onChange={setFilter} />
            <Button variant="primary" icon={Plus} onClick={() => openOverlay({ kind: "add-server" })}>
              Add server
            </Button>
          </>
        )
      }
    >
      <NeedsAttention />
      <QueryResult query={query}>
        {(servers) => {
          const matches = filterByQuery(servers, filter, ({ name, target, state }) => [
            name,
            target,
            SERVER_STATE_STYLES[state].label,
          ]);
          if (matches.length > 0) return <ServerTable servers={matches} />;
          return total === 0 ? (
            <NoServers />
          ) : (
            <EmptyState
              icon={SearchX}
              title="No server matches"
              hint="The filter looks at names, commands, URLs and states."
            >
              <Button onClick={() => setFilter("")}>Clear filter</Button>
            </EmptyState>
          );
        }}
      </QueryResult>
      {query.data && <DeferSuggestion servers={query.data} />}
    </Page>
  );
}
