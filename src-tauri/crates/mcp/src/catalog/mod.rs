//! Everything that a server lists.

mod fetch;
mod tool;

pub use fetch::ListKind;
pub use tool::{Flaw, Tool};

use crate::{Json, Object};
use rmcp::model::{Implementation, ServerCapabilities};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::Arc;

/// What a server says of itself in its handshake.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub revision: String,
    pub capabilities: ServerCapabilities,
    pub identity: Option<Implementation>,
    pub instructions: Option<String>,
    /// It was asked in the other era first, and does not speak that.
    pub has_one_era: bool,
}

#[derive(Clone, Default)]
pub struct Catalog {
    pub hello: Hello,
    pub tools: Arc<Vec<Arc<Tool>>>,
    pub prompts: Vec<Listed>,
    pub resources: Vec<Listed>,
    pub templates: Vec<Listed>,
}

/// A prompt, a resource or a template.
#[derive(Clone, PartialEq)]
pub struct Listed {
    /// Its name, URI or URI template.
    pub key: String,
    pub definition: Json,
}

impl Catalog {
    pub fn definitions(&self, kind: ListKind) -> Vec<&Json> {
        match kind {
            ListKind::Tools => self.tools.iter().map(|tool| &tool.definition).collect(),
            _ => self.listed(kind).iter().map(|item| &item.definition).collect(),
        }
    }

    pub fn listed(&self, kind: ListKind) -> &[Listed] {
        match kind {
            ListKind::Tools => &[],
            ListKind::Prompts => &self.prompts,
            ListKind::Resources => &self.resources,
            ListKind::Templates => &self.templates,
        }
    }

    /// An item without a name is left out, and so is a repeat.
    pub fn set(&mut self, kind: ListKind, definitions: Vec<Json>) {
        let (mut items, mut seen) = (Vec::<Listed>::new(), HashMap::new());
        let mut conflicts = Vec::new();
        for definition in definitions {
            let Some(key) = definition.object().and_then(|item| item.string(kind.key()).map(String::from))
            else {
                continue;
            };
            match *seen.entry(key.clone()).or_insert(items.len()) {
                first if first == items.len() => items.push(Listed { key, definition }),
                first if items[first].definition != definition => conflicts.push(first),
                _ => {}
            }
        }
        match kind {
            ListKind::Tools => {
                let mut tools: Vec<Tool> =
                    items.into_iter().map(|item| Tool::new(item.key, item.definition)).collect();
                // There is no telling which of two tools of one name a call would reach.
                conflicts.into_iter().for_each(|index| tools[index].read_only = false);
                self.tools = Arc::new(tools.into_iter().map(Arc::new).collect());
            }
            ListKind::Prompts => self.prompts = items,
            ListKind::Resources => self.resources = items,
            ListKind::Templates => self.templates = items,
        }
    }

    pub fn to_json(&self) -> Json {
        let stored = Object::default().with("hello", Json::of(&self.hello));
        ListKind::ALL
            .into_iter()
            .fold(stored, |stored, kind| stored.with(kind.member(), Json::list(self.definitions(kind))))
            .to_json()
    }

    pub fn from_text(text: &str) -> Option<Self> {
        let stored = Json::from_text(text).ok()?.object()?;
        let mut catalog = Self { hello: stored.parse("hello")?, ..Self::default() };
        for kind in ListKind::ALL {
            catalog.set(kind, stored.get(kind.member())?.items()?);
        }
        Some(catalog)
    }
}

/// Whether a URI fits a template, taking each `{…}` for any text.
pub fn fits_template(template: &str, uri: &str) -> bool {
    let mut literals = template.split('{').enumerate().map(|(index, part)| match index {
        0 => part,
        _ => part.split_once('}').map_or(part, |(_, after)| after),
    });
    let start = literals.next().and_then(|start| uri.strip_prefix(start));
    start
        .and_then(|rest| literals.try_fold(rest, |rest, literal| Some(rest.split_once(literal)?.1)))
        .is_some()
}
