//! One run of a server: connect, fetch its lists, refresh them when they change, and stop.

use super::{Instance, State};
use crate::Connection;
use parking_lot::Mutex;
use postern_api::Topic;
use postern_mcp::catalog::{Catalog, ListKind};
use postern_mcp::timeout::timeout;
use postern_mcp::upstream::{Host, Notice, Upstream};
use postern_mcp::{Era, Failure, FailureKind};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use tokio::sync::{Notify, watch};
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

/// How long a start waits for prompts and resources, and a call for a refreshed tool list.
const LIST_TIMEOUT: Duration = Duration::from_secs(2);
/// A crash after this much uptime resets the backoff.
const BACKOFF_RESET_UPTIME: Duration = Duration::from_secs(30);
const MIN_LIST_REFRESH_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct LifecycleState {
    pub catalog: Mutex<Option<Arc<Catalog>>>,
    /// Held from start until the process has exited, so that two runs never overlap.
    run_lock: tokio::sync::Mutex<()>,
    retired: watch::Sender<bool>,
    /// Lists to fetch again, and whether the server itself said that they changed.
    stale: Mutex<Vec<(ListKind, bool)>>,
    stale_list_added: Notify,
    list_refreshes: TaskTracker,
    lists_refreshed: Notify,
    /// A second connection to a remote server that speaks both eras, for callers of the other one.
    secondary: Mutex<Option<Connection>>,
    secondary_connect_lock: tokio::sync::Mutex<()>,
}

impl LifecycleState {
    pub fn get_secondary_connection(&self) -> Option<Arc<Upstream>> {
        self.secondary
            .lock()
            .as_ref()
            .map(|secondary| secondary.server.clone())
            .filter(|server| server.failure().is_none())
    }

    /// True if the server has announced a change of its tools, and the new list has not arrived.
    pub fn has_stale_tools(&self) -> bool {
        !self.list_refreshes.is_empty() || self.stale.lock().contains(&(ListKind::Tools, true))
    }

    /// Waits up to [`LIST_TIMEOUT`] for a pending tool list, so that a call is authorized against it.
    pub async fn wait_for_tool_refresh(&self) {
        let fresh = async {
            while self.has_stale_tools() {
                self.lists_refreshed.notified().await;
            }
        };
        drop(timeout(LIST_TIMEOUT, fresh).await);
    }

    fn mark_stale(&self, kind: ListKind, is_announced: bool) {
        let mut stale = self.stale.lock();
        if !stale.contains(&(kind, is_announced)) {
            stale.push((kind, is_announced));
        }
        self.stale_list_added.notify_one();
    }
}

impl Instance {
    pub(crate) async fn supervise(self: Arc<Self>, era: Era, _task_token: TaskTrackerToken) {
        let _run_guard = self.lifecycle.run_lock.lock().await;
        let pool = &self.pool;
        let log = self.get_log();
        let list_key = self.declaration.list_key;
        let start_timeout = self.declaration.entry.options.start_timeout();
        log.mark_start();
        let create_timeout_error = || {
            Failure::new(
                FailureKind::TimedOut,
                format!("it did not answer within {} s of its start", start_timeout.as_secs_f64()),
            )
        };
        let connected = tokio::select! {
            biased;
            () = self.wait_until_retired() => return self.set_state(State::Stopped(None)),
            connected = timeout(start_timeout, self.connect(era)) => connected.unwrap_or_else(|_| Err(create_timeout_error())),
        };
        let mut connection = match connected {
            Ok(connection) => connection,
            Err(failure) => {
                let error = self.convert_failure(&failure);
                log.append_status(&format!("failed: {}", failure.message));
                pool.record_failure(list_key, Some(self.key), error.clone(), 0);
                return self.set_state(State::Stopped(Some(error)));
            }
        };
        let server = connection.server.clone();
        let connected_at = Instant::now();
        log.append_status(&format!("connected, on protocol {}", server.revision()));
        self.set_state(State::Connected(server.clone()));

        let crash = tokio::select! {
            failure = connection.wait_until_closed() => Some(failure),
            () = self.wait_until_retired() => None,
            () = self.refresh_stale_lists(&server) => None,
        };
        let reason = crash.clone().unwrap_or_else(|| Failure::lost("it was stopped"));
        server.close(reason.clone());
        self.lifecycle.secondary.lock().take();
        log.append_status(&reason.message);
        let crash = crash.filter(|failure| failure.kind != FailureKind::NotTaken);
        if crash.is_none() || connected_at.elapsed() > BACKOFF_RESET_UPTIME {
            pool.reset_backoff(list_key);
        }
        if let Some(failure) = crash {
            pool.record_failure(list_key, Some(self.key), self.convert_failure(&failure), 2);
        }
        // A caller may have asked for the next start already.
        if matches!(self.get_state(), State::Connected(_)) {
            self.set_state(State::Stopped(None));
        }
        connection.close(reason).await;
    }

