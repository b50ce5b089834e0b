use super::{AgentSpec, DiffLine, Layer};
use crate::Error;

data! {
    pub struct AgentList {
        pub agents: Vec<AgentSummary>,
        /// Those that an agent's `tool_groups` can name.
        pub groups: Vec<ToolGroup>,
    }

    pub struct ToolGroup {
        pub name: String,
        pub summary: String,
    }

    pub struct AgentSummary {
        pub name: String,
        pub layer: Layer,
        /// Absent while its table has a problem.
        pub spec: Option<AgentSpec>,
        /// The command line, or the model and where it is.
        pub target: String,
        /// It may have shell and file tools of its own, which do not pass the gate.
        pub own_tools: bool,
        pub problem: Option<Error>,
    }

    /// A starting point for an agent.
    pub struct AgentPreset {
        pub name: String,
        pub title: String,
        pub about: String,
        pub spec: AgentSpec,
        /// Its program, or its provider's variable, was found on this machine.
        pub found: bool,
        pub own_tools: bool,
    }

    pub struct Conversation {
        pub id: u64,
        pub title: String,
        /// Those of its last run.
        pub agent: Option<String>,
        pub profile: Option<String>,
        pub workspace: Option<String>,
        pub updated: i64,
        /// That of its last run.
        pub state: Option<RunState>,
        /// The text around what a search found.
        pub snippet: Option<String>,
    }

    pub struct ConversationPage {
        pub conversation: Conversation,
        /// Oldest first.
        pub messages: Vec<ChatMessage>,
        /// There are messages before these.
        pub earlier: bool,
    }

    pub struct ChatMessage {
        pub id: u64,
        pub at: i64,
        pub role: Role,
        /// An agent's is Markdown, and the others are plain. While its run is under way, `follow_run` has more.
        pub text: String,
        /// The `/` command that gave this text.
        pub typed: Option<String>,
        /// The agent or client that wrote a comment on a task, outside any run of that task.
        pub author: Option<String>,
        pub run: Option<RunSummary>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum Role {
        User,
        Agent,
        /// Postern's own words: what a command gave, or that a proposal was applied.
        Note,
    }

    /// An agent's work on one message.
    pub struct RunSummary {
        /// What the audit's `run` holds.
        pub id: u64,
        pub agent: String,
        pub profile: String,
        pub state: RunState,
        /// How many calls of it the audit has.
        pub calls: u64,
        /// How many of them asked for an approval that nobody gave in time, and so were refused.
        pub missed: u64,
        /// The agent may have had shell and file tools of its own, whose use is not among the calls.
        pub own_tools: bool,
        /// What it asked with `run.request_input`.
        pub question: Option<String>,
        pub report: Option<Report>,
        pub error: Option<Error>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum RunState {
        Running,
        /// It has asked a question, which the next message answers.
        Waiting,
        Done,
        Failed,
        /// The user stopped it.
        Stopped,
        /// The service ended while it ran.
        Interrupted,
    }

    /// What an agent said with `run.report_outcome`.
    pub struct Report {
        pub succeeded: bool,
        pub summary: String,
    }

    pub struct Sent {
        pub conversation: u64,
        /// The agent's message, or the note that a command gave.
        pub reply: ChatMessage,
    }

    /// What can be typed after a `/`.
    pub struct ChatCommand {
        /// Such as `/mcp.github.review`.
        pub name: String,
        /// Such as `NUMBER [FOCUS]`.
        pub arguments: String,
        pub description: String,
    }

    pub struct Proposal {
        pub id: String,
        pub at: i64,
        /// The agent or the client that made it.
        pub by: String,
        pub conversation: Option<u64>,
        pub run: Option<u64>,
        /// Such as "Add the server time".
        pub title: String,
        /// The agent's own words.
        pub reason: Option<String>,
        pub state: ProposalState,
        /// The titles of the proposals that are applied before it, in one step with it. `changes` has theirs too.
        pub needs: Vec<String>,
        /// While it is pending, what applying it would do now. Later, what it did or would have done.
        pub changes: Vec<ProposedChange>,
        /// What a diff makes easy to miss: a program that will run, a secret that it gets.
        pub cautions: Vec<String>,
        /// Why it cannot be applied now.
        pub problem: Option<String>,
        /// Names the changes that are shown, so that applying them applies no others.
        pub digest: String,
    }

    pub struct ProposedChange {
        /// A file's path, or the name of what else is changed.
        pub target: String,
        pub diff: Vec<DiffLine>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum ProposalState {
        Pending,
        Approved,
        Rejected,
        /// A later proposal took its place.
        Superseded,
    }
}
