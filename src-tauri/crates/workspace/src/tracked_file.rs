//! One config file. Its last complete content stays in effect while a save is in progress.

use parking_lot::{Mutex, RwLock};
use postern_config::{ConfigFile, Layer, Problem, is_truncation_of, read_text, real_path};
use postern_store::{FileIdentity, FileWatcher, WriteState};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Content that looks incomplete takes effect once it has been unchanged for this long.
pub const STABILITY_PERIOD: Duration = Duration::from_secs(2);
/// The same, while its writer still has the file open, as during `generator > config.toml`.
const OPEN_WRITER_STABILITY_PERIOD: Duration = Duration::from_secs(20);

pub struct TrackedFile {
    path: PathBuf,
    layer: Layer,
    accepted: RwLock<Arc<ConfigFile>>,
    /// Held while the file is read and parsed, so that an older read never replaces a newer one.
    state: Mutex<ReloadState>,
    is_unstable: AtomicBool,
    needs_polling: AtomicBool,
}

#[derive(Default)]
struct ReloadState {
    /// The file that `accepted` was read from.
    identity: Option<FileIdentity>,
    has_read_error: bool,
    /// Content that looks incomplete, and when it was first read.
    unstable_content: Option<(Result<String, Problem>, Instant)>,
}

impl TrackedFile {
    pub fn load(path: &Path, layer: Layer, watcher: &FileWatcher) -> Self {
        let file = Self {
            path: path.to_owned(),
            layer,
            accepted: RwLock::new(Arc::new(ConfigFile::parse(path, layer, String::new()))),
            state: Mutex::default(),
            is_unstable: AtomicBool::new(false),
            needs_polling: AtomicBool::new(false),
        };
        file.reload(watcher, |_| true, |_| {});
        file
    }

    pub fn get(&self) -> Arc<ConfigFile> {
        self.accepted.read().clone()
    }

    /// True if the file differs from [`Self::get`], but may still be incomplete.
    pub fn is_unstable(&self) -> bool {
        self.is_unstable.load(Relaxed)
    }

    /// True if the next change could go unreported by the watcher.
    pub fn needs_polling(&self) -> bool {
        self.is_unstable() || self.needs_polling.load(Relaxed)
    }

    /// Calls `publish` if new content takes effect, before any concurrent reload returns. Content for which
    /// `is_known_complete` returns true needs no stability period.
    pub fn reload(
        &self,
        watcher: &FileWatcher,
        is_known_complete: impl Fn(Option<&str>) -> bool,
        publish: impl FnOnce(&ConfigFile),
    ) {
        let mut state = self.state.lock();
        let target = real_path(&self.path).unwrap_or_else(|| self.path.clone());
        // Editors replace files, so their directories are watched. A symlink's target has its own.
        let mut is_watched = true;
        for directory in [self.path.parent().and_then(real_path), target.parent().map(Path::to_owned)] {
            is_watched &= directory.is_some_and(|directory| watcher.watch_directory(&directory));
        }
        let write_state_before_read = watcher.get_write_state(&target);
        let identity = FileIdentity::read(&self.path);
        let content = read_text(&self.path);

        let accepted = self.get();
        // Any directory on the way to a symlink's target can be replaced without an event.
        let is_indirect = target != self.path;
        let has_existed = identity.is_some() || state.identity.is_some();
        let needs_polling = content.is_err() || is_indirect || (!is_watched && has_existed);
        let was_polling = self.needs_polling();
        self.needs_polling.store(needs_polling, Relaxed);

        let is_unchanged = match &content {
            Ok(text) => !state.has_read_error && *text == accepted.text,
            Err(problem) => accepted.fault.as_ref() == Some(problem),
        };
        let mut new_file = None;
        if !is_unchanged {
            let file = ConfigFile::from_read_result(&self.path, self.layer, content.clone());
            let write_state = match watcher.get_write_state(&target) {
                // The content may predate the close.
                _ if write_state_before_read == WriteState::Open => WriteState::Open,
                write_state => write_state,
            };
            let is_new_file = identity.is_some() && identity != state.identity;
            let was_renamed = is_new_file && write_state == WriteState::Replaced;
            let looks_incomplete = write_state == WriteState::Open
                || (!was_renamed && (file.meaning.is_null() || is_truncation_of(&file.text, &accepted.text)));
            if looks_incomplete
                && !is_known_complete(content.as_deref().ok())
                && !state.has_stabilized(content.clone(), write_state)
            {
                self.is_unstable.store(true, Relaxed);
                if !was_polling {
                    watcher.notify_subscribers();
                }
                return;
            }
            new_file = Some(file);
        }

        *state = ReloadState {
            identity: identity.or(state.identity),
            has_read_error: content.is_err(),
            unstable_content: None,
        };
        if let Some(file) = new_file {
            *self.accepted.write() = Arc::new(file);
            publish(&self.get());
        }
        self.is_unstable.store(false, Relaxed);
        if needs_polling && !was_polling {
            watcher.notify_subscribers();
        }
    }
}

impl ReloadState {
    fn has_stabilized(&mut self, content: Result<String, Problem>, write_state: WriteState) -> bool {
        let period =
            if write_state == WriteState::Open { OPEN_WRITER_STABILITY_PERIOD } else { STABILITY_PERIOD };
        self.unstable_content.take_if(|(previous, _)| *previous != content);
        let (_, first_read_at) = self.unstable_content.get_or_insert_with(|| (content, Instant::now()));
        first_read_at.elapsed() >= period
    }
}
