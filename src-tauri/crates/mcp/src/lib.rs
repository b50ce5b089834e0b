//! MCP on the wire. What Postern only passes on stays the text that it arrived as; what it says or
//! reads for itself uses rmcp's types.

pub mod catalog;
mod failure;
pub mod framing;
pub mod headers;
mod json;
mod message;
pub mod names;
pub mod oauth;
pub mod outbox;
mod readable;
pub mod relay;
pub mod revision;
pub mod timeout;
pub mod upstream;

pub use failure::{Failure, FailureKind};
pub use json::{Json, Object};
pub use message::{Chunks, Malformed, Message, Reply, rpc_error, tool_error};
pub use outbox::Outbox;
pub use readable::readable;
pub use revision::{Era, Revision};

pub const MAX_MESSAGE_BYTES: usize = 64 << 20;
pub const MAX_MESSAGE_DEPTH: usize = 128;
pub const TOO_LARGE: &str = "a message is over the limit of 64 MiB";

pub fn identity() -> rmcp::model::Implementation {
    rmcp::model::Implementation::new("postern", env!("CARGO_PKG_VERSION")).with_title("Postern")
}
