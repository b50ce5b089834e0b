//! A local copy of an MCP registry. It is fetched only when the user opens it, and searched here.

use crate::Shared;
use postern_api::{CatalogEntry, CatalogPage, Error, Result};
use postern_clients::forms::{BUILT_IN, ways_of};
use postern_mcp::upstream::{describe_error, http_client, read_body};
use postern_process::Env;
use postern_store::{Fingerprint, get_unix_millis, run_blocking};
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::HashSet;
use std::time::Duration;

const FRESH_MS: i64 = 86_400_000;
const PAGE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_PAGE_BYTES: usize = 16 << 20;
const MAX_PAGE_COUNT: usize = 5000;
const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS entries (name TEXT PRIMARY KEY, heading TEXT, words TEXT, deprecated INTEGER, listing TEXT);
    CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, state TEXT);";

#[derive(Default)]
pub struct Catalog {
    syncing: tokio::sync::Mutex<()>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Progress {
    /// When the last whole sync began.
    synced: Option<i64>,
    /// When an unfinished one began, and its next page.
    resume: Option<(i64, String)>,
}

/// Each registry has a file of its own. It is only a cache, so one that cannot be read starts over.
async fn with_copy<T: Send + 'static>(
    service: Shared,
    work: impl Fn(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
) -> Result<T> {
    let path = service
        .home
        .folder("catalog")?
        .join(format!("{}.db", Fingerprint::of(&service.config_files.get_settings().catalog_url).to_hex()));
    run_blocking(move || {
        let run = || {
            Connection::open(&path)
                .and_then(|mut copy| copy.execute_batch(SCHEMA).and_then(|()| work(&mut copy)))
        };
        let is_damage = |error: &rusqlite::Error| {
            matches!(
                error.sqlite_error_code(),
                Some(rusqlite::ErrorCode::DatabaseCorrupt | rusqlite::ErrorCode::NotADatabase)
            )
        };
        run()
            .or_else(|error| {
                if is_damage(&error) && std::fs::remove_file(&path).is_ok() { run() } else { Err(error) }
            })
            .map_err(|error| Error::failed(format!("cannot use {}: {error}", path.display())))
    })
    .await
}

fn progress(copy: &Connection) -> rusqlite::Result<Progress> {
    let state: Option<String> =
        copy.query_row("SELECT state FROM progress", [], |row| row.get(0)).optional()?;
    Ok(state.and_then(|state| serde_json::from_str(&state).ok()).unwrap_or_default())
}

fn built_in() -> Vec<Value> {
    serde_json::from_str(BUILT_IN).unwrap_or_default()
}

fn text(listing: &Value, key: &str) -> String {
    listing[key].as_str().unwrap_or_default().to_owned()
}

/// What a search looks in: its names, and those with its description. Nearly every name starts with `io.github`.
fn searched(listing: &Value) -> (String, String) {
    let heading =
        format!("{} {}", text(listing, "name").trim_start_matches("io.github."), text(listing, "title"))
            .to_lowercase();
    let words =
        format!("{heading} {} {}", text(listing, "description"), text(listing, "name").replace("github", ""))
            .to_lowercase();
    (heading, words)
}

fn entry(listing: &Value, built_in: bool, deprecated: bool) -> CatalogEntry {
    let (name, ways) =
        (text(listing, "name"), ways_of(listing).into_iter().map(|(label, _)| label).collect());
    let title = listing["title"].as_str().or(name.rsplit('/').next()).unwrap_or_default().to_owned();
    let link = listing["websiteUrl"].as_str().or(listing["repository"]["url"].as_str()).map(str::to_owned);
    CatalogEntry {
        name,
        title,
        description: text(listing, "description"),
        version: text(listing, "version"),
        link,
        ways,
        built_in,
        deprecated,
    }
}

impl Catalog {
    /// What has been fetched is kept if it fails or is cancelled, and the next sync goes on from there.
    pub async fn sync(&self, service: Shared, env: &Env, force: bool, report: impl Fn(u64)) -> Result<()> {
        let _alone = self.syncing.lock().await;
        let Progress { synced, resume } = with_copy(service, |copy| progress(copy)).await?;
        let synced = synced.filter(|at| *at <= get_unix_millis());
        if !force
            && resume.is_none()
            && synced.is_some_and(|at| (0..FRESH_MS).contains(&(get_unix_millis() - at)))
        {
            return Ok(());
        }
        let (base, client) = (
            service.config_files.get_settings().catalog_url.clone(),
            http_client(env).map_err(Error::failed)?,
        );
        let unreachable =
            |reason: String| Error::failed(format!("cannot fetch the catalog from {base}: {reason}"));
        let (began, mut cursor) =
            resume.map_or((get_unix_millis(), None), |(began, cursor)| (began, Some(cursor)));
        let (mut seen, mut fetched) = (HashSet::new(), 0);
        loop {
            let mut url = postern_config::parse_url(&format!("{}/v0.1/servers", base.trim_end_matches('/')))
                .map_err(unreachable)?;
            // An hour early, for a clock that runs fast.
            let since = synced
                .and_then(|at| jiff::Timestamp::from_second(at / 1000 - 3600).ok())
                .map(|at| ("updated_since", at.to_string()));
            url.query_pairs_mut()
                .extend_pairs([("limit", "100"), ("version", "latest")])
                .extend_pairs(since)
                .extend_pairs(cursor.clone().map(|cursor| ("cursor", cursor)));
            let response = client
                .get(url)
                .timeout(PAGE_TIMEOUT)
                .send()
                .await
                .map_err(|error| unreachable(describe_error(error)))?;
            let status = response.status();
            if status == 400 && seen.is_empty() && cursor.take().is_some() {
                continue;
            }
            let body =
                read_body(response, MAX_PAGE_BYTES).await.map_err(|failure| unreachable(failure.message))?;
            let page = serde_json::from_slice::<Value>(&body).ok().filter(|page| {
                status.is_success()
                    && page.get("servers").is_some_and(|servers| servers.is_array() || servers.is_null())
            });
            let page = page.ok_or_else(|| {
                unreachable(if status.is_success() {
                    "its reply is not a registry's".into()
                } else {
                    format!("it answered HTTP {status}")
                })
            })?;
            cursor =
                page["metadata"]["nextCursor"].as_str().filter(|next| !next.is_empty()).map(str::to_owned);
            let is_endless =
                cursor.as_ref().is_some_and(|next| !seen.insert(next.clone()) || seen.len() > MAX_PAGE_COUNT);
            let state = Progress {
                synced: if cursor.is_some() { synced } else { Some(began) },
                resume: cursor.clone().filter(|_| !is_endless).map(|next| (began, next)),
            };
            fetched += with_copy(service, move |copy| store(copy, &page, &state)).await?;
            report(fetched);
            match cursor {
                _ if is_endless => return Err(unreachable("its pages do not end".into())),
                Some(_) => {}
                None => return Ok(()),
            }
        }
    }

