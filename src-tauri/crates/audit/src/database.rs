//! Every operation that writes to `audit.db`.

use crate::full_text;
use crate::journal::{self, CallEnd, Entry, JournalPayload};
use crate::retention::Retention;
use postern_api::{Error, Outcome, Result, word};
use postern_policy::server_of;
use postern_store::get_unix_millis;
use postern_store::sqlite::{DatabaseFile, is_corruption};
use rusqlite::{Connection, Transaction, params};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

pub const FILE_NAME: &str = "audit.db";
pub const MILLIS_PER_HOUR: i64 = 3_600_000;
const MIGRATIONS: [&str; 1] = [include_str!("schema-1.sql")];
pub const USED_BYTES_QUERY: &str = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
const MIN_PRUNE_INTERVAL: Duration = Duration::from_secs(60);
const MAX_PRUNE_BATCH_SIZE: u64 = 2000;
/// In entries. Decoding a whole segment at once would take a megabyte that the allocator then retains.
const IMPORT_BATCH_SIZE: usize = 1000;

/// A file up to this size is checked for corruption when it is opened, which takes some milliseconds.
const MAX_CHECKED_BYTES: u64 = 8_000_000;

pub struct Database {
    file: DatabaseFile,
    last_prune: Option<(Instant, Retention)>,
}

#[derive(Debug, thiserror::Error)]
enum OperationError {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Database {
    pub fn new(directory: &Path) -> Self {
        Self {
            file: DatabaseFile::new(directory.join(FILE_NAME), &MIGRATIONS, check_integrity),
            last_prune: None,
        }
    }

    /// Moves journal files into the database. Repeating it after a crash changes nothing.
    pub fn import_segments(&mut self, segments: &[PathBuf]) -> Result<()> {
        self.run(|connection| {
            if segments.is_empty() {
                return Ok(());
            }
            let transaction = connection.transaction()?;
            for segment in segments {
                let bytes = match fs::read(segment) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    result => result?,
                };
                let mut entries = journal::parse_entries(&bytes).fuse().peekable();
                while entries.peek().is_some() {
                    insert_entries(&transaction, entries.by_ref().take(IMPORT_BATCH_SIZE))?;
                }
            }
            transaction.commit()?;
            Ok(segments.iter().filter(|segment| segment.exists()).try_for_each(fs::remove_file)?)
        })
    }

    /// Marks the calls that an earlier service left running as interrupted, and returns the highest call id.
    pub fn close_open_calls(&mut self) -> Result<u64> {
        self.run(|connection| {
            connection.execute("UPDATE calls SET outcome = 'interrupted' WHERE outcome = 'running'", [])?;
            Ok(query_number(
                connection,
                "SELECT max(coalesce((SELECT max(id) FROM calls), 0), last_id) FROM indexed",
            )?)
        })
    }

    /// Indexes one batch of calls. Returns false once none is left.
    pub fn index_next_batch(&mut self) -> Result<bool> {
        self.run(|connection| {
            let transaction = connection.transaction()?;
            let has_more = full_text::index_next_batch(&transaction)?;
            transaction.commit()?;
            Ok(has_more)
        })
    }

    /// Removes the oldest calls while they are past `retention`.
    pub fn prune(&mut self, retention: Retention) -> Result<()> {
        if self
            .last_prune
            .is_some_and(|(time, previous)| time.elapsed() < MIN_PRUNE_INTERVAL && previous == retention)
        {
            return Ok(());
        }
        self.run(|connection| Ok(prune_calls(connection, retention)?))?;
        self.last_prune = Some((Instant::now(), retention));
        Ok(())
    }

    /// Replaces a corrupt file with an empty one, and returns where the former is kept.
    pub fn replace_corrupt_file(&mut self) -> Result<PathBuf> {
        let damaged_path = self.file.rename_corrupt_file()?;
        self.file.connect()?;
        Ok(damaged_path)
    }

    /// If `operation` finds the file corrupt, it runs again on an empty one.
    fn run<T>(&mut self, operation: impl Fn(&mut Connection) -> Result<T, OperationError>) -> Result<T> {
        let result = match operation(self.file.connect()?) {
            Err(OperationError::Sqlite(error)) if is_corruption(&error) => {
                self.replace_corrupt_file()?;
                operation(self.file.connect()?)
            }
            result => result,
        };
        result.map_err(Error::failed)
    }
}

fn check_integrity(connection: &Connection) -> rusqlite::Result<()> {
    if query_number(connection, USED_BYTES_QUERY)? > MAX_CHECKED_BYTES {
        return Ok(());
    }
    let report: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if report == "ok" {
        return Ok(());
    }
    Err(rusqlite::Error::SqliteFailure(
        rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT),
        Some(report),
    ))
}

