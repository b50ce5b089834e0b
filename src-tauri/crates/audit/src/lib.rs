//! The record of every call.
//!
//! A call is appended to a journal with one `write`, which survives the process. A background thread imports the
//! journal into SQLite, so no call waits for a disk sync or an index.

mod database;
mod export;
mod full_text;
mod journal;
mod query;
mod recorder;
mod retention;
mod statistics;

pub use query::RecordedCall;
pub use recorder::{CallMetadata, CallOrigin, CallRecorder};
pub use retention::RetentionSettings;

use database::Database;
use journal::Journal;
use parking_lot::{Condvar, Mutex};
use postern_api::{Error, Result, Topic};
use postern_secrets::Mask;
use postern_store::{EventBus, get_unix_millis, run_blocking};
use retention::RetentionStore;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// Calls accumulate in the journal for this long before they are imported.
const FLUSH_INTERVAL: Duration = Duration::from_millis(100);
/// The full-text index is updated once no call has arrived for this long.
const INDEX_IDLE_DELAY: Duration = Duration::from_secs(2);
const IDLE_PRUNE_INTERVAL: Duration = Duration::from_secs(3600);
const ERROR_RETRY_DELAY: Duration = Duration::from_secs(5);

/// Returns the current mask of the values that must not be recorded.
pub type MaskProvider = Box<dyn Fn() -> Arc<Mask> + Send + Sync>;

pub struct Audit {
    directory: PathBuf,
    events: Arc<EventBus>,
    get_mask: MaskProvider,
    journal: Mutex<Journal>,
    /// Wakes the background thread when an entry is appended to an idle journal.
    entry_appended: Condvar,
    database: Mutex<Database>,
    retention: RetentionStore,
    last_connection_id: AtomicU64,
    last_error: Mutex<Option<String>>,
}

impl Audit {
    /// Imports the journal that an earlier service left. Nothing is pruned until [`Self::set_retention`] is called.
    pub fn open(
        directory: PathBuf,
        data_directory: &Path,
        events: Arc<EventBus>,
        get_mask: MaskProvider,
    ) -> Result<Arc<Self>> {
        let mut database = Database::new(&directory);
        database.import_segments(&journal::list_segments(&directory)?)?;
        let journal = Journal::new(directory.clone(), database.close_open_calls()?);
        Ok(Arc::new(Self {
            directory,
            events,
            get_mask,
            journal: Mutex::new(journal),
            entry_appended: Condvar::new(),
            database: Mutex::new(database),
            retention: RetentionStore::open(data_directory)?,
            last_connection_id: AtomicU64::new(get_unix_millis() as u64 * 1000),
            last_error: Mutex::default(),
        }))
    }

    /// Starts the thread that imports, indexes and prunes. It runs until the process exits.
    pub fn start_background_thread(self: &Arc<Self>) -> Result<()> {
        let audit = self.clone();
        std::thread::Builder::new().name("audit".into()).spawn(move || {
            // Calls take priority when the cores are busy. On other systems this would affect the whole process.
            #[cfg(target_os = "linux")]
            let _ = rustix::process::nice(5);
            loop {
                audit.run_maintenance_cycle();
            }
        })?;
        Ok(())
    }

    /// Returns an id that differs from those of every earlier service.
    pub fn allocate_connection_id(&self) -> u64 {
        self.last_connection_id.fetch_add(1, Relaxed)
    }

    /// Returns why the database could not be written in the last attempt, if it could not.
    pub fn get_last_error(&self) -> Option<String> {
        self.last_error.lock().clone()
    }

    /// Waits until the database has every call so far.
    pub async fn flush_journal(self: &Arc<Self>) -> Result<()> {
        let audit = self.clone();
        run_blocking(move || audit.import_journal()).await
    }

    /// `None` suspends pruning, for a config that cannot be read and may ask for more to be kept.
    pub async fn set_retention(&self, settings: Option<RetentionSettings>) {
        if let Err(error) = self.retention.apply(settings).await {
            tracing::error!(%error, "cannot store the audit's retention limits");
        }
    }

    pub async fn prune(self: &Arc<Self>) -> Result<()> {
        let audit = self.clone();
        run_blocking(move || audit.prune_blocking()).await?;
        self.events.publish(Topic::Activity);
        Ok(())
    }

    fn run_maintenance_cycle(&self) {
        let prune_result = self.prune_blocking();
        if !self.wait_for_entry(INDEX_IDLE_DELAY) {
            while self.journal.lock().is_idle() && self.index_next_batch() {}
        }
        self.wait_for_entry(IDLE_PRUNE_INTERVAL);
        std::thread::sleep(FLUSH_INTERVAL);

        self.journal.lock().is_dirty = false;
        let error = self.import_journal().and(prune_result).err().map(|error| error.message);
        self.events.publish(Topic::Activity);
        if std::mem::replace(&mut *self.last_error.lock(), error.clone()) != error {
            if let Some(error) = &error {
                tracing::error!(error, "cannot update the audit database");
            }
            self.events.publish(Topic::Status);
        }
        if error.is_some() {
            std::thread::sleep(ERROR_RETRY_DELAY);
        }
    }

    /// Returns false if the journal is still idle after `timeout`.
    fn wait_for_entry(&self, timeout: Duration) -> bool {
        !self
            .entry_appended
            .wait_while_for(&mut self.journal.lock(), |journal| journal.is_idle(), timeout)
            .timed_out()
    }

    /// Returns false once no call is left to index, or after an error.
    fn index_next_batch(&self) -> bool {
        self.database.lock().index_next_batch().unwrap_or_else(|error| {
            tracing::warn!(%error, "cannot update the full-text index");
            false
        })
    }

    fn prune_blocking(&self) -> Result<()> {
        match self.retention.get_active() {
            Some(retention) => self.database.lock().prune(retention),
            None => Ok(()),
        }
    }

    fn import_journal(&self) -> Result<()> {
        let mut database = self.database.lock();
        let segments = self.journal.lock().seal_segments();
        database.import_segments(&segments).map_err(|error| {
            self.journal.lock().requeue_segments(segments);
            Error::failed(format!("the audit database cannot be written: {error}"))
        })
    }
}
