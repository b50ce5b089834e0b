//! Resolves the paths in a call's arguments, as the caller's file system and the called tool see them.

use super::Caller;
use indexmap::IndexMap;
use postern_config::variables::Variables;
use postern_config::{is_network_path, real_path};
use postern_policy::groups::Sandbox;
use postern_policy::{PathResolver, Profile, is_key_file, normalize_path, server_of};
use postern_process::sandbox::places::{PROTECTED, list_credential_paths};
use std::path::{Path, PathBuf};

const MAX_PATH_BYTES: usize = 32 << 10;
/// Built-in groups that take a path literally, resolve it against the workspace, and refuse credential directories.
const CONFINED_GROUPS: [&str; 4] = ["fs", "search", "git", "skill"];

pub struct CallerPathResolver<'a> {
    caller: &'a Caller,
    profile_env: Option<&'a IndexMap<String, String>>,
    workspace: Option<&'a Path>,
    /// True for a tool of [`CONFINED_GROUPS`].
    is_confined: bool,
    /// True for the built-in shell in its sandbox, which already hides credential directories and Postern's home.
    is_sandboxed: bool,
}

impl<'a> CallerPathResolver<'a> {
    pub fn new(
        caller: &'a Caller,
        workspace: Option<&'a Path>,
        profile: Option<&'a Profile>,
        tool_id: &str,
    ) -> Self {
        Self {
            caller,
            profile_env: profile.map(|profile| &profile.spec.env),
            workspace,
            is_confined: CONFINED_GROUPS.contains(&server_of(tool_id)),
            is_sandboxed: tool_id == "shell.run"
                && profile.is_some_and(|profile| profile.spec.sandbox != Some(Sandbox::Off)),
        }
    }

    /// Expands a leading `~`. The result may still be relative.
    fn expand_home(&self, path: &str) -> Option<PathBuf> {
        match Path::new(path).strip_prefix("~") {
            Ok(rest) => Some(self.caller.get_home_directory()?.join(rest)),
            Err(_) => Some(path.into()),
        }
    }

    /// Applies what lenient servers and shells do: trims quotes, decodes a `file:` URL, and expands `$HOME`.
    fn expand_leniently(&self, path: &str) -> Option<PathBuf> {
        if self.is_confined {
            return self.expand_home(path);
        }
        let path = path.trim().trim_matches(['"', '\'']);
        if let Some(url_path) = url::Url::parse(path).ok().filter(|url| url.scheme() == "file") {
            let decode_path = |()| {
                PathBuf::from(&*percent_encoding::percent_decode_str(url_path.path()).decode_utf8_lossy())
            };
            return Some(url_path.to_file_path().unwrap_or_else(decode_path));
        }
        let (first_component, rest) = path.split_once(std::path::is_separator).unwrap_or((path, ""));
        if matches!(first_component, "$HOME" | "${HOME}" | "~")
            || (first_component.starts_with('~') && !rest.is_empty())
        {
            return Some(self.caller.get_home_directory()?.join(rest.trim_start_matches('/')));
        }
        Some(path.into())
    }

    fn get_base_directory(&self) -> &Path {
        self.workspace.or(self.caller.get_home_directory()).unwrap_or(Path::new("/"))
    }

    /// Returns `path` as a server that expands variables would read it, or `None` if a variable may have a value.
    /// An unset lowercase name, as in the route file `$id.tsx`, expands to nothing.
    fn remove_unset_variables(&self, path: &str) -> Option<String> {
        let mut pieces = path.split('$');
        let mut expanded = pieces.next()?.to_owned();
        for piece in pieces {
            let name_length =
                piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len());
            let (name, rest) = piece.split_at(name_length);
            let may_have_value = piece.starts_with(['{', '('])
                || (!name.is_empty() && !name.contains(|c: char| c.is_ascii_lowercase()))
                || self.caller.variable(name).is_some()
                || self.profile_env.is_some_and(|env| env.contains_key(name));
            if may_have_value {
                return None;
            }
            expanded += rest;
        }
        Some(expanded)
    }

    fn is_sensitive_location(&self, path: &Path) -> bool {
        let normalized = normalize_path(path);
        if normalized.as_os_str().len() > MAX_PATH_BYTES {
            return false;
        }
        let Some(resolved) =
            real_path(if path.as_os_str().len() > MAX_PATH_BYTES { &normalized } else { path })
        else {
            // `/proc/PID` exposes a process's environment and files. Any other unresolved path is ambiguous.
            let is_process = |name: &str| name.ends_with("self") || name.parse::<u32>().is_ok();
            return match normalized.strip_prefix("/proc") {
                Ok(rest) => rest.iter().next().is_some_and(|name| is_process(&name.to_string_lossy())),
                Err(_) => !normalized.starts_with("/dev/fd"),
            };
        };
        let is_in_sensitive_directory = |path: &Path| {
            // A workspace inside a client's own directory remains accessible.
            let holds_workspace = |directory: &Path| {
                self.workspace
                    .is_some_and(|workspace| workspace.starts_with(directory) && path.starts_with(workspace))
            };
            path.starts_with(self.caller.gateway.dependencies.home.path())
                || self
                    .caller
                    .get_credential_paths()
                    .iter()
                    .any(|directory| path.starts_with(directory) && !holds_workspace(directory))
        };
        (is_key_file(&resolved) && !resolved.is_dir())
            || is_in_sensitive_directory(&resolved)
            || (normalized != resolved && is_in_sensitive_directory(&normalized))
    }
}

