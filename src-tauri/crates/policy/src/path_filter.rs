//! Applies a profile's path rules to each file that a recursive built-in tool would return.

use crate::condition::{ArgumentValues, CompiledCondition, Match};
use crate::rule::CompiledRule;
use crate::{PathResolver, Profile, Verdict, normalize_path};
use serde_json::json;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A file that this tool may not read is not returned by another tool either.
const READ_TOOL: &str = "fs.read";
const PATH_ARGUMENT: &str = "path";

/// The ask and deny rules that test only `path`, with their directories resolved once.
#[derive(Default)]
pub struct PathFilter {
    rules: Vec<Arc<CompiledRule>>,
    resolver: CachedResolver,
    excludes_all: bool,
}

/// Resolves without I/O. The paths that it is given are already free of symlinks.
#[derive(Default)]
struct CachedResolver {
    workspace: PathBuf,
    /// By the text in a condition.
    directories: HashMap<String, Option<PathBuf>>,
}

impl PathFilter {
    /// `requested_path` is the real path that the call to `tool` names. An ask rule of `tool` that matches it has
    /// been approved, and so excludes nothing.
    pub fn new(
        profile: &Profile,
        tool: &str,
        requested_path: Option<&Path>,
        resolver: &dyn PathResolver,
    ) -> Self {
        let mut filter = Self::default();
        for profile in std::iter::successors(Some(profile), |profile| profile.floor.as_deref()) {
            let exact_rules =
                [tool, READ_TOOL].into_iter().filter_map(|id| profile.exact_rules.get(id)).flatten();
            let restricts_paths = |rule: &&Arc<CompiledRule>| {
                let rule = &rule.source;
                rule.then != Verdict::Allow
                    && (rule.covers(tool) || rule.covers(READ_TOOL))
                    && !rule.when.is_empty()
                    && rule.when.iter().all(|condition| condition.arg == PATH_ARGUMENT)
            };
            filter.rules.extend(exact_rules.chain(&profile.wildcard_rules).filter(restricts_paths).cloned());
        }

        filter.resolver.workspace = resolver.resolve_likely_path(".").unwrap_or_default();
        for rule in &filter.rules {
            for (source, compiled) in rule.source.when.iter().zip(&rule.conditions) {
                let directories = &mut filter.resolver.directories;
                if let Some(directory) = &source.inside {
                    directories.insert(directory.clone(), resolver.resolve_directory(directory));
                } else if let Some(directory) = compiled.get_glob_base_directory() {
                    directories.insert(directory.to_owned(), resolver.resolve_likely_path(directory));
                }
            }
        }
        if let Some(path) = requested_path {
            filter.rules.retain(|rule| {
                let asked_for_call = rule.source.then == Verdict::Ask && rule.source.covers(tool);
                !(asked_for_call && filter.resolver.matches_rule(rule, path))
            });
        }
        filter
    }

    /// For a caller whose profile is unavailable.
    pub fn exclude_all() -> Self {
        Self { excludes_all: true, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        !self.excludes_all && self.rules.is_empty()
    }

    /// `real_path` is absolute and contains no symlink.
    pub fn excludes(&self, real_path: &Path) -> bool {
        self.excludes_all || self.rules.iter().any(|rule| self.resolver.matches_rule(rule, real_path))
    }
}

impl CachedResolver {
    fn matches_rule(&self, rule: &CompiledRule, real_path: &Path) -> bool {
        let relative_path = real_path.strip_prefix(&self.workspace).unwrap_or(real_path);
        let matches_spelling = |condition: &CompiledCondition, path: &Path| {
            let arguments = json!({PATH_ARGUMENT: path.to_string_lossy()});
            condition.match_any(&ArgumentValues::select(&arguments, PATH_ARGUMENT, None), self) != Match::No
        };
        // An inverted condition exempts a file if it accepts either its relative or its absolute path.
        rule.conditions.iter().all(|condition| {
            matches_spelling(condition, relative_path)
                && (!condition.is_inverted || matches_spelling(condition, real_path))
        })
    }
}

impl PathResolver for CachedResolver {
    fn resolve_directory(&self, directory: &str) -> Option<PathBuf> {
        self.directories.get(directory)?.clone()
    }

    fn resolve_argument(&self, path: &str) -> Option<Vec<PathBuf>> {
        Some(vec![normalize_path(&self.workspace.join(path))])
    }

    fn resolve_likely_path(&self, path: &str) -> Option<PathBuf> {
        match self.directories.get(path) {
            Some(directory) => directory.clone(),
            None => Some(normalize_path(&self.workspace.join(path))),
        }
    }

    fn exists(&self, _path: &str) -> bool {
        true
    }

    fn uses_workspace_as_base(&self) -> bool {
        true
    }

    fn is_sensitive(&self, _path: &str) -> bool {
        false
    }
}
