//! The actions that change tasks, which are rows of the database and not files.

use super::action::{Action, Kind, REFERENCE};
use super::store::Proposed;
use crate::Shared;
use crate::chat::messages;
use crate::tasks::{self, Schedule, store};
use postern_api::{Error, ProposedChange, Result, TaskDraft, diff};
use rusqlite::Connection;

fn text(action: &Action, key: &str) -> Option<String> {
    action.keys[key].as_str().map(str::to_owned)
}

fn draft(service: Shared, action: &Action) -> Result<TaskDraft> {
    let (title, text, agent, schedule) =
        (action.name.clone(), text(action, "text"), text(action, "agent"), text(action, "schedule"));
    tasks::checked(
        service,
        TaskDraft { title, text: text.unwrap_or_default(), agent, profile: None, schedule },
    )
}

/// The stored task that it is about, by its number or by the proposal that made it.
fn stored(database: &Connection, action: &Action) -> rusqlite::Result<Option<postern_api::Task>> {
    let found = match action.name.strip_prefix(REFERENCE) {
        Some(proposal) => store::select(database, "proposal = ?", proposal)?.pop(),
        None => store::find(database, action.name.parse().unwrap_or_default())?,
    };
    Ok(found.filter(|task| task.workspace == action.workspace))
}

/// Checks its target, which one of the `earlier` steps may make. Gives the change, and any caution.
pub fn preview(
    service: Shared,
    database: &Connection,
    action: &Action,
    earlier: &[Proposed],
) -> Result<(ProposedChange, Option<String>)> {
    let old = match earlier.iter().find(|step| action.name.strip_prefix(REFERENCE) == Some(&step.id)) {
        _ if action.kind == Kind::Task => TaskDraft::default(),
        Some(step) => draft(service, &step.action)?,
        None => {
            stored(database, action)
                .map_err(Error::failed)?
                .ok_or_else(|| tasks::missing(&action.name))?
                .draft
        }
    };
    let new = match action.kind {
        Kind::Task => draft(service, action)?,
        Kind::Schedule => {
            tasks::checked(service, TaskDraft { schedule: text(action, "schedule"), ..old.clone() })?
        }
        _ => {
            let comment = text(action, "text").unwrap_or_default();
            tasks::check_comment(&comment)?;
            return Ok((
                ProposedChange {
                    target: format!("Comments of “{}”", old.title),
                    diff: diff::compare_lines("", &format!("{comment}\n")),
                },
                None,
            ));
        }
    };
    let in_words =
        |task: &TaskDraft| Some(Schedule::new(task.schedule.as_ref()?, &action.zone).ok()?.timing(None));
    let shown = |task: &TaskDraft| {
        let schedule = task.schedule.iter().map(|schedule| format!("schedule: {schedule}\n"));
        let head = task.agent.iter().map(|agent| format!("agent: {agent}\n")).chain(schedule);
        head.chain((!task.text.is_empty()).then(|| format!("{}\n", task.text))).collect::<String>()
    };
    let caution = in_words(&new).map(|timing| {
        format!("“{}” will run by itself: {} ({})", new.title, timing.description, timing.zone)
    });
    let [before, after] = [&old, &new].map(|task| {
        if task.title.is_empty() { String::new() } else { format!("{}\n{}", task.title, shown(task)) }
    });
    Ok((
        ProposedChange {
            target: format!("Task “{}”", new.title),
            diff: diff::compare_lines(&before, &after),
        },
        caution,
    ))
}

pub fn apply(
    service: Shared,
    database: &Connection,
    Proposed { id, author, action, .. }: &Proposed,
) -> rusqlite::Result<()> {
    let gone = || rusqlite::Error::QueryReturnedNoRows;
    match action.kind {
        Kind::Task => {
            let task = store::create(
                database,
                action.workspace.as_deref(),
                &draft(service, action).map_err(|_| gone())?,
                &action.zone,
            )?;
            store::set(database, task, "proposal", id)
        }
        Kind::Schedule => {
            let task = stored(database, action)?.ok_or_else(gone)?;
            let draft =
                tasks::checked(service, TaskDraft { schedule: text(action, "schedule"), ..task.draft });
            store::save(database, task.id, &draft.map_err(|_| gone())?, &action.zone)
        }
        Kind::Comment => messages::add_comment(
            database,
            stored(database, action)?.ok_or_else(gone)?.id,
            author,
            text(action, "text").unwrap_or_default(),
        ),
        _ => Ok(()),
    }
}
