//! Pins of the text that a server addresses to the model outside its tools: its instructions and its prompts.

use super::{compare_definitions, describe_definition_change};
use postern_api::{ChangeKind, ToolChange};
use postern_credentials::Redactor;
use postern_mcp::Json;
use postern_mcp::catalog::Catalog;
use postern_store::Fingerprint;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeMap;

/// Follows `mcp.SERVER.` in the id under which the instructions are reviewed.
const INSTRUCTIONS_NAME: &str = "server:instructions";
const PROMPT_PREFIX: &str = "prompt:";
/// The members of a definition that are compared. The instructions are stored as a `description`.
const COMPARED_MEMBERS: [&str; 3] = ["title", "description", "arguments"];

/// JSON text with secrets masked, by `prompt:NAME` or [`INSTRUCTIONS_NAME`].
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PromptPins(BTreeMap<String, String>);

/// A prompt or the instructions, compared with its pin.
#[derive(Clone)]
pub struct PinnedPrompt {
    /// The part of its id that follows `mcp.SERVER.`.
    pub name: String,
    pub current: Json,
    /// Present only if it differs from `current`.
    pinned: Option<Json>,
    pub change: Option<ChangeKind>,
}

impl PromptPins {
    /// Pins each item of `catalog` for whose digest `is_selected` returns true.
    pub fn insert(&mut self, redactor: &Redactor, catalog: &Catalog, is_selected: impl Fn(&str) -> bool) {
        for item in list_items(catalog).filter(|item| is_selected(&item.get_digest())) {
            self.0.insert(item.name, redactor.redact(item.current.text()));
        }
    }

    pub fn compare(&self, redactor: &Redactor, mut item: PinnedPrompt) -> PinnedPrompt {
        let Some(pinned_text) = self.0.get(&item.name) else {
            item.change = Some(ChangeKind::New);
            return item;
        };
        item.change = compare_definitions(redactor, pinned_text, item.current.text(), &COMPARED_MEMBERS);
        if item.change.is_some() {
            item.pinned = Json::from_text(pinned_text).ok();
        }
        item
    }
}

/// Returns the prompts and any instructions, not yet compared with their pins.
pub fn list_items(catalog: &Catalog) -> impl Iterator<Item = PinnedPrompt> {
    let instructions = catalog.hello.instructions.iter().filter(|text| !text.trim().is_empty());
    let instructions =
        instructions.map(|text| (INSTRUCTIONS_NAME.to_owned(), Json::of(&json!({"description": text}))));
    let prompts = catalog
        .prompts
        .iter()
        .map(|prompt| (format!("{PROMPT_PREFIX}{}", prompt.key), prompt.definition.clone()));
    prompts.chain(instructions).map(|(name, current)| PinnedPrompt {
        name,
        current,
        pinned: None,
        change: None,
    })
}

impl PinnedPrompt {
    /// Returns the definition that callers are given.
    pub fn get_effective_definition(&self) -> &Json {
        self.pinned.as_ref().unwrap_or(&self.current)
    }

    /// Returns the text that callers are given, if this is the instructions and any have been reviewed.
    pub fn get_effective_instructions(&self) -> Option<String> {
        if self.name != INSTRUCTIONS_NAME || self.change == Some(ChangeKind::New) {
            return None;
        }
        self.get_effective_definition().object()?.parse("description")
    }

    pub fn get_digest(&self) -> String {
        Fingerprint::of(&(&self.name, self.current.text())).to_hex()
    }

    pub fn describe_change(&self, redactor: &Redactor, server_id: &str) -> Option<ToolChange> {
        let kind = self.change?;
        let diff = if self.name == INSTRUCTIONS_NAME {
            let get_text = |definition: &Json| {
                let text = definition.object().and_then(|object| object.parse::<String>("description"));
                redactor.redact(&text.unwrap_or_default()) + "\n"
            };
            postern_api::diff::compare_lines(
                &self.pinned.as_ref().map(get_text).unwrap_or_default(),
                &get_text(&self.current),
            )
        } else {
            describe_definition_change(redactor, self.pinned.as_ref(), &self.current)
        };
        Some(ToolChange { id: format!("{server_id}.{}", self.name), kind, diff, digest: self.get_digest() })
    }
}
