import { ArrowLeft } from "lucide-react";
import type { Task } from "@/api/generated";
import { useUncachedCommandQuery } from "@/api/queries";
import { useNavigation } from "@/app/navigation";
import { IconButton } from "@/components/Button";
import { Page } from "@/components/Page";
import { QueryResult } from "@/components/States";
import { EscapedText, UntrustedText } from "@/components/Text";
import { Thread } from "@/features/chat/Thread";
import { Markdown } from "@/features/markdown/Markdown";
import { CommentBox } from "./CommentBox";
import { TaskActions } from "./TaskActions";
import { TaskDetails } from "./TaskDetails";
import { TaskStateLabel } from "./TaskState";

export function TaskScreen({ id }: { id: number }) {
  const { navigate } = useNavigation();
  const query = useUncachedCommandQuery("read_task", { id });
  const task = query.error?.code === "not-found" ? undefined : query.data;
  return (
    <Page
      beforeTitle={
        <IconButton
          icon={ArrowLeft}
          label="All tasks"
          onClick={() => navigate({ screen: "tasks", tab: "tasks" })}
        />
      }
      title={
        task ? (
          <span dir="auto" className="block truncate">
            <EscapedText>{task.title}</EscapedText>
          </span>
        ) : (
          "Task"
        )
      }
      afterTitle={
        <span role="status" className="ms-1 shrink-0">
          {task && <TaskStateLabel task={task} />}
        </span>
      }
      actions={task && <TaskActions task={task} />}
    >
      <QueryResult query={query}>
        {(task) => (
          <div className="flex min-h-0 flex-1">
            <div className="flex min-w-0 flex-1 flex-col">
              <Thread conversation={id} header={<TaskDescription task={task} />} />
              <CommentBox task={task} />
            </div>
            <TaskDetails task={task} />
          </div>
        )}
      </QueryResult>
    </Page>
  );
}

function TaskDescription({ task: { title, text } }: { task: Task }) {
  return (
    <article aria-label="The task" className="flex flex-col gap-1.5 border-b pb-4">
      <h3 className="text-lg font-semibold wrap-anywhere">
        <UntrustedText>{title}</UntrustedText>
      </h3>
      {text.trim() ? (
        <Markdown>{text}</Markdown>
      ) : (
        <p className="text-muted">The agent gets only this title.</p>
      )}
    </article>
  );
}
