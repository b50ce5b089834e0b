//! Conversations, and the runs of Postern's agents in them.

pub mod conversations;
pub mod facts;
mod host;
mod launch;
pub mod messages;
mod run;
mod sender;
mod work;

pub use run::{Run, Runs};
pub use sender::sender;
pub use work::{Opening, Start, begin};

use crate::Shared;
use parking_lot::Mutex;
use postern_api::{Error, Home, Result, Topic};
use postern_store::run_blocking;
use postern_store::sqlite::DatabaseFile;
use rusqlite::Connection;
use std::path::PathBuf;

const SCHEMA: [&str; 1] = [include_str!("schema-1.sql")];
/// What an earlier service left.
const TIDY: &str =
    "PRAGMA foreign_keys = ON; DELETE FROM conversations WHERE removed; DELETE FROM facts WHERE dismissed;
    UPDATE runs SET state = 'interrupted' WHERE state = 'running';";

pub struct Chat {
    path: PathBuf,
    /// Opened on first use: most services never chat.
    database: Mutex<DatabaseFile>,
    changes: tokio::sync::watch::Sender<()>,
    pub runs: Runs,
}

impl Chat {
    pub fn new(home: &Home) -> Result<Self> {
        let path = home.folder("chat")?.join("chat.db");
        Ok(Self {
            database: Mutex::new(DatabaseFile::new(path.clone(), &SCHEMA, |connection| {
                connection.execute_batch(TIDY)
            })),
            path,
            changes: Default::default(),
            runs: Runs::default(),
        })
    }

    /// One transaction, off the service's thread.
    pub async fn with<T: Send + 'static>(
        &'static self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        run_blocking(move || {
            let failed = |error| Error::failed(format!("cannot use {}: {error}", self.path.display()));
            let mut database = self.database.lock();
            let transaction = database.connect()?.transaction().map_err(failed)?;
            work(&transaction).and_then(|outcome| transaction.commit().map(|()| outcome)).map_err(failed)
        })
        .await
    }

    /// Like [`Self::with`], and tells those who watch.
    pub async fn change<T: Send + 'static>(
        &'static self,
        service: Shared,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.with(work).await.inspect(|_| {
            self.changes.send_replace(());
            service.events.publish(Topic::Chat);
        })
    }

    /// Unlike the service's events, these do not wake for every call.
    pub fn changes(&self) -> tokio::sync::watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Erases the conversations that were removed, which until now could be brought back.
    pub async fn close(&'static self) {
        self.runs.interrupt_all().await;
        // If it fails, the next service does it.
        self.database.lock().close().iter().for_each(|connection| drop(connection.execute_batch(TIDY)));
    }
}
