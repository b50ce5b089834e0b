//! One caller's request on its way through a server, whatever the era of either.
//!
//! A legacy server asks its questions as requests in the middle of a call. A modern one ends the call with
//! `input_required` and wants it repeated with the answers. Both come out of here as [`Step::Questions`].

use crate::catalog::Tool;
use crate::revision::{self, LogLevel, Meta};
use crate::timeout::timeout_at;
use crate::upstream::{Event, Exchange, Outgoing, SendPermit, Upstream};
use crate::{Era, Failure, FailureKind, Json, Message, Object, Reply, Revision, rpc_error};
use rmcp::ErrorData;
use rmcp::model::ClientCapabilities;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;

const MAX_ROUND_COUNT: u32 = 32;

/// Who a request is from.
#[derive(Clone)]
pub struct Requester {
    pub id: u64,
    pub revision: Revision,
    pub capabilities: Json,
    pub log_level: Option<LogLevel>,
}

impl Requester {
    pub fn can_answer(&self, method: &str, params: &Object) -> bool {
        let has = self.capabilities.parse::<ClientCapabilities>().unwrap_or_default();
        match (method, has.elicitation) {
            ("elicitation/create", Some(modes)) if params.string("mode").as_deref() == Some("url") => {
                modes.url.is_some()
            }
            ("elicitation/create", Some(modes)) => modes.form.is_some() || modes.url.is_none(),
            ("sampling/createMessage", _) => has.sampling.is_some(),
            // A legacy client's roots belong to its session, and the server is shared.
            ("roots/list", _) => has.roots.is_some() && Era::of(self.revision) == Era::Modern,
            _ => false,
        }
    }
}

pub struct Question {
    pub key: String,
    pub method: String,
    pub params: Object,
}

pub enum Step {
    /// In the asker's revision.
    Done(Reply),
    Failed(Failure),
    Notification(Message),
    /// Each needs an [`Relay::answer`]. The asker can answer them all.
    Questions(Vec<Question>),
    /// The server no longer wants the answer to this question.
    Withdrawn(String),
}

pub struct Relay {
    server: Arc<Upstream>,
    method: &'static str,
    params: Object,
    tool: Option<Arc<Tool>>,
    pub asker: Requester,
    pub meta: Meta,
    /// Checked each time that the request is sent.
    pub permit: Option<SendPermit>,
    patience: Duration,
    deadline: Instant,
    exchange: Option<Exchange>,
    /// The keys of the questions that still need an answer.
    open: Vec<String>,
    answers: Object,
    rounds: u32,
}

impl Relay {
    /// Nothing is sent before the first [`Self::next`].
    pub fn new(
        server: Arc<Upstream>,
        method: &'static str,
        mut params: Object,
        meta: Meta,
        asker: Requester,
        tool: Option<Arc<Tool>>,
        patience: Duration,
    ) -> Self {
        // Postern offers no tasks, so every call is answered in place.
        params.remove("task");
        let answers =
            params.remove("inputResponses").and_then(|answers| answers.object()).unwrap_or_default();
        let deadline = Instant::now() + patience;
        Self {
            server,
            method,
            params,
            tool,
            asker,
            meta,
            permit: None,
            patience,
            deadline,
            exchange: None,
            open: Vec::new(),
            answers,
            rounds: 0,
        }
    }

    /// Cancelling it loses nothing.
    pub async fn next(&mut self) -> Step {
        loop {
            if self.exchange.is_none() && self.open.is_empty() {
                self.send();
            }
            let event = async {
                match &mut self.exchange {
                    Some(exchange) => exchange.next().await,
                    None => std::future::pending().await,
                }
            };
            let Ok(event) = timeout_at(self.deadline, event).await else {
                self.exchange = None;
                return Step::Failed(Failure::new(
                    FailureKind::TimedOut,
                    format!("it timed out after {} s", self.patience.as_secs_f64()),
                ));
            };
            if let Some(step) = self.step(event) {
                return step;
            }
        }
    }

    pub fn answer(&mut self, key: &str, reply: Reply) {
        self.deadline = Instant::now() + self.patience;
        let Some(index) = self.open.iter().position(|open| open == key) else { return };
        self.open.swap_remove(index);
        match (self.server.era(), reply) {
            (Era::Legacy, reply) => {
                self.server.send(Message::Response { id: Json::from_text(key).unwrap_or(Json::NULL), reply })
            }
            (Era::Modern, Ok(result)) => self.answers.push(key, result.to_json()),
            // The modern era has no way to say why; the server finds the answer missing.
            (Era::Modern, Err(_)) => {}
        }
    }

