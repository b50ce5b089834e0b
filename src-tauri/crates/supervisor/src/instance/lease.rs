//! A caller's use of an instance. An instance without leases is retired after its idle timeout.

use super::Instance;
use crate::NotificationSink;
use postern_process::Env;
use std::sync::Arc;

/// The caller that requests a lease.
pub struct LeaseHolder<'a> {
    pub caller_id: u64,
    pub env: &'a Env,
    pub notification_sink: &'a Arc<NotificationSink>,
}

pub struct Lease {
    pub instance: Arc<Instance>,
    notification_sink: Arc<NotificationSink>,
}

impl Lease {
    pub(crate) fn new(instance: Arc<Instance>, holder: &LeaseHolder) -> Self {
        let mut usage = instance.usage.lock();
        usage.sinks.push(holder.notification_sink.clone());
        if let Some(idle_timer) = usage.idle_timer.take() {
            idle_timer.abort();
        }
        drop(usage);
        Self { instance, notification_sink: holder.notification_sink.clone() }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let instance = self.instance.clone();
        let mut usage = self.instance.usage.lock();
        if let Some(index) = usage.sinks.iter().position(|sink| Arc::ptr_eq(sink, &self.notification_sink)) {
            usage.sinks.swap_remove(index);
        }
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        if let Some(server) = instance
            .get_connection()
            .filter(|_| !self.notification_sink.list_subscribed_uris(instance.name()).is_empty())
        {
            let instance = instance.clone();
            runtime.spawn(async move { instance.sync_subscriptions(&server).await });
        }
        if usage.sinks.is_empty() {
            let stop_when_idle = async move {
                instance.wait_until_started().await;
                if instance.owner.is_none() {
                    tokio::time::sleep(instance.declaration.entry.options.idle_timeout()).await;
                }
                instance.pool.retire(&instance, true);
            };
            usage.idle_timer = Some(runtime.spawn(stop_when_idle).abort_handle());
        }
    }
}
