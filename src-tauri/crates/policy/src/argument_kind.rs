//! Infers what an argument holds from its name.

use crate::{Destination, sql};
use std::path::Path;

const URL_SUFFIXES: [&str; 4] = ["url", "uri", "link", "endpoint"];
const PATH_SUFFIXES: [&str; 10] =
    ["path", "file", "filename", "file_name", "dir", "directory", "folder", "cwd", "source", "destination"];
const SHELL_SUFFIXES: [&str; 2] = ["command", "cmd"];
const SQL_SUFFIXES: [&str; 2] = ["sql", "statement"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArgumentKind {
    Url,
    Path,
    Shell,
    Sql,
    Other,
}

impl ArgumentKind {
    pub fn from_name(name: &str) -> Self {
        if has_suffix(name, &URL_SUFFIXES) {
            Self::Url
        } else if has_suffix(name, &PATH_SUFFIXES) {
            Self::Path
        } else if has_suffix(name, &SHELL_SUFFIXES) {
            Self::Shell
        } else if has_suffix(name, &SQL_SUFFIXES) {
            Self::Sql
        } else {
            Self::Other
        }
    }

    /// Like [`Self::from_name`], but a URL or a path must also look like one.
    pub fn from_value(name: &str, text: &str) -> Self {
        let is_single_word = !text.contains(char::is_whitespace);
        let is_rooted = Path::new(text).has_root() || text.starts_with("~/");
        match Self::from_name(name) {
            kind @ (Self::Shell | Self::Sql) => kind,
            _ if is_single_word && Destination::parse(text).is_some() => Self::Url,
            kind if (is_single_word || kind == Self::Path) && is_rooted && !text.contains('\n') => Self::Path,
            _ if name.to_ascii_lowercase().contains("query") && sql::is_read_only(text).is_some() => {
                Self::Sql
            }
            _ => Self::Other,
        }
    }
}

/// True if `name`, or its singular, ends with one of `suffixes` in any letter case.
pub(crate) fn has_suffix(name: &str, suffixes: &[&str]) -> bool {
    let singular = name.trim_end_matches(['s', 'S']);
    let has_any_suffix = |name: &str| {
        suffixes.iter().any(|suffix| {
            let start = name.len().checked_sub(suffix.len());
            start.is_some_and(|start| name.as_bytes()[start..].eq_ignore_ascii_case(suffix.as_bytes()))
        })
    };
    has_any_suffix(singular) || (singular.len() < name.len() && has_any_suffix(name))
}
