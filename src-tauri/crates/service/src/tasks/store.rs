//! The table of tasks. A task's title, workspace and comments are its conversation's.

use super::Schedule;
use crate::chat::{conversations, messages};
use postern_api::{RunState, RunSummary, Task, TaskDraft, TaskState, word};
use postern_store::{get_unix_millis, sqlite};
use rusqlite::{Connection, OptionalExtension, Result, Row, ToSql, params};

const SELECT: &str = "SELECT id, title, tasks.text, tasks.agent, tasks.profile, schedule, workspace, updated, memory, zone, due, marked,
    (SELECT runs.id FROM runs WHERE runs.conversation = conversations.id ORDER BY message DESC LIMIT 1)
    FROM tasks JOIN conversations USING (id) WHERE NOT removed";

fn read(database: &Connection, row: &Row) -> Result<Task> {
    let draft = TaskDraft {
        title: row.get(1)?,
        text: row.get(2)?,
        agent: row.get(3)?,
        profile: row.get(4)?,
        schedule: row.get(5)?,
    };
    let last_run =
        row.get::<_, Option<i64>>(12)?.map(|run| messages::of_run(database, run as u64)).transpose()?;
    let last_run = last_run.flatten().and_then(|message| message.run);
    let marked = row.get::<_, Option<String>>(11)?.map(|_| sqlite::read_enum_column(row, 11)).transpose()?;
    let (zone, due): (Option<String>, Option<i64>) = (row.get(9)?, row.get(10)?);
    let schedule = draft
        .schedule
        .as_ref()
        .zip(zone)
        .and_then(|(expression, zone)| Schedule::new(expression, &zone).ok());
    Ok(Task {
        id: row.get::<_, i64>(0)? as u64,
        state: state(last_run.as_ref(), marked, draft.schedule.is_some()),
        workspace: row.get(6)?,
        updated: row.get(7)?,
        memory: row.get(8)?,
        timing: schedule.map(|schedule| schedule.timing(due)),
        last_run,
        draft,
    })
}

/// `marked` is what someone has set since the last run began.
fn state(last_run: Option<&RunSummary>, marked: Option<TaskState>, repeats: bool) -> TaskState {
    let failed = last_run.and_then(|run| run.report.as_ref()).is_some_and(|report| !report.succeeded);
    match (last_run.map(|run| run.state), marked) {
        (Some(RunState::Running), _) => TaskState::Running,
        (Some(RunState::Waiting), _) => TaskState::Waiting,
        (_, Some(marked)) => marked,
        (Some(RunState::Failed | RunState::Interrupted), _) => TaskState::Failed,
        _ if failed => TaskState::Failed,
        (Some(RunState::Done), _) if !repeats => TaskState::Done,
        _ => TaskState::Open,
    }
}

pub fn select(database: &Connection, test: &'static str, value: impl ToSql) -> Result<Vec<Task>> {
    database
        .prepare(&format!("{SELECT} AND {test} ORDER BY updated DESC"))?
        .query_map([value], |row| read(database, row))?
        .collect()
}

pub fn find(database: &Connection, id: u64) -> Result<Option<Task>> {
    Ok(select(database, "id = ?", id as i64)?.pop())
}

pub fn create(database: &Connection, workspace: Option<&str>, draft: &TaskDraft, zone: &str) -> Result<u64> {
    let id = conversations::create(database, &draft.title, workspace)?;
    database.execute("INSERT INTO tasks (id, text) VALUES (?, '')", [id as i64])?;
    save(database, id, draft, zone).map(|()| id)
}

/// A schedule that stays as it was keeps its zone and its next time.
pub fn save(database: &Connection, id: u64, draft: &TaskDraft, zone: &str) -> Result<()> {
    conversations::set(database, id, "title", &draft.title)?;
    conversations::set(database, id, "updated", get_unix_millis())?;
    database.execute(
        "UPDATE tasks SET text = ?, agent = ?, profile = ? WHERE id = ?",
        params![draft.text, draft.agent, draft.profile, id as i64],
    )?;
    let rescheduled = database.execute(
        "UPDATE tasks SET schedule = ?1, zone = ?2, marked = iif(?1 IS NULL, marked, nullif(marked, 'done')) WHERE id = ?3 AND schedule IS NOT ?1",
        params![draft.schedule, zone, id as i64],
    )?;
    if rescheduled > 0 { advance(database, id) } else { Ok(()) }
}

/// Sets its next time to the first that is still to come, however many have passed.
pub fn advance(database: &Connection, id: u64) -> Result<()> {
    let read = |row: &Row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?));
    let query =
        "SELECT schedule, zone FROM tasks WHERE id = ? AND schedule IS NOT NULL AND marked IS NOT 'done'";
    let written = database.query_row(query, [id as i64], read).optional()?;
    let due = written
        .and_then(|(expression, zone)| Schedule::new(&expression, &zone).ok()?.after(get_unix_millis()));
    set(database, id, "advanced", get_unix_millis()).and_then(|()| set(database, id, "due", due))
}

pub fn set(database: &Connection, id: u64, column: &'static str, value: impl ToSql) -> Result<()> {
    database
        .execute(&format!("UPDATE tasks SET {column} = ? WHERE id = ?"), params![value, id as i64])
        .map(drop)
}

/// A repeating task that is done does not run until it is marked otherwise.
pub fn mark(database: &Connection, id: u64, state: TaskState) -> Result<()> {
    set(database, id, "marked", word(state))?;
    conversations::set(database, id, "updated", get_unix_millis())?;
    advance(database, id)
}

/// A next time that was set while the clock was days ahead is set again first.
pub fn next_due(database: &Connection) -> Result<Option<i64>> {
    let mut ahead = database.prepare_cached("SELECT id FROM tasks WHERE due IS NOT NULL AND advanced > ?")?;
    let ahead = ahead
        .query_map([get_unix_millis() + 86_400_000], |row| row.get::<_, i64>(0))?
        .collect::<Result<Vec<_>>>()?;
    ahead.into_iter().try_for_each(|id| advance(database, id as u64))?;
    database.query_row(
        "SELECT min(due) FROM tasks JOIN conversations USING (id) WHERE NOT removed",
        [],
        |row| row.get(0),
    )
}

/// What was marked no longer holds. It does nothing to a conversation that is no task.
pub fn begin_run(database: &Connection, id: u64, by_schedule: bool) -> Result<()> {
    let was_resting = database
        .execute("UPDATE tasks SET marked = NULL WHERE id = ? AND marked IS NOT NULL", [id as i64])?
        > 0;
    if by_schedule || was_resting { advance(database, id) } else { Ok(()) }
}
