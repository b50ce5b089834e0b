//! Finds calls. Each query has its own connection, so a slow one delays no other.

use crate::database::FILE_NAME;
use crate::recorder::MAX_PAYLOAD_BYTES;
use crate::{Audit, full_text};
use postern_api::{CallFilter, CallRecord, CallSummary, Error, Outcome, Payload, Result, word};
use postern_policy::{groups, server_of};
use postern_store::run_blocking;
use postern_store::sqlite::{is_corruption, read_enum_column};
use rusqlite::types::Value;
use rusqlite::{Connection, OpenFlags, Row, params_from_iter};
use std::sync::Arc;

const SUMMARY_COLUMNS: &str = "calls.id, at, client, connection, turn, profile, workspace, tool, \
    coalesce(substr(arguments, 1, 200), ''), decision, reason, outcome, duration_us, read_only, guarded, run";
const ARGUMENTS_COLUMN_INDEX: usize = 16;
const RESULT_COLUMN_INDEX: usize = 18;
const PAYLOADS_JOIN: &str = "LEFT JOIN payloads ON payloads.id = calls.id";

/// A stored call, with what is needed to evaluate it again.
pub struct RecordedCall {
    pub summary: CallSummary,
    pub arguments: Option<Payload>,
}

impl RecordedCall {
    /// Returns `None` if the arguments were omitted, truncated or masked.
    pub fn get_exact_arguments(&self) -> Option<&str> {
        let arguments = self.arguments.as_ref()?;
        (!arguments.cut && !arguments.text.contains(postern_secrets::MASK)).then_some(&arguments.text)
    }

    /// False if the tool was offered by an agent's config or by a deferred server, not by the profile.
    fn is_offered_by_profile(&self) -> bool {
        let group = server_of(&self.summary.tool);
        let is_agent_group = group == groups::AGENTS_OWN || groups::OWN.contains(&group);
        group != groups::TOOLS && !(is_agent_group && self.summary.run.is_some())
    }
}

/// A value that is read from [`SUMMARY_COLUMNS`] followed by `EXTRA_COLUMNS`.
pub(crate) trait CallRow: Sized + Send + 'static {
    const EXTRA_COLUMNS: &str;

    fn from_row(row: &Row) -> rusqlite::Result<Self>;
}

/// A [`CallFilter`] as SQL.
pub(crate) struct SqlFilter {
    /// What follows `FROM`: the tables and the `WHERE` clause.
    pub from_clause: String,
    pub parameters: Vec<Value>,
    /// A search orders by the full-text index's own id column.
    id_column: &'static str,
}

impl SqlFilter {
    pub fn new(filter: &CallFilter, before_id: Option<u64>) -> Self {
        let filter = filter.clone();
        let search = full_text::parse_search(&filter.text.unwrap_or_default());
        let (tables, id_column) = if search.index_query.is_some() {
            ("words CROSS JOIN calls ON calls.id = words.rowid", "words.rowid")
        } else {
            ("calls", "calls.id")
        };
        let id_condition = format!("{id_column} < ?");
        let outcome_condition =
            if filter.outcome == Some(Outcome::Refused) { "outcome IN (?, 'missed')" } else { "outcome = ?" };
        let mut conditions: Vec<(&str, Option<Value>)> = vec![
            (&id_condition, Some(before_id.map_or(i64::MAX, |id| id as i64).into())),
            ("words MATCH ?", search.index_query.map(Value::from)),
            (
                "server = ?",
                filter.server.map(|name| format!("mcp.{}", name.trim_start_matches("mcp.")).into()),
            ),
            ("tool = ?", filter.tool.map(Value::from)),
            ("client = ?", filter.client.map(Value::from)),
            ("run = ?", filter.run.map(|run| (run as i64).into())),
            ("profile = ?", filter.profile.map(Value::from)),
            ("workspace = ?", filter.workspace.map(Value::from)),
            ("decision = ?", filter.decision.map(|decision| word(decision).into())),
            (outcome_condition, filter.outcome.map(|outcome| word(outcome).into())),
            // The unary plus makes SQLite scan by id, where it can stop at the end of a page.
            ("+at >= ?", filter.since.map(Value::from)),
            ("+at < ?", filter.until.map(Value::from)),
        ];
        for literal in search.literals {
            conditions.push((
                "instr(lower(concat_ws(' ', tool, arguments, result)), lower(?))",
                Some(literal.into()),
            ));
        }
        let (conditions, parameters): (Vec<_>, Vec<_>) =
            conditions.into_iter().filter_map(|(condition, parameter)| Some((condition, parameter?))).unzip();
        Self {
            from_clause: format!("{tables} {PAYLOADS_JOIN} WHERE {}", conditions.join(" AND ")),
            parameters,
            id_column,
        }
    }

