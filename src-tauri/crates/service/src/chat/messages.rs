//! The tables of messages and of their runs.

use super::conversations;
use postern_api::{ChatMessage, Role, RunSummary, word};
use postern_store::{get_unix_millis, sqlite};
use rusqlite::{Connection, OptionalExtension, Result, Row, params};
use serde_json::json;

const SELECT: &str =
    "SELECT messages.id, at, role, text, typed, runs.id, agent, profile, state, own_tools, question,
    report, error, author FROM messages LEFT JOIN runs ON runs.message = messages.id";

/// The count of calls is the audit's to give.
fn read(row: &Row) -> Result<ChatMessage> {
    let run = |id: i64| {
        Ok::<_, rusqlite::Error>(RunSummary {
            id: id as u64,
            agent: row.get(6)?,
            profile: row.get(7)?,
            state: sqlite::read_enum_column(row, 8)?,
            calls: 0,
            missed: 0,
            own_tools: row.get(9)?,
            question: row.get(10)?,
            report: sqlite::read_json_column(row, 11)?,
            error: sqlite::read_json_column(row, 12)?,
        })
    };
    Ok(ChatMessage {
        id: row.get::<_, i64>(0)? as u64,
        at: row.get(1)?,
        role: sqlite::read_enum_column(row, 2)?,
        text: row.get(3)?,
        typed: row.get(4)?,
        author: row.get(13)?,
        run: row.get::<_, Option<i64>>(5)?.map(run).transpose()?,
    })
}

pub fn add(
    database: &Connection,
    conversation: u64,
    role: Role,
    text: String,
    typed: Option<String>,
) -> Result<ChatMessage> {
    let at = get_unix_millis();
    conversations::set(database, conversation, "updated", at)?;
    database.execute(
        "INSERT INTO messages (conversation, at, role, typed, text) VALUES (?,?,?,?,?)",
        params![conversation as i64, at, word(role), typed, text],
    )?;
    Ok(ChatMessage {
        id: database.last_insert_rowid() as u64,
        at,
        role,
        text,
        typed,
        author: None,
        run: None,
    })
}

/// An agent's or a client's, outside any run of this conversation.
pub fn add_comment(database: &Connection, conversation: u64, author: &str, text: String) -> Result<()> {
    let id = add(database, conversation, Role::Agent, text, None)?.id;
    database.execute("UPDATE messages SET author = ? WHERE id = ?", params![author, id as i64]).map(drop)
}

pub fn close_questions(database: &Connection, conversation: u64) -> Result<()> {
    database
        .execute(
            "UPDATE runs SET state = 'done' WHERE conversation = ? AND state = 'waiting'",
            [conversation as i64],
        )
        .map(drop)
}

/// The agent's message, still empty. A question of an earlier run now has its answer.
pub fn add_run(database: &Connection, conversation: u64, run: RunSummary) -> Result<ChatMessage> {
    close_questions(database, conversation)?;
    let message = add(database, conversation, Role::Agent, String::new(), None)?;
    database.execute(
        "INSERT INTO runs (id, message, conversation, agent, profile, state, own_tools) VALUES (?,?,?,?,?,?,?)",
        params![run.id as i64, message.id as i64, conversation as i64, run.agent, run.profile, word(run.state), run.own_tools],
    )?;
    Ok(ChatMessage { run: Some(run), ..message })
}

pub fn save(database: &Connection, message: &ChatMessage) -> Result<()> {
    database
        .execute("UPDATE messages SET text = ? WHERE id = ?", params![message.text, message.id as i64])?;
    let Some(RunSummary { id, state, question, report, error, .. }) = &message.run else { return Ok(()) };
    database
        .execute(
            "UPDATE runs SET state = ?, question = ?, report = ?, error = ? WHERE id = ?",
            params![word(state), question, json!(report).to_string(), json!(error).to_string(), *id as i64],
        )
        .map(drop)
}

/// The last `limit` before a message, oldest first.
pub fn page(
    database: &Connection,
    conversation: u64,
    before: Option<u64>,
    limit: u32,
) -> Result<Vec<ChatMessage>> {
    let mut query = database.prepare(&format!(
        "{SELECT} WHERE messages.conversation = ? AND messages.id < ? ORDER BY messages.id DESC LIMIT ?"
    ))?;
    let newest_first = query
        .query_map(params![conversation as i64, before.map_or(i64::MAX, |id| id as i64), limit], read)?;
    let mut messages = newest_first.collect::<Result<Vec<_>>>()?;
    messages.reverse();
    Ok(messages)
}

pub fn of_run(database: &Connection, run: u64) -> Result<Option<ChatMessage>> {
    database.query_row(&format!("{SELECT} WHERE runs.id = ?"), [run as i64], read).optional()
}

/// A message as a model is to read it.
pub fn in_words(message: &ChatMessage) -> String {
    let (text, run) = (message.text.trim(), message.run.as_ref());
    let parts = [
        Some(match message.role {
            Role::Note => format!(
                "[A note from Postern] {}",
                [message.typed.as_deref().unwrap_or_default(), text].join("\n").trim()
            ),
            _ => {
                message.author.as_ref().map(|author| format!("[A comment by {author}] ")).unwrap_or_default()
                    + text
            }
        }),
        run.and_then(|run| run.question.clone()),
        run.and_then(|run| Some(run.report.as_ref()?.summary.clone())),
    ];
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

pub fn for_model(messages: &[ChatMessage]) -> serde_json::Value {
    let said = messages
        .iter()
        .map(|message| json!({"id": message.id, "role": message.role, "text": in_words(message)}));
    said.filter(|message| message["text"] != "").collect()
}
