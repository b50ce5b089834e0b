//! The sessions of HTTP clients, and the principals that their tokens identify.

use crate::McpServer;
use crate::session::Session;
use parking_lot::Mutex;
use postern_api::wire::Context;
use postern_api::{Result, Scope, TokenSummary};
use postern_gateway::{Caller, CallerRestrictions, RunContext};
use postern_store::wait_until_idle;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

/// HTTP has no connection state, so a client that is idle for this long counts as disconnected.
const SESSION_IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// A session is deleted after this much further idle time.
const SESSION_TTL: Duration = Duration::from_secs(24 * 3600);
const MAX_SESSION_COUNT: usize = 2048;

/// Resolves the temporary tokens of agent runs, which are not stored.
pub trait TokenResolver: Send + Sync {
    /// Returns the run that owns the token, and the context of its callers.
    fn find_run(&self, token_hash: &str) -> Option<(Context, Arc<dyn RunContext>)>;

    fn has_tokens(&self) -> bool;
}

/// The owner of a token.
#[derive(Clone)]
pub(super) enum Principal {
    Client(TokenSummary),
    Run(Context, Arc<dyn RunContext>),
}

impl Principal {
    pub(super) fn find(server: &McpServer, token_hash: &str) -> Option<Self> {
        if let Some(token) = server.tokens.find_by_hash(token_hash) {
            return Some(Self::Client(token));
        }
        let (context, run) = server.token_resolver.get()?.find_run(token_hash)?;
        Some(Self::Run(context, run))
    }
}

/// A legacy session, or all stateless requests with one token to one path.
pub(super) struct HttpSession {
    pub key: String,
    pub token_hash: String,
    pub session: Arc<Session>,
    /// The open requests and streams.
    pub open: TaskTracker,
    activity: Notify,
}

#[derive(Default)]
pub(crate) struct HttpSessions(Mutex<HashMap<String, Arc<HttpSession>>>);

impl HttpSessions {
    /// Also resets the session's idle timer.
    pub(super) fn get(&self, key: &str) -> Option<Arc<HttpSession>> {
        self.0.lock().get(key).cloned().inspect(|session| session.activity.notify_one())
    }

    pub(super) fn close_sessions(&self, predicate: impl Fn(&HttpSession) -> bool) {
        for (_, http_session) in self.0.lock().extract_if(|_, session| predicate(session)) {
            http_session.session.close();
            http_session.activity.notify_one();
        }
    }

    /// At the limit, this closes the oldest idle session.
    fn insert(&self, new_session: Arc<HttpSession>) {
        let mut sessions = self.0.lock();
        let evicted_key = sessions
            .values()
            .filter(|other| sessions.len() >= MAX_SESSION_COUNT && other.open.is_empty())
            .min_by_key(|other| other.session.caller.id)
            .map(|other| other.key.clone());
        sessions.insert(new_session.key.clone(), new_session);
        drop(sessions);
        self.close_sessions(|other| evicted_key.as_ref() == Some(&other.key));
    }

    async fn expire_when_idle(&self, http_session: Arc<HttpSession>) {
        while self.0.lock().contains_key(&http_session.key) {
            wait_until_idle(&http_session.open).await;
            if timeout(SESSION_IDLE_TIMEOUT, http_session.activity.notified()).await.is_ok() {
                // Without this delay, the task would wake for every call of a busy client.
                tokio::time::sleep(Duration::from_secs(1)).await;
                continue;
            }
            http_session.session.mark_idle();
            if timeout(SESSION_TTL, http_session.activity.notified()).await.is_err() {
                self.close_sessions(|other| other.key == http_session.key);
            }
        }
    }
}

impl McpServer {
    /// Makes the clients of `profile` open new sessions.
    pub fn close_http_sessions(&self, profile: &str) {
        self.http_sessions.close_sessions(|http_session| http_session.session.caller.profile == profile);
    }

    /// `only` is the server name in the request's path, if it has one.
    pub(super) fn open_http_session(
        &'static self,
        key: String,
        token_hash: &str,
        principal: Principal,
        only: Option<String>,
    ) -> Result<Arc<HttpSession>> {
        let (context, restrictions) = match principal {
            Principal::Client(TokenSummary { name, workspace, profile, discovery, .. }) => (
                Context { name, scope: Scope { workspace, profile: Some(profile) }, ..Context::default() },
                CallerRestrictions { discovery, ..CallerRestrictions::default() },
            ),
            Principal::Run(context, run) => (context, CallerRestrictions::of_run(run)),
        };
        let caller =
            Caller::new(self.gateway, context, CallerRestrictions { only, is_http: true, ..restrictions })?;
        let http_session = Arc::new(HttpSession {
            key,
            token_hash: token_hash.to_owned(),
            session: Session::new(self, caller, false, false),
            open: TaskTracker::default(),
            activity: Notify::new(),
        });
        self.http_sessions.insert(http_session.clone());
        tokio::spawn(self.http_sessions.expire_when_idle(http_session.clone()));
        Ok(http_session)
    }
}
