//! Removes from git's diff output the files that the caller may not read.

use postern_policy::{PathFilter, is_key_file};
use std::path::Path;

pub(crate) const LEFT_OUT: &str = "[Left out, since it may hold secrets. Name it as `path` to ask for it.]\n";
const EXCLUDED_BY_RULE: &str = "[A file is left out, because a rule of this profile restricts its path.]\n";

/// Reading a key file needs approval, so its changes are shown only if the call names one as `requested_path`.
pub(crate) fn without_key_files(diff: &str, requested_path: Option<&str>) -> String {
    if requested_path.is_some_and(|path| is_key_file(path.as_ref())) {
        return diff.to_owned();
    }
    replace_files(diff, |header, paths| {
        paths.iter().any(|path| is_key_file(path.as_ref())).then(|| format!("{header}{LEFT_OUT}"))
    })
}

/// The paths in `diff` are relative to `repository_root`.
pub(crate) fn remove_excluded_files(diff: String, repository_root: &Path, filter: &PathFilter) -> String {
    if filter.is_empty() {
        return diff;
    }
    replace_files(&diff, |header, paths| {
        // A backslash starts an escape sequence in a quoted name, which would not match the rule's text.
        let is_excluded =
            header.contains('\\') || paths.iter().any(|path| filter.excludes(&repository_root.join(path)));
        is_excluded.then(|| EXCLUDED_BY_RULE.to_owned())
    })
}

/// Replaces the section of each file for which `get_replacement(header, paths)` returns text.
fn replace_files(diff: &str, get_replacement: impl Fn(&str, &[&str]) -> Option<String>) -> String {
    let mut output = String::new();
    let mut is_replacing = false;
    for line in diff.split_inclusive('\n') {
        if let Some(paths) = parse_header(line) {
            let replacement = get_replacement(line, &paths);
            is_replacing = replacement.is_some();
            output += replacement.as_deref().unwrap_or(line);
        } else if !is_replacing || line.starts_with("commit ") {
            output += line;
        }
    }
    output
}

/// Returns every path that a file header could name. A name may itself contain ` b/`, so each split is included.
fn parse_header(line: &str) -> Option<Vec<&str>> {
    let line = line.trim_end_matches(['\r', '\n']);
    if let Some(path) = line.strip_prefix("diff --cc ").or_else(|| line.strip_prefix("diff --combined ")) {
        return Some(vec![path.trim_matches('"')]);
    }
    let names = line.strip_prefix("diff --git ")?.trim_matches('"');
    let names = names.strip_prefix("a/").unwrap_or(names);
    let separators = names.match_indices(" b/").chain(names.match_indices(" \"b/"));
    let split_names = |(index, separator): (usize, &str)| {
        [names[..index].trim_end_matches('"'), &names[index + separator.len()..]]
    };
    Some(separators.flat_map(split_names).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_yield_both_paths() {
        for (header, expected) in [
            ("diff --git a/src/a.rs b/src/a.rs\n", vec!["src/a.rs", "src/a.rs"]),
            ("diff --git a/private/a b/public/a\n", vec!["private/a", "public/a"]),
            ("diff --git \"a/x\\ty/.env\" \"b/x\\ty/.env\"\n", vec!["x\\ty/.env", "x\\ty/.env"]),
            ("diff --git a/x b/y b/z\n", vec!["x", "y b/z", "x b/y", "z"]),
            ("diff --cc private/a\n", vec!["private/a"]),
        ] {
            assert_eq!(parse_header(header), Some(expected), "{header}");
        }
        assert_eq!(parse_header("+diff --git a/x b/x\n"), None);
    }
}
