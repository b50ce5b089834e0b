//! The last catalog of each server, so that a client can list tools without starting it.

use parking_lot::Mutex;
use postern_credentials::Redactor;
use postern_mcp::catalog::Catalog;
use postern_store::Fingerprint;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};
use tokio_util::task::TaskTracker;

const MAX_FILE_AGE: Duration = Duration::from_secs(180 * 86_400);

pub struct CatalogCache {
    directory: PathBuf,
    redactor: Arc<Redactor>,
    pending_writes: TaskTracker,
    /// `None` records that there is no usable file.
    catalogs: Mutex<HashMap<Fingerprint, Option<Arc<Catalog>>>>,
    write_lock: Mutex<()>,
}

impl CatalogCache {
    /// Deletes the files in `directory` that are older than [`MAX_FILE_AGE`].
    pub fn open(directory: PathBuf, redactor: Arc<Redactor>, pending_writes: TaskTracker) -> Self {
        for file in fs::read_dir(&directory).into_iter().flatten().flatten() {
            let age = file
                .metadata()
                .and_then(|metadata| metadata.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > MAX_FILE_AGE)
                && let Err(error) = fs::remove_file(file.path())
            {
                tracing::warn!(%error, path = %file.path().display(), "cannot delete an expired catalog");
            }
        }
        Self { directory, redactor, pending_writes, catalogs: Mutex::default(), write_lock: Mutex::default() }
    }

    /// An unreadable file is a cache miss.
    pub fn get(&self, key: Fingerprint) -> Option<Arc<Catalog>> {
        let read_file = || Catalog::from_text(&fs::read_to_string(self.get_path(key)).ok()?).map(Arc::new);
        self.catalogs.lock().entry(key).or_insert_with(read_file).clone()
    }

    /// Writes the file in the background.
    pub fn insert(self: &Arc<Self>, key: Fingerprint, catalog: Arc<Catalog>) {
        self.catalogs.lock().insert(key, Some(catalog));
        let cache = self.clone();
        self.pending_writes.spawn_blocking(move || {
            if let Err(error) = cache.write_file(key) {
                tracing::warn!(%error, path = %cache.get_path(key).display(), "cannot update a cached catalog");
            }
        });
    }

    /// A catalog that contains a secret is cached in memory only.
    fn write_file(&self, key: Fingerprint) -> io::Result<()> {
        let _write_guard = self.write_lock.lock();
        let Some(catalog) = self.get(key) else { return Ok(()) };
        let json = catalog.to_json();
        let path = self.get_path(key);
        if self.redactor.get_mask().apply(json.text()) == json.text() {
            postern_secrets::write_private(&path, json.text().as_bytes())?;
        } else if path.exists() {
            fs::remove_file(path)?;
        }
        Ok(())
    }

    fn get_path(&self, key: Fingerprint) -> PathBuf {
        self.directory.join(format!("{}.json", key.to_hex()))
    }
}
