//! The service: one per home. It constructs the stateful components, and serves clients and commands.
//!
//! It runs on one thread, since a call is a few microseconds of work between two system calls. Whatever
//! waits on the disk or the keyring runs on others.

mod approval_ui;
mod builtins;
mod catalog;
mod chat;
mod client_files;
mod commands;
mod instance_lock;
mod knowledge;
mod lifecycle;
mod logging;
mod note_reviews;
mod proposals;
mod socket;
mod tasks;

pub use lifecycle::serve;

use postern_api::Home;
use postern_credentials::oauth::OAuthManager;
use postern_credentials::{DesktopSession, HttpTokens, Redactor, SecretManager};
use postern_process::Spawner;
use postern_supervisor::{LoginShell, PinStore, ServerPool};
use postern_workspace::{ConfigEditor, ConfigFiles, TrustStore};
use std::path::PathBuf;
use std::sync::Arc;
use tokio::sync::Notify;

/// The service lives as long as the process, so its parts share it by plain reference.
type Shared = &'static Service;

struct Service {
    home: Home,
    executable: PathBuf,
    /// Read at startup, because an upgrade replaces the file at `executable`.
    build: postern_api::wire::Build,
    events: Arc<postern_store::EventBus>,
    file_watcher: Arc<postern_store::FileWatcher>,
    config_files: Arc<ConfigFiles>,
    config_editor: ConfigEditor,
    note_reviews: note_reviews::NoteReviews,
    trust: Arc<TrustStore>,
    pins: Arc<PinStore>,
    gateway: &'static postern_gateway::Gateway,
    paused: Arc<postern_store::JsonStore<bool>>,
    redactor: Arc<Redactor>,
    secrets: Arc<SecretManager>,
    oauth: Arc<OAuthManager>,
    catalog: catalog::Catalog,
    client_files: client_files::ClientFiles,
    desktop_session: Arc<DesktopSession>,
    servers: Arc<ServerPool>,
    spawner: Spawner,
    sandboxes: Arc<postern_process::sandbox::Sandboxes>,
    audit: Arc<postern_audit::Audit>,
    chat: chat::Chat,
    proposal_lock: proposals::ProposalLock,
    tokens: Arc<HttpTokens>,
    mcp_server: &'static postern_mcp_server::McpServer,
    undo: commands::UndoList,
    tickets: commands::Tickets,
    /// Calls and commands under way.
    busy: tokio_util::task::TaskTracker,
    /// What a stop waits for: requests for tokens, whose replies come only once, and lists on their way to the disk.
    unsaved: tokio_util::task::TaskTracker,
    login_shell: Arc<LoginShell>,
    stop: Notify,
}
