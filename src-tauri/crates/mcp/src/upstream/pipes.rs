//! The stdio transport.

use super::{Host, Link, Notice, Upstream};
use crate::framing::{LARGE_LINE, Line, Lines};
use crate::{MAX_MESSAGE_BYTES, Malformed, Message, TOO_LARGE, outbox};
use std::sync::Arc;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::task::JoinHandle;

impl Upstream {
    /// The task ends with the server's output. Whoever owns the process then closes the connection, since
    /// only it knows why. `widen` is called once the server has sent a large message.
    pub fn over_pipes<R: AsyncRead + Unpin + Send + 'static>(
        input: impl AsyncWrite + Unpin + Send + 'static,
        output: R,
        widen: fn(&R),
        host: Host,
    ) -> (Arc<Self>, JoinHandle<()>) {
        let (outbox, deliveries) = outbox::channel();
        let server = Self::new(Link::Stream(outbox), host);
        let writer = server.clone();
        server.spawn(async move {
            drop(deliveries.write_lines(input, |message| writer.confirm_send(message)).await)
        });
        (server.clone(), tokio::spawn(server.read_lines(Lines::new(output, MAX_MESSAGE_BYTES), widen)))
    }

    async fn read_lines<R: AsyncRead + Unpin>(self: Arc<Self>, mut lines: Lines<R>, widen: fn(&R)) {
        let (mut unclaimed, mut widen) = (None, Some(widen));
        while let Ok(Some(line)) = lines.next().await {
            if let Some(widen) =
                widen.take_if(|_| matches!(&line, Line::Whole(line) if line.len() > LARGE_LINE))
            {
                widen(lines.source());
            }
            match line {
                Line::Whole(line) => match Message::parse_blocking(line.clone()).await {
                    Ok(message) => self.receive(message, None),
                    Err(malformed) if self.receive_malformed(&malformed) => {}
                    Err(_) => self.notice(Notice::Remark(String::from_utf8_lossy(&line).into_owned())),
                },
                Line::TooLong { head } => {
                    self.notice(Notice::Remark(TOO_LARGE.into()));
                    let mut malformed = Malformed::of(&head, TOO_LARGE);
                    if malformed.id.is_none() && !malformed.has_method {
                        malformed.id = self.calls.lock().only_one().map(|id| crate::Json::of(&id));
                        malformed.has_reply = true;
                    }
                    unclaimed = (!self.receive_malformed(&malformed)).then_some(malformed);
                }
                Line::EndOfTooLong { tail } => {
                    if let Some(malformed) = unclaimed.take() {
                        self.receive_malformed(&Malformed { id: Malformed::trailing_id(&tail), ..malformed });
                    }
                }
            }
            // Lines that are already buffered would otherwise let a flood keep the thread.
            tokio::task::consume_budget().await;
        }
    }
}
