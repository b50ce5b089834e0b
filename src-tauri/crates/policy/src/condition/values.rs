//! Selects an argument by its dotted path, and parses it at most once however many rules test it.

use crate::path_detection::is_url;
use crate::shell::{self, ShellLine};
use crate::{ArgumentKind, Destination, PathResolver, sql};
use serde_json::Value;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

const MAX_SCHEMA_DEPTH: u8 = 4;
const MAX_SCHEMA_BRANCH_COUNT: usize = 8;

/// The values that a dotted path selects. Arrays along the path and at its end are flattened.
#[derive(Default)]
pub(crate) struct ArgumentValues<'a> {
    /// The unflattened value, if the path selects exactly one.
    pub single_value: Option<&'a Value>,
    pub items: Vec<ArgumentItem<'a>>,
    pub is_missing: bool,
    /// True if the path meets a scalar, or a key that a case-insensitive server could confuse with it.
    pub is_ambiguous: bool,
}

pub(crate) struct ArgumentItem<'a> {
    pub value: &'a Value,
    is_named_like_path: bool,
    destination: OnceCell<Option<Destination>>,
    shell_line: OnceCell<Option<ShellLine>>,
    is_read_only_sql: OnceCell<Option<bool>>,
    locations: OnceCell<Option<Vec<PathBuf>>>,
    likely_path: OnceCell<Option<PathBuf>>,
}

impl<'a> ArgumentValues<'a> {
    /// `default` is the schema's default, which applies where the argument is absent.
    pub fn select(arguments: &'a Value, path: &str, default: Option<&'a Value>) -> Self {
        let mut values = Self::default();
        let mut selected = Vec::new();
        values.traverse(arguments, path, default, &mut selected);
        if let [single_value] = selected[..]
            && !values.is_missing
            && !values.is_ambiguous
        {
            values.single_value = Some(single_value);
        }
        let is_named_like_path = ArgumentKind::from_name(path) == ArgumentKind::Path;
        for value in selected {
            values.add_items(value, is_named_like_path);
        }
        values
    }

    fn traverse(
        &mut self,
        value: &'a Value,
        path: &str,
        default: Option<&'a Value>,
        selected: &mut Vec<&'a Value>,
    ) {
        let members = match value {
            Value::Array(items) => {
                for item in items {
                    self.traverse(item, path, default, selected);
                }
                return;
            }
            Value::Object(members) => members,
            _ => {
                self.is_ambiguous = true;
                return;
            }
        };
        let (key, rest) = path.split_once('.').map_or((path, None), |(key, rest)| (key, Some(rest)));
        // Go's JSON decoder, for one, accepts `Path` for `path`.
        let fold_case = |text: &str| text.to_uppercase().to_lowercase();
        let differs_only_in_case = |other: &String| {
            other != key
                && if other.is_ascii() {
                    other.eq_ignore_ascii_case(key)
                } else {
                    fold_case(other) == fold_case(key)
                }
        };
        self.is_ambiguous |= members.keys().any(differs_only_in_case);

        let value_of_dotted_key = rest.and_then(|_| members.get(path));
        selected.extend(value_of_dotted_key);
        match (members.get(key), rest, default) {
            (Some(value), Some(rest), _) => self.traverse(value, rest, default, selected),
            (Some(value), None, _) => selected.push(value),
            (None, ..) if value_of_dotted_key.is_some() => {}
            (None, _, Some(default)) => selected.push(default),
            (None, _, None) => self.is_missing = true,
        }
    }

    fn add_items(&mut self, value: &'a Value, is_named_like_path: bool) {
        if let Value::Array(items) = value {
            for item in items {
                self.add_items(item, is_named_like_path);
            }
            return;
        }
        self.items.push(ArgumentItem {
            value,
            is_named_like_path,
            destination: OnceCell::new(),
            shell_line: OnceCell::new(),
            is_read_only_sql: OnceCell::new(),
            locations: OnceCell::new(),
            likely_path: OnceCell::new(),
        });
    }
}

impl ArgumentItem<'_> {
    pub fn get_destination(&self) -> Option<&Destination> {
        self.destination.get_or_init(|| Destination::parse(self.value.as_str()?)).as_ref()
    }

    pub fn get_shell_line(&self) -> Option<&ShellLine> {
        self.shell_line.get_or_init(|| shell::parse_line(self.value.as_str()?)).as_ref()
    }

    pub fn is_read_only_sql(&self) -> Option<bool> {
        *self.is_read_only_sql.get_or_init(|| sql::is_read_only(self.value.as_str()?))
    }

    pub fn get_locations(&self, resolver: &dyn PathResolver) -> Option<&[PathBuf]> {
        self.locations.get_or_init(|| resolver.resolve_argument(self.value.as_str()?)).as_deref()
    }

    /// True if text conditions must also consider where the value leads as a path.
    pub fn may_be_path(&self) -> bool {
        self.value.as_str().map(str::trim).is_some_and(|text| {
            let has_path_syntax = text.contains(std::path::is_separator) || text.starts_with('~');
            let is_multiline_text = text.contains('\n') && !text.contains("..");
            (self.is_named_like_path || (has_path_syntax && !is_multiline_text)) && !is_url(text)
        })
    }

    pub fn get_likely_path(&self, resolver: &dyn PathResolver) -> Option<&Path> {
        self.likely_path.get_or_init(|| resolver.resolve_likely_path(self.value.as_str()?)).as_deref()
    }
}

/// Returns the part of the JSON Schema `root` that describes the argument at the dotted `path`.
pub(crate) fn find_property_schema<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    find_member_schema(root, root, path, MAX_SCHEMA_DEPTH).or_else(|| {
        path.split('.').try_fold(root, |schema, key| find_member_schema(root, schema, key, MAX_SCHEMA_DEPTH))
    })
}

fn find_member_schema<'a>(
    root: &'a Value,
    schema: &'a Value,
    key: &str,
    remaining_depth: u8,
) -> Option<&'a Value> {
    if let Some(member) = schema.get("properties").and_then(|properties| properties.get(key)) {
        return Some(member);
    }
    let remaining_depth = remaining_depth.checked_sub(1)?;
    let referenced = schema["$ref"].as_str().and_then(|pointer| root.pointer(pointer.strip_prefix('#')?));
    let branches =
        ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten();
    referenced
        .into_iter()
        .chain(schema.get("items"))
        .chain(branches.take(MAX_SCHEMA_BRANCH_COUNT))
        .find_map(|inner| find_member_schema(root, inner, key, remaining_depth))
}
