import { useState } from "react";
import type { CallFilter } from "@/api/generated";
import { useCommandQuery } from "@/api/queries";
import { type ActivityTab, useNavigation } from "@/app/navigation";
import { FilterInput } from "@/components/Input";
import { ErrorNotice } from "@/components/Notice";
import { Page } from "@/components/Page";
import { Tabs } from "@/components/Tabs";
import { Approvals, useUnansweredApprovalCount } from "@/features/approvals/Approvals";
import { formatCount } from "@/lib/format";
import { useDebouncedValue } from "@/lib/useDebouncedValue";
import { Calls } from "./Calls";
import { ExportMenu } from "./ExportMenu";

export function ActivityScreen({ tab }: { tab: ActivityTab }) {
  const { navigate } = useNavigation();
  const status = useCommandQuery("status", {}).data;
  const clients = status?.clients.map((client) => client.name) ?? [];
  const [selectedFilter, setSelectedFilter] = useState<CallFilter>({});
  const [searchText, setSearchText] = useState("");
  const filter = { ...selectedFilter, text: useDebouncedValue(searchText).trim() || undefined };
  const clearFilters = () => {
    setSelectedFilter({});
    setSearchText("");
  };

  return (
    <Page
      title="Activity"
      afterTitle={
        <span className="truncate text-sm text-muted" title={clients.join("\n")}>
          {clients.length > 0 ? formatCount(clients.length, "client") : "No client"} connected
        </span>
      }
      actions={
        <div hidden={tab !== "calls"} className="flex items-center gap-2">
          <FilterInput label="Search calls" className="w-52" value={searchText} onChange={setSearchText} />
          <ExportMenu filter={filter} />
        </div>
      }
    >
      <Tabs
        label="Activity"
        current={tab}
        tabs={[
          { id: "calls", label: "Calls" },
          { id: "approvals", label: "Approvals", count: useUnansweredApprovalCount() },
        ]}
        onChange={(next) => navigate({ screen: "activity", tab: next })}
      >
        {status?.audit_problem && (
          <div className="border-b p-3">
            <ErrorNotice title="The newest calls cannot be shown" error={{ message: status.audit_problem }} />
          </div>
        )}
        {tab === "calls" ? (
          <Calls filter={filter} onFilterChange={setSelectedFilter} onClear={clearFilters} />
        ) : (
          <Approvals />
        )}
      </Tabs>
    </Page>
  );
}
