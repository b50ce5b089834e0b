//! Notifies subscribers of which topics have changed. Bursts are merged into one notification.

use postern_api::Topic;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;
use tokio::sync::watch;

const DEBOUNCE_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct EventBus {
    change_counts: watch::Sender<HashMap<Topic, u64>>,
    generation: AtomicU64,
    generation_changes: watch::Sender<()>,
    permission_epoch: Arc<AtomicU64>,
}

pub struct TopicSubscription {
    change_counts: watch::Receiver<HashMap<Topic, u64>>,
    reported_counts: HashMap<Topic, u64>,
}

impl EventBus {
    pub fn publish(&self, topic: Topic) {
        self.change_counts.send_modify(|counts| *counts.entry(topic).or_default() += 1);
    }

    /// Publishes `topic`, and advances the generation so that callers' routing tables are rebuilt.
    pub fn invalidate(&self, topic: Topic) {
        // These topics cover the config, trust, and the pause.
        if matches!(topic, Topic::Config | Topic::Status) {
            self.permission_epoch.fetch_add(1, SeqCst);
        }
        self.generation.fetch_add(1, SeqCst);
        self.generation_changes.send_replace(());
        self.publish(topic);
        self.publish(Topic::Servers);
    }

    /// The number of calls to [`Self::invalidate`] so far.
    pub fn generation(&self) -> u64 {
        self.generation.load(SeqCst)
    }

    /// A counter that advances whenever a call that was allowed earlier might now be refused.
    pub fn permission_epoch(&self) -> Arc<AtomicU64> {
        self.permission_epoch.clone()
    }

    pub fn subscribe_to_generation(&self) -> watch::Receiver<()> {
        self.generation_changes.subscribe()
    }

    pub fn subscribe(&self) -> TopicSubscription {
        TopicSubscription {
            change_counts: self.change_counts.subscribe(),
            reported_counts: self.change_counts.borrow().clone(),
        }
    }
}

impl TopicSubscription {
    /// Waits for a change, and returns the topics that were published since the previous call.
    pub async fn next(&mut self) -> Vec<Topic> {
        if self.change_counts.changed().await.is_err() {
            return std::future::pending().await;
        }
        tokio::time::sleep(DEBOUNCE_INTERVAL).await;
        let current_counts = self.change_counts.borrow_and_update().clone();
        let previous_counts = std::mem::replace(&mut self.reported_counts, current_counts);
        let has_changed = |(topic, count): &(&Topic, &u64)| previous_counts.get(topic) != Some(count);
        self.reported_counts.iter().filter(has_changed).map(|(topic, _)| *topic).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_burst_is_reported_once_per_topic() {
        let bus = EventBus::default();
        bus.publish(Topic::Chat);
        let mut subscription = bus.subscribe();
        bus.publish(Topic::Logs);
        bus.publish(Topic::Logs);
        assert_eq!(subscription.next().await, [Topic::Logs]);
    }

    #[test]
    fn only_config_and_status_changes_advance_the_permission_epoch() {
        for (topic, expected_epoch) in [(Topic::Config, 1), (Topic::Status, 1), (Topic::Servers, 0)] {
            let bus = EventBus::default();
            bus.invalidate(topic);
            assert_eq!(
                (bus.generation(), bus.permission_epoch().load(SeqCst)),
                (1, expected_epoch),
                "{topic:?}"
            );
        }
    }
}
