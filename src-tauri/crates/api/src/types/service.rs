use super::Problem;
use crate::Fix;

data! {
    /// Whose behalf a command is sent on. What is left out is found from the sender's folder.
    #[derive(Default)]
    pub struct Scope {
        pub workspace: Option<String>,
        pub profile: Option<String>,
    }

    pub struct ServiceStatus {
        pub running: bool,
        pub pid: u32,
        pub version: String,
        pub home: String,
        /// The `postern` binary, which a client starts with the argument `stdio`.
        pub executable: String,
        /// The HTTP endpoint, while it listens.
        pub url: Option<String>,
        /// Why the HTTP endpoint does not listen although a token exists.
        pub http_problem: Option<String>,
        /// Why calls cannot be moved into the audit database at present.
        pub audit_problem: Option<String>,
        pub clients: Vec<ConnectedClient>,
        /// Every call is refused.
        pub paused: bool,
    }

    pub struct ConnectedClient {
        pub name: String,
        pub profile: String,
        pub workspace: Option<String>,
    }

    pub struct ConfigReport {
        pub files: Vec<String>,
        pub problems: Vec<Problem>,
        /// Things that load but probably do not do what was meant.
        pub warnings: Vec<Problem>,
    }

    pub struct Step {
        pub step: String,
        pub ok: bool,
        pub detail: String,
        pub fix: Option<Fix>,
    }

    /// What a command sends before its reply.
    #[serde(tag = "kind", rename_all = "kebab-case")]
    #[ts(rename = "ApiEvent")]
    pub enum Event {
        Changed { topics: Vec<Topic> },
        Step { step: Step },
        /// The command's call waits for this approval.
        Waiting { approval: String },
        Progress { done: u64, total: u64 },
        /// The model for searching by meaning is being made ready.
        Preparing { stage: super::ModelStage, done: u64, total: u64 },
        /// The page to sign in on. Whoever sent the command opens it.
        Browse { url: String },
        /// The next part of an export, or of an agent's reply.
        Text { text: String },
    }

    #[derive(Copy, Eq, Hash)]
    #[serde(rename_all = "kebab-case")]
    pub enum Topic {
        Status,
        Config,
        Servers,
        Logs,
        Secrets,
        Activity,
        Tokens,
        Approvals,
        Workspaces,
        Clients,
        /// Conversations, tasks, proposals and queued facts.
        Chat,
        Knowledge,
    }

    pub struct UndoToken(pub u64);
}

impl Topic {
    pub const ALL: [Self; 12] = [
        Self::Knowledge,
        Self::Chat,
        Self::Clients,
        Self::Status,
        Self::Config,
        Self::Servers,
        Self::Logs,
        Self::Secrets,
        Self::Activity,
        Self::Tokens,
        Self::Approvals,
        Self::Workspaces,
    ];
}
