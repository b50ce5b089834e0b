//! One process or remote connection, and the callers that share it.

mod lease;
mod lifecycle;

pub use lease::{Lease, LeaseHolder};

use crate::{NotificationSink, ResolvedServer, ServerLog, ServerPool, Source};
use lifecycle::LifecycleState;
use parking_lot::Mutex;
use postern_api::{Error, ErrorCode, Result, Topic};
use postern_config::{Layer, Target};
use postern_mcp::catalog::{Catalog, ListKind};
use postern_mcp::upstream::Upstream;
use postern_mcp::{Era, Failure, FailureKind, Object};
use postern_store::{Fingerprint, get_unix_millis};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::Instant;
use tokio_util::task::TaskTracker;

const PROBE_TIMEOUT: Duration = Duration::from_secs(4);
/// A remote connection that is idle for longer may have been dropped by the network.
const MAX_REMOTE_IDLE_MS: i64 = 120_000;
/// The wall clock gets this far ahead of the monotonic clock only if the machine was suspended.
const SUSPEND_THRESHOLD_MS: i64 = 10_000;

#[derive(Clone)]
pub enum State {
    /// Holds the error of the last start, if it failed.
    Stopped(Option<Error>),
    Starting,
    Connected(Arc<Upstream>),
}

pub struct Instance {
    pub(crate) pool: Arc<ServerPool>,
    pub(crate) key: Fingerprint,
    /// The ID of the only caller that may use this instance, if it is not shared.
    pub(crate) owner: Option<u64>,
    pub declaration: Arc<ResolvedServer>,
    pub(crate) source: Box<dyn Source>,
    pub(crate) state: watch::Sender<State>,
    pub(crate) lifecycle: LifecycleState,
    /// The calls in progress.
    pub calls: TaskTracker,
    usage: Mutex<UsageState>,
}

#[derive(Default)]
struct UsageState {
    sinks: Vec<Arc<NotificationSink>>,
    idle_timer: Option<AbortHandle>,
    /// Unix milliseconds and monotonic time. `None` after a call has timed out.
    last_activity: Option<(i64, Instant)>,
}

impl Instance {
    pub(crate) fn new(
        pool: Arc<ServerPool>,
        key: Fingerprint,
        owner: Option<u64>,
        declaration: Arc<ResolvedServer>,
        source: Box<dyn Source>,
    ) -> Arc<Self> {
        Arc::new(Self {
            pool,
            key,
            owner,
            declaration,
            source,
            state: watch::Sender::new(State::Stopped(None)),
            lifecycle: LifecycleState::default(),
            calls: TaskTracker::new(),
            usage: Mutex::default(),
        })
    }

    fn get_log(&self) -> Arc<ServerLog> {
        self.pool.get_log(self.name())
    }

    pub fn name(&self) -> &str {
        &self.declaration.entry.name
    }

    pub fn get_state(&self) -> State {
        self.state.borrow().clone()
    }

    pub fn get_connection(&self) -> Option<Arc<Upstream>> {
        match &*self.state.borrow() {
            State::Connected(server) if server.failure().is_none() => Some(server.clone()),
            _ => None,
        }
    }

    /// Returns the catalog that this instance listed, as opposed to a cached one.
    pub fn get_catalog(&self) -> Option<Arc<Catalog>> {
        self.lifecycle.catalog.lock().clone()
    }

    pub(crate) fn depends_on_trust(&self) -> bool {
        let entry = &self.declaration.entry;
        entry.layer == Layer::Workspace
            || matches!(&entry.target, Target::Local { cwd, .. } if cwd.as_ref().is_none_or(|cwd| cwd.contains("${workspace}")))
    }

    /// Returns a connection that a call in `era` can use without a liveness probe or a list refresh.
    pub fn get_live_connection(&self, era: Era, wall_clock: i64) -> Option<Arc<Upstream>> {
        let server = self.get_connection()?;
        let (wall, monotonic) = self.usage.lock().last_activity?;
        let idle_ms = wall_clock - wall;
        let was_suspended = idle_ms > SUSPEND_THRESHOLD_MS
            && idle_ms - monotonic.elapsed().as_millis() as i64 > SUSPEND_THRESHOLD_MS;
        if was_suspended
            || self.lifecycle.has_stale_tools()
            || (idle_ms > MAX_REMOTE_IDLE_MS && self.source.is_remote())
        {
            return None;
        }
        if self.supports_era(&server, era) { Some(server) } else { self.lifecycle.get_secondary_connection() }
    }

    fn supports_era(&self, server: &Upstream, era: Era) -> bool {
        server.era() == era || !self.source.is_remote() || server.has_one_era()
    }

