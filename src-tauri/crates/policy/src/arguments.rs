//! Scans a call's arguments once for destinations, paths and shell lines. The JSON tree is built only on demand.

use crate::destination_detection::{DetectedDestination, detect_destination};
use crate::path_detection::{PathCandidate, detect_paths};
use crate::{ArgumentKind, PathResolver, shell};
use indexmap::IndexSet;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

/// Above this count, resolving the paths may take over a millisecond.
const MAX_INLINE_PATH_COUNT: usize = 16;
const MAX_INLINE_PATH_BYTES: usize = 1024;

pub struct Arguments<'a> {
    text: &'a str,
    references: References,
    tree: OnceLock<Value>,
}

/// The external resources that string arguments refer to.
#[derive(Default)]
struct References {
    destinations: Vec<DetectedDestination>,
    paths: Vec<PathCandidate>,
    shell_lines: Vec<String>,
}

impl<'a> Arguments<'a> {
    /// Rejects JSON that two parsers could interpret differently.
    pub fn parse(text: &'a str) -> Result<Self, String> {
        if !text.trim_start().starts_with('{') {
            return Err("the arguments are not a JSON object".into());
        }
        let mut references = References::default();
        let mut deserializer = serde_json::Deserializer::from_str(text);
        let scanner = Scanner { name: "", references: &mut references };
        match scanner.deserialize(&mut deserializer).and_then(|()| deserializer.end()) {
            Ok(()) => Ok(Self { text, references, tree: OnceLock::new() }),
            Err(error) => Err(format!("the arguments cannot be evaluated: {error}")),
        }
    }

    pub fn tree(&self) -> &Value {
        // `parse` has validated `text` with the same parser.
        self.tree.get_or_init(|| serde_json::from_str(self.text).unwrap_or_default())
    }

    /// Returns the paths in any argument, or in a shell line, that `resolver` classifies as sensitive.
    pub fn find_sensitive_paths(&self, resolver: &dyn PathResolver) -> Vec<String> {
        let shell_paths: Vec<PathCandidate> =
            self.references.shell_lines.iter().flat_map(|line| shell::find_path_operands(line)).collect();
        let candidates: IndexSet<&PathCandidate> = self.references.paths.iter().chain(&shell_paths).collect();
        let is_sensitive = |candidate: &&PathCandidate| {
            (!candidate.requires_existence || resolver.exists(&candidate.path))
                && resolver.is_sensitive(&candidate.path)
        };
        candidates.into_iter().filter(is_sensitive).map(|candidate| candidate.path.clone()).collect()
    }

    /// True if [`Self::find_sensitive_paths`] takes well under a millisecond.
    pub fn has_bounded_cost(&self) -> bool {
        let References { paths, shell_lines, .. } = &self.references;
        shell_lines.is_empty()
            && paths.len() <= MAX_INLINE_PATH_COUNT
            && paths.iter().map(|candidate| candidate.path.len()).sum::<usize>() <= MAX_INLINE_PATH_BYTES
    }

    pub(crate) fn byte_count(&self) -> usize {
        self.text.len()
    }

    pub(crate) fn destinations(&self) -> &[DetectedDestination] {
        &self.references.destinations
    }
}

impl References {
    fn add_string(&mut self, name: &str, text: &str) {
        let kind = ArgumentKind::from_name(name);
        self.destinations.extend(detect_destination(name, kind, text));
        if kind == ArgumentKind::Shell {
            self.shell_lines.push(text.to_owned());
        } else {
            detect_paths(name, kind, text, &mut self.paths);
        }
    }
}

/// Visits one JSON value. `name` is its key, or the key of the array that contains it.
struct Scanner<'a> {
    name: &'a str,
    references: &'a mut References,
}

#[derive(serde::Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct ObjectKey<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> DeserializeSeed<'de> for Scanner<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Scanner<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.references.add_string(self.name, text);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Scanner { name: self.name, references: self.references })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        // For example `"files": {".env": "…"}`.
        let keys_are_paths = ArgumentKind::from_name(self.name) == ArgumentKind::Path;
        let mut keys = Vec::new();
        while let Some(key) = members.next_key::<ObjectKey>()? {
            members.next_value_seed(Scanner { name: &key.0, references: self.references })?;
            if keys_are_paths {
                self.references.add_string("", &key.0);
            }
            keys.push(key);
        }
        keys.sort_unstable();
        if keys.array_windows().any(|[first, second]| first == second) {
            return Err(de::Error::custom("a duplicate key"));
        }
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
}
