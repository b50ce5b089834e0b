//! Append-only files of entries that are not in the database yet.

use postern_api::{Outcome, Verdict};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The extension holds the format version. Entries are in postcard, so the order of fields and variants is fixed.
const EXTENSION: &str = "journal1";
const MAX_SEGMENT_BYTES: usize = 512 << 10;

#[derive(Serialize, Deserialize)]
pub enum Entry<'a> {
    /// A power failure can leave zeroes at the end of a file, which decode as this variant.
    Zeroes,
    #[serde(borrow)]
    CallStart(CallStart<'a>),
    CallEnd(CallEnd<'a>),
}

#[derive(Serialize, Deserialize)]
pub struct CallStart<'a> {
    pub id: u64,
    pub at: i64,
    pub client: &'a str,
    pub connection: u64,
    pub turn: Option<&'a str>,
    pub run: Option<u64>,
    pub profile: &'a str,
    pub workspace: Option<&'a str>,
    pub tool: &'a str,
    pub read_only: bool,
    pub is_system_decision: bool,
    pub decision: Verdict,
    pub reason: &'a str,
    pub arguments: Option<JournalPayload<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct CallEnd<'a> {
    pub id: u64,
    pub outcome: Outcome,
    pub duration_us: u64,
    #[serde(borrow)]
    pub result: Option<JournalPayload<'a>>,
}

#[derive(Serialize, Deserialize)]
pub struct JournalPayload<'a> {
    pub text: &'a str,
    pub size: u64,
}

pub struct Journal {
    directory: PathBuf,
    last_id: u64,
    /// The highest call id that a failed write lost, and the error.
    last_failure: Option<(u64, Arc<io::Error>)>,
    buffer: Vec<u8>,
    /// The file, its path and its size.
    open_segment: Option<(File, PathBuf, usize)>,
    sealed_segments: Vec<PathBuf>,
    segment_count: u64,
    /// True if an entry was appended since the last `Topic::Activity` event, even if a query has imported it.
    pub is_dirty: bool,
}

/// Returns the segment files in `directory`, oldest first.
pub fn list_segments(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    paths.sort();
    Ok(paths)
}

/// Stops at an entry that a crash truncated. That call was never sent.
pub fn parse_entries(mut bytes: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    std::iter::from_fn(move || {
        let (entry, rest) = postcard::take_from_bytes(bytes).ok()?;
        bytes = rest;
        Some(entry).filter(|entry| !matches!(entry, Entry::Zeroes))
    })
}

impl Journal {
    pub fn new(directory: PathBuf, last_id: u64) -> Self {
        Self {
            directory,
            last_id,
            last_failure: None,
            buffer: Vec::new(),
            open_segment: None,
            sealed_segments: Vec::new(),
            segment_count: 0,
            is_dirty: false,
        }
    }

    /// True if there is nothing to import and no event to publish.
    pub fn is_idle(&self) -> bool {
        !self.is_dirty
            && self.buffer.is_empty()
            && self.open_segment.is_none()
            && self.sealed_segments.is_empty()
    }

    pub fn allocate_call_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn append(&mut self, entry: &Entry) {
        self.is_dirty = true;
        // Writing these types to memory cannot fail.
        drop(postcard::to_extend(entry, &mut self.buffer));
        if self.buffer.len() > MAX_SEGMENT_BYTES {
            self.flush();
        }
    }

    /// Ensures that call `id` is in a file. One write covers every entry that is buffered.
    pub fn commit(&mut self, id: u64) -> Result<(), Arc<io::Error>> {
        self.flush();
        match &self.last_failure {
            Some((lost_id, error)) if id <= *lost_id => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Returns the segments to import. Later entries go to a new one.
    pub fn seal_segments(&mut self) -> Vec<PathBuf> {
        self.flush();
        self.close_segment();
        std::mem::take(&mut self.sealed_segments)
    }

    pub fn requeue_segments(&mut self, segments: Vec<PathBuf>) {
        self.sealed_segments.splice(..0, segments);
    }

    fn flush(&mut self) {
        if self.buffer.is_empty() {
            return;
        }
        match self.write_buffer() {
            Ok(size) if size < MAX_SEGMENT_BYTES => {}
            Ok(_) => self.close_segment(),
            Err(error) => {
                tracing::error!(%error, "cannot write the audit journal");
                self.last_failure = Some((self.last_id, Arc::new(error)));
                // No entry may follow a partially written one.
                self.close_segment();
            }
        }
        self.buffer.clear();
    }

    fn write_buffer(&mut self) -> io::Result<usize> {
        let (file, _, size) = match &mut self.open_segment {
            Some(open) => open,
            no_segment => {
                self.segment_count += 1;
                let path = self.directory.join(format!("{:016}.{EXTENSION}", self.segment_count));
                // The directory may have been deleted since the last segment.
                fs::create_dir_all(&self.directory)?;
                no_segment.insert((File::create_new(&path)?, path, 0))
            }
        };
        file.write_all(&self.buffer)?;
        *size += self.buffer.len();
        Ok(*size)
    }

    fn close_segment(&mut self) {
        self.sealed_segments.extend(self.open_segment.take().map(|(_, path, _)| path));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_journal_stays_dirty_after_a_query_imports_its_entries() {
        let directory = tempfile::tempdir().unwrap();
        let mut journal = Journal::new(directory.path().into(), 0);
        assert!(journal.is_idle());
        journal.append(&Entry::CallEnd(CallEnd {
            id: 1,
            outcome: Outcome::Ok,
            duration_us: 1,
            result: None,
        }));
        assert_eq!(journal.seal_segments().len(), 1);
        assert!(!journal.is_idle());
    }
}
