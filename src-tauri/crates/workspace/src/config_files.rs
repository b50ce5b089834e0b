//! The config files that are in effect, reloaded when they change on disk.

use crate::tracked_file::{STABILITY_PERIOD, TrackedFile};
use parking_lot::Mutex;
use postern_api::{Error, ErrorCode, Result, Topic};
use postern_config::{ConfigFile, Layer, Settings, workspace};
use postern_store::{EventBus, FileWatcher, run_blocking};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

const RELOAD_DEBOUNCE: Duration = Duration::from_millis(60);
/// Applies only while [`TrackedFile::needs_polling`] is true for some file.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const STABILITY_TIMEOUT: Duration = Duration::from_secs(25);

pub struct ConfigFiles {
    user_path: PathBuf,
    watcher: Arc<FileWatcher>,
    events: Arc<EventBus>,
    files: Mutex<HashMap<PathBuf, Arc<TrackedFile>>>,
    /// From the most recent user config that had no fault.
    settings: Mutex<Arc<Settings>>,
}

impl ConfigFiles {
    pub fn new(user_path: PathBuf, watcher: Arc<FileWatcher>, events: Arc<EventBus>) -> Self {
        Self { user_path, watcher, events, files: Mutex::default(), settings: Mutex::default() }
    }

    /// Loads the user's file, and starts the task that reloads files when they change.
    pub async fn start(self: &Arc<Self>) {
        // There is no earlier content to keep, so a file that was emptied moments ago is waited for.
        let was_just_emptied = || {
            self.user_path.metadata().is_ok_and(|metadata| {
                let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
                metadata.len() == 0 && age.is_some_and(|age| age < STABILITY_PERIOD)
            })
        };
        while was_just_emptied() {
            tokio::time::sleep(RELOAD_DEBOUNCE).await;
        }
        let changes = self.watcher.subscribe();
        self.update_settings(&self.get_user_file());
        tokio::spawn(self.clone().reload_on_change(changes));
    }

    async fn reload_on_change(self: Arc<Self>, mut changes: tokio::sync::watch::Receiver<()>) {
        loop {
            let needs_polling = self.files.lock().values().any(|file| file.needs_polling());
            tokio::select! {
                _ = changes.changed() => tokio::time::sleep(RELOAD_DEBOUNCE).await,
                () = tokio::time::sleep(POLL_INTERVAL), if needs_polling => {}
            }
            changes.mark_unchanged();
            let paths: Vec<PathBuf> = self.files.lock().keys().cloned().collect();
            let config_files = self.clone();
            let reload_all = move || {
                for path in paths {
                    config_files.reload(&path, None);
                }
            };
            // This fails only while the runtime shuts down.
            _ = tokio::task::spawn_blocking(reload_all).await;
        }
    }

    pub fn get_user_file(&self) -> Arc<ConfigFile> {
        self.get_file(&self.user_path)
    }

    /// Returns the workspace's file as it is on disk, whether or not it is trusted.
    pub fn get_workspace_file(&self, root: &Path) -> Arc<ConfigFile> {
        self.get_file(&workspace::config_path(root))
    }

    pub fn get_settings(&self) -> Arc<Settings> {
        self.settings.lock().clone()
    }

    /// Reloads the user's file and that of `root`, so that a command sees an edit before the watcher reports it.
    pub fn refresh(&self, root: Option<&Path>) {
        self.reload(&self.user_path, None);
        if let Some(root) = root {
            self.reload(&workspace::config_path(root), None);
        }
    }

    /// Waits until neither the user's file nor that of `root` is being saved.
    pub async fn wait_until_stable(self: &Arc<Self>, root: Option<&Path>) -> Result<()> {
        let paths: Vec<PathBuf> =
            root.map(workspace::config_path).into_iter().chain([self.user_path.clone()]).collect();
        let deadline = Instant::now() + STABILITY_TIMEOUT;
        loop {
            let root = root.map(Path::to_owned);
            let config_files = self.clone();
            run_blocking(move || {
                config_files.refresh(root.as_deref());
                Ok(())
            })
            .await?;
            let is_unstable =
                |path: &&PathBuf| self.files.lock().get(*path).is_some_and(|file| file.is_unstable());
            let Some(path) = paths.iter().find(is_unstable) else { return Ok(()) };
            if Instant::now() > deadline {
                let message = format!("{} is still being written by another program", path.display());
                return Err(Error::new(ErrorCode::Stale, message));
            }
            tokio::time::sleep(RELOAD_DEBOUNCE).await;
        }
    }

    pub(crate) fn get_file(&self, path: &Path) -> Arc<ConfigFile> {
        self.get_tracked_file(path).get()
    }

    fn get_layer(&self, path: &Path) -> Layer {
        if path == self.user_path { Layer::User } else { Layer::Workspace }
    }

    fn get_tracked_file(&self, path: &Path) -> Arc<TrackedFile> {
        if let Some(file) = self.files.lock().get(path) {
            return file.clone();
        }
        let file = Arc::new(TrackedFile::load(path, self.get_layer(path), &self.watcher));
        let file = self.files.lock().entry(path.to_owned()).or_insert(file).clone();
        if file.needs_polling() {
            self.watcher.notify_subscribers();
        }
        file
    }

    /// `written_text` is what Postern itself has just written to `path`, which needs no stability period.
    pub(crate) fn reload(&self, path: &Path, written_text: Option<&str>) {
        let file = self.get_tracked_file(path);
        let publish = |new_file: &ConfigFile| {
            // A fault's message can quote a credential in the file that the redactor does not know.
            tracing::info!(path = %path.display(), is_valid = new_file.fault.is_none(), "config reloaded");
            self.update_settings(new_file);
            self.events.invalidate(Topic::Config);
            self.events.publish(Topic::Workspaces);
        };
        file.reload(&self.watcher, |text| text.is_some() && text == written_text, publish);
    }

    fn update_settings(&self, file: &ConfigFile) {
        if file.layer == Layer::User && file.fault.is_none() {
            *self.settings.lock() = Arc::new(file.settings.clone());
        }
    }

    /// Returns the path and layer of the workspace file of `root`, or of the user's file if `root` is `None`.
    pub fn locate_file(&self, root: Option<&Path>) -> (PathBuf, Layer) {
        match root {
            Some(root) => (workspace::config_path(root), Layer::Workspace),
            None => (self.user_path.clone(), Layer::User),
        }
    }
}
