//! Every command and option, as users type them.

use clap::{Args, Parser, Subcommand, ValueEnum};

/// The one door between your AI agents and their MCP tools.
#[derive(Parser)]
#[command(name = "postern", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The project folder [default: found from the current folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub workspace: Option<String>,
    /// The permission profile [default: default, or an agent's own]
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// Print data as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Add, inspect and call MCP servers
    #[command(subcommand)]
    Mcp(Mcp),
    /// The MCP endpoint that clients start
    Stdio {
        /// List only once every server is up, or fail (for CI)
        #[arg(long)]
        wait: bool,
    },
    /// Connect AI clients to Postern
    #[command(subcommand)]
    Clients(Clients),
    /// Find tools
    #[command(subcommand)]
    Tools(Tools),
    /// Send an agent one message, and print its reply
    Run(Run),
    /// List the agents that Postern can run
    Agents,
    /// Find and read past chats
    #[command(subcommand)]
    Conversations(Conversations),
    /// Keep a workspace's to-do list for its agents; alone, it lists the tasks
    Tasks {
        #[command(subcommand)]
        command: Option<Tasks>,
    },
    /// See a workspace's notes, and the facts that agents found; alone, it lists the notes
    Notes {
        #[command(subcommand)]
        command: Option<Notes>,
    },
    /// Apply or reject what agents have proposed; alone, it lists them
    Proposals {
        #[command(subcommand)]
        command: Option<Proposals>,
    },
    /// See what a profile decides
    #[command(subcommand)]
    Policy(Policy),
    /// Answer calls that ask; alone, it waits for them
    Approvals {
        #[command(subcommand)]
        command: Option<Approvals>,
    },
    /// Review this workspace's config, and trust it
    Trust {
        #[command(subcommand)]
        command: Option<Trust>,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Refuse every call until `resume`
    Pause,
    /// Let calls through again
    Resume,
    /// See the calls that were made
    #[command(subcommand)]
    Audit(Audit),
    /// Keep the values that `${secret:NAME}` refers to
    #[command(subcommand)]
    Secrets(Secrets),
    /// Give clients access over HTTP
    #[command(subcommand)]
    Token(Token),
    /// Check the config
    #[command(subcommand)]
    Config(Config),
    /// Check what Postern needs of this machine
    Doctor,
    /// Print the service's log
    Logs {
        /// Keep printing new lines until interrupted
        #[arg(short, long)]
        follow: bool,
    },
    /// Say whether the service runs
    Status,
    /// Start the service in the background
    Start,
    /// Stop the service and its servers
    Stop,
    /// Stop the service, and start it again
    Restart,
    /// Run the service in the foreground
    Serve {
        #[arg(long, hide = true)]
        detach: bool,
        #[arg(long, hide = true)]
        detached: bool,
    },
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    #[command(hide = true)]
    ManPages { folder: std::path::PathBuf },
    #[command(name = postern_secrets::keyring::SUBCOMMAND, hide = true)]
    Keyring,
}

