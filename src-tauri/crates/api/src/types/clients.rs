//! Other tools: importing from them, connecting them, and the catalog.

use super::{DiffLine, FormField, ImportProblem, Level, ServerOptions, ServerPreview};
use indexmap::IndexMap;

data! {
    #[serde(tag = "kind", rename_all = "kebab-case")]
    pub enum ImportSource {
        /// Every client on this machine, and their files in the sender's workspace.
        Clients,
        /// `path` is where it was read from, which tells whether it is a project's.
        Text { text: String, path: Option<String> },
        File { path: String },
    }

    pub struct ImportReport {
        /// The servers as they were read, secrets and all. Only a dry run outside the window gets them.
        #[ts(skip)]
        pub read: Vec<serde_json::Value>,
        pub items: Vec<ImportItem>,
        pub problems: Vec<ImportProblem>,
        /// The profile that gets the levels.
        pub profile: String,
    }

    pub struct ImportItem {
        /// Its name in Postern.
        pub name: String,
        pub was_named: String,
        /// Names what is shown, so that importing it imports nothing that took its place.
        pub digest: String,
        /// The clients that have it.
        pub sources: Vec<String>,
        pub remote: bool,
        pub preview: ServerPreview,
        pub options: ServerOptions,
        /// What the client had denied or approved, by the id of the server or a tool.
        pub levels: IndexMap<String, Level>,
        /// Postern has it already, so only its denies are carried over.
        pub exists: bool,
        /// It is from a project's own file, which someone else may have written.
        pub in_project_file: bool,
    }

    pub struct ClientSummary {
        pub name: String,
        pub title: String,
        pub installed: bool,
        /// Its file has Postern's entry now.
        pub connected: bool,
        /// It has a connection to the service now.
        pub running: bool,
        pub profile: Option<String>,
        pub files: Vec<String>,
        /// The servers that it still reaches directly.
        pub ungated: Vec<UngatedServer>,
        /// The servers that its profile lets it reach through Postern.
        pub reaches: Vec<String>,
        pub last_call: Option<i64>,
        pub can_pre_approve: bool,
        /// What the user must do for a change to take effect.
        pub advice: String,
        pub problem: Option<String>,
    }

    pub struct UngatedServer {
        pub name: String,
        pub file: String,
        /// Postern has the same server.
        pub imported: bool,
    }

    pub struct FileChange {
        pub file: String,
        /// With secrets hidden.
        pub diff: Vec<DiffLine>,
        /// What cannot be put back.
        pub problem: Option<String>,
    }

    pub struct CatalogPage {
        /// Built-in ones first.
        pub entries: Vec<CatalogEntry>,
        pub url: String,
        /// When the registry was last fetched whole.
        pub synced: Option<i64>,
        /// How many of its entries are here.
        pub size: u32,
    }

    pub struct CatalogEntry {
        pub name: String,
        pub title: String,
        pub description: String,
        pub version: String,
        pub link: Option<String>,
        /// The ways to run it. Empty if Postern knows none.
        pub ways: Vec<String>,
        pub built_in: bool,
        pub deprecated: bool,
    }

    #[serde(tag = "kind", rename_all = "kebab-case")]
    pub enum FormSource {
        /// `way` is an index into the entry's `ways`.
        Catalog { name: String, way: usize },
        /// An `.mcpb` file.
        Bundle { path: String },
    }

    pub struct ServerForm {
        pub title: String,
        pub description: String,
        pub version: String,
        /// What must be installed for it to run.
        pub needs: Vec<String>,
        /// The command line or URL, with only the defaults filled in.
        pub target: String,
        pub fields: Vec<FormField>,
    }
}
