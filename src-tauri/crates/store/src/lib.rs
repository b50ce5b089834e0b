//! Infrastructure for the crates that hold state: versioned JSON files, SQLite files, file watching and change events.
//! It knows nothing of servers, profiles or calls.

mod event_bus;
mod file_identity;
mod file_watcher;
mod fingerprint;
mod json_store;
pub mod sqlite;

pub use event_bus::{EventBus, TopicSubscription};
pub use file_identity::FileIdentity;
pub use file_watcher::{FileWatcher, WriteState};
pub use fingerprint::Fingerprint;
pub use json_store::JsonStore;

use postern_api::{Error, Result};
use std::path::Path;
use tokio_util::task::TaskTracker;

/// Runs `work` on a thread that may block, so that the event loop stays free.
pub async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::failed)?
}

/// Waits until `tracker` has no task or token. New ones can still be added afterwards.
pub async fn wait_until_idle(tracker: &TaskTracker) {
    tracker.close();
    // `wait` also returns if the tracker was empty only for an instant.
    while !tracker.is_empty() {
        tracker.wait().await;
    }
}

/// Returns the current Unix time in milliseconds.
pub fn get_unix_millis() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub fn path_to_string(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
