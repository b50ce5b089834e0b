//! The groups of tools that are Postern's own. Their ids have no `mcp.` before them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub const BUILT_INS: [&str; 7] = ["fs", "search", "shell", "git", "web", "skill", "gateway"];

/// The groups through which an agent works with Postern itself. An agent's `tool_groups` names them.
pub const OWN: [&str; 7] = ["run", "chat", "workspace", "config", "proposals", "tasks", "knowledge"];

/// Starts the ids under which an outside agent asks to use a tool of its own, such as `agent.execute`.
pub const AGENTS_OWN: &str = "agent";

pub fn all() -> impl Iterator<Item = &'static str> {
    BUILT_INS.into_iter().chain(OWN)
}

/// Offered to any caller that has deferred tools. It only lists, so a profile's own level does not apply to it.
pub const TOOLS: &str = "tools";

/// All that a level or a rule can name.
pub fn with_ids() -> impl Iterator<Item = &'static str> {
    all().chain([AGENTS_OWN, TOOLS])
}

/// A profile cannot offer these to a client.
pub fn needs_run(group: &str) -> bool {
    matches!(group, "run" | "chat")
}

/// Ordered from the most open to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Sandbox {
    Off,
    Standard,
    Strict,
}

impl Sandbox {
    pub const NAMES: [&str; 3] = ["off", "standard", "strict"];
}