    /// Passes the matching rows to `consume` one at a time. `order` follows `ORDER BY id`.
    pub fn stream_rows<T: CallRow, R>(
        &self,
        connection: &Connection,
        order: &str,
        consume: impl FnOnce(&mut dyn Iterator<Item = T>) -> R,
    ) -> rusqlite::Result<R> {
        let Self { from_clause, parameters, id_column } = self;
        let sql = format!(
            "SELECT {SUMMARY_COLUMNS}{} FROM {from_clause} ORDER BY {id_column} {order}",
            T::EXTRA_COLUMNS
        );
        let mut statement = connection.prepare(&sql)?;
        let mut row_error = None;
        let rows = statement.query_map(params_from_iter(parameters), T::from_row)?;
        let result = consume(&mut rows.map_while(|row| row.map_err(|error| row_error = Some(error)).ok()));
        row_error.map_or(Ok(result), Err)
    }
}

impl Audit {
    /// Returns up to `limit` calls with an id below `before_id`, newest first.
    pub async fn list_summaries(
        self: &Arc<Self>,
        filter: CallFilter,
        before_id: Option<u64>,
        limit: u32,
    ) -> Result<Vec<CallSummary>> {
        self.query_page(filter, before_id, limit).await
    }

    /// Like [`Self::list_summaries`], with the payloads.
    pub async fn list_records(
        self: &Arc<Self>,
        filter: CallFilter,
        before_id: Option<u64>,
        limit: u32,
    ) -> Result<Vec<CallRecord>> {
        self.query_page(filter, before_id, limit).await
    }

    pub async fn get_record(self: &Arc<Self>, id: u64) -> Result<CallRecord> {
        let record = self.list_records(CallFilter::default(), Some(id + 1), 1).await?.pop();
        record
            .filter(|record| record.summary.id == id)
            .ok_or_else(|| Error::not_found("that call is no longer in the audit"))
    }

    pub async fn count_calls(self: &Arc<Self>, filter: CallFilter) -> Result<u64> {
        let SqlFilter { mut from_clause, parameters, .. } = SqlFilter::new(&filter, None);
        if filter.text.is_none() {
            from_clause = from_clause.replace(PAYLOADS_JOIN, "");
        }
        let sql = format!("SELECT count(*) FROM {from_clause}");
        self.run_query(filter.text.is_some(), move |connection| {
            connection.query_row(&sql, params_from_iter(parameters), |row| read_u64_column(row, 0))
        })
        .await
    }

    /// Returns, for each run, its number of calls and how many of those were missed.
    pub async fn count_run_calls(self: &Arc<Self>, run_ids: Vec<u64>) -> Result<Vec<(u64, u64)>> {
        self.run_query(false, move |connection| {
            let mut statement = connection.prepare(
                "SELECT count(*), count(*) FILTER (WHERE outcome = 'missed') FROM calls WHERE run = ?",
            )?;
            let read_counts = |row: &Row| Ok((read_u64_column(row, 0)?, read_u64_column(row, 1)?));
            run_ids.iter().map(|run_id| statement.query_row([*run_id as i64], read_counts)).collect()
        })
        .await
    }

