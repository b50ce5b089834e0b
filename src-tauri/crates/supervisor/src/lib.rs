//! Starts, shares and stops the user's MCP servers.
//!
//! A config entry becomes a [`ResolvedServer`] in one caller's [`LaunchContext`], and then a [`LaunchPlan`] with its
//! secrets resolved. The [`ServerPool`] maps equal plans to one [`Instance`], which callers hold through a [`Lease`].
//! What a server lists is cached, and compared with its reviewed version in the [`PinStore`].

mod catalog_cache;
mod instance;
mod launch;
mod notifications;
mod pins;
mod pool;
mod server_log;
mod source;

pub use instance::{Instance, Lease, LeaseHolder};
pub use launch::{
    BLOCKED_HOST_SUFFIX, LaunchContext, LaunchPlan, LoginShell, MIN_INFERRED_SECRET_LENGTH, ResolvedServer,
    UnavailableReason, create_blocked_host_reporter, create_sandbox_grants, find_missing_variable,
};
pub use notifications::{NotificationSink, Subscription};
pub use pins::{PinStore, PinnedPrompt, PinnedTool, RemovedPins, get_tool_digest};
pub use pool::{PoolDependencies, ServerPool};
pub use server_log::ServerLog;
pub use source::{Connection, Source};
