use crate::words::spaced;
use serde_json::Value;

const MAX_PARAMETER_DEPTH: usize = 3;
/// The model reads no further.
const MAX_PASSAGE_LENGTH: usize = 1000;

/// One thing that can be found.
pub struct Document {
    pub name: String,
    /// A tool's server, or a note's type.
    pub group: String,
    pub text: String,
    /// Counts for less than the text: a tool's parameters.
    pub details: String,
}

impl Document {
    pub fn of_tool(server: &str, definition: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let title = definition.get("title").unwrap_or(&definition["annotations"]["title"]);
        let mut details = String::new();
        parameters(&definition["inputSchema"], MAX_PARAMETER_DEPTH, &mut details);
        Self {
            name: text(&definition["name"]),
            group: server.to_owned(),
            text: format!("{} {}", text(title), text(&definition["description"])).trim().to_owned(),
            details,
        }
    }

    /// What a model is given of it.
    pub fn passage(&self) -> String {
        let text = &self.text[..self.text.floor_char_boundary(MAX_PASSAGE_LENGTH)];
        format!("{} {}: {text}", spaced(&self.group), spaced(&self.name))
    }
}

fn parameters(schema: &Value, depth: usize, into: &mut String) {
    let properties = schema.get("items").unwrap_or(schema)["properties"].as_object().filter(|_| depth > 0);
    for (name, property) in properties.into_iter().flatten() {
        let choices = property["enum"].as_array().into_iter().flatten();
        let texts = [&property["description"]].into_iter().chain(choices).filter_map(Value::as_str);
        [name.as_str()].into_iter().chain(texts).for_each(|text| into.extend([text, " "]));
        parameters(property, depth - 1, into);
    }
}
