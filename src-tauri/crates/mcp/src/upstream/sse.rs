//! The 2024-11-05 transport: one event stream down, and a POST for each message up.

use super::http::{Remote, rejection};
use super::network::{events, is_event_stream};
use super::{Host, Link, Notice, Upstream};
use crate::{Failure, FailureKind, Message, outbox};
use futures_util::StreamExt;
use http::{HeaderMap, Method};
use std::sync::Arc;
use std::time::Duration;
use url::Url;

const ENDPOINT_TIMEOUT: Duration = Duration::from_secs(10);

impl Upstream {
    pub(super) async fn over_sse(remote: Remote, host: Host) -> Result<Arc<Self>, Failure> {
        let response = remote.send(Method::GET, &remote.url, HeaderMap::new(), None).await?;
        if !response.status().is_success() || !is_event_stream(&response) {
            return Err(rejection(response).await.0);
        }
        let mut events = events(response);
        let first = tokio::time::timeout(ENDPOINT_TIMEOUT, events.next()).await.ok().flatten().transpose()?;
        let endpoint = first
            .filter(|event| event.event.as_deref() == Some("endpoint"))
            .and_then(|event| remote.url.join(event.data?.trim()).ok());
        let endpoint = endpoint.ok_or_else(|| Failure::bad_reply("its event stream names no endpoint"))?;
        if endpoint.origin() != remote.url.origin() {
            return Err(Failure::new(
                FailureKind::Unreachable,
                "it asks for messages to be sent to another origin",
            ));
        }

        let (outbox, mut deliveries) = outbox::channel();
        let server = Self::new(Link::Stream(outbox), host);
        let (reader, writer) = (server.clone(), server.clone());
        server.spawn(async move {
            while let Some(Ok(event)) = events.next().await {
                reader.receive_event(event.data, None);
            }
            reader.close(Failure::lost("it closed its event stream"));
        });
        server.spawn(async move {
            while let Some(message) = deliveries.next().await {
                let in_order = matches!(message, Message::Notification { .. });
                let posted = writer.clone().post(remote.clone(), endpoint.clone(), message);
                // Some servers answer a POST only once the call is done, so requests cannot queue.
                if in_order { posted.await } else { drop(writer.spawn(posted)) }
            }
        });
        Ok(server)
    }

    async fn post(self: Arc<Self>, remote: Remote, endpoint: Url, message: Message) {
        let failure = match remote
            .send_if_confirmed(Method::POST, &endpoint, HeaderMap::new(), Some(message.to_bytes()), || {
                self.confirm_send(&message)
            })
            .await
        {
            Ok(response) if response.status().is_success() => return,
            Ok(response) if response.status() == 404 => {
                Failure::new(FailureKind::NotTaken, "it has forgotten the session")
            }
            Ok(response) => rejection(response).await.0,
            Err(failure) => failure,
        };
        if let Message::Request { id, .. } = message {
            self.fail(id.parse().unwrap_or_default(), failure);
        }
    }

    pub(super) fn receive_event(self: &Arc<Self>, data: Option<String>, stream: Option<u64>) {
        match data.filter(|data| !data.trim().is_empty()).map(|data| Message::parse(data.into())) {
            Some(Ok(message)) => self.receive(message, stream),
            Some(Err(malformed)) if !self.receive_malformed(&malformed) => {
                self.notice(Notice::Remark(format!("an event cannot be used: {}", malformed.why)));
            }
            _ => {}
        }
    }
}
