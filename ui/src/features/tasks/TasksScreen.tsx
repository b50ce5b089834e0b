import { Plus } from "lucide-react";
import { useState } from "react";
import { useCommandQuery } from "@/api/queries";
import { type Route, useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { FilterInput } from "@/components/Input";
import { Page } from "@/components/Page";
import { Tabs } from "@/components/Tabs";
import { Knowledge } from "@/features/knowledge/Knowledge";
import { useNotes } from "@/features/knowledge/notes";
import { useDebouncedValue } from "@/lib/useDebouncedValue";
import { TaskList } from "./TaskList";

export function TasksScreen({ route: { tab, item } }: { route: Extract<Route, { screen: "tasks" }> }) {
  const { navigate, openOverlay } = useNavigation();
  const [searchText, setSearchText] = useState("");
  const text = useDebouncedValue(searchText).trim();
  const hasNotes = useNotes().isSuccess;
  const factCount = useCommandQuery("list_facts", {}).data?.length;

  return (
    <Page
      title="Tasks"
      actions={
        tab === "tasks" ? (
          <>
            <FilterInput label="Search tasks" className="w-52" value={searchText} onChange={setSearchText} />
            <Button variant="primary" icon={Plus} onClick={() => openOverlay({ kind: "task" })}>
              New task
            </Button>
          </>
        ) : (
          hasNotes && (
            <Button
              variant="primary"
              icon={Plus}
              onClick={() => navigate({ screen: "tasks", tab, item: { kind: "new" } })}
            >
              New note
            </Button>
          )
        )
      }
    >
      <Tabs
        label="Tasks"
        current={tab}
        tabs={[
          { id: "tasks", label: "Tasks" },
          { id: "knowledge", label: "Knowledge", count: factCount },
        ]}
        onChange={(next) => navigate({ screen: "tasks", tab: next })}
      >
        {tab === "tasks" ? (
          <TaskList text={text} onClear={() => setSearchText("")} />
        ) : (
          <Knowledge item={item} />
        )}
      </Tabs>
    </Page>
  );
}
