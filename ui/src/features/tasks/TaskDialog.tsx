import { useState } from "react";
import type { Task } from "@/api/generated";
import { useCommandMutation } from "@/api/mutations";
import { useCommandQuery } from "@/api/queries";
import { ScopeContext, useScope } from "@/api/scope";
import { useNavigation } from "@/app/navigation";
import { Button } from "@/components/Button";
import { Dialog, DialogForm } from "@/components/Dialog";
import { Field } from "@/components/Form";
import { Input, Select, TextArea } from "@/components/Input";
import { ErrorNotice } from "@/components/Notice";
import { UntrustedText } from "@/components/Text";
import { ProfileOptions } from "@/features/permissions/ProfileOptions";
import { getBaseName } from "@/lib/format";
import { fromCron, toCron } from "./schedule";
import { SchedulePicker } from "./SchedulePicker";

type Props = { task: Task | undefined; onClose: () => void };

const INLINE_ERROR_FIELDS: unknown[] = ["title", "text", "agent", "profile", "schedule"];

/** Edits `task`, or creates a task if it is undefined. */
export function TaskDialog({ task, onClose }: Props) {
  const scope = useScope();
  // Agents and profiles come from the task's own workspace, which can differ from the window's.
  const workspace = task ? task.workspace : scope.workspace;
  return (
    <Dialog
      wide
      label={task ? "Edit task" : "New task"}
      headerExtra={
        <span className="max-w-60 truncate text-sm text-muted">
          {workspace === null ? (
            "In no workspace"
          ) : (
            <UntrustedText>{`In ${getBaseName(workspace)}`}</UntrustedText>
          )}
        </span>
      }
      onClose={onClose}
    >
      <ScopeContext value={{ ...scope, workspace }}>
        <TaskForm task={task} onClose={onClose} />
      </ScopeContext>
    </Dialog>
  );
}

function TaskForm({ task, onClose }: Props) {
  const { navigate, openOverlay } = useNavigation();
  const save = useCommandMutation("save_task");
  const agents = useCommandQuery("list_agents", {}).data?.agents;
  const [title, setTitle] = useState(task?.title ?? "");
  const [text, setText] = useState(task?.text ?? "");
  const [selectedAgent, setSelectedAgent] = useState(task?.agent);
  const [profile, setProfile] = useState(task?.profile ?? "");
  const [scheduleFields, setScheduleFields] = useState(() => fromCron(task?.schedule ?? null));

  const names = agents?.map(({ name }) => name) ?? [];
  const agent = selectedAgent ?? names.find((name) => name === "default") ?? names[0] ?? null;
  const defaultProfile = agents?.find(({ name }) => name === agent)?.spec?.profile ?? "default";
  const schedule = toCron(scheduleFields);
  const canSave = title.trim() !== "" && schedule?.trim() !== "";
  const getFieldError = (field: string) => (save.error?.field === field ? save.error.message : undefined);

  const submit = () =>
    save.mutate(
      { id: task?.id ?? null, draft: { title, text, agent, profile: profile || null, schedule } },
      {
        onSuccess: ({ id }) => {
          onClose();
          navigate({ screen: "task", id });
        },
      },
    );

  return (
    <DialogForm
      onSubmit={submit}
      footer={
        save.error &&
        !INLINE_ERROR_FIELDS.includes(save.error.field) && (
          <ErrorNotice error={save.error} onFixed={save.reset} />
        )
      }
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={save.isPending} disabled={!canSave}>
            {task ? "Save" : "Add task"}
          </Button>
        </>
      }
    >
      <Field label="Title" error={getFieldError("title")}>
        {(control) => <Input {...control} data-autofocus dir="auto" value={title} onChange={setTitle} />}
      </Field>
      <Field label="What to do" note="Markdown" error={getFieldError("text")}>
        {(control) => <TextArea {...control} dir="auto" rows={4} value={text} onChange={setText} />}
      </Field>
      <div className="grid grid-cols-2 gap-3">
        <Field label="Agent" error={getFieldError("agent")}>
          {(control) =>
            agent === null && agents ? (
              <Button {...control} aria-label="Add an agent" onClick={() => openOverlay({ kind: "agent" })}>
                Add an agent
              </Button>
            ) : (
              <Select {...control} value={agent ?? ""} onChange={setSelectedAgent}>
                {[...new Set([...names, agent ?? ""])].map((name) => (
                  <option key={name} value={name}>
                    {name}
                  </option>
                ))}
              </Select>
            )
          }
        </Field>
        <Field label="Profile" error={getFieldError("profile")}>
          {(control) => (
            <Select {...control} value={profile} onChange={setProfile}>
              <option value="">The agent’s ({defaultProfile})</option>
              <ProfileOptions current={profile || defaultProfile} />
            </Select>
          )}
        </Field>
      </div>
      <SchedulePicker fields={scheduleFields} onChange={setScheduleFields} />
    </DialogForm>
  );
}
