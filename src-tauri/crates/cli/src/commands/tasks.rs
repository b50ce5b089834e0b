use super::Cli;
use super::chat::print_message;
use crate::arguments::{TaskFields, Tasks};
use crate::output::{self, print_line, table};
use postern_api::*;
use std::process::ExitCode;

impl Cli {
    pub(super) fn tasks(&self, command: Option<Tasks>) -> Result<ExitCode> {
        let mark = |id, state, what| self.client.send(MarkTask { id, state }).and_then(|()| self.done(what));
        match command.unwrap_or(Tasks::List { words: Vec::new() }) {
            Tasks::List { words } => {
                self.show(self.client.send(ListTasks { text: words.join(" ") })?, |tasks| {
                    let row = |task: Task| {
                        let next = task
                            .timing
                            .as_ref()
                            .and_then(|timing| timing.next.first())
                            .map(|at| format!("next {}", output::time(*at)));
                        [
                            task.id.to_string(),
                            state(&task),
                            task.draft.title,
                            task.draft.agent.unwrap_or_default(),
                            next.unwrap_or_default(),
                        ]
                    };
                    table(tasks.into_iter().map(row), "No tasks. Add one with `postern tasks add TITLE`.");
                })
            }
            Tasks::Add { title, fields } => {
                self.save_task(None, TaskDraft { title, ..TaskDraft::default() }, fields)
            }
            Tasks::Edit { id, title, fields } => {
                let draft = self.client.send(ReadTask { id })?.draft;
                self.save_task(Some(id), TaskDraft { title: title.unwrap_or(draft.title), ..draft }, fields)
            }
            Tasks::Show { id } => {
                let task = self.client.send(ReadTask { id })?;
                let comments =
                    self.client.send(ReadConversation { id, before: None, limit: u32::MAX })?.messages;
                let mut whole = serde_json::json!(task);
                whole["comments"] = serde_json::json!(comments);
                self.show(whole, |_| {
                    print_task(&task);
                    task.draft.text.lines().chain([""]).for_each(|line| print_line(&format!("  {line}")));
                    comments.iter().for_each(print_message);
                })
            }
            Tasks::Run { id } => {
                self.follow(self.client.send(RunTask { id, profile: self.named_profile() })?, true)
            }
            Tasks::Comment { id, text } => {
                match self.client.send(CommentTask {
                    id,
                    text: output::or_input(text)?,
                    profile: self.named_profile(),
                })? {
                    sent if sent.reply.run.is_some() => self.follow(sent, true),
                    _ => self.done("Added"),
                }
            }
            Tasks::Done { id } => mark(id, TaskState::Done, "Done"),
            Tasks::Reopen { id } => mark(id, TaskState::Open, "Open"),
            Tasks::Remove { id } => {
                self.client.send(ReadTask { id })?;
                self.client.send(RemoveConversation { id, removed: true }).and_then(|()| self.done("Removed"))
            }
        }
    }

    fn save_task(
        &self,
        id: Option<u64>,
        old: TaskDraft,
        TaskFields { text, agent, schedule }: TaskFields,
    ) -> Result<ExitCode> {
        let draft = TaskDraft {
            title: old.title,
            text: text.map_or(Ok(old.text), output::or_input)?,
            agent: agent.or(old.agent),
            profile: self.client.context.scope.profile.clone().or(old.profile),
            schedule: schedule.or(old.schedule),
        };
        self.show(self.client.send(SaveTask { id, draft })?, |task| print_task(&task))
    }
}

fn state(task: &Task) -> String {
    match &task.last_run {
        Some(run) if task.state == TaskState::Failed && run.state == RunState::Interrupted => word(run.state),
        _ => word(task.state),
    }
}

fn print_task(task: &Task) {
    print_line(&format!("Task {} ({}): {}", task.id, state(task), task.draft.title));
    if let Some(Timing { description, zone, next }) = &task.timing {
        print_line(&format!("Repeats: {description} ({zone})"));
        next.iter().take(3).for_each(|at| print_line(&format!("  {}", output::time(*at))));
    }
}