    pub(crate) fn mark_retired(&self) {
        self.lifecycle.retired.send_replace(true);
    }

    pub fn is_retired(&self) -> bool {
        *self.lifecycle.retired.borrow()
    }

    async fn wait_until_retired(&self) {
        drop(self.lifecycle.retired.subscribe().wait_for(|retired| *retired).await);
    }

    async fn connect(self: &Arc<Self>, era: Era) -> Result<Connection, Failure> {
        let log = self.get_log();
        if self.declaration.is_built_in {
            return self.source.connect(era, self.create_host(), log).await;
        }
        let cached_catalog = self.pool.cache.get(self.declaration.list_key);
        let only_era = cached_catalog
            .as_ref()
            .filter(|cached_catalog| cached_catalog.hello.has_one_era)
            .and_then(|cached_catalog| postern_mcp::revision::known(&cached_catalog.hello.revision));
        let mut connection =
            self.source.connect(only_era.map_or(era, Era::of), self.create_host(), log).await?;
        let server = connection.server.clone();
        if only_era.map(Era::of) == Some(server.era()) {
            server.rule_out_other_era();
        }
        let list = async {
            // Subscribe before listing, so that no change between the two is missed.
            if let Err(error) = self.sync_subscriptions(&server).await {
                tracing::warn!(
                    server = self.name(),
                    error = error.message,
                    "cannot update resource subscriptions"
                );
            }
            let mut catalog =
                Catalog { hello: server.hello(), ..cached_catalog.as_deref().cloned().unwrap_or_default() };
            catalog.set(ListKind::Tools, ListKind::Tools.fetch(&server).await?);
            let other_kinds = [ListKind::Prompts, ListKind::Resources, ListKind::Templates];
            let fetched = futures_util::future::join_all(
                other_kinds.map(|kind| timeout(LIST_TIMEOUT, kind.fetch(&server))),
            )
            .await;
            for (kind, fetched) in other_kinds.into_iter().zip(fetched) {
                match fetched {
                    Ok(Ok(items)) => catalog.set(kind, items),
                    _ => self.lifecycle.mark_stale(kind, false),
                }
            }
            Ok::<_, Failure>(catalog)
        };
        let catalog = tokio::select! {
            catalog = list => catalog?,
            failure = connection.wait_until_closed() => return Err(failure),
        };
        self.publish_catalog(catalog).await?;
        Ok(connection)
    }

    /// Returns a connection in `era`. If the server has none, returns `main`, for which calls are translated.
    pub(crate) async fn open_secondary_connection(
        self: &Arc<Self>,
        main: Arc<Upstream>,
        era: Era,
    ) -> Arc<Upstream> {
        let _connect_guard = self.lifecycle.secondary_connect_lock.lock().await;
        if let Some(secondary) = self.lifecycle.get_secondary_connection().filter(|_| !main.has_one_era()) {
            return secondary;
        }
        let log = self.get_log();
        // Changes and subscriptions come through the main connection alone.
        let host_without_notices = Host { notices: Arc::new(drop), ..self.create_host() };
        match timeout(Duration::from_secs(10), self.source.connect(era, host_without_notices, log)).await {
            Ok(Ok(secondary)) if secondary.server.era() == era && !main.has_one_era() => {
                self.lifecycle.secondary.lock().insert(secondary).server.clone()
            }
            _ => {
                main.rule_out_other_era();
                main
            }
        }
    }

