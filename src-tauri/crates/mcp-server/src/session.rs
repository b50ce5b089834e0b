//! One client's MCP session, in either protocol era and over any transport.

use parking_lot::Mutex;
use postern_api::Topic;
use postern_gateway::{CallKind, CallTarget, Caller, CancelSignal, PendingRequests};
use postern_mcp::catalog::ListKind;
use postern_mcp::relay::Requester;
use postern_mcp::revision::{self, Meta};
use postern_mcp::{Era, Json, Message, Object, Outbox, Reply, Revision, outbox, rpc_error};
use rmcp::ErrorData;
use rmcp::model::Implementation;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};
use tokio::task::AbortHandle;

const MAX_IN_FLIGHT_COUNT: usize = 4096;
const MAX_IN_FLIGHT_BYTES: usize = 256 << 20;
/// Past this, a client's requests are refused, and the results of its running calls are replaced by an error.
const MAX_UNREAD_BYTES: usize = 96 << 20;
const MAX_CLIENT_NAME_BYTES: usize = 100;
const LIST_CHANGE_DEBOUNCE: Duration = Duration::from_millis(20);

pub struct Session {
    pub mcp_server: &'static crate::McpServer,
    pub caller: Arc<Caller>,
    pub(crate) pending_requests: Arc<PendingRequests>,
    /// If true, a list request waits until every server has started.
    pub(crate) waits_for_servers: bool,
    /// True if the client has cached lists from an earlier service process.
    is_resumed: bool,
    /// The client has been asked for its roots, if that was needed.
    pub(crate) located: OnceCell<()>,
    /// One permit for each byte of the requests in flight.
    request_bytes: Arc<Semaphore>,
    /// One permit for each byte of the results that wait for the rest of their batch.
    batch_bytes: Arc<Semaphore>,
    state: Mutex<State>,
}

struct State {
    /// From `initialize`, or from the last modern request.
    revision: Revision,
    capabilities: Json,
    client: Arc<str>,
    client_info: Option<Json>,
    list_watcher: Option<AbortHandle>,
    closed: bool,
}

/// A request, with what is known of who sent it.
pub struct ClientRequest {
    pub params: Object,
    pub meta: Meta,
    pub asker: Requester,
    pub client: Arc<str>,
}

impl ClientRequest {
    pub fn era(&self) -> Era {
        Era::of(self.asker.revision)
    }
}

pub fn invalid_params(message: impl Into<String>) -> Json {
    rpc_error(ErrorData::invalid_params(message.into(), None))
}

const RESULT_DISCARDED: &str = "the request may have run, but its result was discarded";

fn create_unread_limit_error(consequence: &str) -> Json {
    let message =
        format!("over the limit of {} MiB of unread replies: {consequence}", MAX_UNREAD_BYTES >> 20);
    rpc_error(ErrorData::internal_error(message, None))
}

fn reserve_bytes(budget: &Arc<Semaphore>, byte_count: usize) -> Option<OwnedSemaphorePermit> {
    budget.clone().try_acquire_many_owned(u32::try_from(byte_count).ok()?).ok()
}

impl Session {
    pub fn new(
        mcp_server: &'static crate::McpServer,
        caller: Arc<Caller>,
        waits_for_servers: bool,
        is_resumed: bool,
    ) -> Arc<Self> {
        let state = State {
            revision: &revision::LAST_LEGACY,
            capabilities: Json::EMPTY_OBJECT,
            client: caller.name.clone(),
            client_info: None,
            list_watcher: None,
            closed: false,
        };
        Arc::new(Self {
            mcp_server,
            caller,
            pending_requests: Arc::default(),
            waits_for_servers,
            is_resumed,
            located: OnceCell::new(),
            request_bytes: Arc::new(Semaphore::new(MAX_IN_FLIGHT_BYTES)),
            batch_bytes: Arc::new(Semaphore::new(MAX_UNREAD_BYTES)),
            state: Mutex::new(state),
        })
    }

