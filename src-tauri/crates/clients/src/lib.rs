//! Other tools' files: servers to import from them, Postern's entry in them, catalog entries and bundles.
//! Nothing here starts a process or sends a request.

pub mod connect;
pub mod forms;
pub mod import;
mod known;
mod syntax;

pub use known::{CLIENTS, Client, Machine};

use std::io::{self, Read};
use std::path::Path;

const MAX_FILE_BYTES: u64 = 8 << 20;

/// UTF-8, or the UTF-16 that Windows tools write.
pub fn read_text(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        _ if bytes.len() as u64 > MAX_FILE_BYTES => Err(io::Error::other("it is over the limit of 8 MiB")),
        (_, _, true) => Err(io::Error::other("it is not UTF-8; save it as UTF-8")),
        (text, ..) => Ok(text.into_owned()),
    }
}

pub fn read_file(path: &Path) -> Result<String, String> {
    std::fs::File::open(path)
        .and_then(read_text)
        .map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// A pattern that is compiled when it is first used.
macro_rules! pattern {
    ($text:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("a valid pattern"));
        &*PATTERN
    }};
}
use pattern;

/// A string, a number or a flag as text.
fn word(value: &serde_json::Value) -> Option<String> {
    value
        .as_str()
        .map(str::to_owned)
        .or_else(|| (value.is_number() || value.is_boolean()).then(|| value.to_string()))
}

fn items(list: &serde_json::Value) -> impl Iterator<Item = &serde_json::Value> {
    list.as_array().into_iter().flatten()
}

fn texts(list: &serde_json::Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(serde_json::Value::as_str)
}

fn members(object: &serde_json::Value) -> impl Iterator<Item = (&String, &serde_json::Value)> {
    object.as_object().into_iter().flatten()
}
