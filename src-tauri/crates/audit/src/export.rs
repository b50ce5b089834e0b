//! Exports the audit as JSON Lines or CSV, in chunks.

use crate::Audit;
use crate::query::SqlFilter;
use postern_api::{CallFilter, CallRecord, Error, ExportFormat, Result, word};
use std::sync::Arc;

const CHUNK_BYTES: usize = 256 << 10;
const CSV_COLUMNS: [&str; 14] = [
    "id",
    "time",
    "client",
    "profile",
    "workspace",
    "tool",
    "decision",
    "reason",
    "outcome",
    "duration_us",
    "arguments",
    "result",
    "cut",
    "run",
];

impl Audit {
    /// Calls `send_chunk` with each chunk and the number of calls so far. It returns `None` to cancel.
    pub async fn export_calls(
        self: &Arc<Self>,
        filter: CallFilter,
        format: ExportFormat,
        send_chunk: impl Fn(String, u64) -> Option<()> + Send + 'static,
    ) -> Result<u64> {
        let write_records = move |records: &mut dyn Iterator<Item = CallRecord>| {
            let flush_chunk = |chunk: &mut Vec<u8>, call_count| {
                let text = String::from_utf8(std::mem::take(chunk)).map_err(Error::failed)?;
                send_chunk(text, call_count).ok_or_else(|| Error::failed("cancelled"))
            };
            let mut chunk = Vec::new();
            let mut call_count = 0;
            if format == ExportFormat::Csv {
                write_csv_row(&mut chunk, CSV_COLUMNS.map(String::from))?;
            }
            for record in records {
                match format {
                    ExportFormat::Csv => write_csv_row(&mut chunk, to_csv_cells(record))?,
                    ExportFormat::Jsonl => chunk.extend(postern_api::wire::line(&record.flat())?),
                }
                call_count += 1;
                if chunk.len() >= CHUNK_BYTES {
                    flush_chunk(&mut chunk, call_count)?;
                }
            }
            flush_chunk(&mut chunk, call_count)?;
            Ok(call_count)
        };
        let sql_filter = SqlFilter::new(&filter, None);
        self.run_query(filter.text.is_some(), move |connection| {
            sql_filter.stream_rows(connection, "ASC", write_records)
        })
        .await?
    }
}

fn to_csv_cells(CallRecord { summary: call, arguments, result }: CallRecord) -> [String; 14] {
    let is_truncated = arguments.iter().chain(&result).any(|payload| payload.cut);
    let [arguments, result] =
        [arguments, result].map(|payload| payload.map(|payload| payload.text).unwrap_or_default());
    let time = jiff::Timestamp::from_millisecond(call.at).unwrap_or_default().to_string();
    [
        call.id.to_string(),
        time,
        call.client,
        call.profile,
        call.workspace.unwrap_or_default(),
        call.tool,
        word(call.decision),
        call.reason,
        word(call.outcome),
        call.duration_us.map(|duration| duration.to_string()).unwrap_or_default(),
        arguments,
        result,
        is_truncated.to_string(),
        call.run.map(|run| run.to_string()).unwrap_or_default(),
    ]
}

fn write_csv_row(chunk: &mut Vec<u8>, cells: [String; 14]) -> Result<()> {
    // A spreadsheet would run such a cell as a formula.
    let escape_formula = |cell: String| {
        if cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']) {
            format!("'{cell}")
        } else {
            cell
        }
    };
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .buffer_capacity(512)
        .from_writer(chunk);
    writer.write_record(cells.map(escape_formula)).map_err(Error::failed)?;
    Ok(writer.flush()?)
}
