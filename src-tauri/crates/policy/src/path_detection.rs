//! Finds the file path that a string argument or a shell word may name.

use crate::argument_kind::has_suffix;
use crate::{ArgumentKind, is_key_file};

/// Arguments with such a name hold text, in which `.env` or `*.pem` does not name a file to open.
const TEXT_SUFFIXES: [&str; 23] = [
    "body",
    "comment",
    "content",
    "description",
    "exclude",
    "expression",
    "filter",
    "glob",
    "ignore",
    "jsonpath",
    "message",
    "new",
    "observation",
    "old",
    "pattern",
    "prompt",
    "query",
    "regex",
    "search",
    "selector",
    "string",
    "text",
    "title",
];
const REVISION_SUFFIXES: [&str; 3] = ["revision", "rev", "ref"];
/// Key files whose names are unlikely to be anything else. `.env.*` is one too.
pub(crate) const DISTINCTIVE_KEY_FILES: [&str; 9] =
    [".env", ".env.local", ".envrc", ".netrc", ".npmrc", "id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct PathCandidate {
    pub path: String,
    /// True for text such as `process.env` or `.data.key`, which counts as a path only if that file exists.
    pub requires_existence: bool,
}

impl PathCandidate {
    /// For text that nothing but its shape marks as a path.
    pub fn from_word(word: &str) -> Option<Self> {
        if is_url(word) {
            return None;
        }
        let is_distinctive = word.starts_with(".env.") || DISTINCTIVE_KEY_FILES.contains(&word);
        let has_path_syntax =
            is_rooted(word) || (word.contains(['/', '\\']) && !word.contains(char::is_whitespace));
        let requires_existence = !is_distinctive && !has_path_syntax;
        let is_candidate = !requires_existence || word.starts_with('.') || is_key_file(word.as_ref());
        is_candidate.then(|| Self { path: word.to_owned(), requires_existence })
    }

    fn from_path(path: &str) -> Self {
        Self { path: path.to_owned(), requires_existence: false }
    }
}

/// `name` is the key of the argument whose value is `text`, and `kind` is inferred from `name`.
pub(crate) fn detect_paths(name: &str, kind: ArgumentKind, text: &str, candidates: &mut Vec<PathCandidate>) {
    let text = text.trim().trim_matches(['"', '\'']);
    let text = text.strip_prefix("view-source:").unwrap_or(text);
    let is_single_word = || !text.contains(char::is_whitespace);
    if name == "q" || has_suffix(name, &TEXT_SUFFIXES) {
        if is_rooted(text) && is_single_word() {
            candidates.push(PathCandidate::from_path(text));
        }
    } else if is_rooted(text) || kind == ArgumentKind::Path {
        if !text.is_empty() && !is_url(text) {
            candidates.push(PathCandidate::from_path(text));
        }
    } else if has_suffix(name, &REVISION_SUFFIXES) {
        // Git names a file as `HEAD:path` or `:0:path`, and the path may itself contain a colon.
        let splits = [text.split_once(':'), text.rsplit_once(':')];
        candidates.extend(splits.into_iter().flatten().map(|(_, path)| PathCandidate::from_path(path)));
    } else if is_single_word() {
        let option_value =
            text.strip_prefix("--").and_then(|option| option.split_once('=')).map(|(_, value)| value);
        candidates.extend(PathCandidate::from_word(option_value.unwrap_or(text)));
    }
}

/// False for `a://../.env`, which a server may normalize to a relative path.
pub(crate) fn is_url(text: &str) -> bool {
    !is_rooted(text) && text.contains("://") && !text.contains("..")
}

fn is_rooted(text: &str) -> bool {
    let is_file_url = text.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:"));
    is_file_url
        || ["/", "~/", "~\\", "./", "../", "$HOME/", "${HOME}/"].iter().any(|prefix| text.starts_with(prefix))
        || matches!(text.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}