    /// Handles `message`, and sends its reply and notifications to `out`. Returns the signal that cancels it.
    pub fn receive(self: &Arc<Self>, message: Message, out: &Outbox) -> Option<CancelSignal> {
        match message {
            Message::Request { id, method, params } => match self.begin(&id, method, params, out) {
                Ok(cancel) => return Some(cancel),
                Err(error) => drop(out.send(Message::Response { id, reply: Err(error) })),
            },
            Message::Notification { method, params } if method == "notifications/cancelled" => {
                self.pending_requests.cancel(params.get("requestId")?)
            }
            Message::Notification { method, .. } if method == postern_api::wire::CLIENT_LEFT => {
                self.caller.leave()
            }
            Message::Notification { .. } => {}
            Message::Response { id, reply } => self.pending_requests.handle_response(&id, reply),
            Message::Batch(messages) => self.receive_batch(messages, out.clone()),
        }
        None
    }

    fn begin(
        self: &Arc<Self>,
        id: &Json,
        method: impl std::ops::Deref<Target = str> + Send + 'static,
        mut params: Object,
        out: &Outbox,
    ) -> Result<CancelSignal, Json> {
        let meta = Meta::take(&mut params);
        let mut asked = self.identify(&method, params, meta)?;
        let kind = [CallKind::Tool, CallKind::Prompt, CallKind::Resource]
            .into_iter()
            .find(|kind| kind.method() == &*method);
        // A server whose tool names are not prefixed may have its own `tools_call`.
        let may_wrap = kind == Some(CallKind::Tool) && self.caller.restrictions.only.is_none();
        let wrapper =
            asked.params.get("name").filter(|name| may_wrap && name.text() == r#""tools_call""#).is_some();
        let inner =
            wrapper.then(|| CallTarget::unwrap_deferred_call("tools_call", &mut asked.params)).flatten();
        if let Some(kind) = kind.filter(|_| asked.params.get("requestState").is_some()) {
            let is_resumed =
                self.pending_requests.resume(kind, &asked.params, asked.meta, id.clone(), out.clone());
            return is_resumed.ok_or_else(|| {
                invalid_params("the `requestState` is not one for this call, has been used, or has expired")
            });
        }
        if out.backlog() > MAX_UNREAD_BYTES {
            return Err(create_unread_limit_error("the request did not run"));
        }
        let reservation = reserve_bytes(&self.request_bytes, asked.params.size());
        if self.pending_requests.count_requests() >= MAX_IN_FLIGHT_COUNT || reservation.is_none() {
            let message = "over the limit of 4,096 requests, or 256 MiB, in flight";
            return Err(rpc_error(ErrorData::internal_error(message, None)));
        }
        let (session, mut reply_channel) =
            (self.clone(), self.pending_requests.open(Some((id.clone(), out.clone()))));
        let cancel = reply_channel.cancel.clone();
        tokio::spawn(async move {
            let _reservation = reservation;
            let (cancel, era) = (reply_channel.cancel.clone(), asked.era());
            let method = String::from(&*method);
            let answer = async {
                match kind {
                    Some(kind) => session.call(kind, inner, asked, &mut reply_channel).await,
                    None => Box::pin(session.answer(&method, asked, &mut reply_channel)).await,
                }
            };
            let reply: Reply = tokio::select! {
                biased;
                () = cancel.notified() => return,
                reply = answer => reply,
            };
            reply_channel.stop_asking();
            if reply_channel.to().is_some_and(|(_, out)| out.backlog() > MAX_UNREAD_BYTES) {
                return reply_channel.respond(Err(create_unread_limit_error(RESULT_DISCARDED)));
            }
            reply_channel.respond(if era == Era::Modern {
                reply.map(|result| revision::complete(&method, result))
            } else {
                reply
            });
        });
        Ok(cancel)
    }

    fn identify(&self, method: &str, params: Object, meta: Meta) -> Result<ClientRequest, Json> {
        let mut state = self.state.lock();
        let is_modern = meta.claims_modern() || method == "server/discover";
        let mut asker = Requester {
            id: self.caller.id,
            revision: state.revision,
            capabilities: state.capabilities.clone(),
            log_level: meta.log_level,
        };
        let client_info = if is_modern {
            (asker.revision, asker.capabilities) =
                (meta.modern_revision()?, meta.capabilities.clone().unwrap_or(Json::EMPTY_OBJECT));
            meta.client.as_ref()
        } else if method == "initialize" {
            let requested = params.string("protocolVersion").and_then(|version| revision::known(&version));
            state.revision = requested
                .filter(|requested| Era::of(requested) == Era::Legacy)
                .unwrap_or(&revision::LAST_LEGACY);
            state.capabilities = params.get("capabilities").map_or(Json::EMPTY_OBJECT, Json::detached);
            asker.revision = state.revision;
            params.get("clientInfo")
        } else {
            asker.log_level = Some(self.caller.notification_sink.get_log_level());
            None
        };
        if let Some(info) =
            client_info.filter(|info| state.client_info.as_ref() != Some(info) && !state.closed)
        {
            state.client_info = Some(info.detached());
            if let Some(Implementation { name, .. }) = info.parse() {
                state.client =
                    self.mcp_server.redactor.get_mask().apply_to_start(&name, MAX_CLIENT_NAME_BYTES).into();
            }
            self.mcp_server.gateway.callers.clients.lock().extend(
                self.caller
                    .restrictions
                    .run
                    .is_none()
                    .then(|| (self.caller.id, self.caller.describe(&state.client))),
            );
            self.mcp_server.events.publish(Topic::Status);
        }
        Ok(ClientRequest { params, meta, asker, client: state.client.clone() })
    }

    fn receive_batch(self: &Arc<Self>, messages: Vec<Message>, out: Outbox) {
        let (batch_outbox, mut deliveries) = outbox::channel();
        let cancel_handles: Vec<CancelSignal> =
            messages.into_iter().filter_map(|message| self.receive(message, &batch_outbox)).collect();
        let batch_bytes = self.batch_bytes.clone();
        tokio::spawn(async move {
            let mut responses = Vec::new();
            let mut reservations = Vec::new();
            loop {
                let message = tokio::select! {
                    biased;
                    // Nobody can receive the batch's reply, so its remaining calls must not start.
                    () = out.closed() => {
                        for cancel in cancel_handles {
                            cancel.notify_one();
                        }
                        return;
                    }
                    message = deliveries.next() => message,
                };
                let Some(message) = message else { break };
                let size = message.size();
                match message {
                    Message::Response { id, mut reply } => {
                        match reserve_bytes(&batch_bytes, size).filter(|_| out.backlog() <= MAX_UNREAD_BYTES)
                        {
                            Some(reservation) => reservations.push(reservation),
                            None => reply = Err(create_unread_limit_error(RESULT_DISCARDED)),
                        }
                        responses.push(Message::Response { id, reply });
                    }
                    Message::Notification { .. } => out.offer(message),
                    _ => _ = out.send(message),
                }
            }
            if !responses.is_empty() {
                out.send(Message::Batch(responses));
            }
        });
    }

    /// Starts notifying the client when its lists change.
    pub(crate) async fn start_list_watcher(&self) {
        let caller = self.caller.clone();
        let mut generations = self.mcp_server.events.subscribe_to_generation();
        let digests = async |caller: &Caller| {
            let routing_table = caller.get_routing_table().await;
            [
                routing_table.digest(ListKind::Tools),
                routing_table.digest(ListKind::Prompts),
                routing_table.digest(ListKind::Resources)
                    ^ routing_table.digest(ListKind::Templates).rotate_left(1),
            ]
        };
        let mut seen = if self.is_resumed { [0; 3] } else { digests(&caller).await };
        if self.is_resumed {
            generations.mark_changed();
        }
        let mut state = self.state.lock();
        if state.closed || state.list_watcher.is_some() {
            return;
        }
        let follow = async move {
            while generations.changed().await.is_ok() {
                tokio::time::sleep(LIST_CHANGE_DEBOUNCE).await;
                let before = std::mem::replace(&mut seen, digests(&caller).await);
                (0..seen.len())
                    .filter(|index| before[*index] != seen[*index])
                    .for_each(|index| caller.notification_sink.notify_list_changed(ListKind::ALL[index]));
            }
        };
        state.list_watcher = Some(tokio::spawn(follow).abort_handle());
    }

    /// Treats the client as disconnected and releases its servers, until its next request.
    pub fn mark_idle(&self) {
        self.caller.release_servers();
        self.state.lock().client_info = None;
        if self.mcp_server.gateway.callers.clients.lock().remove(&self.caller.id).is_some() {
            self.mcp_server.events.publish(Topic::Status);
        }
    }

    pub fn close(&self) {
        let list_watcher = {
            let mut state = self.state.lock();
            state.closed = true;
            state.list_watcher.take()
        };
        list_watcher.iter().for_each(AbortHandle::abort);
        self.pending_requests.cancel_all();
        self.caller.notification_sink.attach(None);
        self.mark_idle();
    }
}
