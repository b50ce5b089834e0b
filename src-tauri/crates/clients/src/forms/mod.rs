//! Catalog entries and bundles: the settings that each asks for, and the entry that comes of the answers.

mod bundle;
mod listing;

pub use bundle::Bundle;
pub use listing::{fill_listing, import_listing, is_listing, ways_of};

use crate::{items, word};
use indexmap::IndexMap;
use postern_config::variables::escape;
use postern_config::{ServerDraft, Target};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

/// Well-known servers, in the registry's format, for when it cannot be reached.
pub const BUILT_IN: &str = include_str!("built_in.json");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct FormField {
    pub key: String,
    pub label: String,
    pub description: String,
    pub kind: InputKind,
    pub required: bool,
    /// It is masked, and goes to the secret store.
    pub secret: bool,
    pub multiple: bool,
    pub choices: Vec<String>,
    pub default: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum InputKind {
    Text,
    Number,
    Flag,
    File,
    Folder,
}

/// Goes through an entry's settings with the answers given so far, and notes each one that it meets.
#[derive(Default)]
pub struct Form {
    answers: IndexMap<String, Vec<String>>,
    pub fields: IndexMap<String, FormField>,
    /// By the key of a field.
    pub faults: Vec<(String, String)>,
    secrets: IndexMap<String, String>,
}

impl Form {
    pub fn with(answers: IndexMap<String, Vec<String>>) -> Self {
        Self { answers, ..Self::default() }
    }

    /// The values of one setting, in the config's syntax. The registry and bundles spell the same things differently.
    fn ask(&mut self, key: &str, spec: &Value, expand_default: impl Fn(&str) -> String) -> Vec<String> {
        let kind = match spec["format"].as_str().or(spec["type"].as_str()) {
            Some("number") => InputKind::Number,
            Some("boolean") => InputKind::Flag,
            Some("filepath" | "file") => InputKind::File,
            Some("directory") => InputKind::Folder,
            _ => InputKind::Text,
        };
        let is = |keys: [&str; 2]| keys.iter().any(|key| spec[key] == true);
        let field = FormField {
            key: key.to_owned(),
            label: spec["title"].as_str().unwrap_or(key).to_owned(),
            description: spec["description"].as_str().unwrap_or_default().to_owned(),
            kind,
            required: is(["isRequired", "required"]),
            secret: is(["isSecret", "sensitive"]),
            multiple: is(["isRepeated", "multiple"]),
            choices: items(&spec["choices"]).filter_map(word).collect(),
            default: std::iter::once(&spec["default"])
                .chain(items(&spec["default"]))
                .filter_map(word)
                .map(|value| expand_default(&value))
                .collect(),
        };
        let given = self
            .answers
            .get(key)
            .unwrap_or(&field.default)
            .iter()
            .map(|value| value.trim())
            .filter(|value| !value.is_empty());
        let given: Vec<&str> = given.take(if field.multiple { usize::MAX } else { 1 }).collect();
        let bound = |key: &str, otherwise: f64| {
            word(&spec[key]).and_then(|bound| bound.parse().ok()).unwrap_or(otherwise)
        };
        let range = bound("min", f64::MIN)..=bound("max", f64::MAX);
        let fault = match () {
            () if given.is_empty() && field.required => Some("is needed".to_owned()),
            () if kind == InputKind::Number
                && !given
                    .iter()
                    .all(|value| value.parse().is_ok_and(|number: f64| range.contains(&number))) =>
            {
                let bounds = [("min", "from"), ("max", "up to")]
                    .into_iter()
                    .filter_map(|(key, name)| Some(format!(" {name} {}", word(&spec[key])?)));
                Some(format!("must be a number{}", bounds.collect::<String>()))
            }
            () if !field.choices.is_empty()
                && !given.iter().all(|value| field.choices.iter().any(|choice| choice == value)) =>
            {
                Some(format!("must be one of: {}", field.choices.join(", ")))
            }
            () => None,
        };
        self.faults.extend(fault.map(|fault| (key.to_owned(), format!("{} {fault}", field.label))));
        let mut kept = |(index, value): (usize, &str)| {
            let name = format!("{}{}", key.trim_start_matches('-'), "_".repeat(index))
                .replace(|c: char| !c.is_alphanumeric(), "_");
            self.secrets.insert(name.clone(), value.to_owned());
            format!("${{secret:{name}}}")
        };
        let values = given
            .into_iter()
            .enumerate()
            .map(|(index, value)| if field.secret { kept((index, value)) } else { escape(value) })
            .collect();
        self.fields.entry(key.to_owned()).or_insert(field);
        values
    }

    fn draft(&self, name: String, target: Target) -> ServerDraft {
        let mut draft = crate::import::Found::new(name, target).draft();
        draft.secrets = Some(self.secrets.clone());
        draft
    }
}