    fn create_host(self: &Arc<Self>) -> Host {
        let instance: Weak<Self> = Arc::downgrade(self);
        let notices = Arc::new(move |notice| {
            if let Some(instance) = instance.upgrade() {
                instance.handle_notice(notice);
            }
        });
        Host { roots: self.declaration.launch_context.get_root_uris(&self.declaration.entry), notices }
    }

    fn handle_notice(&self, notice: Notice) {
        match notice {
            Notice::ListChanged(kind) => self.lifecycle.mark_stale(kind, true),
            Notice::MayHaveChanged(kind) => self.lifecycle.mark_stale(kind, false),
            Notice::ResourceUpdated(params) => {
                for sink in self.list_notification_sinks() {
                    sink.notify_resource_updated(self.name(), &params);
                }
            }
            Notice::Log { params, for_all } => {
                let data = params
                    .get("data")
                    .map(|data| data.string().unwrap_or(data.text().into()))
                    .unwrap_or_default();
                self.get_log()
                    .append_output(&format!("{}: {data}", params.string("level").unwrap_or_default()));
                if for_all {
                    for sink in self.list_notification_sinks() {
                        sink.forward_log_message(&params);
                    }
                }
            }
            Notice::Remark(text) => self.get_log().append_output(&text),
        }
    }

    async fn refresh_stale_lists(&self, server: &Arc<Upstream>) {
        loop {
            self.lifecycle.stale_list_added.notified().await;
            let task_token = self.lifecycle.list_refreshes.token();
            let stale = std::mem::take(&mut *self.lifecycle.stale.lock());
            for (kind, is_announced) in stale {
                let changed = self.refresh_list(server, kind).await;
                if is_announced && !changed {
                    for sink in self.list_notification_sinks() {
                        sink.notify_list_changed(kind);
                    }
                }
            }
            drop(task_token);
            self.lifecycle.lists_refreshed.notify_waiters();
            tokio::time::sleep(MIN_LIST_REFRESH_INTERVAL).await;
        }
    }

    /// Returns true if the list has changed.
    pub async fn refresh_list(&self, server: &Arc<Upstream>, kind: ListKind) -> bool {
        let items = match timeout(self.declaration.entry.options.start_timeout(), kind.fetch(server)).await {
            Ok(Ok(items)) => items,
            failed => {
                let reason = failed
                    .ok()
                    .and_then(Result::err)
                    .map_or("it did not answer".to_owned(), |failure| failure.message);
                self.get_log().append_status(&format!("{} failed: {reason}", kind.method()));
                return false;
            }
        };
        let previous_catalog = self.get_catalog().unwrap_or_default();
        let mut catalog = Catalog::clone(&previous_catalog);
        catalog.set(kind, items);
        let changed = catalog.definitions(kind) != previous_catalog.definitions(kind);
        if changed && let Err(failure) = self.publish_catalog(catalog).await {
            server.close(failure);
        }
        changed
    }

    async fn publish_catalog(&self, catalog: Catalog) -> Result<(), Failure> {
        let pinned = self.pool.dependencies.pins.pin_catalog(&self.declaration.entry, &catalog).await;
        pinned.map_err(|error| {
            Failure::new(FailureKind::Unreachable, format!("its tools cannot be pinned: {error}"))
        })?;
        let catalog = Arc::new(catalog);
        *self.lifecycle.catalog.lock() = Some(catalog.clone());
        self.pool.cache.insert(self.declaration.list_key, catalog);
        self.pool.dependencies.events.invalidate(Topic::Servers);
        Ok(())
    }
}
