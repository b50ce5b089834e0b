//! Carries the window's commands to the service.

use postern_api::wire::Context;
use postern_api::{Attend, Cancel, Command};
use postern_api::{Connection, Error, ErrorCode, Event, Home, Request, Result, Scope};
use serde_json::value::RawValue;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tauri::ipc::Channel;
use tauri::{AppHandle, Manager, WebviewWindow};
use tauri_plugin_shell::ShellExt;

static NEXT_TICKET: AtomicU64 = AtomicU64::new(0);

pub struct Service {
    app: AppHandle,
    home: Home,
    /// The sidecar has run once, and so has replaced any older service.
    started: AtomicBool,
    /// The window that each command under way belongs to.
    tickets: Mutex<HashMap<String, String>>,
}

impl Service {
    pub fn new(app: AppHandle, home: Home) -> Self {
        Self { app, home, started: AtomicBool::new(false), tickets: Mutex::default() }
    }

    /// Blocks until the command ends.
    pub fn command<C: Command>(
        &self,
        command: C,
        scope: Scope,
        ticket: Option<String>,
        on_event: impl FnMut(Event),
    ) -> Result<C::Reply> {
        self.connect()?.command(&context(scope), command, ticket, on_event)
    }

    pub fn ask<C: Command>(&self, command: C) -> Result<C::Reply> {
        self.connect().and_then(|_| self.ask_running(command))
    }

    /// It starts no service, so that `postern stop` holds while only the tray is there.
    pub fn ask_running<C: Command>(&self, command: C) -> Result<C::Reply> {
        Connection::open(&self.home)?.command(&context(Scope::default()), command, None, drop)
    }

    /// Blocks for as long as the service runs.
    pub fn attend(&self, on_event: impl FnMut(Event)) -> Result<()> {
        Connection::open(&self.home)?.command(&context(Scope::default()), Attend {}, None, on_event)
    }

    /// Ends what a closed window was waiting for.
    pub fn cancel_all_of(&self, window: &str) {
        for (ticket, _) in self.open_tickets().extract_if(|_, owner| owner == window) {
            let app = self.app.clone();
            std::thread::spawn(move || app.state::<Self>().ask_running(Cancel { ticket }));
        }
    }

    fn open_tickets(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.tickets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn connect(&self) -> Result<Connection> {
        if self.started.load(Ordering::Relaxed)
            && let Ok(connection) = Connection::open(&self.home)
        {
            return Ok(connection);
        }
        let unavailable = |reason: String| Error::new(ErrorCode::Unavailable, reason);
        let run = async { self.app.shell().sidecar("postern")?.arg("start").output().await };
        let output = tauri::async_runtime::block_on(run)
            .map_err(|error| unavailable(format!("cannot run `postern`: {error}")))?;
        if !output.status.success() {
            return Err(unavailable(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
        }
        self.started.store(true, Ordering::Relaxed);
        Connection::open(&self.home)
    }
}

/// Where the window was started from says nothing about the user's workspace.
fn context(scope: Scope) -> Context {
    Context { folder: None, is_window: true, ..Context::of_this_process("Postern window", scope) }
}

/// Runs blocking work off the window's threads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tauri::async_runtime::spawn_blocking(work).await.map_err(Error::failed)?
}

#[tauri::command]
pub async fn send(
    window: WebviewWindow,
    request: Request,
    scope: Scope,
    ticket: Option<String>,
    events: Channel<Event>,
) -> Result<Box<RawValue>> {
    blocking(move || {
        let service = window.state::<Service>();
        let connection = service.connect()?;
        let ticket = ticket.unwrap_or_else(|| {
            format!("{}-{}", std::process::id(), NEXT_TICKET.fetch_add(1, Ordering::Relaxed))
        });
        service.open_tickets().insert(ticket.clone(), window.label().to_owned());
        // A send fails only when the window has gone, and then nobody misses the event.
        let reply = connection
            .relay(&context(scope), request, Some(ticket.clone()), |event| drop(events.send(event)));
        service.open_tickets().remove(&ticket);
        reply
    })
    .await
}
