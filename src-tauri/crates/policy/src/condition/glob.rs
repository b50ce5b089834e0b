//! Matches a glob against each interpretation of a value: as written, with `*` crossing `/`, and as a resolved path.

use super::evaluation::Match;
use super::pattern::LazyRegex;
use super::values::ArgumentItem;
use crate::paths::path_to_slash_string;
use crate::{PathResolver, normalize_path};
use globset::GlobBuilder;
use std::cell::LazyCell;
use std::path::Path;
use std::sync::Arc;

/// The default file systems of macOS and Windows ignore letter case.
const IGNORES_PATH_CASE: bool = cfg!(any(target_os = "macos", windows));

pub(crate) struct GlobTest {
    whole: GlobPair,
    /// The leading directories that contain no wildcard, such as `~/private/`. May be empty.
    base_directory: String,
    /// The rest of the pattern, relative to `base_directory`.
    relative: GlobPair,
}

/// One pattern in both of its meanings.
struct GlobPair {
    /// `*` stops at `/`.
    strict: Arc<LazyRegex>,
    /// `*` matches any character.
    loose: Arc<LazyRegex>,
}

/// Splits `pattern` after the last `/` that precedes its first wildcard.
pub(crate) fn split_base_directory(pattern: &str) -> (&str, &str) {
    let pattern = pattern.trim_end_matches('/');
    let literal_length = pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len());
    pattern.split_at(pattern[..literal_length].rfind('/').map_or(0, |index| index + 1))
}

impl GlobTest {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let (base_directory, relative) = split_base_directory(pattern);
        Ok(Self {
            whole: GlobPair::new(pattern)?,
            base_directory: base_directory.to_owned(),
            relative: GlobPair::new(relative)?,
        })
    }

    pub fn compile(&self) {
        for glob in [&self.whole.strict, &self.whole.loose, &self.relative.strict, &self.relative.loose] {
            glob.compile();
        }
    }

    /// Returns the base directory as written, which [`Self::evaluate_items`] passes to its resolver.
    pub fn get_base_directory(&self) -> &str {
        if self.base_directory.is_empty() { "." } else { &self.base_directory }
    }

    pub fn evaluate_items(&self, items: &[ArgumentItem], resolver: &dyn PathResolver) -> Vec<Match> {
        let base_directory = LazyCell::new(|| resolver.resolve_likely_path(self.get_base_directory()));
        let evaluate_item = |item: &ArgumentItem| {
            let Some(text) = item.value.as_str() else { return Match::Possible };
            // `/safe/**` would match `/safe/../etc`.
            if text.split(['/', '\\']).any(|component| component == "..") {
                return Match::Possible;
            }
            let as_written = self.whole.evaluate(Path::new(text));
            if !item.may_be_path() {
                return as_written;
            }
            let Some(path) = item.get_likely_path(resolver) else { return as_written.max(Match::Possible) };
            let relative_path =
                base_directory.as_ref().and_then(|directory| path.strip_prefix(directory).ok());
            let mut as_resolved =
                relative_path.map_or(Match::No, |relative| self.relative.evaluate(relative));
            // The directories above the workspace are not part of a relative path inside it.
            if self.base_directory.is_empty() && (relative_path.is_none() || is_rooted(text)) {
                as_resolved = as_resolved.max(self.relative.evaluate(path));
            }
            match as_written.combine_interpretations(as_resolved) {
                Match::No if self.matches_from_other_directory(text, resolver) => Match::Possible,
                result => result,
            }
        };
        items.iter().map(evaluate_item).collect()
    }

    /// A server may resolve relative paths against any directory, so `private/a` can mean `~/private/a`, and
    /// `secrets/**` can refer to `/srv/secrets/a`.
    fn matches_from_other_directory(&self, text: &str, resolver: &dyn PathResolver) -> bool {
        let base_directory = normalize_path(Path::new(&self.base_directory));
        let path = normalize_path(Path::new(text));
        let relative_path = if !is_rooted(&self.base_directory) {
            if self.base_directory.is_empty() {
                path.file_name().map(Path::new)
            } else {
                let workspace = resolver.resolve_likely_path(".").unwrap_or_default();
                let below_workspace = path.strip_prefix(workspace).unwrap_or(&path);
                list_suffixes(below_workspace).find_map(|suffix| suffix.strip_prefix(&base_directory).ok())
            }
        } else if !is_rooted(text) {
            list_suffixes(&base_directory).find_map(|suffix| path.strip_prefix(suffix).ok())
        } else {
            None
        };
        let has_known_location =
            || !is_rooted(text) && (resolver.uses_workspace_as_base() || resolver.exists(text));
        relative_path.is_some_and(|relative| self.relative.evaluate(relative) != Match::No)
            && !has_known_location()
    }
}

fn is_rooted(path: &str) -> bool {
    path.starts_with('~') || Path::new(path).has_root()
}

/// Returns `a/b/c`, `b/c` and `c` for `a/b/c`.
fn list_suffixes(path: &Path) -> impl Iterator<Item = &Path> {
    let mut components = path.components();
    std::iter::from_fn(move || {
        let suffix = components.as_path();
        components.next().map(|_| suffix)
    })
}

impl GlobPair {
    fn new(pattern: &str) -> Result<Self, String> {
        let build = |is_strict: bool| {
            let glob = GlobBuilder::new(pattern)
                .literal_separator(is_strict)
                .case_insensitive(IGNORES_PATH_CASE && !is_strict)
                .build();
            glob.map(|glob| LazyRegex::get_or_insert(format!("(?s){}", glob.regex()), pattern.len()))
                .map_err(|error| error.to_string())
        };
        Ok(Self { strict: build(true)?, loose: build(false)? })
    }

    fn evaluate(&self, path: &Path) -> Match {
        let text = path_to_slash_string(path);
        match self.loose.evaluate(&text) {
            Match::No => Match::No,
            _ => self.strict.evaluate(&text).max(Match::Possible),
        }
    }
}
