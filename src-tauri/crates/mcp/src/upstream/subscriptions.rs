//! Keeps a server sending its changes, whichever way its era asks for them.

use super::routing::ACKNOWLEDGED;
use super::{Event, Exchange, Notice, Outgoing, Upstream};
use crate::catalog::ListKind;
use crate::{Era, Failure, Json, Object};
use rmcp::model::SubscriptionFilter;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::task::AbortHandle;

const SUBSCRIPTION_TIMEOUT: Duration = Duration::from_secs(5);
const ACKNOWLEDGE_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Subscriptions {
    uris: BTreeSet<String>,
    listening: Option<AbortHandle>,
}

/// The pause before a stream that ended is opened again. It grows while streams keep ending at once.
pub(super) fn next_pause(last: Duration, opened: Instant) -> Duration {
    let (least, most) = (Duration::from_millis(500), Duration::from_secs(60));
    if opened.elapsed() > Duration::from_secs(10) { least } else { (last * 2).clamp(least, most) }
}

impl Upstream {
    /// Watches the lists and exactly these resources. `wanted` is read only once earlier changes are done.
    pub async fn watch(
        self: &Arc<Self>,
        requested: impl FnOnce() -> BTreeSet<String>,
    ) -> Result<(), Failure> {
        let mut current = self.subscriptions.lock().await;
        let uris = requested();
        if self.era() == Era::Modern {
            if uris != current.uris || current.listening.is_none() {
                let replaced = std::mem::replace(&mut current.listening, self.listen(&uris).await);
                replaced.iter().for_each(AbortHandle::abort);
                current.uris = uris;
            }
            return Ok(());
        }
        let mut outcome = Ok(());
        for uri in uris.symmetric_difference(&current.uris.clone()) {
            let method = if uris.contains(uri) { "resources/subscribe" } else { "resources/unsubscribe" };
            let asked = tokio::time::timeout(
                SUBSCRIPTION_TIMEOUT,
                self.ask(method, Object::default().with("uri", Json::of(uri))),
            )
            .await;
            let reply =
                asked.unwrap_or_else(|_| Err(Failure::bad_reply(format!("it did not answer {method}"))));
            match reply.and_then(|reply| reply.map_err(|error| Failure::refused(method, &error))) {
                _ if current.uris.remove(uri) => {}
                Ok(_) => drop(current.uris.insert(uri.clone())),
                Err(failure) => outcome = Err(failure),
            }
        }
        outcome
    }

    async fn listen(self: &Arc<Self>, uris: &BTreeSet<String>) -> Option<AbortHandle> {
        let mut filter = SubscriptionFilter::builder()
            .tools_list_changed()
            .prompts_list_changed()
            .resources_list_changed()
            .build();
        filter.resource_subscriptions = (!uris.is_empty()).then(|| uris.iter().cloned().collect());
        let filter = filter.supported_by(&self.hello().capabilities);
        if filter == SubscriptionFilter::new() {
            return None;
        }
        let server = self.clone();
        let open = move || {
            let params = Object::default().with("notifications", Json::of(&filter));
            server.request("subscriptions/listen", Outgoing { params, ..Outgoing::default() })
        };
        let mut stream = open();
        drop(tokio::time::timeout(ACKNOWLEDGE_TIMEOUT, acknowledged(&mut stream)).await);

        let server = self.clone();
        Some(self.spawn(async move {
            let (mut pause, mut opened) = (Duration::ZERO, Instant::now());
            // An error means that it will not be listened to.
            while !matches!(stream.reply().await, Ok(Err(_))) {
                pause = next_pause(pause, opened);
                tokio::time::sleep(pause).await;
                (stream, opened) = (open(), Instant::now());
                if acknowledged(&mut stream).await {
                    ListKind::ALL.into_iter().for_each(|kind| server.notice(Notice::MayHaveChanged(kind)));
                }
            }
        }))
    }
}

async fn acknowledged(stream: &mut Exchange) -> bool {
    matches!(stream.next().await, Event::Notification { method: ACKNOWLEDGED, .. })
}
