//! The traits that the crates above the gateway implement.

use crate::{Approvals, Caller};
use futures_util::future::BoxFuture;
use postern_config::{AgentEntry, ServerEntry};
use postern_mcp::catalog::Catalog;
use postern_process::Env;
use postern_supervisor::{ResolvedServer, Source};
use std::any::Any;
use std::sync::Arc;

/// A group of built-in tools, which is routed like a server.
pub struct ToolGroup {
    /// The first part of its tools' IDs, such as `fs`.
    pub name: &'static str,
    pub entry: Arc<ServerEntry>,
    pub catalog: Arc<Catalog>,
}

/// Supplies Postern's built-in tools.
pub trait ToolProvider: Send + Sync {
    fn list_groups(&self) -> Vec<ToolGroup>;

    /// Returns the IDs of the tools that do not apply to `caller`, or that the user has disabled.
    fn list_unavailable_tools(&self, caller: &Caller) -> Vec<&'static str>;

    /// Returns `None` if `declaration` is not that of a built-in group.
    fn create_source(&self, declaration: &ResolvedServer, caller: &Caller) -> Option<Box<dyn Source>>;
}

/// The run of an agent on whose behalf a caller acts.
pub trait RunContext: Any + Send + Sync {
    fn get_id(&self) -> u64;

    fn get_agent(&self) -> &Arc<AgentEntry>;

    /// Returns why the run may make no calls now, for example because it has ended.
    fn get_refusal_reason(&self) -> Option<&'static str>;
}

/// Shows waiting calls to the user.
pub trait ApprovalPresenter: Send + Sync {
    /// Resolves to true once a window or a terminal subscribes to `approvals`, or to false if none could be started.
    fn ensure_approval_ui<'a>(&'a self, approvals: &'a Approvals, caller_env: &'a Env)
    -> BoxFuture<'a, bool>;
}

pub(crate) struct NoBuiltInTools;

impl ToolProvider for NoBuiltInTools {
    fn list_groups(&self) -> Vec<ToolGroup> {
        Vec::new()
    }

    fn list_unavailable_tools(&self, _: &Caller) -> Vec<&'static str> {
        Vec::new()
    }

    fn create_source(&self, _: &ResolvedServer, _: &Caller) -> Option<Box<dyn Source>> {
        None
    }
}
