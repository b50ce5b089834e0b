//! Aggregates over many calls.

use crate::Audit;
use crate::database::{MILLIS_PER_HOUR, USED_BYTES_QUERY, query_number};
use crate::query::{SqlFilter, read_u64_column};
use postern_api::{AuditSummary, CallFilter, ChartBucket, Result, ServerCalls};
use postern_store::get_unix_millis;
use rusqlite::{Connection, params_from_iter};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Must equal the condition of the partial index in the schema, or SQLite does not use that index.
const REFUSED_CONDITION: &str = "outcome IN ('refused', 'missed')";

impl Audit {
    /// Returns each server's number of calls in each of the last 24 hours, oldest first.
    pub async fn get_hourly_counts(self: &Arc<Self>) -> Result<Vec<ServerCalls>> {
        self.run_query(false, |connection| {
            let mut statement = connection
                .prepare("SELECT server, ?1 - hour, calls FROM hours WHERE hour BETWEEN ?1 - 23 AND ?1")?;
            let mut rows = statement.query([get_unix_millis() / MILLIS_PER_HOUR])?;
            let mut counts_by_server = BTreeMap::<String, Vec<u32>>::new();
            while let Some(row) = rows.next()? {
                let server_name = row.get::<_, String>(0)?.replacen("mcp.", "", 1);
                let hours_ago = usize::from(row.get::<_, u8>(1)?);
                counts_by_server.entry(server_name).or_insert_with(|| vec![0; 24])[23 - hours_ago] =
                    row.get(2)?;
            }
            Ok(counts_by_server.into_iter().map(|(server, hours)| ServerCalls { server, hours }).collect())
        })
        .await
    }

    /// Returns each client's name with the time of its latest call.
    pub async fn get_last_call_times(self: &Arc<Self>) -> Result<Vec<(String, i64)>> {
        let sql = "SELECT name, at FROM names JOIN calls ON id = last_id WHERE kind = 'client'";
        self.run_query(false, |connection| {
            connection.prepare(sql)?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
        })
        .await
    }

    pub async fn build_chart(
        self: &Arc<Self>,
        filter: CallFilter,
        bucket_count: u32,
    ) -> Result<Vec<ChartBucket>> {
        self.run_query(filter.text.is_some(), move |connection| {
            let end = filter.until.unwrap_or_else(|| get_unix_millis() + 1);
            let start = filter
                .since
                .or(get_oldest_call_time(connection)?)
                .unwrap_or(end - MILLIS_PER_HOUR)
                .min(end - 1);
            let bucket_width = ((end - start) as u64).div_ceil(bucket_count.into()) as i64;
            let mut buckets: Vec<ChartBucket> = (0..i64::from(bucket_count))
                .map(|index| ChartBucket { at: start + index * bucket_width, calls: 0, refused: 0 })
                .collect();

            let filters_only_by_time =
                filter == CallFilter { since: filter.since, until: filter.until, ..CallFilter::default() };
            if filters_only_by_time {
                // Two indexes answer this without reading any row.
                let count_sql = "SELECT count(*) FROM calls WHERE at >= ?1 AND at < ?2";
                let mut statement = connection
                    .prepare(&format!("SELECT ({count_sql}), ({count_sql} AND {REFUSED_CONDITION})"))?;
                for bucket in &mut buckets {
                    let time_range = [bucket.at, end.min(bucket.at + bucket_width)];
                    (bucket.calls, bucket.refused) = statement.query_row(time_range, |row| {
                        Ok((read_u64_column(row, 0)?, read_u64_column(row, 1)?))
                    })?;
                }
                return Ok(buckets);
            }

            let sql_filter =
                SqlFilter::new(&CallFilter { since: Some(start), until: Some(end), ..filter }, None);
            let mut statement = connection
                .prepare(&format!("SELECT at, {REFUSED_CONDITION} FROM {}", sql_filter.from_clause))?;
            let mut rows = statement.query(params_from_iter(sql_filter.parameters))?;
            while let Some(row) = rows.next()? {
                let bucket = &mut buckets[((row.get::<_, i64>(0)? - start) / bucket_width) as usize];
                bucket.calls += 1;
                bucket.refused += u64::from(row.get::<_, bool>(1)?);
            }
            Ok(buckets)
        })
        .await
    }

    pub async fn get_summary(self: &Arc<Self>) -> Result<AuditSummary> {
        let retention = self.retention.get_latest();
        self.run_query(false, move |connection| {
            let list_names = |kind: &str| -> rusqlite::Result<Vec<String>> {
                connection
                    .prepare("SELECT name FROM names WHERE kind = ? ORDER BY name")?
                    .query_map([kind], |row| row.get(0))?
                    .collect()
            };
            Ok(AuditSummary {
                clients: list_names("client")?,
                servers: list_names("server")?
                    .iter()
                    .filter_map(|id| Some(id.strip_prefix("mcp.")?.to_owned()))
                    .collect(),
                profiles: list_names("profile")?,
                workspaces: list_names("workspace")?,
                calls: query_number(connection, "SELECT count(*) FROM calls")?,
                oldest: get_oldest_call_time(connection)?,
                bytes: query_number(connection, USED_BYTES_QUERY)?,
                keep_days: retention.keep_days,
                max_mb: retention.max_mb,
            })
        })
        .await
    }
}

fn get_oldest_call_time(connection: &Connection) -> rusqlite::Result<Option<i64>> {
    connection.query_row("SELECT min(at) FROM calls", [], |row| row.get(0))
}
