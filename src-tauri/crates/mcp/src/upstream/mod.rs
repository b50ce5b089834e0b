//! A connection to one server, shared by every caller. Postern is the client here.

mod calls;
mod handshake;
mod http;
mod in_process;
mod network;
mod permit;
mod pipes;
mod routing;
mod sse;
mod subscriptions;

pub use calls::{Event, Exchange};
pub use http::{Bearer, Remote};
pub use in_process::Progress;
pub use network::{body as read_body, describe as describe_error, http_client, http_client_builder};
pub use permit::SendPermit;

use crate::catalog::{Hello, ListKind};
use crate::headers::Mirror;
use crate::revision::{self, CAPABILITIES_KEY, CLIENT_KEY, LOG_LEVEL_KEY, LogLevel, VERSION_KEY};
use crate::{Era, Failure, FailureKind, Json, Message, Object, Outbox, Reply, Revision};
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};
use tokio::sync::watch;

/// What a server says that belongs to no call.
pub enum Notice {
    ListChanged(ListKind),
    /// A change could have been missed while the server was not being listened to.
    MayHaveChanged(ListKind),
    ResourceUpdated(Object),
    /// `for_all` is false when it may concern one caller's call, but there is no telling whose.
    Log {
        params: Object,
        for_all: bool,
    },
    /// Output that is not MCP, or something that Postern had to decline.
    Remark(String),
}

/// What the owner of a connection brings to it.
#[derive(Clone)]
pub struct Host {
    /// The `file:` URIs that answer `roots/list`, if the entry offers any.
    pub roots: Option<Vec<String>>,
    pub notices: Arc<dyn Fn(Notice) + Send + Sync>,
}

pub struct Upstream {
    link: Link,
    host: Host,
    calls: Mutex<calls::Calls>,
    agreed: OnceLock<(Revision, Hello)>,
    one_era: OnceLock<()>,
    closed: watch::Sender<Option<Failure>>,
    log_level: Mutex<Option<LogLevel>>,
    subscriptions: tokio::sync::Mutex<subscriptions::Subscriptions>,
}

enum Link {
    /// One stream carries everything: stdio, and the older SSE transport.
    Stream(Outbox),
    Http(Arc<http::Session>),
}

/// A request, with what must be said of whoever is behind it.
#[derive(Default)]
pub struct Outgoing<'a> {
    pub params: Object,
    pub meta: Object,
    /// The caller whose call this is. Postern's own requests have none.
    pub owner: Option<u64>,
    pub permit: Option<SendPermit>,
    pub wants_progress: bool,
    pub capabilities: Option<Json>,
    pub log_level: Option<LogLevel>,
    pub mirrors: &'a [Mirror],
}

impl Upstream {
    fn new(link: Link, host: Host) -> Arc<Self> {
        Arc::new(Self {
            link,
            host,
            calls: Mutex::default(),
            agreed: OnceLock::new(),
            one_era: OnceLock::new(),
            closed: watch::Sender::new(None),
            log_level: Mutex::default(),
            subscriptions: Default::default(),
        })
    }

    pub fn revision(&self) -> Revision {
        self.agreed.get().map_or(&revision::LAST_LEGACY, |(revision, _)| revision)
    }

    pub fn era(&self) -> Era {
        Era::of(self.revision())
    }

    pub fn hello(&self) -> Hello {
        Hello {
            has_one_era: self.has_one_era(),
            ..self.agreed.get().map(|(_, hello)| hello.clone()).unwrap_or_default()
        }
    }

    pub fn has_one_era(&self) -> bool {
        self.one_era.get().is_some()
    }

    pub fn rule_out_other_era(&self) {
        self.one_era.get_or_init(|| ());
    }

    pub fn roots(&self) -> Option<&[String]> {
        self.host.roots.as_deref()
    }

