import { Clock, ListTodo, Repeat, SearchX } from "lucide-react";
import type { Task } from "@/api/generated";
import { useLiveCommandQuery } from "@/api/queries";
import { useScope } from "@/api/scope";
import { useNavigation } from "@/app/navigation";
import { Badge } from "@/components/Badge";
import { Button } from "@/components/Button";
import { EmptyState, QueryResult } from "@/components/States";
import { EscapedText, UntrustedText } from "@/components/Text";
import { VirtualList } from "@/components/VirtualList";
import { classNames } from "@/lib/classNames";
import { formatCount, formatDateTime, getBaseName } from "@/lib/format";
import { TaskStateLabel } from "./TaskState";
import { formatInTimeZone } from "./timing";

const getId = (task: Task) => task.id;

export function TaskList({ text, onClear }: { text: string; onClear: () => void }) {
  const { openOverlay } = useNavigation();
  const query = useLiveCommandQuery("list_tasks", { text });
  return (
    <QueryResult query={query}>
      {(tasks) => {
        if (tasks.length > 0)
          return (
            <VirtualList
              role="group"
              aria-label="List of tasks"
              items={tasks}
              itemKey={getId}
              estimatedRowHeight={45}
            >
              {(task) => <TaskRow task={task} />}
            </VirtualList>
          );
        if (text)
          return (
            <EmptyState
              icon={SearchX}
              title="No task matches"
              hint="Titles, texts and comments were searched."
            >
              <Button onClick={onClear}>Clear the search</Button>
            </EmptyState>
          );
        return (
          <EmptyState
            icon={ListTodo}
            title="No tasks yet"
            hint="A task is work that you hand to an agent, once or on a schedule. The agent reports back, and asks when it cannot go on."
          >
            <Button onClick={() => openOverlay({ kind: "task" })}>Write the first task</Button>
          </EmptyState>
        );
      }}
    </QueryResult>
  );
}

function TaskRow({ task }: { task: Task }) {
  const { navigate } = useNavigation();
  const { id, title, state, timing, last_run, workspace, updated } = task;
  const isInOtherWorkspace = useScope().workspace !== workspace;
  const question = state === "waiting" && last_run?.question;
  const nextRunAt = timing?.next[0];
  return (
    <button
      type="button"
      title={title}
      className="flex w-full items-start gap-3 border-b px-4 py-2.5 text-start ring-inside hover:bg-hover"
      onClick={() => navigate({ screen: "task", id })}
    >
      <span className="flex h-5 w-32 shrink-0">
        <TaskStateLabel task={task} />
      </span>
      <span className="flex min-w-0 flex-1 flex-col items-start text-sm text-muted *:max-w-full">
        <span
          dir="auto"
          className={classNames("truncate text-base font-medium", state !== "done" && "text-ink")}
        >
          <EscapedText>{title}</EscapedText>
        </span>
        {question && (
          <span dir="auto" className="truncate">
            <EscapedText>{question}</EscapedText>
          </span>
        )}
        {timing && (
          <span className="flex items-center gap-1.5">
            <Repeat className="size-3" />
            <span className="truncate">
              {timing.description} ·{" "}
              {nextRunAt === undefined ? "paused" : `next ${formatInTimeZone(nextRunAt, timing.zone)}`}
            </span>
          </span>
        )}
        {last_run && last_run.missed > 0 && (
          <span className="flex items-center gap-1.5 font-medium text-ink">
            <Clock className="size-3" />
            {formatCount(last_run.missed, "approval")} missed
          </span>
        )}
      </span>
      <span className="flex h-5 shrink-0 items-center gap-3 text-sm text-muted tabular-nums">
        {isInOtherWorkspace && workspace !== null && (
          <Badge title={workspace}>
            <UntrustedText>{getBaseName(workspace)}</UntrustedText>
          </Badge>
        )}
        {formatDateTime(updated)}
      </span>
    </button>
  );
}
