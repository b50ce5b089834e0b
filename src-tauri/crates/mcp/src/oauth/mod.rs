//! Signing in to a remote server: OAuth 2.1 with PKCE, as MCP specifies it.

mod challenge;
mod client;
mod discovery;
mod grant;
mod web;

pub use challenge::Challenge;
pub use client::Client;
pub use discovery::{Discovered, Provider};
pub use grant::{Attempt, Grant, Tokens};
pub use web::Web;

/// What the user has set. The rest is discovered.
#[derive(Clone, Default)]
pub struct Settings {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub metadata_url: Option<String>,
    pub scope: Option<String>,
    /// Takes the place of the server's own name for itself. If empty, none is sent.
    pub resource: Option<String>,
    /// The issuer to accept although the server names another.
    pub issuer: Option<String>,
    pub assume_pkce: bool,
    pub params: Vec<(String, String)>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The provider's own code, such as `invalid_grant`. Absent if it gave no such answer.
    pub code: Option<String>,
    pub message: String,
}

impl Error {
    fn new(message: impl ToString) -> Self {
        Self { code: None, message: message.to_string() }
    }

    /// The provider no longer knows the client.
    pub fn ends_client(&self) -> bool {
        matches!(self.code.as_deref(), Some("invalid_client" | "unauthorized_client"))
    }

    /// The tokens will never work again.
    pub fn ends_grant(&self) -> bool {
        self.ends_client()
            || matches!(self.code.as_deref(), Some("invalid_grant" | "invalid_token" | "bad_refresh_token"))
    }
}

/// Milliseconds since 1970.
fn now() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}

fn texts(list: &serde_json::Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(|item| item.as_str().map(str::to_owned)).collect()
}