    pub fn request(self: &Arc<Self>, method: &'static str, outgoing: Outgoing) -> Exchange {
        let Outgoing {
            mut params,
            mut meta,
            owner,
            permit,
            wants_progress,
            capabilities,
            log_level,
            mirrors,
        } = outgoing;
        let mut exchange = Exchange::open(self, owner, permit);
        let id = Json::of(&exchange.id);
        if wants_progress {
            meta.set("progressToken", id.clone());
        }
        let modern = self.era() == Era::Modern || method == "server/discover";
        if modern {
            meta.set(VERSION_KEY, Json::of(&revision::MODERN));
            meta.set(CAPABILITIES_KEY, capabilities.unwrap_or_else(|| Json::of(&self.capabilities())));
            meta.set(CLIENT_KEY, Json::of(&crate::identity()));
            log_level.into_iter().for_each(|level| meta.set(LOG_LEVEL_KEY, Json::of(&level)));
        }
        if !meta.is_empty() {
            params.set("_meta", meta.to_json());
        }
        if let Some(failure) = self.failure() {
            self.fail(exchange.id, Failure::new(FailureKind::NotTaken, failure.message));
            return exchange;
        }
        let message = Message::Request { id, method: bytestring::ByteString::from_static(method), params };
        match &self.link {
            // If the pipe has closed, the connection's end follows, and says why.
            Link::Stream(outbox) => drop(outbox.send(message)),
            Link::Http(session) => {
                exchange.stream = Some(session.request(self, exchange.id, message, modern, mirrors))
            }
        }
        exchange
    }

    /// Returns false for a request that was cancelled, or whose permit expired, while it was queued.
    /// Every transport calls this immediately before it writes.
    fn confirm_send(&self, message: &Message) -> bool {
        match message {
            Message::Request { id, .. } => id.parse().is_none_or(|id| self.calls.lock().confirm_send(id)),
            _ => true,
        }
    }

    /// A request of Postern's own.
    pub async fn ask(self: &Arc<Self>, method: &'static str, params: Object) -> Result<Reply, Failure> {
        self.request(method, Outgoing { params, ..Outgoing::default() }).reply().await
    }

    /// Only a legacy server has a level of its own.
    pub fn logs_less_than(&self, level: LogLevel) -> bool {
        let logs = self.agreed.get().is_some_and(|(_, hello)| hello.capabilities.logging.is_some());
        logs && self.era() == Era::Legacy && self.log_level.lock().is_none_or(|set| set as u8 > level as u8)
    }

    /// Makes a legacy server log at least this much. Each caller's own level is applied on the way back.
    pub async fn lower_log_level(self: &Arc<Self>, level: LogLevel) {
        if !self.logs_less_than(level) {
            return;
        }
        *self.log_level.lock() = Some(level);
        let asked = self.ask("logging/setLevel", Object::default().with("level", Json::of(&level)));
        // A server that ignores it only logs less.
        drop(tokio::time::timeout(std::time::Duration::from_secs(2), asked).await);
    }

    /// Sends a notification or a response.
    pub fn send(self: &Arc<Self>, message: Message) {
        match &self.link {
            Link::Stream(outbox) => outbox.offer(message),
            Link::Http(session) => {
                let (session, server) = (session.clone(), self.clone());
                self.spawn(async move { drop(session.notify(&server, message).await) });
            }
        }
    }

    pub fn calls_in_flight(&self) -> usize {
        self.calls.lock().of_callers()
    }

    /// Fails every call in flight, and closes a local server's stdin.
    pub fn close(&self, failure: Failure) {
        if self.failure().is_some() {
            return;
        }
        self.closed.send_replace(Some(failure.clone()));
        self.calls.lock().fail_all(&failure);
        if let Link::Http(session) = &self.link {
            session.end(self.revision());
        }
    }

    /// Why it closed.
    pub fn failure(&self) -> Option<Failure> {
        self.closed.borrow().clone()
    }

    pub async fn closed(&self) {
        drop(self.closed.subscribe().wait_for(Option::is_some).await);
    }

    /// Runs `work` until it ends or the connection does.
    fn spawn(self: &Arc<Self>, work: impl Future<Output = ()> + Send + 'static) -> tokio::task::AbortHandle {
        let server = self.clone();
        let until_closed = async move {
            tokio::select! {
                () = work => {}
                () = server.closed() => {}
            }
        };
        tokio::spawn(until_closed).abort_handle()
    }

    fn notice(&self, notice: Notice) {
        (self.host.notices)(notice);
    }
}
