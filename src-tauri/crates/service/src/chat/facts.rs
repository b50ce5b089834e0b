//! The queue of facts that runs found worth keeping.

use super::conversations;
use postern_api::{Fact, NoteDraft};
use postern_store::get_unix_millis;
use rusqlite::{Connection, Result, Row, params};

fn read(row: &Row) -> Result<Fact> {
    let text: String = row.get(4)?;
    let title = conversations::title_of(&text).trim_end_matches('.').to_owned();
    Ok(Fact {
        id: row.get::<_, i64>(0)? as u64,
        at: row.get(1)?,
        conversation: row.get::<_, i64>(2)? as u64,
        by: row.get(3)?,
        stale: row.get(6)?,
        note: NoteDraft { title, kind: row.get(5)?, pinned: false, retired: false, text: text.clone() },
        text,
    })
}

/// Oldest first.
pub fn list(database: &Connection, workspace: &str) -> Result<Vec<Fact>> {
    let mut query = database.prepare(
        "SELECT facts.id, at, conversation, author, text, type, stale FROM facts JOIN conversations ON conversations.id = conversation
        WHERE workspace = ? AND NOT removed AND NOT dismissed ORDER BY facts.id",
    )?;
    query.query_map([workspace], read)?.collect()
}

pub fn add(database: &Connection, conversation: u64, author: &str, text: &str, kind: &str) -> Result<()> {
    let row = params![get_unix_millis(), conversation as i64, author, text, kind];
    database
        .execute("INSERT INTO facts (at, conversation, author, text, type) VALUES (?,?,?,?,?)", row)
        .map(drop)
}

/// False if there is none.
pub fn set(database: &Connection, id: u64, column: &'static str, value: bool) -> Result<bool> {
    Ok(database.execute(&format!("UPDATE facts SET {column} = ? WHERE id = ?"), params![value, id as i64])?
        > 0)
}
