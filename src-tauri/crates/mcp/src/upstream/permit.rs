//! Lets a request that was authorized earlier be withheld at the moment when it would be written.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

#[derive(Clone)]
pub struct SendPermit {
    current_epoch: Arc<AtomicU64>,
    issued_epoch: u64,
}

impl SendPermit {
    /// The permit is valid until `epoch` next changes.
    pub fn new(epoch: Arc<AtomicU64>) -> Self {
        Self { issued_epoch: epoch.load(SeqCst), current_epoch: epoch }
    }

    pub(super) fn is_expired(&self) -> bool {
        self.current_epoch.load(SeqCst) != self.issued_epoch
    }
}
