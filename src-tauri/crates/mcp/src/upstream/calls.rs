//! The requests in flight on one connection, and whose they are.

use super::{SendPermit, Upstream};
use crate::{Era, Failure, FailureKind, Json, Message, Object, Reply};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;

/// Notifications and questions that wait for one call. One more place is kept for its reply.
const MAX_QUEUED_MESSAGE_COUNT: usize = 1024;
/// How long a server may go on with a call that was given up, and so may still ask about it.
const ABANDONED_CALL_TTL: Duration = Duration::from_secs(60);

pub enum Event {
    Reply(Reply),
    Failed(Failure),
    Notification {
        method: &'static str,
        params: Object,
    },
    /// A legacy server asks something of the caller.
    Question {
        id: Json,
        method: &'static str,
        params: Object,
    },
}

struct Pending {
    events: mpsc::Sender<Event>,
    owner: Option<u64>,
    permit: Option<SendPermit>,
}

#[derive(Default)]
pub(super) struct Calls {
    last_id: u64,
    pending: BTreeMap<u64, Pending>,
    abandoned: HashMap<u64, (u64, Instant)>,
}

/// Which call a message that names none belongs to.
pub(super) enum Attribution {
    NoCall,
    Call(u64),
    Unclear,
}

impl Calls {
    pub fn of_callers(&self) -> usize {
        self.pending.values().filter(|call| call.owner.is_some()).count()
    }

    pub fn is_pending(&self, id: u64) -> bool {
        self.pending.contains_key(&id)
    }

    /// Returns false if request `id` must not be sent, and then fails it unless it was cancelled.
    pub fn confirm_send(&mut self, id: u64) -> bool {
        let may_send = self
            .pending
            .get(&id)
            .is_some_and(|call| !call.permit.as_ref().is_some_and(SendPermit::is_expired));
        if !may_send {
            let failure =
                Failure::new(FailureKind::PermitExpired, "permissions changed before the request was sent");
            self.finish(id, Event::Failed(failure));
        }
        may_send
    }

    /// False if nobody waits for it.
    pub fn finish(&mut self, id: u64, event: Event) -> bool {
        match self.pending.remove(&id) {
            Some(call) => call.events.try_send(event).is_ok(),
            None => self.abandoned.remove(&id).is_some(),
        }
    }

    /// False if nobody waits for it, or its caller is far behind.
    pub fn pass(&self, id: u64, event: Event) -> bool {
        self.pending
            .get(&id)
            .is_some_and(|call| call.events.capacity() > 1 && call.events.try_send(event).is_ok())
    }

    pub fn fail_all(&mut self, failure: &Failure) {
        for call in std::mem::take(&mut self.pending).into_values() {
            drop(call.events.try_send(Event::Failed(failure.clone())));
        }
    }

    pub fn only_one(&self) -> Option<u64> {
        self.pending.keys().next().copied().filter(|_| self.pending.len() == 1 && self.abandoned.is_empty())
    }

    /// The newest call, if all that the server may be working on are one caller's.
    pub fn attribute(&mut self) -> Attribution {
        self.forget_old();
        let mut calls = self.pending.iter().rev().filter_map(|(id, call)| Some((*id, call.owner?)));
        let mut given_up = self.abandoned.values().map(|(owner, _)| *owner);
        match calls.next() {
            Some((id, owner))
                if calls.all(|(_, other)| other == owner) && given_up.all(|other| other == owner) =>
            {
                Attribution::Call(id)
            }
            None if self.abandoned.is_empty() => Attribution::NoCall,
            _ => Attribution::Unclear,
        }
    }

    fn forget_old(&mut self) {
        self.abandoned.retain(|_, (_, since)| since.elapsed() < ABANDONED_CALL_TTL);
    }
}

/// One request. Dropping it before its reply cancels it.
pub struct Exchange {
    server: Arc<Upstream>,
    pub(super) id: u64,
    events: mpsc::Receiver<Event>,
    /// The task that reads its HTTP response.
    pub(super) stream: Option<AbortHandle>,
}

impl Exchange {
    pub(super) fn open(server: &Arc<Upstream>, owner: Option<u64>, permit: Option<SendPermit>) -> Self {
        let (sender, events) = mpsc::channel(MAX_QUEUED_MESSAGE_COUNT + 1);
        let mut calls = server.calls.lock();
        calls.last_id += 1;
        let id = calls.last_id;
        calls.pending.insert(id, Pending { events: sender, owner, permit });
        Self { server: server.clone(), id, events, stream: None }
    }

    pub async fn next(&mut self) -> Event {
        self.events.recv().await.unwrap_or_else(|| Event::Failed(Failure::lost("the connection ended")))
    }

    pub async fn reply(&mut self) -> Result<Reply, Failure> {
        loop {
            match self.next().await {
                Event::Reply(reply) => return Ok(reply),
                Event::Failed(failure) => return Err(failure),
                Event::Question { id, method, .. } => {
                    self.server.decline(id, method, "no caller's call caused it")
                }
                Event::Notification { .. } => {}
            }
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let mut calls = self.server.calls.lock();
        let Some(call) = calls.pending.remove(&self.id) else { return };
        if let Some(owner) = call.owner {
            if calls.abandoned.len().is_multiple_of(MAX_QUEUED_MESSAGE_COUNT) {
                calls.forget_old();
            }
            calls.abandoned.insert(self.id, (owner, Instant::now()));
        }
        drop(calls);
        self.stream.iter().for_each(AbortHandle::abort);
        // Modern HTTP cancels by closing the stream, and a handshake is never cancelled.
        let closing_cancels = self.stream.is_some() && self.server.era() == Era::Modern;
        if !closing_cancels
            && self.server.agreed.get().is_some()
            && tokio::runtime::Handle::try_current().is_ok()
        {
            self.server.send(Message::notification(
                "notifications/cancelled",
                Object::default().with("requestId", Json::of(&self.id)),
            ));
        }
    }
}
