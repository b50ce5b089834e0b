//! The file system interface of the policy, and the path checks that need no I/O.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

const KEY_FILE_EXTENSIONS: [&str; 15] = [
    "pem",
    "key",
    "p8",
    "p12",
    "pfx",
    "ppk",
    "jks",
    "keystore",
    "kdbx",
    "tfstate",
    "netrc",
    "npmrc",
    "pypirc",
    "pgpass",
    "git-credentials",
];
const KEY_FILE_NAMES: [&str; 3] = ["credentials", "credentials.json", ".dev.vars"];
const SSH_KEY_PREFIXES: [&str; 4] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const TEMPLATE_EXTENSIONS: [&str; 4] = ["example", "sample", "template", "dist"];

/// Resolves `~`, `..` and symlinks for one caller and one tool. `None` means that the location is unknown.
pub trait PathResolver {
    /// Resolves the directory of an `inside` condition, which may contain variables.
    fn resolve_directory(&self, directory: &str) -> Option<PathBuf>;

    /// Returns every location that the tool could take `path` to mean. The list is never empty.
    fn resolve_argument(&self, path: &str) -> Option<Vec<PathBuf>>;

    /// Returns the most likely location of `path`. A relative path is resolved against the workspace.
    fn resolve_likely_path(&self, path: &str) -> Option<PathBuf>;

    /// True if the most likely location of `path` exists.
    fn exists(&self, path: &str) -> bool;

    /// True if the tool is known to resolve relative paths against the workspace.
    fn uses_workspace_as_base(&self) -> bool;

    /// True if `path` may lead to a key file, a credential directory or Postern's home.
    fn is_sensitive(&self, path: &str) -> bool;
}

/// True if the file name of `path` is one that conventionally holds credentials.
pub fn is_key_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_env_file = (name.starts_with(".env.") || matches!(extension, "env" | "envrc"))
        && !TEMPLATE_EXTENSIONS.contains(&extension);
    let is_ssh_key = SSH_KEY_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && extension != "pub";
    is_env_file || is_ssh_key || KEY_FILE_EXTENSIONS.contains(&extension) || KEY_FILE_NAMES.contains(&&*name)
}

/// Removes `.`, `..` and repeated separators without following symlinks.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = normalized.pop(),
            _ => normalized.push(component),
        }
    }
    normalized
}

/// Converts `path` to text with `/` as its separator on every platform.
pub(crate) fn path_to_slash_string(path: &Path) -> Cow<'_, str> {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/").into() } else { text }
}
