//! What the sandbox and the built-in tools both keep out of sight, and what they keep from being changed.

use std::path::{Path, PathBuf};

/// In the home folder.
const CREDENTIALS: &str = ".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .vault-token \
    .terraform.d .oci .password-store .pki .Xauthority .bash_history .zsh_history .cargo/credentials .cargo/credentials.toml .gem/credentials \
    .m2/settings.xml .cache/huggingface/token .mcp-auth .claude .claude.json .codex .gemini .cursor .codeium .cline .postern .mozilla .thunderbird \
    .var/app snap .config/gcloud .config/gh .config/glab-cli .config/op .config/rclone .config/doctl .config/git/credentials .config/google-chrome \
    .config/chromium .config/BraveSoftware .config/microsoft-edge .config/vivaldi .config/opera .config/mozilla .config/Claude .config/Code \
    .config/Cursor .config/zed .config/goose .config/opencode .config/devin .config/1Password .local/share/keyrings .local/share/kwalletd \
    .local/share/opencode Library/Keychains Library/Cookies Library/Safari Library/Containers Library/Application*Support/Google \
    Library/Application*Support/Firefox Library/Application*Support/BraveSoftware Library/Application*Support/Microsoft*Edge \
    Library/Application*Support/Claude Library/Application*Support/Code Library/Application*Support/Cursor";

/// In a project. What is written there would later run outside the sandbox, or change what is allowed.
pub const PROTECTED: [&str; 13] = [
    ".postern",
    ".agents",
    ".mcp.json",
    ".claude",
    ".cursor",
    ".vscode",
    ".codex",
    ".gemini",
    ".zed",
    ".devin",
    ".opencode",
    "opencode.json",
    "opencode.jsonc",
];
/// The same, in a `.git` folder.
pub const PROTECTED_IN_GIT: [&str; 7] =
    ["hooks", "info", "config", "config.worktree", "commondir", "modules", "worktrees"];

/// Returns the paths below `home` that are known to hold credentials, whether or not they exist.
pub fn list_credential_paths(home: &Path) -> impl Iterator<Item = PathBuf> {
    CREDENTIALS.split(' ').map(|name| home.join(name.replace('*', " ")))
}

pub struct Places {
    pub home: PathBuf,
    /// Postern's home, and its socket's folder.
    pub own: Vec<PathBuf>,
    /// The sockets of the user's session, such as the keyring's bus.
    pub session: Vec<PathBuf>,
}

impl Places {
    /// Real paths, so that a link to a dotfiles folder hides what it points to.
    pub fn credentials(&self) -> impl Iterator<Item = PathBuf> {
        list_credential_paths(&self.home)
            .chain(self.session.iter().cloned())
            .filter(|path| path.exists())
            .filter_map(|path| path.canonicalize().ok())
    }

    pub fn is_own(&self, path: &Path) -> bool {
        self.own.iter().any(|own| path.starts_with(own))
    }

    /// Whether a change to this real path, which is inside `root`, could take effect outside.
    pub fn is_protected(&self, root: &Path, path: &Path) -> bool {
        // Most disks on macOS and Windows ignore case, and Windows ignores final dots and a `:stream`.
        let is_listed = |name: &std::ffi::OsStr| {
            let name = name.to_string_lossy().to_lowercase();
            let name = name.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']);
            name == ".git" || PROTECTED.contains(&name)
        };
        let is_setting = self.home.starts_with(root)
            && path.strip_prefix(&self.home).is_ok_and(|rest| is_user_setting(&rest.to_string_lossy()));
        let mut linked = PROTECTED
            .iter()
            .chain(&[".git/hooks", ".git/config"])
            .map(|name| root.join(name))
            .filter(|link| link.is_symlink());
        is_setting
            || path.strip_prefix(root).is_ok_and(|rest| rest.iter().any(is_listed))
            || linked.any(|link| link_end(&link).is_some_and(|real| path.starts_with(real)))
    }
}

/// Where a link leads, whether or not that exists.
pub fn link_end(link: &Path) -> Option<PathBuf> {
    link.canonicalize().ok().or_else(|| {
        let target = link.parent()?.join(link.read_link().ok()?);
        let existing = target.ancestors().find(|part| part.exists())?;
        Some(existing.canonicalize().ok()?.join(target.strip_prefix(existing).ok()?))
    })
}

/// For a path below the home folder, when all of that is granted.
pub fn is_user_setting(rest: &str) -> bool {
    [".", "Library", "AppData"].iter().any(|start| rest.starts_with(start))
}

/// The `.git` folder that a commit in this folder writes to, if there is one, and a worktree's own part of it.
pub fn git_folders(workspace: &Path) -> Option<(PathBuf, Option<PathBuf>)> {
    let link = workspace.join(".git");
    if link.is_dir() {
        return Some((link.canonicalize().ok()?, None));
    }
    let follow = |file: &Path, prefix: &str| {
        file.parent()?
            .join(std::fs::read_to_string(file).ok()?.trim().strip_prefix(prefix)?)
            .canonicalize()
            .ok()
    };
    let own =
        follow(&link, "gitdir: ").filter(|own| follow(&own.join("gitdir"), "").as_ref() == Some(&link))?;
    Some((own.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?.to_owned(), Some(own)))
}