    /// Passes the calls to tools that a profile offers to `consume`, newest first, on a blocking thread.
    pub async fn scan_calls<R: Send + 'static>(
        self: &Arc<Self>,
        filter: CallFilter,
        consume: impl FnOnce(&mut dyn Iterator<Item = RecordedCall>) -> R + Send + 'static,
    ) -> Result<R> {
        let sql_filter = SqlFilter::new(&filter, None);
        self.run_query(filter.text.is_some(), move |connection| {
            sql_filter.stream_rows(connection, "DESC", |calls| {
                consume(&mut calls.filter(RecordedCall::is_offered_by_profile))
            })
        })
        .await
    }

    /// Imports the journal first, and with `uses_full_text_index` also completes that index.
    pub(crate) async fn run_query<T: Send + 'static>(
        self: &Arc<Self>,
        uses_full_text_index: bool,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let audit = self.clone();
        run_blocking(move || {
            // The database can be read even while it cannot be written. The background thread reports that error.
            _ = audit.import_journal();
            while uses_full_text_index && audit.index_next_batch() {}
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            match Connection::open_with_flags(audit.directory.join(FILE_NAME), flags).and_then(|connection| query(&connection)) {
                Err(error) if is_corruption(&error) => {
                    let damaged_path = audit.database.lock().replace_corrupt_file()?;
                    Err(Error::failed(format!(
                        "the audit database is damaged ({error}); it is kept as {}, and a new one was started",
                        damaged_path.display()
                    )))
                }
                result => result.map_err(Error::failed),
            }
        })
        .await
    }

    async fn query_page<T: CallRow>(
        self: &Arc<Self>,
        filter: CallFilter,
        before_id: Option<u64>,
        limit: u32,
    ) -> Result<Vec<T>> {
        let sql_filter = SqlFilter::new(&filter, before_id);
        self.run_query(filter.text.is_some(), move |connection| {
            sql_filter.stream_rows(connection, &format!("DESC LIMIT {limit}"), |rows| rows.collect())
        })
        .await
    }
}

impl CallRow for CallSummary {
    const EXTRA_COLUMNS: &str = "";

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: read_u64_column(row, 0)?,
            at: row.get(1)?,
            client: row.get(2)?,
            connection: read_u64_column(row, 3)?,
            turn: row.get(4)?,
            profile: row.get(5)?,
            workspace: row.get(6)?,
            tool: row.get(7)?,
            preview: row.get(8)?,
            decision: read_enum_column(row, 9)?,
            reason: row.get(10)?,
            outcome: read_enum_column(row, 11)?,
            duration_us: row.get::<_, Option<i64>>(12)?.map(|duration| duration as u64),
            read_only: row.get(13)?,
            guarded: row.get(14)?,
            run: row.get::<_, Option<i64>>(15)?.map(|run| run as u64),
        })
    }
}

impl CallRow for RecordedCall {
    const EXTRA_COLUMNS: &str = ", arguments, arguments_size";

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            summary: CallSummary::from_row(row)?,
            arguments: read_payload(row, ARGUMENTS_COLUMN_INDEX)?,
        })
    }
}

impl CallRow for CallRecord {
    const EXTRA_COLUMNS: &str = ", arguments, arguments_size, result, result_size";

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let RecordedCall { summary, arguments } = RecordedCall::from_row(row)?;
        Ok(Self { summary, arguments, result: read_payload(row, RESULT_COLUMN_INDEX)? })
    }
}

pub(crate) fn read_u64_column(row: &Row, index: usize) -> rusqlite::Result<u64> {
    Ok(row.get::<_, i64>(index)? as u64)
}

/// Reads the text at `index`, and its original size from the next column.
fn read_payload(row: &Row, index: usize) -> rusqlite::Result<Option<Payload>> {
    let text: Option<String> = row.get(index)?;
    let size = row.get::<_, Option<i64>>(index + 1)?.unwrap_or_default() as u64;
    Ok(text.map(|text| Payload { text, size, cut: size > MAX_PAYLOAD_BYTES as u64 }))
}
