use serde::{Deserialize, Serialize};
use std::fmt;
use ts_rs::TS;

/// Ordered from the most open to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Allow,
    AskWrites,
    DenyWrites,
    Ask,
    Deny,
}

/// Where the level of a tool is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum LevelSource {
    Tool,
    Server,
    Profile,
}

impl Verdict {
    pub const NAMES: [&str; 3] = ["allow", "ask", "deny"];
}

impl Level {
    pub const NAMES: [&str; 5] = ["allow", "ask-writes", "deny-writes", "ask", "deny"];

    pub fn verdict(self, read_only: bool) -> Verdict {
        match (self, read_only) {
            (Self::Allow, _) | (Self::AskWrites | Self::DenyWrites, true) => Verdict::Allow,
            (Self::Ask, _) | (Self::AskWrites, false) => Verdict::Ask,
            (Self::Deny, _) | (Self::DenyWrites, false) => Verdict::Deny,
        }
    }

    /// Returns the most open level that is at least as strict as both, for reads and for writes.
    pub fn intersect(self, other: Self) -> Self {
        let get_strictest = |read_only| self.verdict(read_only).max(other.verdict(read_only));
        match (get_strictest(true), get_strictest(false)) {
            (Verdict::Allow, Verdict::Allow) => Self::Allow,
            (Verdict::Allow, Verdict::Ask) => Self::AskWrites,
            (Verdict::Allow, Verdict::Deny) => Self::DenyWrites,
            (Verdict::Ask, Verdict::Ask) => Self::Ask,
            _ => Self::Deny,
        }
    }

    /// What it says to a read and to a write, for ordering levels.
    pub fn strictness(self) -> (Verdict, Verdict) {
        (self.verdict(false), self.verdict(true))
    }

    /// Whether it treats a tool marked read-only differently from any other.
    pub fn tells_reads_from_writes(self) -> bool {
        matches!(self, Self::AskWrites | Self::DenyWrites)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(Self::NAMES[*self as usize])
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(Self::NAMES[*self as usize])
    }
}
