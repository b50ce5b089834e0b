//! A session over newline-delimited JSON-RPC, as `postern stdio` forwards it.

use crate::McpServer;
use crate::session::Session;
use postern_gateway::Caller;
use postern_mcp::framing::{Line, Lines};
use postern_mcp::{Malformed, Message, TOO_LARGE, outbox};
use std::sync::Arc;
use tokio::io::{AsyncRead, AsyncWrite};

impl McpServer {
    /// Serves one client until `lines` ends. With `waits_for_servers`, a list request waits until every server has
    /// started. `is_resumed` is true if the client was initialized by an earlier service process.
    pub async fn serve_stream(
        &'static self,
        caller: Arc<Caller>,
        waits_for_servers: bool,
        is_resumed: bool,
        mut lines: Lines<impl AsyncRead + Unpin>,
        outgoing: impl AsyncWrite + Unpin + Send + 'static,
    ) {
        let session = Session::new(self, caller, waits_for_servers, is_resumed);
        let (out, deliveries) = outbox::channel();
        let writer = tokio::spawn(deliveries.write_lines(outgoing, |_| true));
        while let Ok(Some(line)) = lines.next().await {
            let message = match line {
                Line::Whole(line) => Message::parse_blocking(line).await,
                Line::TooLong { head } => Err(Malformed::of(&head, TOO_LARGE)),
                Line::EndOfTooLong { .. } => continue,
            };
            match message {
                Ok(message) => {
                    if matches!(&message, Message::Request { method, .. } if *method == "initialize") {
                        session.caller.notification_sink.attach(Some(out.clone()));
                    }
                    session.receive(message, &out);
                }
                Err(malformed) => drop(out.send(malformed.response())),
            }
            out.wait_for_capacity().await;
            tokio::task::consume_budget().await;
        }
        session.close();
        writer.abort();
    }
}
