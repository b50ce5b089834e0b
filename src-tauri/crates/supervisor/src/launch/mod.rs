//! From a config entry to the command or URL that is used for one caller.

mod context;
mod declaration;
mod login_shell;
mod missing_env;
mod plan;
mod sandbox;

pub use context::LaunchContext;
pub use declaration::{ResolvedServer, UnavailableReason};
pub use login_shell::LoginShell;
pub use missing_env::find_missing_variable;
pub use plan::{LaunchPlan, MIN_INFERRED_SECRET_LENGTH};
pub use sandbox::{BLOCKED_HOST_SUFFIX, create_blocked_host_reporter, create_sandbox_grants};

/// Returns the value of a variable or a secret by name.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;
