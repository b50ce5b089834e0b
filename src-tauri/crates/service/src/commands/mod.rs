//! The service's side of the command API: one file for each group of commands.

mod access;
mod activity;
mod agents;
mod approvals;
mod calls;
mod chat;
mod checks;
mod clients;
mod diagnose;
mod entries;
mod forms;
mod import;
mod knowledge;
mod profiles;
mod proposals;
mod replay;
mod review;
mod search;
mod server_removal;
mod servers;
mod service;
mod sign_in;
mod slash;
mod tasks;
mod undo;

pub use undo::UndoList;

use crate::Shared;
use parking_lot::Mutex;
use postern_api::wire::{self, Frame};
use postern_api::{Error, ErrorCode, Event, Request, Result};
use postern_gateway::Caller;
use std::collections::HashMap;
use std::sync::Arc;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{Notify, mpsc};

/// The commands that can be cancelled from another connection.
pub type Tickets = Mutex<HashMap<String, Arc<Notify>>>;

struct Command {
    service: Shared,
    caller: Arc<Caller>,
    events: mpsc::Sender<Event>,
}

impl Command {
    /// The same command, on another caller's behalf.
    fn as_caller(&self, caller: Arc<Caller>) -> Self {
        Self { service: self.service, caller, events: self.events.clone() }
    }

    /// Waits while the other side is behind, so that a long stream of events needs no more memory.
    async fn emit(&self, event: Event) {
        // The receiver outlives the command.
        drop(self.events.send(event).await);
    }
}

/// `gone` ends when the other side closes the connection.
pub async fn run(
    service: Shared,
    caller: Arc<Caller>,
    request: Request,
    ticket: Option<String>,
    gone: impl Future<Output = ()>,
    mut out: impl AsyncWrite + Unpin,
) -> Result<()> {
    use Request::*;
    // What changes something runs to its end. What only waits can be given up.
    let only_waits = matches!(&request, SendMessage(input) if !input.text.trim_start().starts_with("/mcp add"))
        || matches!(
            request,
            Watch(_)
                | Call(_)
                | FollowRun(_)
                | SearchTools(_)
                | Diagnose(_)
                | Doctor(_)
                | DescribeServer(_)
                | ListServers(_)
                | CheckPolicy(_)
                | Attend(_)
                | ExportCalls(_)
                | SignIn(_)
                | SyncCatalog(_)
                | ReplayDraft(_)
                | ReplayFile(_)
        );
    // These must not act on a half-saved file, nor report on the content that it is replacing.
    let reads_config_from_disk = matches!(
        request,
        CheckConfig(_) | Doctor(_) | ReadTrust(_) | TrustWorkspace(_) | SaveServer(_) | RemoveServer(_)
    );
    let _task_token = (!matches!(request, Watch(_) | Attend(_) | Retire(_))).then(|| service.busy.token());
    let cancel = Arc::new(Notify::new());
    service.tickets.lock().extend(ticket.clone().map(|ticket| (ticket, cancel.clone())));

    let (events, mut emitted) = mpsc::channel(4);
    let work = async move {
        if reads_config_from_disk {
            service.config_files.wait_until_stable(caller.workspace()).await?;
        }
        let command = Command { service, caller, events };
        tokio::select! {
            biased;
            reply = Box::pin(request.dispatch(&command)) => reply,
            () = gone, if only_waits => Err(Error::new(ErrorCode::Cancelled, "cancelled")),
            () = cancel.notified(), if only_waits => Err(Error::new(ErrorCode::Cancelled, "cancelled")),
        }
    };
    let forward = async {
        while let Some(event) = emitted.recv().await {
            // If the other side has gone, `gone` says so.
            drop(out.write_all(&wire::line(&Frame::Event(event))?).await);
        }
        Ok::<_, Error>(())
    };
    let (reply, forwarded) = tokio::join!(work, forward);
    ticket.and_then(|ticket| service.tickets.lock().remove(&ticket));
    let frame = forwarded.and(reply).map_or_else(Frame::Error, Frame::Reply);
    Ok(out.write_all(&wire::line(&frame)?).await?)
}
