//! Detects that a path now refers to a different file.

use std::path::Path;
use std::time::SystemTime;

/// Holds no descriptor, because closing one would release SQLite's locks on that file.
#[derive(Clone, Copy, PartialEq)]
pub struct FileIdentity {
    #[cfg(unix)]
    inode: u64,
    /// Distinguishes a file that reuses a deleted file's inode, where the file system records it.
    created: Option<SystemTime>,
}

impl FileIdentity {
    /// Follows symlinks. Returns `None` if nothing exists at `path`.
    pub fn read(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(&metadata),
            created: metadata.created().ok(),
        })
    }
}
