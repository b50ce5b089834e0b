use super::{Decision, Layer};
use crate::Fix;

data! {
    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum ServerState {
        Idle,
        Starting,
        Connected,
        Disabled,
        NeedsSignIn,
        Untrusted,
        Blocked,
        Failed,
        Invalid,
    }

    pub struct ServerSummary {
        pub name: String,
        pub layer: Layer,
        /// A workspace's server that takes the place of the user's of the same name.
        pub replaces_user: bool,
        pub state: ServerState,
        pub problem: Option<String>,
        pub fix: Option<Fix>,
        pub last_lines: Vec<String>,
        pub enabled: bool,
        pub remote: bool,
        pub sandbox: Option<super::Sandbox>,
        /// It is reached with a sign-in's token.
        pub signed_in: bool,
        /// The command line or URL, without secrets.
        pub target: String,
        /// Unknown until the server has been connected once.
        pub tools: Option<usize>,
        /// About how many tokens its tools' definitions take in a prompt.
        pub context_tokens: Option<usize>,
        /// Under the sender's profile, its tools are found by search and take no room in a prompt.
        pub deferred: bool,
        /// How many of its tools are new or changed, and wait for review.
        pub changes: usize,
    }

    pub struct ServerDetails {
        pub summary: ServerSummary,
        /// The name and version that the server gives itself.
        pub identity: Option<String>,
        /// The protocol revision in use.
        pub revision: Option<String>,
        pub instructions: Option<String>,
        pub tools: Vec<ToolInfo>,
        pub prompts: Vec<PromptInfo>,
        pub resources: Vec<ResourceInfo>,
    }

    pub struct ToolInfo {
        /// As rules name it: `mcp.SERVER.TOOL`.
        pub id: String,
        pub name: String,
        pub title: Option<String>,
        pub description: String,
        #[ts(type = "Record<string, unknown>")]
        pub input_schema: serde_json::Value,
        pub read_only: bool,
        /// What the profile says to a call that no condition matches.
        pub access: Decision,
        /// Why some or all clients are not offered this tool.
        pub withheld: Option<String>,
    }

    pub struct PromptInfo {
        pub id: String,
        pub name: String,
        pub description: String,
        pub arguments: Vec<PromptArgument>,
    }

    pub struct PromptArgument {
        pub name: String,
        pub description: String,
        pub required: bool,
    }

    pub struct ResourceInfo {
        /// A URI, or a URI template.
        pub uri: String,
        pub template: bool,
        pub name: String,
        pub description: String,
        pub mime_type: Option<String>,
    }

    pub struct ServerPreview {
        /// The exact command line or URL, with secrets as references.
        pub target: String,
        /// The names under which values go to the secret store.
        pub secrets: Vec<String>,
        /// Secrets that are stored already, and that it would get.
        pub reads_secrets: Vec<String>,
        /// Secrets that it needs and that have no value yet.
        pub unset_secrets: Vec<String>,
        /// Its variables, headers and folder, with secrets as references.
        pub details: Vec<String>,
        /// The host that is granted.
        pub host: Option<String>,
        pub file: String,
    }

    pub struct LogLine {
        /// Counts up from the service's start.
        pub number: u64,
        pub at: i64,
        /// Written by Postern about the server, not by the server.
        pub note: bool,
        pub text: String,
    }
}

impl ServerState {
    pub fn icon(self) -> char {
        match self {
            Self::Idle => '◌',
            Self::Starting => '…',
            Self::Connected => '✓',
            Self::Disabled => '○',
            Self::NeedsSignIn | Self::Untrusted | Self::Blocked => '⚠',
            Self::Failed | Self::Invalid => '✗',
        }
    }
}
