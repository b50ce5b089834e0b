//! Regular expressions that are validated in linear time, compiled on first use, and shared between profiles.

use super::evaluation::Match;
use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

/// An upper bound on literal bytes and class ranges, with repetitions expanded. `\w{1,500}` is within it.
const MAX_EXPANDED_SIZE: usize = 500_000;
/// Sufficient for any pattern within [`MAX_EXPANDED_SIZE`].
const MAX_COMPILED_BYTES: usize = 256 << 20;
/// The cache drops unused patterns each time it grows by this many entries.
const CACHE_SWEEP_INTERVAL: usize = 4096;

/// Profiles are rebuilt whenever a config or a tool list changes. The cache keeps their compiled patterns.
static CACHE: LazyLock<Mutex<HashMap<String, Arc<LazyRegex>>>> = LazyLock::new(Mutex::default);

pub(crate) struct LazyRegex {
    source: String,
    /// See [`MAX_EXPANDED_SIZE`].
    pub size: usize,
    compiled: OnceLock<Option<Regex>>,
}

impl LazyRegex {
    /// Returns a regex that matches a whole string against `pattern`.
    pub fn new_anchored(pattern: &str) -> Result<Arc<Self>, String> {
        let source = format!(r"(?s)\A(?:{pattern})\z");
        // `pattern` is parsed alone as well, because `a)|(b` would otherwise escape the anchors.
        let syntax_tree = parse_pattern(pattern).and_then(|_| parse_pattern(&source))?;
        let size = estimate_size(&syntax_tree);
        if size > MAX_EXPANDED_SIZE {
            return Err("the regex is too large; reduce its repetition counts".into());
        }
        Ok(Self::get_or_insert(source, size))
    }

    /// Returns the shared instance for `source`, which must be a valid regex.
    pub fn get_or_insert(source: String, size: usize) -> Arc<Self> {
        let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(cached) = cache.get(&source) {
            return cached.clone();
        }
        if cache.len().is_multiple_of(CACHE_SWEEP_INTERVAL) {
            cache.retain(|_, regex| Arc::strong_count(regex) > 1);
        }
        let regex = Arc::new(Self { source: source.clone(), size, compiled: OnceLock::new() });
        cache.insert(source, regex.clone());
        regex
    }

    /// A pattern that does not compile gives [`Match::Possible`], so that its rule fails closed.
    pub fn evaluate(&self, text: &str) -> Match {
        self.compile().map(|regex| regex.is_match(text.as_bytes())).into()
    }

    pub fn compile(&self) -> Option<&Regex> {
        let compile = || RegexBuilder::new(&self.source).size_limit(MAX_COMPILED_BYTES).build().ok();
        self.compiled.get_or_init(compile).as_ref()
    }
}

fn parse_pattern(pattern: &str) -> Result<Hir, String> {
    regex_syntax::parse(pattern).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => format!("the regex is not valid: {}", error.kind()),
        regex_syntax::Error::Translate(error) => format!("the regex is not valid: {}", error.kind()),
        error => format!("the regex is not valid: {error}"),
    })
}

fn estimate_size(pattern: &Hir) -> usize {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Unicode(class)) => class.ranges().len(),
        HirKind::Class(Class::Bytes(class)) => class.ranges().len(),
        HirKind::Capture(group) => estimate_size(&group.sub),
        HirKind::Repetition(repetition) => {
            let copy_count = repetition.max.unwrap_or(repetition.min).max(1) as usize;
            estimate_size(&repetition.sub).saturating_mul(copy_count)
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(estimate_size).fold(0, usize::saturating_add)
        }
    }
}
