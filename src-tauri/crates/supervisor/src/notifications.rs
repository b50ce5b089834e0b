//! Delivers server notifications to one caller, according to its subscriptions.

use parking_lot::Mutex;
use postern_mcp::catalog::ListKind;
use postern_mcp::revision::{self, LogLevel, SUBSCRIPTION_KEY};
use postern_mcp::{Json, Message, Object, Outbox};
use rmcp::model::SubscriptionFilter;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct NotificationSink(Mutex<Subscriptions>);

#[derive(Default)]
struct Subscriptions {
    /// The stream on which a legacy client receives all notifications.
    stream: Option<Outbox>,
    log_level: Option<LogLevel>,
    subscriptions: Vec<Subscription>,
    /// A modern client's `subscriptions/listen` requests.
    listens: BTreeMap<u64, (Json, SubscriptionFilter, Outbox)>,
}

#[derive(PartialEq)]
pub struct Subscription {
    /// The key of its `subscriptions/listen` request, or `None` for a legacy subscription.
    pub listen: Option<u64>,
    pub server: String,
    pub server_uri: String,
    /// The URI that the caller subscribed to, which may have a prefix that `server_uri` lacks.
    pub uri: String,
}

impl NotificationSink {
    pub fn attach(&self, stream: Option<Outbox>) {
        self.0.lock().stream = stream;
    }

    pub fn get_stream(&self) -> Option<Outbox> {
        self.0.lock().stream.clone().filter(Outbox::is_open)
    }

    /// Defaults to `info` for a legacy client that has set no level.
    pub fn get_log_level(&self) -> LogLevel {
        #[expect(deprecated, reason = "every revision still has logging")]
        self.0.lock().log_level.unwrap_or(LogLevel::Info)
    }

    pub fn set_log_level(&self, level: LogLevel) {
        self.0.lock().log_level = Some(level);
    }

    pub fn start_listening(&self, key: u64, id: Json, filter: SubscriptionFilter, outbox: Outbox) {
        self.0.lock().listens.insert(key, (id, filter, outbox));
    }

    pub fn stop_listening(&self, key: u64) {
        self.0.lock().listens.remove(&key);
    }

    pub fn subscribe(&self, subscription: Subscription) {
        let mut state = self.0.lock();
        if !state.subscriptions.contains(&subscription) {
            state.subscriptions.push(subscription);
        }
    }

    /// Returns the names of the affected servers.
    pub fn unsubscribe(&self, predicate: impl Fn(&Subscription) -> bool) -> Vec<String> {
        self.0
            .lock()
            .subscriptions
            .extract_if(.., |subscription| predicate(subscription))
            .map(|subscription| subscription.server)
            .collect()
    }

    pub fn list_subscribed_uris(&self, server: &str) -> Vec<String> {
        self.0
            .lock()
            .subscriptions
            .iter()
            .filter(|subscription| subscription.server == server)
            .map(|subscription| subscription.server_uri.clone())
            .collect()
    }

    pub fn notify_list_changed(&self, kind: ListKind) {
        let state = self.0.lock();
        let is_requested = |filter: &SubscriptionFilter| match kind {
            ListKind::Tools => filter.tools_list_changed,
            ListKind::Prompts => filter.prompts_list_changed,
            ListKind::Resources => filter.resources_list_changed,
            // Templates have no notification of their own.
            ListKind::Templates => None,
        };
        let listens = state
            .listens
            .iter()
            .filter(|(_, (_, filter, _))| is_requested(filter) == Some(true))
            .map(|(key, _)| Some(*key));
        for listen in listens.chain((kind != ListKind::Templates).then_some(None)) {
            state.send_notification(listen, kind.changed(), Object::default());
        }
    }

    /// The URI in `params` may be that of a sub-resource of the subscribed one.
    pub fn notify_resource_updated(&self, server: &str, params: &Object) {
        let state = self.0.lock();
        let updated_uri = params.string("uri").unwrap_or_default();
        for subscription in state.subscriptions.iter().filter(|subscription| subscription.server == server) {
            let Some(rest) = updated_uri.strip_prefix(&subscription.server_uri) else { continue };
            if rest.is_empty() || rest.starts_with(['/', '#', '?']) || subscription.server_uri.ends_with('/')
            {
                let params = params.clone().with("uri", Json::of(&format!("{}{rest}", subscription.uri)));
                state.send_notification(subscription.listen, "notifications/resources/updated", params);
            }
        }
    }

    pub fn forward_log_message(&self, params: &Object) {
        if revision::passes(Some(self.get_log_level()), params) {
            self.0.lock().send_notification(None, "notifications/message", params.clone());
        }
    }
}

impl Subscriptions {
    fn send_notification(&self, listen: Option<u64>, method: &str, mut params: Object) {
        let mut meta = params.remove("_meta").and_then(|meta| meta.object()).unwrap_or_default();
        meta.remove(SUBSCRIPTION_KEY);
        let outbox = match listen {
            Some(key) => self.listens.get(&key).map(|(id, _, outbox)| {
                meta.set(SUBSCRIPTION_KEY, id.clone());
                outbox
            }),
            None => self.stream.as_ref(),
        };
        let params = if meta.is_empty() { params } else { params.with("_meta", meta.to_json()) };
        if let Some(outbox) = outbox {
            outbox.offer(Message::notification(method, params));
        }
    }
}
