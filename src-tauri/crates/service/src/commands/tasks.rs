use super::Command;
use crate::chat::{self, Opening, Start, messages};
use crate::tasks::{self, Schedule, store};
use postern_api::*;
use postern_store::{get_unix_millis, path_to_string};

impl TaskCommands for Command {
    async fn list_tasks(&self, ListTasks { text }: ListTasks) -> Result<Vec<Task>> {
        if !self.service.chat.exists() {
            return Ok(Vec::new());
        }
        let mut tasks = tasks::list(self.service, self.caller.workspace().map(path_to_string), text).await?;
        self.count_calls(tasks.iter_mut().filter_map(|task| task.last_run.as_mut()).collect())
            .await
            .map(|()| tasks)
    }

    async fn read_task(&self, ReadTask { id }: ReadTask) -> Result<Task> {
        let mut task = tasks::find(self.service, id).await?;
        self.count_calls(task.last_run.iter_mut().collect()).await.map(|()| task)
    }

    async fn save_task(&self, SaveTask { id, draft }: SaveTask) -> Result<Task> {
        self.service.secrets.initialize_redactor(&self.caller.env).await;
        let (draft, zone) = (tasks::checked(self.service, draft)?, tasks::zone_of(&self.caller));
        if let Some(id) = id {
            tasks::find(self.service, id).await?;
        }
        let (there, agent) = chat::sender(self.service, &self.caller, id, draft.agent.clone(), None).await?;
        if draft.agent.is_some() || draft.schedule.is_some() {
            agent?;
        }
        if let Some(profile) = &draft.profile {
            there
                .get_routing_table()
                .await
                .config
                .profile(profile)
                .map_err(|problem| Error::invalid(problem.message).in_field("profile"))?;
        }
        let workspace = self.caller.workspace().map(path_to_string);
        let save = move |database: &rusqlite::Connection| match id {
            Some(id) => store::save(database, id, &draft, &zone).map(|()| id),
            None => store::create(database, workspace.as_deref(), &draft, &zone),
        };
        self.read_task(ReadTask { id: self.service.chat.change(self.service, save).await? }).await
    }

    async fn mark_task(&self, MarkTask { id, state }: MarkTask) -> Result<()> {
        tasks::check_mark(state)?;
        if let Some(run) = tasks::find(self.service, id).await?.last_run {
            self.stop_run(StopRun { run: run.id }).await?;
        }
        let mark = move |database: &rusqlite::Connection| {
            messages::close_questions(database, id).and_then(|()| store::mark(database, id, state))
        };
        self.service.chat.change(self.service, mark).await
    }

    async fn run_task(&self, RunTask { id, profile }: RunTask) -> Result<Sent> {
        tasks::run(self.service, &self.caller, tasks::find(self.service, id).await?, profile, false).await
    }

    async fn comment_task(&self, CommentTask { id, text, profile }: CommentTask) -> Result<Sent> {
        tasks::check_comment(&text)?;
        if tasks::find(self.service, id).await?.state == TaskState::Waiting {
            let (caller, agent) = chat::sender(self.service, &self.caller, Some(id), None, profile).await?;
            return chat::begin(
                self.service,
                &caller,
                Start {
                    conversation: Some(id),
                    agent: agent?,
                    opening: Opening::Message { text, typed: None },
                },
            )
            .await;
        }
        self.service.secrets.initialize_redactor(&self.caller.env).await;
        let text = self.service.redactor.redact(&text);
        let reply = self
            .service
            .chat
            .change(self.service, move |database| messages::add(database, id, Role::User, text, None));
        Ok(Sent { conversation: id, reply: reply.await? })
    }

    async fn preview_schedule(&self, PreviewSchedule { schedule }: PreviewSchedule) -> Result<Timing> {
        Schedule::new(&schedule, &tasks::zone_of(&self.caller))
            .map(|schedule| schedule.timing(schedule.after(get_unix_millis())))
    }
}
