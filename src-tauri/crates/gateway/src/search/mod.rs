//! Searching a caller's tools. Nothing here runs on the service's thread for long, or starts a listed server.

mod download;
mod embedder;
mod semantic;

pub use semantic::Semantic;

use crate::{CallKind, Caller, Gateway, LIST_TIMEOUT, Route, RoutingTable};
use parking_lot::Mutex;
use postern_api::Result;
use postern_mcp::Era;
use postern_search::{Document, Index};
use postern_store::run_blocking;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

const MAX_QUERY_LENGTH: usize = 64 << 10;
/// How long an index outlasts its last search.
const INDEX_TTL: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Search {
    /// By the digest of their tools, so that callers that see the same share one.
    corpora: Mutex<HashMap<u64, Weak<Corpus>>>,
    pub semantic: Semantic,
}

pub struct Corpus {
    index: Index,
    passages: Vec<String>,
    meanings: semantic::EmbeddingCache,
    used: tokio::sync::Notify,
}

/// The searchable tools of a routing table: their route indices, and their digest.
pub struct Selection {
    routes: Vec<usize>,
    digest: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SearchScope {
    Deferred,
    All,
}

pub struct Found {
    routing_table: Arc<RoutingTable>,
    routes: Vec<usize>,
    pub note: Option<String>,
    pub duration: Duration,
}

impl Found {
    /// The best first, each with its name on the wire.
    pub fn tools(&self) -> impl Iterator<Item = (&String, &Route)> {
        self.routes.iter().filter_map(|at| self.routing_table.get_routes(CallKind::Tool).get_index(*at))
    }

    pub fn get_routing_table(&self) -> &RoutingTable {
        &self.routing_table
    }
}

/// Hidden tools are never among them.
fn select(routing_table: &RoutingTable, among: SearchScope) -> &Selection {
    routing_table.searched[among as usize].get_or_init(|| {
        let (mut routes, mut hasher) = (Vec::new(), DefaultHasher::new());
        for (at, route) in routing_table.get_routes(CallKind::Tool).values().enumerate() {
            if routing_table.is_searchable(route)
                && (among == SearchScope::All || routing_table.is_deferred(route))
            {
                routes.push(at);
                (&route.id, route.tool.as_ref().map(|tool| &tool.get_effective_tool().definition))
                    .hash(&mut hasher);
            }
        }
        Selection { routes, digest: hasher.finish() }
    })
}

async fn corpus(
    gateway: &'static Gateway,
    routing_table: &RoutingTable,
    selection: &Selection,
) -> Result<Arc<Corpus>> {
    let corpora = &gateway.search.corpora;
    if let Some(corpus) = corpora.lock().get(&selection.digest).and_then(Weak::upgrade) {
        corpus.used.notify_one();
        return Ok(corpus);
    }
    let tools = selection.routes.iter().filter_map(|at| {
        let route = &routing_table.get_routes(CallKind::Tool)[*at];
        Some((
            postern_policy::server_of(&route.id).trim_start_matches("mcp.").to_owned(),
            route.tool.as_ref()?.get_effective_tool().clone(),
        ))
    });
    let tools: Vec<_> = tools.collect();
    let build = move || {
        let documents = tools.iter().map(|(server, tool)| Document {
            name: tool.name.clone(),
            ..Document::of_tool(server, &tool.definition.parse().unwrap_or_default())
        });
        let documents: Vec<_> = documents.collect();
        let passages = documents.iter().map(Document::passage).collect();
        Ok(Arc::new(Corpus {
            index: Index::new(&documents),
            passages,
            meanings: Default::default(),
            used: Default::default(),
        }))
    };
    let (corpus, digest) = (run_blocking(build).await?, selection.digest);
    corpora.lock().insert(digest, Arc::downgrade(&corpus));
    let kept = corpus.clone();
    tokio::spawn(async move {
        while tokio::time::timeout(INDEX_TTL, kept.used.notified()).await.is_ok() {}
        corpora.lock().remove(&digest);
    });
    Ok(corpus)
}

/// If the model is switched on but not ready within `patience`, only words are searched, and the note says so.
pub async fn find(
    caller: &Arc<Caller>,
    among: SearchScope,
    query: String,
    limit: usize,
    timeout_duration: Duration,
) -> Result<Found> {
    if query.len() > MAX_QUERY_LENGTH {
        return Err(postern_api::Error::invalid("the query is over the limit of 64 KiB"));
    }
    let gateway = caller.gateway;
    // Whoever cannot wait starts no server.
    let routing_table = if timeout_duration.is_zero() {
        caller.get_routing_table().await
    } else {
        caller.wait_for_catalogs(Era::Legacy, LIST_TIMEOUT).await
    };
    routing_table.profile.as_ref()?;
    let selection = select(&routing_table, among);
    let corpus = corpus(gateway, &routing_table, selection).await?;
    let wants_model =
        gateway.dependencies.config_files.get_settings().semantic && !selection.routes.is_empty();
    let limit = if query.trim().is_empty() { 0 } else { limit };
    let mut meanings = Ok(None);
    if wants_model {
        meanings = gateway.search.semantic.meanings(caller, &corpus, timeout_duration).await.map(Some);
    }
    let (started, mut meant) = (Instant::now(), None);
    if let Ok(Some(ready)) = meanings.clone() {
        match gateway.search.semantic.embed(caller, &query).await {
            Ok(vector) => meant = Some((ready, vector)),
            Err(reason) => meanings = Err(reason),
        }
    }
    let rank = move || {
        Ok(match meant {
            Some((meanings, vector)) => meanings.search(&corpus.index, &query, &vector, limit),
            None => corpus.index.search(&query, limit),
        })
    };
    let routes = run_blocking(rank).await?.into_iter().map(|at| selection.routes[at]).collect();
    let note = meanings.err().map(|reason| format!("Searched by words alone: {reason}."));
    Ok(Found { routing_table, routes, note, duration: started.elapsed() })
}
