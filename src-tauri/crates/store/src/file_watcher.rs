//! Watches directories for changes, and tracks how individual files were last written.

use crate::file_identity::FileIdentity;
use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use postern_api::{Error, Result};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio::sync::watch;

/// The most recent way in which a file's content changed.
#[derive(Clone, Copy, PartialEq)]
pub enum WriteState {
    /// No write was observed.
    Unknown,
    /// Written in place, and not yet closed. Only Linux reports this.
    Open,
    WrittenInPlace,
    /// Replaced by a rename, and therefore complete.
    Replaced,
}

#[derive(Default)]
pub struct FileWatcher {
    watches: Mutex<Option<Watches>>,
    /// By real path. The notification thread locks this, so it must not be held while `watches` is.
    write_states: Mutex<HashMap<PathBuf, WriteState>>,
    changes: watch::Sender<()>,
}

struct Watches {
    watcher: RecommendedWatcher,
    directories: HashMap<PathBuf, FileIdentity>,
}

impl FileWatcher {
    /// Calls `on_path_changed` on the notification thread, before subscribers are notified.
    pub fn start(self: &Arc<Self>, on_path_changed: impl Fn(&Path) + Send + 'static) -> Result<()> {
        let weak_self = Arc::downgrade(self);
        let on_event = move |event: notify::Result<Event>| {
            let Some(file_watcher) = weak_self.upgrade() else { return };
            if let Ok(event) = event {
                file_watcher.record_write_state(&event);
                if event.kind.is_access()
                    && event.kind != EventKind::Access(AccessKind::Close(AccessMode::Write))
                {
                    return;
                }
                for path in &event.paths {
                    on_path_changed(path);
                }
            }
            file_watcher.notify_subscribers();
        };
        let watcher = notify::recommended_watcher(on_event)
            .map_err(|error| Error::failed(format!("cannot watch the config for changes: {error}")))?;
        *self.watches.lock() = Some(Watches { watcher, directories: HashMap::new() });
        Ok(())
    }

    /// The receiver is notified of any change in any watched directory.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub fn notify_subscribers(&self) {
        self.changes.send_replace(());
    }

    /// Watches `directory`, again if it was replaced. Returns false if it is missing or cannot be watched.
    pub fn watch_directory(&self, directory: &Path) -> bool {
        let Some(Watches { watcher, directories }) = &mut *self.watches.lock() else { return false };
        let identity = FileIdentity::read(directory);
        if identity.is_some() && directories.get(directory) == identity.as_ref() {
            return true;
        }
        if directories.remove(directory).is_some() {
            // This fails if the system has already dropped the watch along with the directory.
            _ = watcher.unwatch(directory);
        }
        let Some(identity) = identity else { return false };
        let is_watched = watcher.watch(directory, RecursiveMode::NonRecursive).is_ok();
        if is_watched {
            directories.insert(directory.to_owned(), identity);
        }
        is_watched
    }

    /// Returns the state of the file at `real_path`, and tracks it from now on.
    pub fn get_write_state(&self, real_path: &Path) -> WriteState {
        *self.write_states.lock().entry(real_path.to_owned()).or_insert(WriteState::Unknown)
    }

    fn record_write_state(&self, event: &Event) {
        let Some(path) = event.paths.last() else { return };
        let mut write_states = self.write_states.lock();
        let Some(state) = write_states.get_mut(path) else { return };
        *state = match event.kind {
            EventKind::Modify(ModifyKind::Name(RenameMode::To | RenameMode::Both)) => WriteState::Replaced,
            EventKind::Modify(ModifyKind::Data(_)) if cfg!(target_os = "linux") => WriteState::Open,
            EventKind::Access(AccessKind::Close(AccessMode::Write)) if *state == WriteState::Open => {
                WriteState::WrittenInPlace
            }
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Data(_)) => {
                WriteState::WrittenInPlace
            }
            _ => return,
        };
    }
}
