//! Timeouts for server replies, which tolerate a suspension of this process.

use std::time::Duration;
use tokio::time::Instant;
use tokio::time::error::Elapsed;

/// A timer that fires later than this shows that the process was not running at its deadline.
const SUSPENSION_THRESHOLD: Duration = Duration::from_millis(100);
/// The time allowed for reading what arrived during a suspension.
const RESUME_GRACE_PERIOD: Duration = Duration::from_secs(1);

/// Like [`tokio::time::timeout_at`], but a reply that arrived while the process was suspended is still delivered.
pub async fn timeout_at<T>(deadline: Instant, future: impl Future<Output = T>) -> Result<T, Elapsed> {
    let mut future = std::pin::pin!(future);
    match tokio::time::timeout_at(deadline, &mut future).await {
        Err(_) if deadline.elapsed() > SUSPENSION_THRESHOLD => {
            tokio::time::timeout(RESUME_GRACE_PERIOD, future).await
        }
        result => result,
    }
}

pub async fn timeout<T>(duration: Duration, future: impl Future<Output = T>) -> Result<T, Elapsed> {
    timeout_at(Instant::now() + duration, future).await
}