    /// Starts the server, or probes a connection that may be stale.
    pub async fn ensure_ready(self: &Arc<Self>, era: Era) -> Result<Arc<Upstream>> {
        if self.get_connection().is_some() {
            self.lifecycle.wait_for_tool_refresh().await;
        }
        if let Some(server) = self.get_connection().filter(|server| {
            !self.lifecycle.has_stale_tools()
                && self.get_live_connection(server.era(), get_unix_millis()).is_none()
        }) {
            self.probe(&server).await;
        }
        self.start(era)?;
        let server = match self.wait_until_started().await {
            State::Connected(server) => server,
            State::Stopped(Some(error)) => return Err(error),
            _ => return Err(Error::new(ErrorCode::Server, "it was stopped while it started")),
        };
        Ok(if self.supports_era(&server, era) {
            server
        } else {
            self.open_secondary_connection(server, era).await
        })
    }

    /// Starts the server in the background, unless it is running or starting.
    pub fn start(self: &Arc<Self>, era: Era) -> Result<()> {
        if self.get_connection().is_some() || matches!(self.get_state(), State::Starting) {
            return Ok(());
        }
        if let Some(error) = self.pool.get_backoff_error(self) {
            return Err(error);
        }
        self.set_state(State::Starting);
        tokio::spawn(self.clone().supervise(era, self.pool.running_tasks.token()));
        Ok(())
    }

    pub async fn wait_until_started(&self) -> State {
        let mut state = self.state.subscribe();
        state
            .wait_for(|state| !matches!(state, State::Starting))
            .await
            .map_or(State::Stopped(None), |state| state.clone())
    }

    pub(crate) fn set_state(&self, state: State) {
        self.record_activity();
        self.state.send_replace(state);
        self.pool.dependencies.events.publish(Topic::Servers);
    }

    /// Records that a call received its reply.
    pub fn record_success(&self) {
        self.record_activity();
        if let Some(account) = &self.declaration.account {
            account.handle_success();
        }
    }

    fn record_activity(&self) {
        self.usage.lock().last_activity = Some((get_unix_millis(), Instant::now()));
    }

    /// Records that a call received no reply, and returns the error for the user.
    pub fn handle_call_failure(&self, server: &Upstream, failure: &Failure) -> Error {
        match failure.kind {
            FailureKind::TimedOut => self.usage.lock().last_activity = None,
            FailureKind::NotTaken | FailureKind::Unreachable => server.close(failure.clone()),
            _ => {}
        }
        self.convert_failure(failure)
    }

    pub(crate) fn convert_failure(&self, failure: &Failure) -> Error {
        if let (FailureKind::Unauthorized { status, challenge }, Some(account)) =
            (&failure.kind, &self.declaration.account)
            && let Some(sign_in_error) = account.handle_rejection(
                &self.declaration.entry,
                *status,
                postern_mcp::oauth::Challenge(challenge.clone()),
            )
        {
            self.get_log().append_status(&failure.message);
            return Error {
                message: self.pool.dependencies.redactor.redact_diagnostic(&sign_in_error.message),
                ..sign_in_error
            };
        }
        let is_disconnected =
            matches!(failure.kind, FailureKind::Lost | FailureKind::TimedOut | FailureKind::BadReply)
                && self.get_connection().is_none();
        let last_lines = if is_disconnected { self.get_log().get_last_output_lines() } else { Vec::new() };
        Error {
            last_lines,
            ..Error::new(
                ErrorCode::Server,
                self.pool.dependencies.redactor.redact_diagnostic(&failure.message),
            )
        }
    }

    /// Checks liveness with `tools/list`, because some servers ignore `ping`. A busy local server is not closed.
    async fn probe(&self, server: &Arc<Upstream>) {
        match postern_mcp::timeout::timeout(
            PROBE_TIMEOUT,
            server.ask(ListKind::Tools.method(), Object::default()),
        )
        .await
        {
            Ok(Ok(_)) => self.record_activity(),
            Err(_) if server.calls_in_flight() > 0 && !self.source.is_remote() => {}
            _ => server.close(Failure::new(FailureKind::NotTaken, "it stopped answering")),
        }
    }

    pub(crate) fn list_notification_sinks(&self) -> Vec<Arc<NotificationSink>> {
        let mut sinks = self.usage.lock().sinks.clone();
        sinks.sort_by_key(Arc::as_ptr);
        sinks.dedup_by_key(|sink| Arc::as_ptr(sink));
        sinks
    }

    /// Subscribes to exactly the resources that the lease holders have subscribed to.
    pub async fn sync_subscriptions(&self, server: &Arc<Upstream>) -> Result<(), Failure> {
        server
            .watch(|| {
                self.list_notification_sinks()
                    .iter()
                    .flat_map(|sink| sink.list_subscribed_uris(self.name()))
                    .collect::<BTreeSet<_>>()
            })
            .await
    }
}
