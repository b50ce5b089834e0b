//! What waits for the user's review: changed tools, and workspaces' configs.

use super::Problem;

data! {
    pub struct DiffLine {
        pub kind: DiffKind,
        pub text: String,
    }

    #[derive(Copy)]
    #[serde(rename_all = "kebab-case")]
    pub enum DiffKind {
        Same,
        Added,
        Removed,
        /// Stands for unchanged lines that are left out.
        Gap,
        /// Names the commit or the file that the next lines are of.
        Heading,
    }

    pub struct ToolChange {
        pub id: String,
        pub kind: ChangeKind,
        pub diff: Vec<DiffLine>,
        /// Names the definition that is shown, so that accepting it accepts no later one.
        pub digest: String,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum ChangeKind {
        /// Hidden until it is reviewed.
        New,
        /// Its schema or annotations changed, so it asks until it is reviewed.
        Changed,
        /// Callers keep the old wording until it is reviewed.
        Reworded,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum TrustState {
        Trusted,
        Untrusted,
        /// The copy that was trusted stays in force.
        Changed,
    }

    pub struct WorkspaceSummary {
        pub root: String,
        pub state: TrustState,
        pub archived: bool,
        pub has_config: bool,
    }

    /// What trusting the workspace's config, as it now is, would put in force.
    pub struct TrustReport {
        #[serde(flatten)]
        pub workspace: WorkspaceSummary,
        pub file: String,
        /// Names the config that is shown, so that trusting it trusts no later one.
        pub digest: String,
        pub servers: Vec<TrustServer>,
        /// The hosts that it grants.
        pub hosts: Vec<String>,
        /// The stored secrets that it would get.
        pub secrets: Vec<String>,
        /// What its profiles set, one line each.
        pub permissions: Vec<String>,
        /// Against the trusted copy; for an untrusted workspace, the whole file as added.
        pub diff: Vec<DiffLine>,
        /// The pinned notes that are new or changed since they were reviewed, each under a heading.
        pub notes_diff: Vec<DiffLine>,
        pub problems: Vec<Problem>,
    }

    pub struct TrustServer {
        pub name: String,
        pub remote: bool,
        /// The exact command line or URL.
        pub target: String,
        /// Its other keys, as written: variables, headers, folder.
        pub details: Vec<String>,
        pub replaces_user: bool,
        /// What the user's own profiles already say about a server of this name.
        pub inherits: Vec<String>,
    }
}