    /// Takes a modern caller's `inputResponses`. What they leave out is declined.
    pub fn answer_all(&mut self, answers: &Object) {
        for key in self.open.clone() {
            let missing = || rpc_error(ErrorData::invalid_request("the caller gave no answer", None));
            self.answer(&key, answers.object(&key).ok_or_else(missing));
        }
    }

    fn send(&mut self) {
        let modern = self.server.era() == Era::Modern;
        let mut params = self.params.clone();
        let answers = std::mem::take(&mut self.answers);
        if modern && !answers.is_empty() {
            params.set("inputResponses", answers.to_json());
        }
        let outgoing = Outgoing {
            params,
            meta: self.meta.rest.clone(),
            owner: Some(self.asker.id),
            permit: self.permit.clone(),
            wants_progress: self.meta.progress_token.is_some(),
            capabilities: modern.then(|| self.capabilities()),
            log_level: self.asker.log_level,
            mirrors: self.tool.as_ref().map_or(&[], |tool| &tool.mirrors),
        };
        self.exchange = Some(self.server.request(self.method, outgoing));
        self.rounds += 1;
    }

    /// Only what somebody can answer.
    fn capabilities(&self) -> Json {
        let mut offered = self.asker.capabilities.object().unwrap_or_default();
        for key in ["extensions", "tasks"] {
            offered.remove(key);
        }
        if self.server.roots().is_some() {
            offered.set("roots", Json::EMPTY_OBJECT);
        } else if Era::of(self.asker.revision) == Era::Legacy {
            offered.remove("roots");
        }
        offered.to_json()
    }

    fn step(&mut self, event: Event) -> Option<Step> {
        match event {
            Event::Reply(Ok(result))
                if self.server.era() == Era::Modern
                    && result.string("resultType").as_deref() == Some("input_required") =>
            {
                self.needs_input(&result)
            }
            Event::Reply(reply) => {
                Some(Step::Done(revision::carry(reply, self.server.revision(), self.asker.revision)))
            }
            // After a first round the call has run in part, so it must not look safe to repeat.
            Event::Failed(failure) if self.rounds > 1 => Some(Step::Failed(Failure::lost(failure.message))),
            Event::Failed(failure) => Some(Step::Failed(failure)),
            Event::Question { id, method, params } if self.asker.can_answer(method, &params) => {
                self.open.push(id.text().to_owned());
                Some(Step::Questions(vec![Question {
                    key: id.text().to_owned(),
                    method: method.to_owned(),
                    params,
                }]))
            }
            Event::Question { id, method, .. } => {
                self.server.decline(id, method, "the caller cannot answer it");
                None
            }
            Event::Notification { method, params } => self.notified(method, params),
        }
    }

    fn notified(&mut self, method: &'static str, mut params: Object) -> Option<Step> {
        match method {
            "notifications/progress" => {
                self.deadline = Instant::now() + self.patience;
                params.set("progressToken", self.meta.progress_token.clone()?);
            }
            "notifications/message" if !revision::passes(self.asker.log_level, &params) => return None,
            "notifications/cancelled" => {
                let index = self
                    .open
                    .iter()
                    .position(|key| params.get("requestId").is_some_and(|id| id.text() == key))?;
                return Some(Step::Withdrawn(self.open.swap_remove(index)));
            }
            _ => {}
        }
        Some(Step::Notification(Message::notification(method, params)))
    }

    fn needs_input(&mut self, result: &Object) -> Option<Step> {
        self.exchange = None;
        if self.rounds >= MAX_ROUND_COUNT {
            return Some(Step::Failed(Failure::bad_reply(format!(
                "it asked for more input {MAX_ROUND_COUNT} times"
            ))));
        }
        self.params.remove("requestState");
        result
            .get("requestState")
            .into_iter()
            .for_each(|state| self.params.set("requestState", state.clone()));

        let mut questions = Vec::new();
        for (key, request) in result.object("inputRequests").unwrap_or_default().iter() {
            let request = request.object().unwrap_or_default();
            let (method, params) =
                (request.string("method").unwrap_or_default(), request.object("params").unwrap_or_default());
            let passes_on = self.asker.can_answer(&method, &params);
            let own_answer = match &*method {
                "roots/list" if self.server.roots().is_some() || !passes_on => {
                    Some(Ok(self.server.roots_result()))
                }
                _ => (!passes_on).then(|| Upstream::declined(&method, "the caller cannot answer it")),
            };
            match own_answer {
                Some(Ok(answer)) => self.answers.push(key, answer.to_json()),
                Some(Err(error)) => return Some(Step::Done(Err(error))),
                None => questions.push(Question { key: key.to_owned(), method: method.into_owned(), params }),
            }
        }
        self.open = questions.iter().map(|question| question.key.clone()).collect();
        (!questions.is_empty()).then_some(Step::Questions(questions))
    }
}
