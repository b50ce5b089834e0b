//! JSON-RPC over any transport.

use crate::{PROTOCOL, Result};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// Carries whole JSON-RPC messages.
pub trait Link: Send {
    fn send(&mut self, message: &str) -> Result<()>;
    fn receive(&mut self) -> Result<Vec<u8>>;

    /// Finishes an exchange, so that its tail is not billed to the next one.
    fn settle(&mut self) -> Result<()> {
        Ok(())
    }

    /// A second link into the same session, if this one carries one request at a time.
    fn fork(&self) -> Option<Box<dyn Link>> {
        None
    }
}

pub struct Reply {
    pub id: u64,
    pub result: Value,
    /// When the last byte arrived, before any parsing.
    pub at: Instant,
}

pub struct Client(pub Box<dyn Link>);

/// Ids are unique across all the links of a session.
pub fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub fn request(id: u64, method: &str, params: &Value) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#)
}

/// The start of a possibly huge message, for error reports.
pub fn excerpt(text: impl ToString) -> String {
    text.to_string().chars().take(400).collect()
}

impl Client {
    pub fn initialize(link: Box<dyn Link>) -> Result<Self> {
        let mut client = Self(link);
        let params = json!({
            "protocolVersion": PROTOCOL,
            "capabilities": {},
            "clientInfo": {"name": "yardstick", "version": env!("CARGO_PKG_VERSION")},
        });
        client.call("initialize", &params)?;
        let link = &mut client.0;
        link.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#)?;
        link.settle()?;
        Ok(client)
    }

    /// One request, its result and the time between them.
    pub fn call(&mut self, method: &str, params: &Value) -> Result<(Value, Duration)> {
        let id = next_id();
        let message = request(id, method, params);
        let start = Instant::now();
        self.0.send(&message)?;
        let reply = self.reply()?;
        if reply.id != id {
            return Err(format!("sent id {id}, got a reply to {}", reply.id).into());
        }
        Ok((reply.result, reply.at - start))
    }

    /// The next successful response. Skips notifications and answers the peer's requests.
    pub fn reply(&mut self) -> Result<Reply> {
        loop {
            let bytes = self.0.receive()?;
            let at = Instant::now();
            let mut message: Value = serde_json::from_slice(&bytes)
                .map_err(|error| format!("{error} in: {}", excerpt(String::from_utf8_lossy(&bytes))))?;
            if message.get("method").is_some() {
                self.answer(&message)?;
                continue;
            }
            self.0.settle()?;
            return match (message["id"].as_u64(), message.get_mut("result")) {
                (Some(id), Some(result)) => {
                    let result = result.take();
                    Ok(Reply { id, result, at })
                }
                _ => Err(format!("not a result: {}", excerpt(message)).into()),
            };
        }
    }

    fn answer(&mut self, request: &Value) -> Result<()> {
        let Some(id) = request.get("id") else {
            return Ok(());
        };
        let answer = if request["method"] == "ping" {
            json!({"jsonrpc": "2.0", "id": id, "result": {}})
        } else {
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "Method not found"}})
        };
        match self.0.fork() {
            Some(mut link) => link.send(&answer.to_string()),
            None => self.0.send(&answer.to_string()),
        }
    }
}
