//! A tool's definition as the server wrote it, and the little that Postern needs to know of it.

use crate::headers::{Mirror, mirrors};
use crate::{Era, Json};
use serde_json::{Map, Value};

pub struct Tool {
    pub name: String,
    pub definition: Json,
    pub read_only: bool,
    pub flaws: Vec<Flaw>,
    pub mirrors: Vec<Mirror>,
    /// Legacy revisions allow only an object as `outputSchema`.
    has_modern_output: bool,
}

/// Something that makes a client reject its whole list of tools.
#[derive(Clone, Debug, PartialEq)]
pub enum Flaw {
    Invalid(String),
    /// Spoils only a tool of a server that is reached over HTTP.
    BadHeader(String),
    /// The Anthropic and OpenAI APIs refuse `anyOf`, `oneOf` or `allOf` at the root.
    RootCombinator,
    /// The OpenAI and Gemini APIs refuse an array without `items`.
    ArrayWithoutItems,
}

impl Flaw {
    /// `client` is the name that a client gives itself, in lower case.
    pub fn troubles(&self, client: &str, remote: bool) -> bool {
        let is_among = |names: &[&str]| names.iter().any(|name| client.contains(name));
        match self {
            Self::Invalid(_) => true,
            Self::BadHeader(_) => remote,
            Self::RootCombinator => is_among(&["claude", "cursor", "opencode"]),
            Self::ArrayWithoutItems => {
                is_among(&["vscode", "visual studio code", "cursor", "gemini", "opencode"])
            }
        }
    }

    pub fn needs_http(&self) -> bool {
        matches!(self, Self::BadHeader(_))
    }

    pub fn explain(&self) -> String {
        match self {
            Self::Invalid(reason) | Self::BadHeader(reason) => format!("withheld from all clients: {reason}"),
            Self::RootCombinator => "withheld from Claude, Cursor and opencode: its schema has anyOf, oneOf or allOf at its root".into(),
            Self::ArrayWithoutItems => "withheld from VS Code, Cursor, Gemini CLI and opencode: its schema has an array without `items`".into(),
        }
    }
}

impl Tool {
    pub fn new(name: String, definition: Json) -> Self {
        let mut tool = Self {
            name,
            definition,
            read_only: false,
            flaws: Vec::new(),
            mirrors: Vec::new(),
            has_modern_output: false,
        };
        match tool.view() {
            Ok(view) => tool.examine(&view),
            Err(error) => tool.flaws.push(Flaw::Invalid(format!("its definition is not valid: {error}"))),
        }
        tool
    }

    pub fn view(&self) -> serde_json::Result<rmcp::model::Tool> {
        serde_json::from_str(self.definition.text())
    }

    pub fn schema(&self) -> Value {
        self.definition
            .object()
            .and_then(|definition| definition.parse("inputSchema"))
            .unwrap_or_else(|| Map::new().into())
    }

    /// The definition under another name, as a client of this era can take it.
    pub fn offered(&self, name: &str, era: Era) -> Json {
        let mut definition = self.definition.object().unwrap_or_default().with("name", Json::of(name));
        if era == Era::Legacy && self.has_modern_output {
            definition.remove("outputSchema");
        }
        definition.to_json()
    }

    fn examine(&mut self, view: &rmcp::model::Tool) {
        let is_object = |schema: &Map<String, Value>| schema.get("type").is_some_and(|kind| kind == "object");
        let schema = &*view.input_schema;
        self.read_only = view.annotations.as_ref().and_then(|hints| hints.read_only_hint) == Some(true);
        self.has_modern_output = view.output_schema.as_deref().is_some_and(|output| !is_object(output));

        let properties_fit = schema.get("properties").is_none_or(Value::is_object);
        let required_fits = schema
            .get("required")
            .is_none_or(|names| names.as_array().is_some_and(|names| names.iter().all(Value::is_string)));
        if !is_object(schema) {
            self.flaws.push(Flaw::Invalid("its schema does not have the type `object`".into()));
        } else if !properties_fit || !required_fits {
            self.flaws
                .push(Flaw::Invalid("`properties` or `required` in its schema has the wrong type".into()));
        }
        if ["anyOf", "oneOf", "allOf"].iter().any(|keyword| schema.contains_key(*keyword)) {
            self.flaws.push(Flaw::RootCombinator);
        }
        if schema.values().any(has_bare_array) {
            self.flaws.push(Flaw::ArrayWithoutItems);
        }
        if self.definition.text().contains("x-mcp-header") {
            match mirrors(schema) {
                Ok(found) => self.mirrors = found,
                Err(reason) => self.flaws.push(Flaw::BadHeader(reason)),
            }
        }
    }
}

fn has_bare_array(schema: &Value) -> bool {
    match schema {
        Value::Object(members) => {
            (schema["type"] == "array" && !members.contains_key("items"))
                || members.values().any(has_bare_array)
        }
        Value::Array(items) => items.iter().any(has_bare_array),
        _ => false,
    }
}
