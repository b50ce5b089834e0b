//! The two halves of a Unix socket, which wake the service only when there is something to do.
//!
//! Tokio's own always listen for room to write, so each reply that a client reads would wake the service once more.
//! Its ends of a pipe each listen for one thing, and work on any descriptor.

use std::io::{self, ErrorKind::WouldBlock, Write};
use std::os::unix::net::UnixStream;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::unix::pipe::{Receiver, Sender};

pub struct Incoming(Receiver);

pub struct Outgoing {
    socket: UnixStream,
    when_full: Option<Sender>,
}

pub fn split(stream: tokio::net::UnixStream) -> io::Result<(Incoming, Outgoing)> {
    let socket = stream.into_std()?;
    let incoming = Incoming(Receiver::from_owned_fd_unchecked(socket.try_clone()?.into())?);
    Ok((incoming, Outgoing { socket, when_full: None }))
}

impl AsyncRead for Incoming {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.0).poll_read(context, buffer))?;
        if buffer.remaining() > 0 {
            // A short read has emptied a socket, so the next need not try before it waits.
            drop(self.0.try_io(|| Err::<(), _>(WouldBlock.into())));
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Outgoing {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let Self { socket, when_full } = self.get_mut();
        let waiter = match when_full {
            Some(waiter) => waiter,
            None => match socket.write(bytes) {
                Err(error) if error.kind() == WouldBlock => {
                    when_full.insert(Sender::from_owned_fd_unchecked(socket.try_clone()?.into())?)
                }
                written => return Poll::Ready(written),
            },
        };
        let written = ready!(Pin::new(waiter).poll_write(context, bytes))?;
        when_full.take_if(|_| written == bytes.len());
        Poll::Ready(Ok(written))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(self.socket.shutdown(std::net::Shutdown::Write))
    }
}
