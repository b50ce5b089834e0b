//! Messages on their way to one peer. Those that are ready together leave in one write.

use crate::{Chunks, Message};
use bytes::Bytes;
use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{Notify, mpsc};

/// A peer that is this far behind misses notifications, so that a flood cannot fill the memory.
const MAX_BACKLOG_BYTES: usize = 16 << 20;
const MAX_RECEIVE_COUNT: usize = 256;

#[derive(Clone)]
pub struct Outbox {
    sender: mpsc::UnboundedSender<Message>,
    backlog: Arc<Backlog>,
}

pub struct OutboxReceiver {
    receiver: mpsc::UnboundedReceiver<Message>,
    backlog: Arc<Backlog>,
}

#[derive(Default)]
struct Backlog {
    byte_count: AtomicUsize,
    /// Notified when `byte_count` falls below [`MAX_BACKLOG_BYTES`].
    drained: Notify,
}

pub fn channel() -> (Outbox, OutboxReceiver) {
    let ((sender, receiver), backlog) = (mpsc::unbounded_channel(), Arc::<Backlog>::default());
    (Outbox { sender, backlog: backlog.clone() }, OutboxReceiver { receiver, backlog })
}

impl Outbox {
    /// False if the peer has gone.
    pub fn send(&self, message: Message) -> bool {
        self.backlog.byte_count.fetch_add(message.size(), Relaxed);
        self.sender.send(message).is_ok()
    }

    /// Sends what the peer can do without, unless it is far behind.
    pub fn offer(&self, message: Message) {
        if self.backlog() < MAX_BACKLOG_BYTES {
            self.send(message);
        }
    }

    /// Bytes that wait to be written.
    pub fn backlog(&self) -> usize {
        self.backlog.byte_count.load(Relaxed)
    }

    /// Applies backpressure: waits until the backlog is below [`MAX_BACKLOG_BYTES`], or the peer disconnects.
    pub async fn wait_for_capacity(&self) {
        while self.backlog() >= MAX_BACKLOG_BYTES && self.is_open() {
            tokio::select! {
                () = self.backlog.drained.notified() => {}
                () = self.closed() => {}
            }
        }
    }

    pub async fn closed(&self) {
        self.sender.closed().await;
    }

    pub fn is_open(&self) -> bool {
        !self.sender.is_closed()
    }
}

impl OutboxReceiver {
    pub async fn next(&mut self) -> Option<Message> {
        std::future::poll_fn(|context| self.poll_next(context)).await
    }

    pub fn poll_next(&mut self, context: &mut Context) -> Poll<Option<Message>> {
        self.receiver.poll_recv(context).map(|message| message.inspect(|message| self.count(message)))
    }

    fn count(&self, message: &Message) {
        let size = message.size();
        let previous_count = self.backlog.byte_count.fetch_sub(size, Relaxed);
        if previous_count >= MAX_BACKLOG_BYTES && previous_count - size < MAX_BACKLOG_BYTES {
            self.backlog.drained.notify_one();
        }
    }

    /// Writes one message per line, until every [`Outbox`] is dropped. A message is discarded if `confirm_send` returns
    /// false for it at any time before its first byte is written.
    pub async fn write_lines(
        mut self,
        mut sink: impl AsyncWrite + Unpin,
        confirm_send: impl Fn(&Message) -> bool,
    ) -> io::Result<()> {
        let mut received = Vec::new();
        let mut queue = VecDeque::new();
        let mut chunks = Chunks::default();
        while self.receiver.recv_many(&mut received, MAX_RECEIVE_COUNT).await > 0 {
            queue.extend(received.drain(..));
            while !queue.is_empty() {
                let start_write = |context: &mut Context| {
                    queue.retain(|message| {
                        let is_confirmed = confirm_send(message);
                        if !is_confirmed {
                            self.count(message);
                        }
                        is_confirmed
                    });
                    self.poll_start_write(context, &mut sink, &mut queue, &mut chunks)
                };
                for piece in std::future::poll_fn(start_write).await? {
                    sink.write_all(&piece).await?;
                }
            }
        }
        Ok(())
    }

