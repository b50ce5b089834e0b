//! Hands each message from a server to whoever it is for.

use super::calls::{Attribution, Event};
use super::{Notice, Upstream};
use crate::catalog::ListKind;
use crate::revision::SUBSCRIPTION_KEY;
use crate::{Failure, Json, Malformed, Message, Object, Reply, rpc_error};
use rmcp::ErrorData;
use rmcp::model::ErrorCode;
use serde_json::json;
use std::sync::Arc;

pub(super) const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";

/// Some servers send a numeric id back as a string.
fn own_id(id: &Json) -> Option<u64> {
    id.text().trim_matches('"').parse().ok()
}

impl Upstream {
    /// `stream` is the request on whose HTTP response the message came.
    pub(super) fn receive(self: &Arc<Self>, message: Message, stream: Option<u64>) {
        match message {
            // A server that cannot read a request answers without its id.
            Message::Response { id, reply } => match own_id(&id)
                .or(stream)
                .or_else(|| self.calls.lock().only_one().filter(|_| id == Json::NULL))
            {
                Some(id) => drop(self.calls.lock().finish(id, Event::Reply(reply))),
                None => self.notice(Notice::Remark(format!(
                    "a reply to no request: {}",
                    reply.map_or_else(|error| error, |result| result.to_json()).text()
                ))),
            },
            Message::Notification { method, params } => self.notified(&method, params, stream),
            Message::Request { id, method, params } => self.asked(id, &method, params, stream),
            Message::Batch(messages) => {
                messages.into_iter().for_each(|message| self.receive(message, stream))
            }
        }
    }

    /// Fails the call that an unusable message answers. False if it answers none that can be told.
    pub(super) fn receive_malformed(self: &Arc<Self>, malformed: &Malformed) -> bool {
        let failure =
            || Event::Failed(Failure::bad_reply(format!("its reply cannot be used: {}", malformed.why)));
        if malformed.has_method && malformed.id.is_some() {
            self.send(malformed.response());
        }
        let id = malformed.id.as_ref().and_then(own_id).filter(|_| malformed.has_reply);
        id.is_some_and(|id| self.calls.lock().finish(id, failure()))
    }

    pub(super) fn fail(&self, id: u64, failure: Failure) {
        self.calls.lock().finish(id, Event::Failed(failure));
    }

    fn attribute(&self, stream: Option<u64>) -> Attribution {
        stream.map_or_else(|| self.calls.lock().attribute(), Attribution::Call)
    }

    fn pass(&self, call: Option<u64>, method: &'static str, params: Object) -> bool {
        call.is_some_and(|id| self.calls.lock().pass(id, Event::Notification { method, params }))
    }

    fn notified(&self, method: &str, params: Object, stream: Option<u64>) {
        let attributed = || match self.attribute(stream) {
            Attribution::Call(id) => Some(id),
            _ => None,
        };
        match method {
            "notifications/progress" => drop(self.pass(
                params.get("progressToken").and_then(own_id),
                "notifications/progress",
                params,
            )),
            "notifications/resources/updated" => self.notice(Notice::ResourceUpdated(params)),
            "notifications/elicitation/complete" => {
                self.pass(attributed(), "notifications/elicitation/complete", params);
            }
            "notifications/cancelled" => drop(self.pass(attributed(), "notifications/cancelled", params)),
            "notifications/message" => {
                self.pass(attributed(), "notifications/message", params.clone());
                self.notice(Notice::Log {
                    params,
                    for_all: matches!(self.attribute(stream), Attribution::NoCall),
                });
            }
            ACKNOWLEDGED => {
                let listen = params.object("_meta").and_then(|meta| own_id(meta.get(SUBSCRIPTION_KEY)?));
                self.pass(stream.or(listen), ACKNOWLEDGED, params);
            }
            _ => ListKind::ALL
                .into_iter()
                .filter(|kind| kind.changed() == method)
                .for_each(|kind| self.notice(Notice::ListChanged(kind))),
        }
    }

    fn asked(self: &Arc<Self>, id: Json, method: &str, params: Object, stream: Option<u64>) {
        let answer = |reply| self.send(Message::Response { id: id.clone(), reply });
        let method = match method {
            "ping" => return answer(Ok(Object::default())),
            "roots/list" => return answer(Ok(self.roots_result())),
            "elicitation/create" => "elicitation/create",
            "sampling/createMessage" => "sampling/createMessage",
            _ => {
                return answer(Err(rpc_error(ErrorData::new(
                    ErrorCode::METHOD_NOT_FOUND,
                    "Method not found",
                    None,
                ))));
            }
        };
        match self.attribute(stream) {
            Attribution::Call(call)
                if self.calls.lock().pass(call, Event::Question { id: id.clone(), method, params }) => {}
            _ => self.decline(id, method, "there is no telling which caller it is for"),
        }
    }

    pub(crate) fn roots_result(&self) -> Object {
        let roots: Vec<_> = self
            .roots()
            .unwrap_or_default()
            .iter()
            .map(|uri| json!({"uri": uri, "name": "workspace"}))
            .collect();
        Object::default().with("roots", Json::of(&roots))
    }

    pub(crate) fn decline(self: &Arc<Self>, id: Json, method: &str, why: &str) {
        self.notice(Notice::Remark(format!("declined its {method}: {why}")));
        self.send(Message::Response { id, reply: Self::declined(method, why) });
    }

    pub(crate) fn declined(method: &str, why: &str) -> Reply {
        match method {
            "elicitation/create" => Ok(Object::default().with("action", Json::of("decline"))),
            _ => {
                Err(rpc_error(ErrorData::invalid_request(format!("Postern declined {method}: {why}"), None)))
            }
        }
    }
}
