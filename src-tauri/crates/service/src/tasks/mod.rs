//! Tasks: conversations with a title, a state and perhaps a schedule.

pub mod clock;
mod schedule;
pub mod store;

pub use schedule::{Schedule, zone_of};

use crate::Shared;
use crate::chat::{self, Opening, conversations};
use postern_api::{Error, ErrorCode, Result, Sent, Task, TaskDraft, TaskState};
use postern_gateway::Caller;

const MAX_TITLE_LENGTH: usize = 200;
pub const MAX_TEXT_LENGTH: usize = 48 << 10;

pub fn missing(id: impl std::fmt::Display) -> Error {
    Error::not_found(format!("there is no task {id}"))
}

pub async fn find(service: Shared, id: u64) -> Result<Task> {
    service.chat.with(move |database| store::find(database, id)).await?.ok_or_else(|| missing(id))
}

/// Newest first. Each word of `text` must be in its title, its text or a comment.
pub async fn list(service: Shared, workspace: Option<String>, text: String) -> Result<Vec<Task>> {
    let list = move |database: &rusqlite::Connection| {
        let words = conversations::Words::new(&text);
        let mut found = Vec::new();
        for task in store::select(database, "(?1 IS NULL OR workspace = ?1)", workspace)? {
            let own = format!("{} {}", task.draft.title, task.draft.text);
            found.extend(words.found_in(database, task.id, &own)?.map(|_| task));
        }
        Ok(found)
    };
    service.chat.with(list).await
}

/// As it is to be stored.
pub fn checked(service: Shared, draft: TaskDraft) -> Result<TaskDraft> {
    let tidy = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let given = |value: Option<String>| value.map(|value| tidy(&value)).filter(|value| !value.is_empty());
    let (title, schedule) = (tidy(&service.redactor.redact(&draft.title)), given(draft.schedule));
    if title.is_empty() || title.chars().count() > MAX_TITLE_LENGTH {
        return Err(Error::invalid("a task needs a title, of up to 200 characters").in_field("title"));
    }
    if draft.text.len() > MAX_TEXT_LENGTH {
        return Err(Error::invalid("the text is over the limit of 48 KiB").in_field("text"));
    }
    schedule.iter().try_for_each(|expression| Schedule::new(expression, "UTC").map(drop))?;
    Ok(TaskDraft {
        title,
        text: service.redactor.redact(&draft.text),
        agent: given(draft.agent),
        profile: given(draft.profile),
        schedule,
    })
}

pub fn check_mark(state: TaskState) -> Result<()> {
    match state {
        TaskState::Running | TaskState::Waiting => {
            Err(Error::invalid("a task can be marked open, done or failed").in_field("state"))
        }
        _ => Ok(()),
    }
}

pub fn check_comment(text: &str) -> Result<()> {
    match text.trim().is_empty() || text.len() > MAX_TEXT_LENGTH {
        true => Err(Error::invalid("a comment needs a text, of up to 48 KiB").in_field("text")),
        false => Ok(()),
    }
}

/// Hands it to its agent.
pub async fn run(
    service: Shared,
    sender: &Caller,
    task: Task,
    profile: Option<String>,
    by_schedule: bool,
) -> Result<Sent> {
    let (caller, agent) = chat::sender(service, sender, Some(task.id), None, profile).await?;
    if let Some(guard) = caller.get_routing_table().await.guard.as_ref().filter(|_| by_schedule) {
        let is_users_wish = caller.get_routing_table().await.profile.is_ok();
        return Err(Error::new(
            if is_users_wish { ErrorCode::Cancelled } else { ErrorCode::Config },
            guard.to_string(),
        ));
    }
    chat::begin(
        service,
        &caller,
        chat::Start { conversation: Some(task.id), agent: agent?, opening: Opening::Task { by_schedule } },
    )
    .await
}

/// What each of its runs is told.
pub fn briefing(task: &Task) -> String {
    let repeats = task.timing.as_ref().map(|timing| {
        format!(" It repeats ({}); keep what the next run needs with tasks_set_state, and read it with tasks_get_state.", timing.description)
    });
    format!(
        "You work on task {} of the user's list, perhaps while nobody watches.{} If you have these tools, ask with \
        run_request_input when you cannot go on without an answer, and end with run_report_outcome.\n\n# {}\n\n{}",
        task.id,
        repeats.unwrap_or_default(),
        task.draft.title,
        task.draft.text
    )
}
