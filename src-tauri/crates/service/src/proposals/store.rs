//! The table of proposals.

use super::Action;
use crate::chat::messages;
use postern_api::{ProposalState, ProposedChange, Role, word};
use postern_store::sqlite;
use rusqlite::{Connection, Result, Row, ToSql, params};
use serde_json::json;

#[derive(Clone)]
pub struct Proposed {
    pub id: String,
    pub at: i64,
    pub author: String,
    pub origin: String,
    pub conversation: Option<u64>,
    pub run: Option<u64>,
    pub action: Action,
    pub reason: Option<String>,
    pub needs: Vec<String>,
    pub state: ProposalState,
    pub changes: Vec<ProposedChange>,
}

fn read(row: &Row) -> Result<Proposed> {
    let number = |column| row.get::<_, Option<i64>>(column).map(|number| number.map(|number| number as u64));
    Ok(Proposed {
        id: row.get(0)?,
        at: row.get(1)?,
        author: row.get(2)?,
        origin: row.get(3)?,
        conversation: number(4)?,
        run: number(5)?,
        action: sqlite::read_json_column(row, 6)?,
        reason: row.get(7)?,
        needs: sqlite::read_json_column(row, 8)?,
        state: sqlite::read_enum_column(row, 9)?,
        changes: sqlite::read_json_column(row, 10)?,
    })
}

/// Oldest first.
pub fn select(database: &Connection, test: &'static str, value: impl ToSql) -> Result<Vec<Proposed>> {
    database
        .prepare(&format!("SELECT * FROM proposals WHERE {test} ORDER BY rowid"))?
        .query_map([value], read)?
        .collect()
}

/// All of one conversation, or the pending ones of everyone.
pub fn listed(database: &Connection, conversation: Option<u64>) -> Result<Vec<Proposed>> {
    const IN_SIGHT: &str =
        "state = ? AND NOT EXISTS (SELECT 1 FROM conversations WHERE id = conversation AND removed)";
    match conversation {
        Some(id) => select(database, "conversation = ?", id as i64),
        None => select(database, IN_SIGHT, word(ProposalState::Pending)),
    }
}

pub fn insert(database: &Connection, proposed: &Proposed) -> Result<()> {
    let Proposed { id, at, author, origin, conversation, run, action, reason, needs, state, changes } =
        proposed;
    let [conversation, run] = [conversation, run].map(|id| id.map(|id| id as i64));
    let [action, needs, changes] =
        [json!(action), json!(needs), json!(changes)].map(|value| value.to_string());
    let row = params![id, at, author, origin, conversation, run, action, reason, needs, word(state), changes];
    database.execute("INSERT INTO proposals VALUES (?,?,?,?,?,?,?,?,?,?,?)", row).map(drop)
}

/// `said` starts a note in its conversation, by which the agent learns of it.
pub fn settle(
    database: &Connection,
    proposed: &Proposed,
    state: ProposalState,
    said: Option<&str>,
) -> Result<()> {
    database.execute(
        "UPDATE proposals SET state = ?, changes = ? WHERE id = ?",
        params![word(state), json!(proposed.changes).to_string(), proposed.id],
    )?;
    if let (Some(conversation), Some(said)) = (proposed.conversation, said) {
        messages::add(
            database,
            conversation,
            Role::Note,
            format!("{said}: {}", proposed.action.title()),
            None,
        )?;
    }
    Ok(())
}
