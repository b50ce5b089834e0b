use super::{CallSummary, Decision, Layer, Level, LevelSource, ProfileSpec, Rule, ServerState, Verdict};

data! {
    pub struct ProfileSummary {
        pub name: String,
        /// Absent while the profile has a problem.
        pub level: Option<Level>,
        /// It exists without being written, so it cannot be renamed, and removing it only resets it.
        pub preset: bool,
        /// The files that it is written in.
        pub layers: Vec<Layer>,
        pub problem: Option<String>,
    }

    /// A profile's table in one file, saved or not.
    pub struct ProfileDraft {
        pub name: String,
        pub layer: Layer,
        pub spec: ProfileSpec,
    }

    /// What a draft comes to, together with the other layer.
    pub struct ProfileTree {
        pub level: Level,
        /// The servers, then the groups of Postern's own tools.
        pub servers: Vec<ServerNode>,
        /// Why this machine has no sandbox.
        pub sandbox_problem: Option<String>,
        /// One for each of the draft's rules, in order.
        pub rules: Vec<RuleNote>,
        /// Why it cannot be saved. The tree then leaves out the rules and hosts that are not valid.
        pub problem: Option<String>,
    }

    pub struct ServerNode {
        pub id: String,
        pub name: String,
        pub state: ServerState,
        /// False until it has been connected once.
        pub listed: bool,
        /// For a group of Postern's own tools, what it is for.
        pub built_in: Option<String>,
        /// It is among the profile's `servers`, or its `builtins`.
        pub in_reach: bool,
        pub level: Level,
        pub source: LevelSource,
        /// Its tools, its prompts, and the reading of its resources.
        pub tools: Vec<ToolNode>,
    }

    pub struct ToolNode {
        pub id: String,
        pub name: String,
        /// The start of its description.
        pub summary: String,
        pub read_only: bool,
        pub level: Level,
        pub source: LevelSource,
        /// What a call that no condition matches gets.
        pub access: Verdict,
        /// No call could get through, so callers do not see it.
        pub hidden: bool,
        /// How many rules apply to it.
        pub rules: usize,
        /// It is new or changed, and waits for review.
        pub unreviewed: bool,
    }

    pub struct RuleNote {
        pub sentence: String,
        /// It is not valid.
        pub problem: Option<String>,
        /// It is valid, but tests an argument that its tool does not have.
        pub warning: Option<String>,
    }

    pub struct ArgumentInfo {
        /// As a condition's `arg` names it.
        pub path: String,
        /// Its JSON type; for a list, that of its items.
        pub kind: String,
        pub description: String,
        #[ts(type = "unknown[]")]
        pub choices: Vec<serde_json::Value>,
        /// The tests that suit it, likeliest first.
        pub tests: Vec<TestKind>,
    }

    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    pub enum TestKind {
        Equals,
        OneOf,
        Glob,
        Regex,
        /// `min` and `max`.
        Range,
        Inside,
        Host,
        Command,
        Sql,
    }

    #[derive(Default)]
    pub struct ReplayReport {
        /// Calls that a guard refused are not counted, since no profile changes them.
        pub total: u64,
        pub changed: u64,
        /// Calls whose record was cut or masked.
        pub unknown: u64,
        /// The newest 500 changed calls, and as many unknown ones.
        pub calls: Vec<ReplayedCall>,
    }

    pub struct ReplayedCall {
        pub call: CallSummary,
        /// Absent if it cannot be known.
        pub now: Option<Decision>,
    }

    /// One narrow change to a profile.
    pub struct Offer {
        pub label: String,
        pub change: ProfileChange,
    }

    #[serde(tag = "kind", rename_all = "kebab-case")]
    pub enum ProfileChange {
        AddRule { rule: Rule },
        SetLevel { id: String, level: Level },
        GrantHost { host: String },
        /// Adds a group of Postern's own tools to its `builtins`.
        AddGroup { group: String },
    }
}