fn prune_calls(connection: &mut Connection, retention: Retention) -> rusqlite::Result<()> {
    let cutoff = get_unix_millis() - i64::from(retention.keep_days) * 86_400_000;
    let first_kept_query = format!(
        "SELECT coalesce((SELECT id FROM calls WHERE at >= {cutoff} ORDER BY id LIMIT 1), (SELECT max(id) + 1 FROM calls), 0)"
    );
    let first_kept_id = query_number(connection, &first_kept_query)?;
    let mut removed_count = remove_calls_before(connection, first_kept_id)?;
    while query_number(connection, USED_BYTES_QUERY)? > u64::from(retention.max_mb) * 1_000_000 {
        let step_query = format!(
            "SELECT coalesce(min(id) + min({MAX_PRUNE_BATCH_SIZE}, ((SELECT max(id) FROM calls) - min(id)) / 10 + 1), 0) FROM (SELECT min(id) AS id FROM calls)"
        );
        let first_kept_id = query_number(connection, &step_query)?;
        match remove_calls_before(connection, first_kept_id)? {
            0 => break,
            count => removed_count += count,
        }
    }
    // The index drops deleted words when it merges, which it does by itself once a tenth of them are deleted.
    let id_range_query = "SELECT coalesce((SELECT max(id) FROM calls) - (SELECT min(id) FROM calls), 0)";
    if removed_count > 0 && removed_count as u64 * 10 >= query_number(connection, id_range_query)? {
        connection.execute("INSERT INTO words (words) VALUES ('optimize')", [])?;
    }
    connection.prepare("PRAGMA incremental_vacuum")?.query_map([], |_| Ok(()))?.collect::<Result<(), _>>()?;
    if removed_count > 0 {
        connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
    }
    Ok(())
}

fn remove_calls_before(connection: &mut Connection, id: u64) -> rusqlite::Result<usize> {
    let transaction = connection.transaction()?;
    for rows in ["payloads WHERE id", "words WHERE rowid", "names WHERE last_id"] {
        transaction.execute(&format!("DELETE FROM {rows} < {id}"), [])?;
    }
    let removed_count = transaction.execute(&format!("DELETE FROM calls WHERE id < {id}"), [])?;
    transaction.execute("DELETE FROM hours WHERE hour < ?", [get_unix_millis() / MILLIS_PER_HOUR - 24])?;
    transaction.commit()?;
    Ok(removed_count)
}

pub fn query_number(connection: &Connection, query: &str) -> rusqlite::Result<u64> {
    connection.query_row(query, [], |row| row.get::<_, i64>(0)).map(|number| number as u64)
}

/// A call's start and end are nearly always in the same batch, and then take one insert.
fn insert_entries<'a>(
    transaction: &Transaction,
    entries: impl Iterator<Item = Entry<'a>>,
) -> rusqlite::Result<()> {
    let mut starts = Vec::new();
    let mut ends_by_id = HashMap::new();
    for entry in entries {
        match entry {
            Entry::CallStart(start) => starts.push(start),
            Entry::CallEnd(end) => _ = ends_by_id.insert(end.id, end),
            Entry::Zeroes => {}
        }
    }

    let mut insert_call =
        transaction.prepare_cached("INSERT OR IGNORE INTO calls VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)")?;
    let mut insert_payloads =
        transaction.prepare_cached("INSERT OR IGNORE INTO payloads VALUES (?,?,?,?,?)")?;
    let mut counts_by_hour_and_server = BTreeMap::<(i64, &str), i64>::new();
    // The values that Activity's filters offer, each with the id of its latest call.
    let mut last_ids_by_filter_value = BTreeMap::<(&str, &str), i64>::new();
    for call in starts {
        let end = ends_by_id.remove(&call.id);
        let id = call.id as i64;
        let server = server_of(call.tool);
        let inserted_count = insert_call.execute(params![
            id,
            call.at,
            call.client,
            call.connection as i64,
            call.turn,
            call.profile,
            call.workspace,
            server,
            call.tool,
            call.read_only,
            call.is_system_decision,
            word(call.decision),
            call.reason,
            word(end.as_ref().map_or(Outcome::Running, |end| end.outcome)),
            end.as_ref().map(|end| end.duration_us as i64),
            call.run.map(|run| run as i64),
        ])?;
        *counts_by_hour_and_server.entry((call.at / MILLIS_PER_HOUR, server)).or_default() +=
            inserted_count as i64;
        let filter_values = [
            ("client", Some(call.client)),
            ("profile", Some(call.profile)),
            ("workspace", call.workspace),
            ("server", (!call.is_system_decision).then_some(server)),
        ];
        last_ids_by_filter_value
            .extend(filter_values.into_iter().filter_map(|(kind, value)| Some(((kind, value?), id))));
        if let Some(arguments) = call.arguments {
            let (result_size, result_text) = split_payload(end.and_then(|end| end.result));
            insert_payloads.execute(params![
                id,
                arguments.size as i64,
                result_size,
                arguments.text,
                result_text
            ])?;
        }
    }

    for end in ends_by_id.into_values() {
        update_outcome(transaction, end)?;
    }
    for ((hour, server), call_count) in counts_by_hour_and_server {
        transaction
            .prepare_cached(
                "INSERT INTO hours VALUES (?,?,?) ON CONFLICT DO UPDATE SET calls = calls + excluded.calls",
            )?
            .execute(params![hour, server, call_count])?;
    }
    for ((kind, value), last_id) in last_ids_by_filter_value {
        transaction
            .prepare_cached("INSERT OR REPLACE INTO names VALUES (?,?,?)")?
            .execute(params![kind, value, last_id])?;
    }
    Ok(())
}

fn update_outcome(transaction: &Transaction, end: CallEnd) -> rusqlite::Result<()> {
    let id = end.id as i64;
    let (result_size, result_text) = split_payload(end.result);
    transaction
        .prepare_cached("UPDATE calls SET outcome = ?, duration_us = ? WHERE id = ?")?
        .execute(params![word(end.outcome), end.duration_us as i64, id])?;
    transaction
        .prepare_cached("UPDATE payloads SET result_size = ?, result = ? WHERE id = ?")?
        .execute(params![result_size, result_text, id])?;
    full_text::reindex_call(transaction, id)
}

fn split_payload(payload: Option<JournalPayload<'_>>) -> (Option<i64>, Option<&str>) {
    payload.map(|payload| (payload.size as i64, payload.text)).unzip()
}
