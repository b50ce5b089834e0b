import { Check, Pencil, Play, RotateCcw, Square, Trash2 } from "lucide-react";
import type { Task } from "@/api/generated";
import { useCommandMutation, useSendCommand } from "@/api/mutations";
import { useNavigation } from "@/app/navigation";
import { Button, IconButton } from "@/components/Button";
import { useToast } from "@/components/Toasts";

export function TaskActions({ task }: { task: Task }) {
  const { id, state, last_run } = task;
  const { navigate, openOverlay } = useNavigation();
  const sendCommand = useSendCommand();
  const toast = useToast();
  const runTask = useCommandMutation("run_task");
  const isDone = state === "done";

  const remove = () =>
    sendCommand("remove_conversation", { id, removed: true }, () => {
      navigate({ screen: "tasks", tab: "tasks" });
      toast.show("Removed the task", {
        label: "Undo",
        run: () =>
          sendCommand("remove_conversation", { id, removed: false }, () => navigate({ screen: "task", id })),
      });
    });
  const startRun = () =>
    runTask.mutate(
      { id },
      {
        onError: (error) =>
          error.field === "agent"
            ? toast.show(error.message, {
                label: "Choose an agent",
                run: () => openOverlay({ kind: "task", task }),
              })
            : toast.showError(error),
      },
    );

  return (
    <>
      <IconButton icon={Pencil} label="Edit task" onClick={() => openOverlay({ kind: "task", task })} />
      <IconButton icon={Trash2} label="Remove task" onClick={remove} />
      <Button
        icon={isDone ? RotateCcw : Check}
        onClick={() => sendCommand("mark_task", { id, state: isDone ? "open" : "done" })}
      >
        {isDone ? "Reopen" : "Mark done"}
      </Button>
      {state === "running" && last_run ? (
        <Button icon={Square} onClick={() => sendCommand("stop_run", { run: last_run.id })}>
          Stop
        </Button>
      ) : (
        <Button
          variant={isDone || state === "waiting" ? "plain" : "primary"}
          icon={Play}
          busy={runTask.isPending}
          onClick={startRun}
        >
          Run
        </Button>
      )}
    </>
  );
}