impl PathResolver for CallerPathResolver<'_> {
    fn resolve_directory(&self, directory: &str) -> Option<PathBuf> {
        let get_variable = |name: &str| match self.caller.variable(name) {
            None if name == "HOME" => self.caller.get_home_directory().map(postern_store::path_to_string),
            value => value,
        };
        let variables =
            Variables::new(Vec::from_iter(self.profile_env), &get_variable, &|_| None, self.workspace);
        real_path(Path::new(&variables.expand(directory).ok()?))
    }

    fn resolve_argument(&self, path: &str) -> Option<Vec<PathBuf>> {
        if path.len() > MAX_PATH_BYTES || path.contains('\0') {
            return None;
        }
        if self.is_confined {
            return Some(vec![real_path(
                &self.workspace.unwrap_or(Path::new("")).join(self.expand_home(path)?),
            )?]);
        }
        // Many servers trim spaces and quotes. A relative path stays unresolved, because its base is unknown.
        if path.trim().trim_end_matches(['"', '\'']) != path {
            return None;
        }
        let mut locations = vec![real_path(&self.expand_home(path)?)?];
        if path.contains('$') {
            locations.push(real_path(&self.expand_home(&self.remove_unset_variables(path)?)?)?);
        }
        Some(locations)
    }

    fn resolve_likely_path(&self, path: &str) -> Option<PathBuf> {
        let path = self.get_base_directory().join(self.expand_leniently(path)?);
        if path.as_os_str().len() > MAX_PATH_BYTES {
            // Text of this length reaches a file only if a server normalizes it first.
            let normalized = normalize_path(&path);
            return if normalized.as_os_str().len() > MAX_PATH_BYTES {
                Some(normalized)
            } else {
                real_path(&normalized)
            };
        }
        real_path(&path)
    }

    fn exists(&self, path: &str) -> bool {
        self.resolve_likely_path(path)
            .is_some_and(|location| !is_network_path(&location) && location.exists())
    }

    fn uses_workspace_as_base(&self) -> bool {
        self.is_confined
    }

    fn is_sensitive(&self, path: &str) -> bool {
        let Some(path) = self.expand_leniently(path) else { return true };
        let location = self.get_base_directory().join(&path);
        if is_network_path(&location) {
            return is_key_file(&path);
        }
        if is_key_file(&path) && !location.is_dir() {
            return true;
        }
        if self.is_confined {
            return false;
        }
        if self.is_sandboxed {
            return real_path(&location).is_some_and(|target| is_key_file(&target) && !target.is_dir());
        }
        if self.is_sensitive_location(&location) {
            return true;
        }
        // A server that was given the home directory resolves `.ssh/config` there.
        let may_be_in_home = |home: &Path| {
            let location_in_home = normalize_path(&home.join(&path));
            let directories = self.caller.get_credential_paths().iter().map(PathBuf::as_path);
            directories
                .chain([self.caller.gateway.dependencies.home.path()])
                .any(|directory| location_in_home.starts_with(directory) && directory.exists())
        };
        let is_project_setting =
            path.iter().next().is_some_and(|name| PROTECTED.iter().any(|protected| name == *protected));
        path.is_relative()
            && !is_project_setting
            && self.caller.get_home_directory().is_some_and(may_be_in_home)
            && !location.exists()
    }
}

impl Caller {
    /// Returns the credential paths of the caller's home, and the targets of those that are symlinks.
    fn get_credential_paths(&self) -> &[PathBuf] {
        self.credential_paths.get_or_init(|| {
            let mut paths: Vec<PathBuf> =
                self.get_home_directory().into_iter().flat_map(list_credential_paths).collect();
            let targets: Vec<PathBuf> = paths
                .iter()
                .filter_map(|path| dunce::canonicalize(path).ok().filter(|target| target != path))
                .collect();
            paths.extend(targets);
            paths
        })
    }
}