#[derive(Subcommand)]
pub enum Mcp {
    /// List the servers and their state
    List {
        /// Connect to each one first
        #[arg(long)]
        check: bool,
    },
    /// Add a server; without a command or URL, a wizard asks
    Add(Box<Add>),
    /// Add the servers of another tool's config, a snippet, a link or a bundle
    Import {
        /// A file, or - for standard input [default: every client on this machine]
        file: Option<String>,
        /// Show what would be imported, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Search the public catalog of servers
    Search {
        words: Vec<String>,
        #[arg(long, default_value_t = 20)]
        limit: u32,
    },
    /// Remove a server, with its allows, its sign-in and the secrets that only it uses
    Remove { name: String },
    /// Switch a server on
    Enable { name: String },
    /// Switch a server off, and keep its entry
    Disable { name: String },
    /// Connect to a server and list its tools
    Tools { name: String },
    /// Make one call, subject to the profile
    Call(CallInput),
    /// List prompts, of one server or of all
    Prompts { name: Option<String> },
    /// List resources, of one server or of all
    Resources { name: Option<String> },
    /// Read a resource, subject to the profile
    Read { server: String, uri: String },
    /// Sign in to a server through the browser; `auth list` shows every sign-in
    Auth { name: Option<String> },
    /// Sign in to a server through the browser
    Login { name: Option<String> },
    /// Delete a server's tokens, and have them revoked
    Logout { name: String },
    /// Test a server's connection step by step
    Debug { name: String },
    /// Show a server's new and changed tools
    Review {
        name: String,
        /// Pin them as they now are
        #[arg(long)]
        accept: bool,
    },
    /// Print a server's last lines
    Logs { name: String },
}

#[derive(Args)]
pub struct Add {
    pub name: Option<String>,
    /// Whose config gets the entry
    #[arg(long, value_enum)]
    pub scope: Option<Scope>,
    /// A variable for a local server
    #[arg(long, short, value_name = "K=V", value_parser = variable, conflicts_with = "url")]
    pub env: Vec<(String, String)>,
    /// The address of a remote server
    #[arg(long, requires = "name", conflicts_with = "command")]
    pub url: Option<String>,
    /// A header for a remote server
    #[arg(long, short = 'H', value_name = "K=V", requires = "url")]
    pub header: Vec<String>,
    /// The server needs a sign-in
    #[arg(long, requires = "url")]
    pub oauth: bool,
    /// A client that you registered with its provider
    #[arg(long, value_name = "ID", requires = "url")]
    pub client_id: Option<String>,
    /// That client's secret, which goes to the secret store; - reads it from a prompt or standard input
    #[arg(long, value_name = "SECRET", requires = "client_id")]
    pub client_secret: Option<String>,
    /// The command that starts a local server
    #[arg(last = true, value_name = "CMD", requires = "name")]
    pub command: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Scope {
    User,
    Workspace,
}

#[derive(Args)]
pub struct CallInput {
    /// Such as mcp.github.search_issues
    pub id: String,
    /// A JSON object, or - to read one from standard input
    #[arg(value_name = "ARGS", default_value = "{}")]
    pub arguments: String,
}

#[derive(Subcommand)]
pub enum Clients {
    /// List the clients that Postern knows, and which are connected
    List,
    /// Add Postern to a client's config, with the profile that --profile names
    Connect {
        name: String,
        /// Take the servers that Postern has out of the client's config
        #[arg(long)]
        remove_imported: bool,
        /// Tell the client not to ask about Postern's tools
        #[arg(long)]
        pre_approve: bool,
        /// Show the change, and make none
        #[arg(long)]
        dry_run: bool,
    },
    /// Undo what `connect` did
    Disconnect {
        name: String,
        /// Show the change, and make none
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Subcommand)]
pub enum Tools {
    /// Print what tools.search would find: among the deferred tools, or among all if none is deferred
    Search {
        #[arg(required = true)]
        words: Vec<String>,
        #[arg(long, default_value_t = 5)]
        limit: u32,
        /// Search the listed tools too
        #[arg(long)]
        all: bool,
    },
}

#[derive(Args)]
pub struct Run {
    /// The message, a command such as /mcp.github.review 42, or - to read it from standard input
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: String,
    /// The agent [default: the one named default, or the only one]
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// Go on in this conversation
    #[arg(long, value_name = "ID")]
    pub conversation: Option<u64>,
}

#[derive(Subcommand)]
pub enum Conversations {
    /// List conversations, newest first; with words, those that have them
    List {
        words: Vec<String>,
        #[arg(long, default_value_t = 50)]
        limit: u32,
    },
    /// Print a conversation
    Show { id: u64 },
    /// Remove a conversation; its calls stay in the audit
    Remove { id: u64 },
}

#[derive(Subcommand)]
pub enum Tasks {
    /// List tasks, newest first; with words, those that have them
    List { words: Vec<String> },
    /// Add a task; --profile takes the place of its agent's
    Add {
        title: String,
        #[command(flatten)]
        fields: TaskFields,
    },
    /// Change a task; what is left out stays, and an empty value clears it
    Edit {
        id: u64,
        #[arg(long)]
        title: Option<String>,
        #[command(flatten)]
        fields: TaskFields,
    },
    /// Print a task with its comments
    Show { id: u64 },
    /// Hand a task to its agent, and print the reply
    Run { id: u64 },
    /// Add a comment; if the task waits for an answer, its agent goes on
    Comment {
        id: u64,
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Mark a task done; one that repeats no longer runs
    Done { id: u64 },
    /// Mark a task open again
    Reopen { id: u64 },
    /// Remove a task and its comments
    Remove { id: u64 },
}

#[derive(Args)]
pub struct TaskFields {
    /// What is to be done, or - to read it from standard input
    #[arg(long, allow_hyphen_values = true)]
    pub text: Option<String>,
    /// The agent [default: the one named default, or the only one]
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// When it repeats, in your time zone, such as "0 9 * * MON-FRI"
    #[arg(long, value_name = "CRON")]
    pub schedule: Option<String>,
}

#[derive(Subcommand)]
pub enum Notes {
    /// List the notes; with words, those that they find
    List { words: Vec<String> },
    /// List the facts that runs have queued
    Facts,
    /// Make a note of a queued fact
    Keep { fact: u64 },
    /// Take a fact out of the queue
    Dismiss { fact: u64 },
}

#[derive(Subcommand)]
pub enum Proposals {
    /// List the pending ones
    List,
    /// Print one as a diff
    Show { id: String },
    /// Apply one, and those that it needs
    Apply { id: String },
    /// Reject one
    Reject { id: String },
}

#[derive(Subcommand)]
pub enum Policy {
    /// Print the decision for a call, without making it
    Check(CallInput),
    /// Decide past calls again: under the profiles in a TOML file, or those of an export under yours
    Replay { file: String },
}

#[derive(Subcommand)]
pub enum Approvals {
    /// List the calls that wait
    List {
        /// List those that nobody answered instead
        #[arg(long)]
        missed: bool,
    },
    /// Print one in full, with the diff of an edit or a push
    Show { id: String },
    /// Allow a waiting call, or one retry of a missed one
    Allow {
        id: String,
        /// For an hour, also allow this client's calls to this tool that have no other cause
        #[arg(long)]
        hour: bool,
    },
    /// Deny a call
    Deny {
        id: String,
        /// A word to the agent
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
    },
    /// List the answers that still stand, such as those for an hour
    Grants,
    /// Take back one of those
    Revoke { id: String },
}

#[derive(Subcommand)]
pub enum Trust {
    /// Say whether this workspace is trusted, and what its config would do
    Status,
    /// List the trusted and archived workspaces
    List,
    /// Take trust back, and stop the workspace's servers
    Revoke { folder: Option<String> },
    /// Refuse every call from a workspace
    Archive { folder: Option<String> },
    /// Let its calls through again
    Unarchive { folder: Option<String> },
}

#[derive(Args)]
pub struct Filter {
    /// Only this server's calls
    #[arg(long, value_name = "NAME")]
    pub server: Option<String>,
    /// Only this tool's calls
    #[arg(long, value_name = "ID")]
    pub tool: Option<String>,
    /// Only this client's calls
    #[arg(long, value_name = "NAME")]
    pub client: Option<String>,
    /// Only the calls of this run of an agent
    #[arg(long, value_name = "ID")]
    pub run: Option<u64>,
    /// Only calls with these words in their tool, arguments or result
    #[arg(long, value_name = "WORDS")]
    pub search: Option<String>,
    /// Only calls that were refused
    #[arg(long)]
    pub refused: bool,
}

#[derive(Subcommand)]
pub enum Audit {
    /// List calls, newest first
    List {
        #[arg(long, default_value_t = 50)]
        limit: u32,
        #[command(flatten)]
        filter: Filter,
    },
    /// Print every call, oldest first
    Export {
        #[arg(long, default_value = "jsonl", value_parser = ["jsonl", "csv"])]
        format: String,
        #[command(flatten)]
        filter: Filter,
    },
}

#[derive(Subcommand)]
pub enum Secrets {
    /// Store a value, from a prompt or from standard input
    Set { name: String },
    /// List the names, and who uses each
    List,
    /// Remove a value
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum Token {
    /// Make a token for this profile and workspace; it is shown once
    Create {
        name: String,
        /// The token lists and never calls
        #[arg(long)]
        discovery: bool,
    },
    /// List the tokens
    List,
    /// End a token and its sessions
    Revoke { name: String },
}

#[derive(Subcommand)]
pub enum Config {
    /// Report each problem, with its file and line
    Check,
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write it as NAME=value")
}
