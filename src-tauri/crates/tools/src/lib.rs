//! The built-in tools. The gate has judged a call before it gets here; these keep it inside its folders and hosts.

mod command;
mod files;
mod fs;
mod git;
mod git_diff;
pub mod markdown;
pub mod publish;
mod search;
mod shell;
mod skill;
mod tool;
mod web;

pub use git::remote as git_remote;
pub use skill::{all as skills, user_skills};
pub use tool::{Group, Nothing, Outcome, Tool};

use postern_mcp::upstream::Progress;
use postern_policy::PathFilter;
use postern_policy::groups::Sandbox;
use postern_process::sandbox::{Grants, Sandboxes};
use postern_process::{Env, Spawner};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// How much text one result holds. Claude Code cuts a result at 25,000 tokens.
const MAX_OUTPUT_BYTES: usize = 48 << 10;

/// A cut moves back by at most this many bytes to avoid splitting a word.
const MAX_CUT_ADJUSTMENT_BYTES: usize = 256;

/// Takes a tool's id and the real path that its call names. See [`PathFilter::new`].
pub type PathFilterFactory = Box<dyn Fn(&str, Option<&Path>) -> PathFilter + Send + Sync>;

/// What one caller's built-ins may reach.
pub struct Reach {
    /// Its `writable` are the workspace and the profile's `folders`.
    pub grants: Grants,
    /// Like that of its `network`, for the `web` tools.
    pub web_blocked: Arc<dyn Fn(String) + Send + Sync>,
    pub create_path_filter: PathFilterFactory,
    pub trusted: bool,
    pub sandbox: Sandbox,
    /// What its commands get.
    pub env: Env,
    /// Has the user's proxies and certificates.
    pub user_env: Env,
    pub postern_home: PathBuf,
    pub sandboxes: Arc<Sandboxes>,
    pub spawner: Spawner,
    pub cache: Cache,
}

#[derive(Default)]
pub struct Cache {
    client: OnceLock<Result<reqwest::Client, String>>,
    credentials: OnceLock<Vec<PathBuf>>,
}

pub struct Call {
    pub reach: Arc<Reach>,
    pub progress: Progress,
}

impl Reach {
    fn workspace(&self) -> Result<&Path, String> {
        self.grants.workspace.as_deref().ok_or_else(|| "this needs a workspace, and the client was not started in a project's folder; it can name one with `postern stdio --workspace DIR`".into())
    }
}

pub fn groups() -> Vec<Group<Call>> {
    vec![fs::group(), search::group(), shell::group(), git::group(), web::group(), skill::group()]
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())?
}

/// Returns where to cut `text` to at most `max_bytes`. It avoids splitting a word, because a secret is masked only
/// if it is whole.
pub fn find_cut_index(text: &str, max_bytes: usize) -> usize {
    let index = text.floor_char_boundary(max_bytes);
    if index == text.len() {
        return index;
    }
    let mut preceding_bytes = text.as_bytes()[..index].iter().rev().take(MAX_CUT_ADJUSTMENT_BYTES);
    index - preceding_bytes.position(|byte| byte.is_ascii_whitespace() || b"\"',".contains(byte)).unwrap_or(0)
}

/// The part of a long text from the character `offset`, with how to get the rest.
fn page(text: &str, offset: usize) -> String {
    let rest = &text[text.char_indices().nth(offset).map_or(text.len(), |(at, _)| at)..];
    let (shown, left) = rest.split_at(find_cut_index(rest, MAX_OUTPUT_BYTES));
    match left.len() {
        0 => shown.to_owned(),
        more => format!(
            "{shown}\n\n[Cut here; {more} more bytes. Call again with offset = {}.]",
            offset + shown.chars().count()
        ),
    }
}
