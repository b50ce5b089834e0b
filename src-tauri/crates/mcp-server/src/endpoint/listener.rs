//! The endpoint's TCP listener, which is open only while a token exists.

use super::connections::accept_connections;
use super::sessions::Principal;
use crate::McpServer;
use postern_api::{Result, Topic};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use tokio::task::AbortHandle;

#[derive(Default)]
pub(crate) struct ListenerState {
    listener: Option<Listener>,
    /// Why the last attempt to listen failed.
    error: Option<String>,
}

/// Dropping this closes the listener and its connections.
pub struct Listener {
    /// The port in the config, where 0 lets the OS assign one.
    configured_port: u16,
    port: u16,
    task: AbortHandle,
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl McpServer {
    /// Closes the sessions of revoked tokens, and opens, moves or closes the listener to match the tokens and the config.
    pub fn reconcile_endpoint(&'static self) {
        self.http_sessions.close_sessions(|session| Principal::find(self, &session.token_hash).is_none());
        let mut state = self.listener_state.lock();
        let may_serve_run = state.listener.is_some()
            && self.token_resolver.get().is_some_and(|resolver| resolver.has_tokens());
        let is_needed = may_serve_run || !self.tokens.list().is_empty();
        let port = self.config_files.get_settings().http_port;
        if is_needed && state.listener.as_ref().is_some_and(|listener| listener.configured_port == port) {
            return;
        }
        *state = ListenerState::default();
        if is_needed {
            match self.open_listener(port) {
                Ok(listener) => state.listener = Some(listener),
                Err(error) => {
                    state.error = Some(format!(
                        "cannot listen on port {port}: {error}; set another as `port` under `[http]`"
                    ));
                }
            }
        }
        self.events.publish(Topic::Status);
    }

    /// Returns `None` while the endpoint is closed.
    pub fn get_port(&self) -> Option<u16> {
        self.listener_state.lock().listener.as_ref().map(|listener| listener.port)
    }

    pub fn get_listen_error(&self) -> Option<String> {
        self.listener_state.lock().error.clone()
    }

    /// Returns the port for an agent run. If the endpoint is closed, the run gets its own listener on a free port.
    pub fn acquire_run_port(&'static self) -> Result<(u16, Option<Listener>)> {
        if let Some(port) = self.get_port() {
            return Ok((port, None));
        }
        let listener = self.start_accepting(0, bind_loopback(0)?)?;
        Ok((listener.port, Some(listener)))
    }

    fn open_listener(&'static self, configured_port: u16) -> io::Result<Listener> {
        let previous_port = self.tokens.get_assigned_port().filter(|_| configured_port == 0);
        let socket = match previous_port.map(bind_loopback) {
            Some(Ok(socket)) => socket,
            _ => bind_loopback(configured_port)?,
        };
        let listener = self.start_accepting(configured_port, socket)?;
        let port = listener.port;
        if configured_port == 0 && previous_port != Some(port) {
            tokio::spawn(async move {
                if let Err(error) = self.tokens.set_assigned_port(port).await {
                    tracing::warn!(%error, port, "cannot store the HTTP port");
                }
            });
        }
        Ok(listener)
    }

    fn start_accepting(&'static self, configured_port: u16, socket: TcpListener) -> io::Result<Listener> {
        socket.set_nonblocking(true)?;
        let port = socket.local_addr()?.port();
        let task = tokio::spawn(accept_connections(self, tokio::net::TcpListener::from_std(socket)?));
        Ok(Listener { configured_port, port, task: task.abort_handle() })
    }
}

fn bind_loopback(port: u16) -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port))
}
