//! The channel on which a caller receives the reply, the notifications and the questions of one request.
//!
//! A legacy caller gets a question as a server-to-client request. A modern caller gets an `input_required` result
//! and retries its call. Until then the call is parked, and the retry takes over its channel.

use super::request::{CallRequest, extract_arguments};
use crate::CallKind;
use parking_lot::Mutex;
use postern_api::Event;
use postern_mcp::relay::Question;
use postern_mcp::revision::Meta;
use postern_mcp::{Era, Json, Message, Object, Outbox, Reply};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::{Notify, mpsc};

const PROGRESS: &str = "notifications/progress";

/// Ends a request when it is notified.
pub type CancelSignal = Arc<Notify>;

/// The requests of one caller that are in progress.
#[derive(Default)]
pub struct PendingRequests(Mutex<ChannelRegistry>);

#[derive(Default)]
struct ChannelRegistry {
    last_key: u64,
    /// The JSON-RPC ID that each channel currently answers. Stateless clients may reuse IDs.
    open: BTreeMap<u64, (Option<Json>, CancelSignal)>,
    /// By the id of our request, or by the `requestState` that we gave out.
    waiting: HashMap<String, InputWaiter>,
}

struct InputWaiter {
    channel_key: u64,
    /// The key of a legacy question, or the call that a modern retry must match.
    expected_input: ExpectedInput,
    inbox: mpsc::UnboundedSender<Input>,
}

#[derive(PartialEq)]
enum ExpectedInput {
    Question(String),
    Call(&'static str, Option<Value>, Option<Value>),
}

impl ExpectedInput {
    fn call(kind: CallKind, params: &Object) -> Self {
        Self::Call(
            kind.method(),
            params.parse("name").filter(|_| kind != CallKind::Resource),
            extract_arguments(kind, params).parse(),
        )
    }
}

enum Input {
    Answer(String, Reply),
    Retry { id: Json, out: Outbox, answers: Object, meta: Box<Meta> },
}

pub enum ClientInput {
    Answer(String, Reply),
    Retry(Object, Meta),
    Nothing,
}

pub struct ReplyChannel {
    pending_requests: Arc<PendingRequests>,
    pub key: u64,
    pub cancel: CancelSignal,
    /// Absent while the call is parked, and for a command.
    to: Option<(Json, Outbox)>,
    inbox: Option<(mpsc::UnboundedSender<Input>, mpsc::UnboundedReceiver<Input>)>,
    parked: bool,
    /// Progress that was reported while the call waited. The server's own must come after it.
    waiting_ticks: u32,
    /// Tells a command that its call is waiting for approval.
    events: Option<mpsc::Sender<Event>>,
}

impl PendingRequests {
    pub fn open(self: &Arc<Self>, to: Option<(Json, Outbox)>) -> ReplyChannel {
        let mut registry = self.0.lock();
        let cancel = CancelSignal::default();
        registry.last_key += 1;
        let key = registry.last_key;
        registry.open.insert(key, (to.as_ref().map(|(id, _)| id.clone()), cancel.clone()));
        ReplyChannel {
            pending_requests: self.clone(),
            key,
            cancel,
            to,
            inbox: None,
            parked: false,
            waiting_ticks: 0,
            events: None,
        }
    }

    pub fn count_requests(&self) -> usize {
        self.0.lock().open.len()
    }

    /// Does nothing if the request has already been answered.
    pub fn cancel(&self, id: &Json) {
        for (request_id, cancel) in self.0.lock().open.values() {
            if request_id.as_ref() == Some(id) {
                cancel.notify_one();
            }
        }
    }

    pub fn cancel_all(&self) {
        for (_, cancel) in self.0.lock().open.values() {
            cancel.notify_one();
        }
    }

    /// Takes a legacy caller's response.
    pub fn handle_response(&self, id: &Json, reply: Reply) {
        if let Some(InputWaiter { expected_input: ExpectedInput::Question(key), inbox, .. }) =
            id.string().and_then(|id| self.0.lock().waiting.remove(&*id))
        {
            drop(inbox.send(Input::Answer(key, reply)));
        }
    }

    /// Passes a modern caller's retry to the parked call. A `requestState` is valid once, for the same call only.
    pub fn resume(
        &self,
        kind: CallKind,
        params: &Object,
        meta: Meta,
        id: Json,
        out: Outbox,
    ) -> Option<CancelSignal> {
        let state = params.string("requestState")?;
        let mut registry = self.0.lock();
        registry
            .waiting
            .get(&*state)
            .filter(|waiting| waiting.expected_input == ExpectedInput::call(kind, params))?;
        let InputWaiter { channel_key, inbox, .. } = registry.waiting.remove(&*state)?;
        let (open_id, cancel) = registry.open.get_mut(&channel_key)?;
        *open_id = Some(id.clone());
        let answers = params.object("inputResponses").unwrap_or_default();
        inbox.send(Input::Retry { id, out, answers, meta: meta.into() }).ok().map(|()| cancel.clone())
    }
}

impl ReplyChannel {
    pub fn for_command(events: mpsc::Sender<Event>) -> Self {
        let mut channel = Arc::<PendingRequests>::default().open(None);
        channel.events = Some(events);
        channel
    }