    pub async fn search(&self, service: Shared, words: &str, limit: u32) -> Result<CatalogPage> {
        let words: Vec<String> = words
            .to_lowercase()
            .split_whitespace()
            .take(20)
            .map(|word| word.trim_start_matches("io.github.").to_owned())
            .collect();
        let matches = |listing: &&Value| words.iter().all(|word| searched(listing).1.contains(word));
        let entries: Vec<CatalogEntry> =
            built_in().iter().filter(matches).map(|listing| entry(listing, true, false)).collect();
        let each = |column: &str, joint: &str, none: &str| {
            (1..=words.len())
                .fold(none.to_owned(), |sql, at| format!("{sql} {joint} (instr({column}, ?{at}) > 0)"))
        };
        let query = format!(
            "SELECT listing, deprecated FROM entries WHERE {} ORDER BY deprecated, {} DESC, length(heading), name LIMIT {limit}",
            each("words", "AND", "1"),
            each("heading", "+", "0 * deprecated")
        );
        let url = service.config_files.get_settings().catalog_url.clone();
        with_copy(service, move |copy| {
            let (mut entries, url) = (entries.clone(), url.clone());
            for row in copy.prepare(&query)?.query_map(rusqlite::params_from_iter(&words), |row| {
                Ok((row.get::<_, String>(0)?, row.get(1)?))
            })? {
                let (listing, deprecated) = row?;
                entries.push(entry(&serde_json::from_str(&listing).unwrap_or_default(), false, deprecated));
            }
            entries.truncate(limit as usize);
            Ok(CatalogPage {
                entries,
                url,
                synced: progress(copy)?.synced,
                size: copy.query_row("SELECT count(*) FROM entries", [], |row| row.get(0))?,
            })
        })
        .await
    }

    pub async fn listing(&self, service: Shared, name: String) -> Result<(Value, CatalogEntry)> {
        let missing = Error::not_found(format!("the catalog has no `{name}`"));
        let listing = match built_in().into_iter().find(|listing| listing["name"] == *name) {
            Some(listing) => listing,
            None => {
                let stored = with_copy(service, move |copy| {
                    copy.query_row("SELECT listing FROM entries WHERE name = ?", [&name], |row| {
                        row.get::<_, String>(0)
                    })
                    .optional()
                });
                serde_json::from_str(&stored.await?.ok_or(missing)?)?
            }
        };
        Ok((listing.clone(), entry(&listing, false, false)))
    }
}

fn store(copy: &mut Connection, page: &Value, state: &Progress) -> rusqlite::Result<u64> {
    let (transaction, mut stored) = (copy.transaction()?, 0);
    for item in page["servers"].as_array().into_iter().flatten() {
        let (listing, official) =
            (&item["server"], &item["_meta"]["io.modelcontextprotocol.registry/official"]);
        // Only a name with a slash is a registry's, so none can pass for a built-in one.
        let Some(name) =
            listing["name"].as_str().filter(|name| name.contains('/') && official["isLatest"] != false)
        else {
            continue;
        };
        let (heading, words) = searched(listing);
        match official["status"] == "deleted" {
            true => transaction.execute("DELETE FROM entries WHERE name = ?", [name])?,
            false => transaction.execute(
                "INSERT OR REPLACE INTO entries VALUES (?,?,?,?,?)",
                params![name, heading, words, official["status"] == "deprecated", listing.to_string()],
            )?,
        };
        stored += 1;
    }
    transaction
        .execute("INSERT OR REPLACE INTO progress VALUES (1, ?)", [serde_json::json!(state).to_string()])?;
    transaction.commit().map(|()| stored)
}
