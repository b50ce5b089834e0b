//! The small environment that every local server gets.

use crate::Env;
use std::path::PathBuf;

/// They change what a server reaches, so callers that differ in them do not share one.
const ROUTING: [&str; 20] = [
    "HOME",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "SYSTEMROOT",
    "SYSTEMDRIVE",
    "WINDIR",
    "COMSPEC",
    "PATHEXT",
];
const COSMETIC: [&str; 15] = [
    "USER",
    "USERNAME",
    "LOGNAME",
    "SHELL",
    "LANG",
    "LANGUAGE",
    "TZ",
    "TMPDIR",
    "TEMP",
    "TMP",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "PROCESSOR_ARCHITECTURE",
];
/// An AppImage points these into itself, which breaks any other Python or library.
const BUNDLED: [&str; 4] = ["LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PERLLIB"];

fn among(names: &[&str], name: &str) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub fn is_cosmetic(name: &str) -> bool {
    among(&COSMETIC, name) || name.starts_with("LC_")
}

/// The user's whole environment: the caller's over the login shell's, but the login shell's `PATH` first.
pub fn combined(login: &Env, caller: &Env) -> Env {
    let is_path = |name: &str| name == "PATH" || (cfg!(windows) && name.eq_ignore_ascii_case("PATH"));
    let in_bundle = |name: &str| caller.contains_key("APPIMAGE") && among(&BUNDLED, name);
    let mut all = login.clone();
    all.extend(
        caller.iter().filter(|(name, _)| !in_bundle(name)).map(|(name, value)| (name.clone(), value.clone())),
    );
    all.retain(|name, _| !is_path(name));
    let paths = login.iter().chain(caller).filter(|(name, _)| is_path(name));
    all.insert("PATH".into(), join_path(paths.flat_map(|(_, path)| std::env::split_paths(path))));
    all
}

pub fn base(combined: &Env) -> Env {
    let kept = |name: &str| name == "PATH" || among(&ROUTING, name) || is_cosmetic(name);
    combined
        .iter()
        .filter(|(name, _)| kept(name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

/// Drops repeats, and relative folders, which would mean whatever folder the server runs in.
pub(crate) fn join_path(folders: impl Iterator<Item = PathBuf>) -> String {
    let mut unique = Vec::new();
    for folder in folders.filter(|folder| folder.is_absolute()) {
        if !unique.contains(&folder) {
            unique.push(folder);
        }
    }
    std::env::join_paths(unique).unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn env(pairs: &[(&str, &str)]) -> Env {
        pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
    }

    #[test]
    fn the_base_has_no_tokens_and_the_login_path_first() {
        let login = env(&[("PATH", "/nvm:/usr/bin"), ("LANG", "de"), ("GITHUB_TOKEN", "x")]);
        let caller = env(&[("PATH", ".:/usr/bin:/venv"), ("LANG", "fr"), ("https_proxy", "p")]);
        let expected = env(&[("PATH", "/nvm:/usr/bin:/venv"), ("LANG", "fr"), ("https_proxy", "p")]);
        assert_eq!(base(&combined(&login, &caller)), expected);
    }
}