    /// Makes one write, and removes the messages that it started from `queue`. Returns the rest of the last of them.
    fn poll_start_write(
        &self,
        context: &mut Context,
        sink: &mut (impl AsyncWrite + Unpin),
        queue: &mut VecDeque<Message>,
        chunks: &mut Chunks,
    ) -> Poll<io::Result<Vec<Bytes>>> {
        // Several messages are combined only while they fit in one piece.
        let mut batch_size = 0;
        let mut message_count = 0;
        for message in queue.iter() {
            batch_size += message.size();
            if message_count > 0 && batch_size >= Chunks::WORTH_A_WRITE {
                break;
            }
            message.write(chunks);
            chunks.text("\n");
            message_count += 1;
        }
        let mut pieces = chunks.drain();
        let first_piece = pieces.next();
        let mut remainder: Vec<Bytes> = pieces.collect();
        let Some(first_piece) = first_piece else { return Poll::Ready(Ok(remainder)) };
        let written_count = ready!(Pin::new(sink).poll_write(context, &first_piece))?;
        let last_written_index = written_count.checked_sub(1).ok_or(io::ErrorKind::WriteZero)?;
        if written_count < first_piece.len() {
            let line_end = memchr::memchr(b'\n', &first_piece[last_written_index..])
                .map(|offset| written_count + offset);
            if remainder.is_empty() {
                message_count = memchr::memchr_iter(b'\n', &first_piece[..last_written_index]).count() + 1;
            }
            let end = line_end.filter(|_| remainder.is_empty()).unwrap_or(first_piece.len());
            remainder.insert(0, first_piece.slice(written_count..end));
        }
        for message in queue.drain(..message_count) {
            self.count(&message);
        }
        Poll::Ready(Ok(remainder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Json, Object};
    use std::sync::atomic::AtomicBool;
    use tokio::io::AsyncReadExt;

    fn create_request(id: usize, padding_bytes: usize) -> Message {
        Message::request(
            Json::of(&id),
            "m",
            Object::default().with("padding", Json::of(&"x".repeat(padding_bytes))),
        )
    }

    #[tokio::test]
    async fn partial_writes_deliver_every_message_whole_and_in_order() {
        let padding_sizes = [0, 10, 40_000, 3, 700, 31_000, 100_000, 1, 1];
        for pipe_capacity in [1, 7, 64, 4096, 1 << 20] {
            let (outbox, deliveries) = channel();
            let (writer, mut reader) = tokio::io::duplex(pipe_capacity);
            let mut expected = Vec::new();
            for (id, padding_bytes) in padding_sizes.into_iter().enumerate() {
                expected.extend([&create_request(id, padding_bytes).to_bytes()[..], b"\n"].concat());
                outbox.send(create_request(id, padding_bytes));
            }
            let backlog = outbox.backlog.clone();
            drop(outbox);
            let mut actual = Vec::new();
            let (written, read) =
                tokio::join!(deliveries.write_lines(writer, |_| true), reader.read_to_end(&mut actual));
            written.and(read).unwrap();
            assert!(actual == expected, "pipe capacity {pipe_capacity}");
            assert_eq!(backlog.byte_count.load(Relaxed), 0);
        }
    }

    #[tokio::test]
    async fn a_message_that_is_withdrawn_while_the_pipe_is_full_is_not_written() {
        let (outbox, deliveries) = channel();
        let (writer, mut reader) = tokio::io::duplex(16);
        for id in 0..3 {
            outbox.send(create_request(id, 10));
        }
        drop(outbox);
        let is_withdrawn = AtomicBool::new(false);
        let read_after_withdrawal = async {
            let mut text = String::from(char::from(reader.read_u8().await.unwrap()));
            is_withdrawn.store(true, Relaxed);
            reader.read_to_string(&mut text).await.unwrap();
            text
        };
        let (written, text) = tokio::join!(
            deliveries.write_lines(writer, |_| !is_withdrawn.load(Relaxed)),
            read_after_withdrawal
        );
        written.unwrap();
        assert_eq!(text.as_bytes(), [&create_request(0, 10).to_bytes()[..], b"\n"].concat());
    }
}
