//! Starts scheduled tasks when they are due.

use super::store;
use crate::Shared;
use crate::chat::messages;
use postern_api::wire::Context;
use postern_api::{Error, ErrorCode, Result, Role, Task, TaskState};
use postern_gateway::{Caller, CallerRestrictions};
use postern_store::get_unix_millis;
use std::time::Duration;

/// A timer stands still while the machine sleeps, so the wall clock is looked at this often, if anything is scheduled.
const MAX_SLEEP_DURATION: Duration = Duration::from_secs(30);

pub async fn keep(service: Shared) {
    loop {
        let mut changes = service.chat.changes();
        let wait = match service.chat.exists() {
            true => start_due(service).await.unwrap_or(Some(MAX_SLEEP_DURATION)),
            false => None,
        };
        tokio::select! {
            _ = changes.changed() => {}
            () = tokio::time::sleep(wait.unwrap_or_default()), if wait.is_some() => {}
        }
    }
}

/// Gives the time until it should look again.
async fn start_due(service: Shared) -> Result<Option<Duration>> {
    for task in service.chat.with(|database| store::select(database, "due <= ?", get_unix_millis())).await? {
        let id = task.id;
        if let Err(reason) = start(service, task).await {
            service.chat.change(service, move |database| skip(database, id, &reason)).await?;
        }
    }
    let due = service.chat.with(store::next_due).await?;
    Ok(due.map(|due| MAX_SLEEP_DURATION.min(Duration::from_millis((due - get_unix_millis()).max(0) as u64))))
}

async fn start(service: Shared, task: Task) -> Result<()> {
    match task.state {
        TaskState::Running => return Err(Error::new(ErrorCode::Exists, "the last run is still at work")),
        TaskState::Waiting => {
            return Err(Error::new(ErrorCode::Exists, "the last run still waits for an answer"));
        }
        _ => {}
    }
    // No caller's variables: its run gets the login shell's.
    let nobody = Caller::new(service.gateway, Context::default(), CallerRestrictions::default())?;
    super::run(service, &nobody, task, None, true).await.map(drop)
}

/// Says so once, however often it happens in a row.
fn skip(database: &rusqlite::Connection, id: u64, reason: &Error) -> rusqlite::Result<()> {
    let text = format!("A scheduled run was skipped: {}.", reason.message);
    if messages::page(database, id, None, 1)?.pop().is_none_or(|last| last.text != text) {
        messages::add(database, id, Role::Note, text, None)?;
    }
    let will_pass = matches!(reason.code, ErrorCode::Exists | ErrorCode::Cancelled);
    if will_pass { store::advance(database, id) } else { store::mark(database, id, TaskState::Failed) }
}
