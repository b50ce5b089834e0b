//! The backends that work on one chat message. They reach tools only through the gate, by way of their [`Host`].

pub mod acp;
pub mod cli;
pub mod model;
pub mod presets;
mod program;
mod turn;

pub use program::{GatewayEndpoint, Program};
pub use turn::{HistoryMessage, Turn};

use serde_json::Value;

/// Dropping a backend's future ends its work, and all that it started.
pub type Outcome = Result<(), Failure>;

pub struct Failure {
    pub message: String,
    /// What the program last wrote to its standard error.
    pub last_lines: Vec<String>,
}

impl<T: Into<String>> From<T> for Failure {
    fn from(message: T) -> Self {
        Self { message: message.into(), last_lines: Vec::new() }
    }
}

/// What a run offers its backend.
pub trait Host: Sync {
    /// The next part of the reply.
    fn say(&self, text: &str);

    /// What is said next starts a new paragraph.
    fn pause(&self);

    /// The run has asked the user something, and its calls are refused.
    fn is_waiting(&self) -> bool;

    /// Ends when the run is told to stop. A backend has a moment to end in good order.
    fn stopping(&self) -> impl Future<Output = ()> + Send;

    fn tools(&self) -> impl Future<Output = Vec<rmcp::model::Tool>> + Send;

    /// One call through the gate, as text for the model.
    fn call(&self, name: String, arguments: Value) -> impl Future<Output = String> + Send;

    /// Whether the agent may use a tool of its own. `kind` is the protocol's word, such as `execute`.
    fn permit(&self, kind: String, about: Value) -> impl Future<Output = bool> + Send;
}
