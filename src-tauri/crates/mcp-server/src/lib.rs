//! The MCP server that clients connect to, over a byte stream or over loopback HTTP. Each connection is a session that
//! parses requests and passes calls to the gateway.

mod endpoint;
mod requests;
mod session;
mod stream;
mod subscriptions;

pub use endpoint::{Listener, TokenResolver};

use postern_credentials::{HttpTokens, Redactor};
use postern_gateway::Gateway;
use postern_store::EventBus;
use postern_workspace::ConfigFiles;
use std::sync::{Arc, OnceLock};

pub struct McpServer {
    gateway: &'static Gateway,
    tokens: Arc<HttpTokens>,
    config_files: Arc<ConfigFiles>,
    redactor: Arc<Redactor>,
    events: Arc<EventBus>,
    token_resolver: OnceLock<Box<dyn TokenResolver>>,
    listener_state: parking_lot::Mutex<endpoint::ListenerState>,
    http_sessions: endpoint::HttpSessions,
}

impl McpServer {
    /// The server lives until the process exits, so its connections share it by reference.
    pub fn new(
        gateway: &'static Gateway,
        tokens: Arc<HttpTokens>,
        config_files: Arc<ConfigFiles>,
        redactor: Arc<Redactor>,
        events: Arc<EventBus>,
    ) -> &'static Self {
        Box::leak(Box::new(Self {
            gateway,
            tokens,
            config_files,
            redactor,
            events,
            token_resolver: OnceLock::new(),
            listener_state: Default::default(),
            http_sessions: Default::default(),
        }))
    }

    /// Only the first call has an effect.
    pub fn set_token_resolver(&self, resolver: Box<dyn TokenResolver>) {
        self.token_resolver.get_or_init(|| resolver);
    }
}
