//! The table of conversations, and searching it.

use postern_api::Conversation;
use postern_store::{get_unix_millis, sqlite};
use regex::{Regex, RegexBuilder};
use rusqlite::{Connection, OptionalExtension, Result, Row, params};

const MAX_TITLE_LENGTH: usize = 80;
const AROUND_MATCH: usize = 60;
const SELECT: &str =
    "SELECT conversations.id, title, workspace, updated, agent, profile, state FROM conversations
    LEFT JOIN runs ON runs.message = (SELECT max(message) FROM runs WHERE conversation = conversations.id)
    WHERE NOT removed";

fn read(row: &Row) -> Result<Conversation> {
    let agent: Option<String> = row.get(4)?;
    Ok(Conversation {
        id: row.get::<_, i64>(0)? as u64,
        title: row.get(1)?,
        workspace: row.get(2)?,
        updated: row.get(3)?,
        profile: row.get(5)?,
        state: agent.as_ref().map(|_| sqlite::read_enum_column(row, 6)).transpose()?,
        agent,
        snippet: None,
    })
}

pub fn missing(id: u64) -> postern_api::Error {
    postern_api::Error::not_found(format!("there is no conversation {id}"))
}

pub fn title_of(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    match line.char_indices().nth(MAX_TITLE_LENGTH) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line.to_owned(),
    }
}

pub fn create(database: &Connection, title: &str, workspace: Option<&str>) -> Result<u64> {
    database.execute(
        "INSERT INTO conversations (title, workspace, updated) VALUES (?,?,?)",
        params![title_of(title), workspace, get_unix_millis()],
    )?;
    Ok(database.last_insert_rowid() as u64)
}

pub fn find(database: &Connection, id: u64) -> Result<Option<Conversation>> {
    database.query_row(&format!("{SELECT} AND conversations.id = ?"), [id as i64], read).optional()
}

/// False if there is none.
pub fn set(
    database: &Connection,
    id: u64,
    column: &'static str,
    value: impl rusqlite::ToSql,
) -> Result<bool> {
    Ok(database
        .execute(&format!("UPDATE conversations SET {column} = ? WHERE id = ?"), params![value, id as i64])?
        > 0)
}

/// Newest first, tasks aside. Each word of `text` must be in the title or in some message.
pub fn list(
    database: &Connection,
    workspace: Option<&str>,
    text: &str,
    limit: u32,
) -> Result<Vec<Conversation>> {
    let words = Words::new(text);
    let mut query = database.prepare(&format!(
        "{SELECT} AND (?1 IS NULL OR workspace = ?1) AND conversations.id NOT IN (SELECT id FROM tasks) ORDER BY updated DESC"
    ))?;
    let search = |conversation: Conversation| {
        let found = words.found_in(database, conversation.id, &conversation.title)?;
        Ok(found.map(|snippet| Conversation { snippet, ..conversation }))
    };
    query
        .query_map([workspace], read)?
        .filter_map(|row| row.and_then(search).transpose())
        .take(limit as usize)
        .collect()
}

/// What is searched for, in any case. `None` stands for a word that is too long to be looked for.
pub struct Words(Vec<Option<Regex>>);

impl Words {
    pub fn new(text: &str) -> Self {
        Self(
            text.split_whitespace()
                .map(|word| RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build().ok())
                .collect(),
        )
    }

    /// `None` unless each is in `heading` or in one of the conversation's messages. Gives the text around one of the latter.
    pub fn found_in(
        &self,
        database: &Connection,
        conversation: u64,
        heading: &str,
    ) -> Result<Option<Option<String>>> {
        let Some(mut missing) = self.0.iter().map(Option::as_ref).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        missing.retain(|word| !word.is_match(heading));
        let mut query = database.prepare_cached(
            "SELECT concat_ws(' ', typed, text, question, report ->> 'summary') FROM messages
            LEFT JOIN runs ON runs.message = messages.id WHERE messages.conversation = ? ORDER BY messages.id DESC",
        )?;
        let (mut rows, mut snippet) = (query.query([conversation as i64])?, None);
        while !missing.is_empty() {
            let Some(row) = rows.next()? else { return Ok(None) };
            let text = row.get_ref(0)?.as_str()?;
            missing.retain(|word| {
                let Some(found) = word.find(text) else { return true };
                let start = text.floor_char_boundary(found.start().saturating_sub(AROUND_MATCH / 3));
                let around = &text[start..text.floor_char_boundary(found.end() + AROUND_MATCH)];
                snippet.get_or_insert_with(|| around.split_whitespace().collect::<Vec<_>>().join(" "));
                false
            });
        }
        Ok(Some(snippet))
    }
}
