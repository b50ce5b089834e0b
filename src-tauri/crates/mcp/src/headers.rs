//! The HTTP headers that a modern request repeats from its body. Postern writes them and checks them.

use crate::{Json, Object};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{HeaderMap, HeaderName};
use serde_json::Value;

pub const VERSION: &str = "mcp-protocol-version";
pub const SESSION: &str = "mcp-session-id";

/// An argument that its schema marks with `x-mcp-header`.
#[derive(Clone, Debug)]
pub struct Mirror {
    header: HeaderName,
    path: Vec<String>,
}

/// An error means that the tool cannot be called over HTTP.
pub fn mirrors(schema: &serde_json::Map<String, Value>) -> Result<Vec<Mirror>, String> {
    let mut found = Vec::new();
    collect(schema, Some(&[]), &mut found).map(|()| found)
}

/// `path` is `None` below anything other than a chain of `properties`.
fn collect(
    schema: &serde_json::Map<String, Value>,
    path: Option<&[&str]>,
    found: &mut Vec<Mirror>,
) -> Result<(), String> {
    if let Some(name) = schema.get("x-mcp-header") {
        let header = name
            .as_str()
            .filter(|name| !name.is_empty())
            .and_then(|name| HeaderName::try_from(format!("mcp-param-{name}")).ok());
        let is_plain =
            |kind: &Value| matches!(kind.as_str(), Some("string" | "integer" | "boolean" | "null"));
        let plain = schema.get("type").is_some_and(|kind| {
            kind.as_array().map_or(is_plain(kind) && kind != "null", |kinds| kinds.iter().all(is_plain))
        });
        match (header, path) {
            (Some(header), Some(path))
                if plain && !path.is_empty() && found.iter().all(|other| other.header != header) =>
            {
                found.push(Mirror { header, path: path.iter().map(ToString::to_string).collect() });
            }
            _ => return Err(format!("its `x-mcp-header` {name} is not valid")),
        }
    }
    for (keyword, value) in schema
        .iter()
        .filter(|(keyword, _)| !["default", "const", "enum", "examples"].contains(&keyword.as_str()))
    {
        match value {
            Value::Object(properties) if keyword == "properties" => {
                for (name, inner) in
                    properties.iter().filter_map(|(name, inner)| Some((name, inner.as_object()?)))
                {
                    collect(inner, path.map(|path| [path, &[name]].concat()).as_deref(), found)?;
                }
            }
            Value::Object(inner) => collect(inner, None, found)?,
            Value::Array(items) => {
                items.iter().filter_map(Value::as_object).try_for_each(|inner| collect(inner, None, found))?
            }
            _ => {}
        }
    }
    Ok(())
}

/// Each header and its plain value, or `None` where it must be absent.
fn expected(method: &str, params: &Object, mirrors: &[Mirror]) -> Vec<(HeaderName, Option<String>)> {
    let mut headers = vec![(HeaderName::from_static("mcp-method"), Some(method.to_owned()))];
    if let "tools/call" | "prompts/get" | "resources/read" = method {
        let name = params.string(if method == "resources/read" { "uri" } else { "name" });
        headers.push((HeaderName::from_static("mcp-name"), name.map(Into::into)));
    }
    for Mirror { header, path } in mirrors {
        let value = path
            .iter()
            .fold(params.get("arguments").cloned(), |value, key| value?.object()?.get(key).cloned());
        let text = value
            .filter(|value| *value != Json::NULL)
            .map(|value| value.string().unwrap_or(value.text().into()).into_owned());
        headers.push((header.clone(), text));
    }
    headers
}

pub fn write(headers: &mut HeaderMap, method: &str, params: &Object, mirrors: &[Mirror]) {
    for (name, value) in expected(method, params, mirrors) {
        headers.extend(value.and_then(|value| encode(&value).parse().ok()).map(|value| (name, value)));
    }
}

pub fn check(headers: &HeaderMap, method: &str, params: &Object, mirrors: &[Mirror]) -> Result<(), String> {
    for (name, value) in expected(method, params, mirrors) {
        let given = headers.get(&name).map(|given| given.to_str().ok().and_then(decode));
        let number = |text: &str| text.parse::<f64>().ok();
        let agrees = match (given, value) {
            (Some(Some(given)), Some(value)) => {
                given == value || (number(&given).is_some() && number(&given) == number(&value))
            }
            (given, value) => given.is_none() && value.is_none(),
        };
        if !agrees {
            return Err(format!("the header {name} is missing, or does not match the body"));
        }
    }
    Ok(())
}

fn wrapped(value: &str) -> Option<&str> {
    value.strip_prefix("=?base64?")?.strip_suffix("?=")
}

fn encode(value: &str) -> String {
    let safe = value.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && value.trim() == value
        && wrapped(value).is_none();
    if safe { value.to_owned() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(value)) }
}

fn decode(value: &str) -> Option<String> {
    wrapped(value).map_or(Some(value.to_owned()), |encoded| {
        String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()
    })
}
