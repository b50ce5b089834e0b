//! Routes, authorizes and records the calls of every caller.
//!
//! A [`Caller`] sees its servers and tools through a [`RoutingTable`]. [`execute_call`] is the one path from a request
//! to a server. What the gateway needs from the crates above it is defined in [`ToolProvider`], [`RunContext`] and
//! [`ApprovalPresenter`].

mod approvals;
mod caller;
mod execution;
mod extensions;
mod routing;
pub mod search;
pub mod suggestions;

pub use approvals::{ApprovalDecision, Approvals};
pub use caller::{
    Caller, CallerPathResolver, CallerRestrictions, Callers, LIST_TIMEOUT, TEMP_DIRECTORY, get_tool_access,
};
pub use execution::{
    CallRequest, CallResult, CallTarget, CancelSignal, ClientInput, PendingRequests, ReplyChannel,
    add_server_context, authorize, authorize_agent_tool, connect_candidate_servers, evaluate_call,
    evaluate_with_profile, execute_call, format_refusal,
};
pub use extensions::{ApprovalPresenter, RunContext, ToolGroup, ToolProvider};
pub use routing::{CallKind, Route, RoutingTable, ServerBinding};

use postern_api::Home;
use postern_audit::Audit;
use postern_credentials::{Redactor, SecretManager};
use postern_process::Spawner;
use postern_process::sandbox::Sandboxes;
use postern_store::{EventBus, JsonStore};
use postern_supervisor::{LoginShell, PinStore, ServerPool};
use postern_workspace::{ConfigFiles, TrustStore};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use tokio_util::task::TaskTracker;

pub struct GatewayDependencies {
    pub home: Home,
    /// The `postern` binary, which runs the search model in a child process.
    pub executable: PathBuf,
    pub events: Arc<EventBus>,
    pub config_files: Arc<ConfigFiles>,
    pub trust: Arc<TrustStore>,
    pub secrets: Arc<SecretManager>,
    pub redactor: Arc<Redactor>,
    pub servers: Arc<ServerPool>,
    pub pins: Arc<PinStore>,
    pub audit: Arc<Audit>,
    pub login_shell: Arc<LoginShell>,
    pub spawner: Spawner,
    pub sandboxes: Arc<Sandboxes>,
    pub approval_presenter: Box<dyn ApprovalPresenter>,
    /// While true, every call is refused.
    pub paused: Arc<JsonStore<bool>>,
    /// Each call holds a token while it is in progress.
    pub busy: TaskTracker,
}

pub struct Gateway {
    pub approvals: Approvals,
    pub callers: Callers,
    pub search: search::Search,
    dependencies: GatewayDependencies,
    tool_provider: OnceLock<Box<dyn ToolProvider>>,
}

impl Gateway {
    /// The gateway lives until the process exits, so callers and background tasks share it by reference.
    pub fn new(dependencies: GatewayDependencies) -> &'static Self {
        Box::leak(Box::new(Self {
            approvals: Approvals::default(),
            callers: Callers::default(),
            search: search::Search::default(),
            dependencies,
            tool_provider: OnceLock::new(),
        }))
    }

    /// Only the first call has an effect. It is separate from [`Self::new`] because built-in tools use the gateway.
    pub fn set_tool_provider(&self, provider: Box<dyn ToolProvider>) {
        self.tool_provider.get_or_init(|| provider);
    }

    /// See [`ApprovalPresenter::ensure_approval_ui`].
    pub async fn ensure_approval_ui(&self, caller_env: &postern_process::Env) -> bool {
        self.dependencies.approval_presenter.ensure_approval_ui(&self.approvals, caller_env).await
    }

    fn get_tool_provider(&self) -> &dyn ToolProvider {
        self.tool_provider.get().map_or(&extensions::NoBuiltInTools, Box::as_ref)
    }
}