    pub fn waits_for(&self, approval: &str) {
        if let Some(events) = &self.events {
            _ = events.try_send(Event::Waiting { approval: approval.to_owned() });
        }
    }

    pub fn report_waiting(&mut self, token: Option<&Json>) {
        if let (Some(token), Some((_, out))) = (token, &self.to) {
            let params = Object::default()
                .with("progressToken", token.clone())
                .with("progress", Json::of(&self.waiting_ticks));
            out.offer(Message::notification(
                PROGRESS,
                params.with("message", Json::of("Waiting for the user's approval in Postern")),
            ));
            self.waiting_ticks += 1;
        }
    }

    /// Ends when the stream that the reply would go to has closed.
    pub fn wait_until_closed(&self) -> impl Future<Output = ()> + use<> {
        let out = self.to.as_ref().map(|(_, out)| out.clone());
        async move {
            match out {
                Some(out) => out.closed().await,
                None => std::future::pending().await,
            }
        }
    }

    pub fn to(&self) -> Option<&(Json, Outbox)> {
        self.to.as_ref()
    }

    pub fn respond(&mut self, reply: Reply) {
        if let Some((id, out)) = self.to.take() {
            out.send(Message::Response { id, reply });
        }
    }

    pub fn notify(&mut self, mut message: Message) {
        if let Message::Notification { method, params } = &mut message
            && *method == PROGRESS
            && self.waiting_ticks > 0
        {
            for key in ["progress", "total"] {
                if let Some(value) = params.parse::<f64>(key) {
                    params.set(key, Json::of(&(value + f64::from(self.waiting_ticks))));
                }
            }
        }
        if let Some((_, out)) = &self.to {
            out.offer(message);
        }
    }

    pub fn is_parked(&self) -> bool {
        self.parked
    }

    pub fn is_asking(&self) -> bool {
        self.inbox.is_some()
    }

    pub fn ask(&mut self, questions: Vec<Question>, request: &CallRequest) {
        if Era::of(request.asker.revision) == Era::Legacy {
            for question in questions {
                self.ask_legacy(question);
            }
            return;
        }
        let mut requests = Object::default();
        for Question { key, method, params } in questions {
            requests.push(
                &key,
                Object::default()
                    .with("method", Json::of(&method))
                    .with("params", params.to_json())
                    .to_json(),
            );
        }
        let state = self.wait_for(ExpectedInput::call(request.kind, &request.params));
        self.pending_requests.0.lock().open.entry(self.key).and_modify(|(id, _)| *id = None);
        self.parked = true;
        let result = Object::default().with("resultType", Json::of("input_required"));
        self.respond(Ok(result.with("inputRequests", requests.to_json()).with("requestState", state)));
    }

    pub fn ask_legacy(&mut self, Question { key, method, params }: Question) {
        let id = self.wait_for(ExpectedInput::Question(key));
        if let Some((_, out)) = &self.to {
            out.send(Message::request(id, &method, params));
        }
    }

    pub fn withdraw(&mut self, key: &str) {
        self.stop_waiting(
            |expected_input| matches!(expected_input, ExpectedInput::Question(asked) if asked == key),
        );
    }

    /// Cancellation safe. `timeout` applies only to a parked call; others are limited by the server's timeout.
    pub async fn receive_input(&mut self, timeout: Duration) -> ClientInput {
        let Some((_, inbox)) = &mut self.inbox else { return ClientInput::Nothing };
        let input = if self.parked {
            tokio::time::timeout(timeout, inbox.recv()).await.ok().flatten()
        } else {
            inbox.recv().await
        };
        match input {
            Some(Input::Answer(key, reply)) => ClientInput::Answer(key, reply),
            Some(Input::Retry { id, out, answers, meta }) => {
                self.to = Some((id, out));
                self.parked = false;
                ClientInput::Retry(answers, *meta)
            }
            None => ClientInput::Nothing,
        }
    }

    fn wait_for(&mut self, expected_input: ExpectedInput) -> Json {
        let inbox = self.inbox.get_or_insert_with(mpsc::unbounded_channel).0.clone();
        // Without randomness no handle is given out, and the question goes unanswered.
        let Ok(handle) = postern_secrets::random_token() else { return Json::NULL };
        self.pending_requests
            .0
            .lock()
            .waiting
            .insert(handle.clone(), InputWaiter { channel_key: self.key, expected_input, inbox });
        Json::of(&handle)
    }

    fn stop_waiting(&mut self, predicate: impl Fn(&ExpectedInput) -> bool) {
        let gone: Vec<_> = self
            .pending_requests
            .0
            .lock()
            .waiting
            .extract_if(|_, waiting| waiting.channel_key == self.key && predicate(&waiting.expected_input))
            .collect();
        for (id, _) in gone {
            self.notify(Message::notification(
                "notifications/cancelled",
                Object::default().with("requestId", Json::of(&id)),
            ));
        }
    }

    /// Cancels the questions that are still open.
    pub fn stop_asking(&mut self) {
        if self.inbox.is_some() {
            self.stop_waiting(|_| true);
        }
    }
}

impl Drop for ReplyChannel {
    fn drop(&mut self) {
        self.stop_asking();
        self.pending_requests.0.lock().open.remove(&self.key);
    }
}
