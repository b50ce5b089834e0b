//! Which project folder a caller is in.

use std::path::{Path, PathBuf};

pub fn config_path(root: &Path) -> PathBuf {
    root.join(".postern").join("config.toml")
}

/// The nearest folder, below the home folder, with a config or `.git`; else the caller's own.
/// A caller in `/` or the home folder has none. Both paths are real.
pub fn find(folder: &Path, home: Option<&Path>) -> Option<PathBuf> {
    let is_project = |path: &&Path| Some(*path) != home && path.parent().is_some();
    let is_marked = |path: &&Path| config_path(path).exists() || path.join(".git").exists();
    folder
        .ancestors()
        .take_while(is_project)
        .find(is_marked)
        .or(Some(folder).filter(is_project))
        .map(Path::to_owned)
}

/// The repository that lists `root` as one of its worktrees. A folder's own claim is not enough.
pub fn main_worktree(root: &Path) -> Option<PathBuf> {
    let follow = |file: PathBuf, prefix: &str| {
        let text = crate::read_text(&file).ok()?;
        dunce::canonicalize(file.parent()?.join(text.trim().strip_prefix(prefix)?)).ok()
    };
    let record = follow(root.join(".git"), "gitdir: ")?;
    let listed = follow(record.join("gitdir"), "")? == root.join(".git");
    let git = record.parent().filter(|parent| parent.ends_with(".git/worktrees"))?.parent()?;
    git.parent().filter(|_| listed).map(Path::to_owned)
}
