//! A client's subscriptions: one by one in the legacy era, and as `subscriptions/listen` in the modern one.

use super::requests::{failed, no_such_resource, refused};
use super::session::{ClientRequest, Session, invalid_params};
use postern_api::Verdict;
use postern_gateway::{CallKind, Caller, LIST_TIMEOUT, ReplyChannel};
use postern_mcp::revision::SUBSCRIPTION_KEY;
use postern_mcp::{Era, Json, Message, Object, Reply};
use postern_supervisor::Subscription;
use rmcp::model::SubscriptionFilter;
use serde_json::json;
use std::sync::Arc;

impl Session {
    /// A caller may subscribe only to resources that it may read.
    pub(crate) async fn subscribe(&self, uri: &str, listen: Option<u64>, era: Era) -> Reply {
        let routing_table = self.caller.wait_for_catalogs(era, LIST_TIMEOUT).await;
        let owner = routing_table.owner_of(uri).and_then(|(binding, own)| {
            Some((routing_table.get_routes(CallKind::Resource).get(&binding.name)?, own))
        });
        let (route, server_uri) = owner
            .filter(|(route, _)| routing_table.is_visible(route))
            .ok_or_else(|| no_such_resource(uri, era))?;
        let decision = postern_gateway::authorize(
            &self.caller,
            &routing_table,
            route,
            &Json::of(&json!({"uri": server_uri})),
        )
        .await;
        if decision.verdict != Verdict::Allow {
            return Err(refused(&decision.to_text_with_advice()));
        }
        let instance = self.caller.connect(&route.declaration, era).await.map_err(failed)?;
        let server = instance.get_connection().ok_or_else(|| failed("the server has stopped"))?;
        self.caller.notification_sink.subscribe(Subscription {
            listen,
            server: route.server().into(),
            server_uri: server_uri.into(),
            uri: uri.into(),
        });
        instance.sync_subscriptions(&server).await.map(|()| Object::default()).map_err(|failure| {
            self.caller.notification_sink.unsubscribe(|other| other.listen == listen && other.uri == uri);
            failed(self.mcp_server.redactor.redact_diagnostic(&failure.message))
        })
    }

    pub(crate) async fn unsubscribe(&self, uri: &str) -> Reply {
        let servers =
            self.caller.notification_sink.unsubscribe(|other| other.listen.is_none() && other.uri == uri);
        tell_servers(self.caller.clone(), servers).await;
        Ok(Object::default())
    }

    /// Runs until the request is cancelled.
    pub(crate) async fn listen(&self, asked: &ClientRequest, reply_channel: &mut ReplyChannel) -> Reply {
        let mut filter: SubscriptionFilter = asked
            .params
            .parse("notifications")
            .ok_or_else(|| invalid_params("`notifications` is missing"))?;
        let (id, out) = reply_channel.to().cloned().ok_or_else(|| failed("the request has been answered"))?;
        let _listening = Listening { caller: self.caller.clone(), key: reply_channel.key };
        if let Some(uris) = &mut filter.resource_subscriptions {
            for uri in std::mem::take(uris) {
                uris.extend(
                    self.subscribe(&uri, Some(reply_channel.key), Era::Modern).await.ok().map(|_| uri),
                );
            }
        }
        self.start_list_watcher().await;
        let tag = Object::default().with(SUBSCRIPTION_KEY, id.clone());
        let honoured =
            Object::default().with("_meta", tag.to_json()).with("notifications", Json::of(&filter));
        out.send(Message::notification("notifications/subscriptions/acknowledged", honoured));
        self.caller.notification_sink.start_listening(reply_channel.key, id.detached(), filter, out);
        std::future::pending().await
    }
}

struct Listening {
    caller: Arc<Caller>,
    key: u64,
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.caller.notification_sink.stop_listening(self.key);
        let servers =
            self.caller.notification_sink.unsubscribe(|subscription| subscription.listen == Some(self.key));
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(tell_servers(self.caller.clone(), servers));
        }
    }
}

async fn tell_servers(caller: Arc<Caller>, servers: Vec<String>) {
    for name in servers {
        let routing_table = caller.get_routing_table().await;
        let instance = routing_table
            .bindings
            .get(&name)
            .and_then(|binding| caller.get_leased_instance(binding.declaration.as_ref().ok()?));
        if let Some((server, instance)) =
            instance.and_then(|instance| Some((instance.get_connection()?, instance)))
        {
            // Any further updates from the server are discarded.
            if let Err(error) = instance.sync_subscriptions(&server).await {
                tracing::warn!(
                    server = instance.name(),
                    error = error.message,
                    "cannot update resource subscriptions"
                );
            }
        }
    }
}
