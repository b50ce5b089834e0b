//! Lines from a stream, up to a limit, without copying them.

use bytes::{Buf, Bytes, BytesMut};
use std::io;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncReadExt};

const READ_SIZE: usize = 64 << 10;
/// A line this long is likely to be followed by others like it.
pub const LARGE_LINE: usize = 2 * READ_SIZE;
/// Fresh memory costs a fault for each page, so a large buffer is used again if another line comes this soon.
const BUFFER_REUSE_PERIOD: Duration = Duration::from_secs(1);
const MIN_SPARE_CAPACITY: usize = 4 << 10;
/// A line that goes on for this long past the limit is taken to have no end.
const MAX_SKIPPED_BYTES: usize = 256 << 20;
/// How much is kept of each end of a line that is too long.
const END_SIZE: usize = 4 << 10;

#[derive(Debug, PartialEq)]
pub enum Line {
    /// Trimmed, and never empty.
    Whole(Bytes),
    /// Given as soon as a line passes the limit.
    TooLong { head: Bytes },
    /// Given when that line ends, if it ever does.
    EndOfTooLong { tail: Bytes },
}

pub struct Lines<R> {
    source: R,
    framer: Framer,
    skipped: usize,
    /// Its buffer has grown for a large line.
    is_large: bool,
}

/// The part that does no reading, for those who read by blocking.
pub struct Framer {
    buffer: BytesMut,
    /// How much of the buffer is known to hold no line end.
    searched: usize,
    limit: usize,
    skipping: bool,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(source: R, limit: usize) -> Self {
        Self { source, framer: Framer::new(limit), skipped: 0, is_large: false }
    }

    pub fn source(&self) -> &R {
        &self.source
    }

    /// `None` at the end. Cancelling it loses nothing.
    pub async fn next(&mut self) -> io::Result<Option<Line>> {
        loop {
            if let Some(line) = self.framer.line_in_place() {
                self.is_large |= matches!(&line, Line::Whole(line) if line.len() > LARGE_LINE);
                return Ok(Some(line));
            }
            let buffer = &mut self.framer.buffer;
            if buffer.len() > crate::message::MAX_INLINE_PARSE_BYTES {
                // A fast writer would otherwise keep the thread for the whole of a huge line.
                tokio::task::yield_now().await;
            }
            if buffer.capacity() - buffer.len() < MIN_SPARE_CAPACITY {
                buffer.reserve(READ_SIZE);
            }
            let read = match self.is_large {
                false => self.source.read_buf(buffer).await?,
                true => match tokio::time::timeout(BUFFER_REUSE_PERIOD, self.source.read_buf(buffer)).await {
                    Ok(read) => read?,
                    Err(_) => {
                        (*buffer, self.is_large) = (BytesMut::from(&buffer[..]), false);
                        continue;
                    }
                },
            };
            let ended = buffer.is_empty();
            self.skipped = if self.framer.skipping { self.skipped + read } else { 0 };
            if self.skipped > MAX_SKIPPED_BYTES {
                return Err(io::Error::other("a line does not end"));
            }
            if read == 0 {
                if ended {
                    return Ok(None);
                }
                self.framer.push(b"\n");
            }
        }
    }
}

impl Framer {
    pub fn new(limit: usize) -> Self {
        Self { buffer: BytesMut::new(), searched: 0, limit, skipping: false }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    /// What it has of a line that has not ended, once [`Self::line`] has given `None`.
    pub fn unfinished(&self) -> &[u8] {
        &self.buffer
    }

    /// `None` until more has been pushed.
    pub fn line(&mut self) -> Option<Line> {
        self.line_in_place().inspect(|line| {
            if matches!(line, Line::Whole(line) if line.len() > LARGE_LINE) {
                // Lets the large allocation go with the line, instead of keeping it for the next.
                self.buffer = BytesMut::from(&self.buffer[..]);
            }
        })
    }

    fn line_in_place(&mut self) -> Option<Line> {
        loop {
            let end = memchr::memchr(b'\n', &self.buffer[self.searched..]).map(|at| self.searched + at);
            self.searched = end.unwrap_or(self.buffer.len());
            if self.searched > self.limit && !self.skipping {
                self.skipping = true;
                return Some(Line::TooLong {
                    head: Bytes::copy_from_slice(&self.buffer[..END_SIZE.min(self.limit)]),
                });
            }
            if self.skipping && self.searched > END_SIZE {
                self.buffer.advance(self.searched - END_SIZE);
                self.buffer = BytesMut::from(&self.buffer[..]);
                self.searched = END_SIZE;
            }
            end?;
            let line = self.buffer.split_to(std::mem::take(&mut self.searched) + 1).freeze();
            let line = line.slice_ref(line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&line).trim_ascii());
            if std::mem::take(&mut self.skipping) {
                return Some(Line::EndOfTooLong { tail: line });
            }
            if !line.is_empty() {
                return Some(Line::Whole(line));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_long_line_costs_only_itself() {
        let text = format!("a\r\n\n{}end\nb", "x".repeat(300_000));
        let mut lines = Lines::new(text.as_bytes(), 100_000);
        assert_eq!(lines.next().await.unwrap(), Some(Line::Whole("a".into())));
        assert!(matches!(lines.next().await.unwrap(), Some(Line::TooLong { .. })));
        assert!(
            matches!(lines.next().await.unwrap(), Some(Line::EndOfTooLong { tail }) if tail.ends_with(b"xend"))
        );
        assert_eq!(lines.next().await.unwrap(), Some(Line::Whole("b".into())));
        assert_eq!(lines.next().await.unwrap(), None);
    }
}
