//! The result of evaluating a call, as data. Text is rendered from it and never parsed.

use crate::{Level, LevelSource, Rule, Verdict, server_of};
use std::fmt;
use std::sync::Arc;

/// Causes past this count are summarized in the text, so a decision that has more cannot become a grant.
const MAX_RENDERED_CAUSE_COUNT: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub verdict: Verdict,
    /// Every cause of `verdict`. Never empty.
    pub causes: Arc<[Cause]>,
    /// True if an argument names a sensitive path, whatever the verdict. The audit then omits the payloads.
    pub names_sensitive_path: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// A refusal that no profile overrides, with its message.
    Guard(Arc<str>),
    /// `server` is not in the profile's `servers` or `builtins`.
    OutOfScope {
        profile: Arc<str>,
        server: Arc<str>,
    },
    /// `is_certain` is false if the rule matches only one possible interpretation of an argument.
    Rule {
        profile: Arc<str>,
        rule: Arc<Rule>,
        is_certain: bool,
    },
    Level {
        profile: Arc<str>,
        tool: Arc<str>,
        level: Level,
        source: LevelSource,
        read_only: bool,
    },
    /// The narrowest pattern that would grant the destination, or `None` if its host is ambiguous.
    UngrantedHost(Option<String>),
    /// The path as the argument spells it.
    SensitivePath(String),
    /// The tool has no pin.
    NewTool {
        tool: Arc<str>,
    },
    /// The tool's schema or annotations differ from its pin. `digest` identifies the current definition.
    ChangedTool {
        tool: Arc<str>,
        digest: Arc<str>,
    },
    /// The command would run without a sandbox, for the given reason.
    SandboxUnavailable(Arc<str>),
    /// An external agent requests one of its own tools, which Postern does not execute.
    AgentTool,
}

impl Decision {
    pub fn new(verdict: Verdict, cause: Cause) -> Self {
        Self { verdict, causes: Arc::new([cause]), names_sensitive_path: false }
    }

    pub fn guard(message: impl Into<Arc<str>>) -> Self {
        Self::new(Verdict::Deny, Cause::Guard(message.into()))
    }

    /// Adds causes that require approval. They replace the causes of an allow, and do not affect a deny.
    pub fn require_approval(&mut self, added_causes: Vec<Cause>) {
        if added_causes.is_empty() {
            return;
        }
        match self.verdict {
            Verdict::Allow => {
                self.verdict = Verdict::Ask;
                self.causes = added_causes.into();
            }
            Verdict::Ask => self.causes = self.causes.iter().cloned().chain(added_causes).collect(),
            Verdict::Deny => {}
        }
    }

    /// True if approving `self` also approves `other`, because `other` has no additional cause.
    pub fn covers(&self, other: &Self) -> bool {
        if other.causes.len() > MAX_RENDERED_CAUSE_COUNT {
            return self.causes == other.causes;
        }
        other.causes.iter().all(|cause| self.causes.contains(cause))
    }

    /// True if an approval may extend to later calls with different arguments.
    pub fn is_grantable(&self) -> bool {
        let requires_approval_per_call = |cause: &Cause| {
            matches!(
                cause,
                Cause::SensitivePath(_)
                    | Cause::UngrantedHost(None)
                    | Cause::SandboxUnavailable(_)
                    | Cause::AgentTool
            )
        };
        self.causes.len() <= MAX_RENDERED_CAUSE_COUNT && !self.causes.iter().any(requires_approval_per_call)
    }

    /// True if a guard or a pin decided, so that no change to a profile would alter the verdict.
    pub fn is_system_decision(&self) -> bool {
        self.causes
            .iter()
            .all(|cause| matches!(cause, Cause::Guard(_) | Cause::NewTool { .. } | Cause::ChangedTool { .. }))
    }

    /// Renders the causes, and where the user can change them if the profile is among them.
    pub fn to_text_with_advice(&self) -> String {
        let is_configurable = |cause: &Cause| {
            matches!(
                cause,
                Cause::OutOfScope { .. } | Cause::Rule { .. } | Cause::Level { .. } | Cause::UngrantedHost(_)
            )
        };
        if self.causes.iter().any(is_configurable) {
            format!("{self}. The user can change this in Postern, under Permissions or in its config")
        } else {
            self.to_string()
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, cause) in self.causes.iter().take(MAX_RENDERED_CAUSE_COUNT).enumerate() {
            if index > 0 {
                f.write_str("; ")?;
            }
            cause.fmt(f)?;
        }
        match self.causes.len().saturating_sub(MAX_RENDERED_CAUSE_COUNT) {
            0 => Ok(()),
            omitted_count => write!(f, "; and {omitted_count} more"),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Guard(message) => f.write_str(message),
            Self::OutOfScope { profile, server } => {
                let list_name = if server.starts_with("mcp.") { "servers" } else { "`builtins`" };
                write!(f, "{server} is not among the {list_name} of profile `{profile}`")
            }
            Self::Rule { profile, rule, is_certain } => {
                write!(f, "profile `{profile}` has the rule: {rule}")?;
                if !is_certain {
                    f.write_str(" (the arguments may match it)")?;
                }
                Ok(())
            }
            Self::Level { profile, tool, level, source, read_only } => {
                match source {
                    LevelSource::Tool => write!(f, "profile `{profile}` sets {tool} to {level}")?,
                    LevelSource::Server => {
                        write!(f, "profile `{profile}` sets {} to {level}", server_of(tool))?
                    }
                    LevelSource::Profile => write!(f, "profile `{profile}` is {level}")?,
                }
                match (level.tells_reads_from_writes(), read_only) {
                    (true, true) => f.write_str(", and the tool is read-only"),
                    (true, false) => f.write_str(", and the tool is not marked read-only"),
                    (false, _) => Ok(()),
                }
            }
            Self::UngrantedHost(Some(host)) => {
                write!(f, "an argument is a URL to {host}, which is not among the profile's hosts")
            }
            Self::UngrantedHost(None) => f.write_str("an argument is a URL whose host is ambiguous"),
            Self::SensitivePath(path) => write!(f, "{path} may hold secrets"),
            Self::NewTool { tool } => {
                write!(f, "{tool} is new and has not been reviewed")?;
                write_review_hint(f, tool)
            }
            Self::ChangedTool { tool, .. } => {
                write!(f, "{tool} has changed since it was last reviewed")?;
                write_review_hint(f, tool)
            }
            Self::SandboxUnavailable(reason) => {
                write!(f, "the command would run without a sandbox: {reason}")
            }
            Self::AgentTool => f.write_str("the agent wants to use a tool of its own, outside the gate"),
        }
    }
}

fn write_review_hint(f: &mut fmt::Formatter, tool: &str) -> fmt::Result {
    write!(f, " (see `postern mcp review {}`)", server_of(tool).trim_start_matches("mcp."))
}
