//! The HTTP endpoint on the loopback interface.

mod connections;
mod handler;
mod listener;
mod response;
mod sessions;

pub use listener::Listener;
pub(crate) use listener::ListenerState;
pub(crate) use sessions::HttpSessions;
pub use sessions::TokenResolver;
