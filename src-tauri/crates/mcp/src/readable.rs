//! A result as plain text, for a terminal or a model.

use crate::{Json, Object};

/// The text of a tool's result, a prompt or a resource.
pub fn readable(result: &Object) -> String {
    let blocks = ["content", "contents", "messages"]
        .into_iter()
        .find_map(|key| result.get(key)?.items())
        .unwrap_or_default();
    match blocks.iter().filter_map(Json::object).map(|block| block_text(&block)).collect::<Vec<_>>() {
        texts if texts.is_empty() => {
            result.get("structuredContent").cloned().unwrap_or_else(|| result.to_json()).text().to_owned()
        }
        texts => texts.join("\n").trim_end_matches('\n').to_owned(),
    }
}

fn block_text(block: &Object) -> String {
    let inner = block.object("content").or_else(|| block.object("resource")).map(|inner| block_text(&inner));
    inner.or_else(|| block.parse("text")).unwrap_or_else(|| {
        let about: Vec<String> =
            ["type", "mimeType", "uri"].into_iter().filter_map(|key| block.parse(key)).collect();
        format!("[{}; not text]", about.join(", "))
    })
}
