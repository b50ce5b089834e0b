//! Restrictions on built-in tools that no profile overrides.

use crate::Gateway;
use postern_policy::groups::Sandbox;
use postern_policy::{Arguments, Cause, Decision, PathResolver, Profile};
use std::path::PathBuf;

const SANDBOXED_TOOLS: [&str; 3] = ["shell.run", "git.commit", "git.branch"];

/// Denies access to Postern's own files, and requires approval where the sandbox is unavailable.
pub fn apply_builtin_restrictions(
    gateway: &'static Gateway,
    profile: &Profile,
    tool_id: &str,
    arguments: &Arguments,
    resolver: &dyn PathResolver,
    mut decision: Decision,
) -> Decision {
    let is_postern_file = |path: &PathBuf| {
        path.starts_with(gateway.dependencies.home.path())
            || (path.ends_with(gateway.dependencies.home.digest())
                && gateway.dependencies.home.socket_path().is_ok_and(|socket| *path == socket))
    };
    let locations = arguments.tree()["path"].as_str().and_then(|path| resolver.resolve_argument(path));
    if locations.iter().flatten().any(is_postern_file) {
        return Decision {
            names_sensitive_path: true,
            ..Decision::guard("no built-in reaches Postern's own files")
        };
    }
    if SANDBOXED_TOOLS.contains(&tool_id)
        && profile.spec.sandbox != Some(Sandbox::Off)
        && let Err(reason) = gateway.dependencies.sandboxes.check()
    {
        decision.require_approval(vec![Cause::SandboxUnavailable(reason.into())]);
    }
    decision
}
