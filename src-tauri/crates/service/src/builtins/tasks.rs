//! The tasks of the caller's workspace.

use super::{Call, as_json};
use crate::chat::messages;
use crate::tasks::{self, store};
use postern_api::{Task, TaskDraft, TaskState};
use postern_store::path_to_string;
use postern_tools::{Group, Nothing, Outcome, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

const MAX_LISTED_TASK_COUNT: usize = 50;
const MAX_COMMENT_COUNT: u32 = 50;
const MAX_STATE_BYTES: usize = 16 << 10;

pub fn group() -> Group<Call> {
    let tools = vec![
        Tool::reads("search", "Find tasks of this workspace, newest first.", search),
        Tool::reads("get", "A task with its last comments.", get),
        Tool::writes("update", "Change a task's title, text or state. What is left out stays.", update),
        Tool::writes("comment", "Add a comment to a task.", comment),
        Tool::reads("get_state", "What the last run of this repeating task kept.", get_state),
        Tool::reads(
            "set_state",
            "Keep a small JSON object for the next run of this repeating task, in place of the last.",
            set_state,
        ),
    ];
    Group { name: "tasks", summary: "Find, update and comment on tasks", tools }
}

fn brief(task: &Task) -> Value {
    json!({"id": task.id, "title": task.draft.title, "state": task.state, "agent": task.draft.agent, "schedule": task.draft.schedule})
}

/// Another workspace's is as unknown as one that does not exist.
async fn own(Call { service, caller, .. }: &Call, id: u64) -> Result<Task, String> {
    let task = tasks::find(service, id).await?;
    if task.workspace == caller.workspace().map(path_to_string) {
        Ok(task)
    } else {
        Err(tasks::missing(id).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchInput {
    /// Words of its title, text or comments.
    query: Option<String>,
    /// open, running, waiting, done or failed.
    #[schemars(with = "Option<String>")]
    state: Option<TaskState>,
}

async fn search(Call { service, caller, .. }: Call, SearchInput { query, state }: SearchInput) -> Outcome {
    let workspace = caller.workspace().map(path_to_string);
    let found = tasks::list(service, workspace.clone(), query.unwrap_or_default()).await?;
    let requested: Vec<&Task> = found
        .iter()
        .filter(|task| task.workspace == workspace && state.is_none_or(|state| task.state == state))
        .collect();
    as_json(
        service,
        &json!({"tasks": requested.iter().take(MAX_LISTED_TASK_COUNT).map(|task| brief(task)).collect::<Vec<_>>(), "total": requested.len()}),
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetInput {
    id: u64,
}

async fn get(call: Call, GetInput { id }: GetInput) -> Outcome {
    let task = own(&call, id).await?;
    let comments =
        call.service.chat.with(move |database| messages::page(database, id, None, MAX_COMMENT_COUNT)).await?;
    let mut whole = brief(&task);
    (whole["text"], whole["comments"]) = (task.draft.text.into(), messages::for_model(&comments));
    as_json(call.service, &whole)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UpdateInput {
    id: u64,
    title: Option<String>,
    text: Option<String>,
    /// open, done or failed.
    #[schemars(with = "Option<String>")]
    state: Option<TaskState>,
}

async fn update(call: Call, UpdateInput { id, title, text, state }: UpdateInput) -> Outcome {
    let (service, old, by) = (call.service, own(&call, id).await?.draft, call.caller.client_name());
    state.map_or(Ok(()), tasks::check_mark)?;
    if state.is_some() && old.schedule.is_some() {
        return Err(
            "this task repeats, and only the user rests or wakes it; report this run's outcome instead"
                .into(),
        );
    }
    let draft = TaskDraft {
        title: title.unwrap_or(old.title.clone()),
        text: text.unwrap_or(old.text.clone()),
        ..old.clone()
    };
    let (draft, zone) = (tasks::checked(service, draft)?, tasks::zone_of(&call.caller));
    let change = move |database: &rusqlite::Connection| {
        store::save(database, id, &draft, &zone)?;
        // The user's words are not lost.
        if (&draft.title, &draft.text) != (&old.title, &old.text) {
            let note = format!("{by} changed this task. Before, it was:\n{}\n{}", old.title, old.text);
            messages::add(database, id, postern_api::Role::Note, note.trim_end().to_owned(), None)?;
        }
        state.map_or(Ok(()), |state| store::mark(database, id, state))
    };
    service.chat.change(service, change).await?;
    as_json(call.service, &brief(&own(&call, id).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CommentInput {
    id: u64,
    /// Markdown.
    text: String,
}

async fn comment(call: Call, CommentInput { id, text }: CommentInput) -> Outcome {
    own(&call, id).await?;
    tasks::check_comment(&text)?;
    let (service, by) = (call.service, call.caller.client_name());
    let text = service.redactor.redact(&text);
    service.chat.change(service, move |database| messages::add_comment(database, id, &by, text)).await?;
    Ok("Added.".into())
}

async fn get_state(call: Call, _: Nothing) -> Outcome {
    Ok(own(&call, call.run()?.conversation).await?.memory.unwrap_or_else(|| "{}".into()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StateInput {
    #[schemars(with = "Map<String, Value>")]
    state: Box<serde_json::value::RawValue>,
}

async fn set_state(call: Call, StateInput { state }: StateInput) -> Outcome {
    let (service, id) = (call.service, call.run()?.conversation);
    if state.get().len() > MAX_STATE_BYTES || !state.get().starts_with('{') {
        return Err("the state must be a JSON object, within the limit of 16 KiB".into());
    }
    let state = service.redactor.redact(state.get());
    service.chat.change(service, move |database| store::set(database, id, "memory", state)).await?;
    Ok("Kept.".into())
}
