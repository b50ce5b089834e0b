//! JSON with comments, TOML and YAML, read into one kind of tree. Errors name a line and quote nothing.

mod yaml;

use crate::pattern;
use jsonc_parser::{ParseOptions, ast};
use serde_json::{Map, Value};

/// Ends the key of a second entry with the same name, so that both are kept.
pub const REPEATED: char = '\0';

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Json,
    Toml,
    Yaml,
}

pub fn json_options() -> ParseOptions {
    // With JSON5's escapes, `C:\Users` would lose its backslash without a word.
    ParseOptions {
        allow_missing_commas: false,
        allow_extended_string_escapes: false,
        ..ParseOptions::default()
    }
}

impl Syntax {
    /// Numbers become text as they are written. `first_line` is the number of the text's first.
    pub fn parse(self, text: &str, first_line: usize) -> Result<Value, String> {
        // Text that was copied from a web page has no-break spaces for its indentation.
        self.parse_as_it_is(text, first_line).or_else(|reason| {
            if text.contains('\u{a0}') {
                self.parse_as_it_is(&text.replace('\u{a0}', " "), first_line)
            } else {
                Err(reason)
            }
        })
    }

    fn parse_as_it_is(self, text: &str, first_line: usize) -> Result<Value, String> {
        let (name, parsed) = match self {
            Self::Json => ("JSON", parse_json(text)),
            Self::Toml => ("TOML", parse_toml(text)),
            Self::Yaml => ("YAML", yaml::parse(text)),
        };
        let curly = |line: usize| {
            format!(
                "line {}: curly quotes stand around a value; use straight ones (\")",
                line + first_line - 1
            )
        };
        match parsed {
            Ok(value) => self
                .curly_line(text)
                .filter(|_| self == Self::Yaml)
                .map_or(Ok(value), |line| Err(curly(line))),
            Err((line, reason)) => {
                Err(match (self.curly_line(text), lone_backslash(text, first_line, false)) {
                    (Some(first), _) if first <= line => curly(first),
                    (_, Some(advice)) => advice,
                    _ => format!("line {}: not valid {name}: {reason}", line + first_line - 1),
                })
            }
        }
    }

    fn curly_line(self, text: &str) -> Option<usize> {
        // The other branches pass over strings and comments. A string that a curly quote closes never ends.
        let finder = match self {
            Self::Json => {
                pattern!(r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|//.*|(?s:/\*.*?\*/)|([“”„‟‘’«»])"#)
            }
            Self::Toml => {
                pattern!(r#"(?s:""".*?"""|'''.*?''')|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|#.*|([“”„‟‘’«»])"#)
            }
            Self::Yaml => {
                pattern!(r"(?m)^ *(?:#|description:).*|(?:^ *-|^[^#\n'\x22]*:) +\[?([“„‘]).*[”“’]\]? *\r?$")
            }
        };
        finder.captures_iter(text).find_map(|found| found.get(1)).map(|quote| line_at(text, quote.start()))
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    text.as_bytes()[..offset.min(text.len())].iter().filter(|byte| **byte == b'\n').count() + 1
}

pub fn starts_like_windows_path(text: &str) -> bool {
    pattern!(r"^(?:[-A-Za-z0-9_]+=)?(?:[A-Za-z]:|%[A-Za-z_]+%|\$\{[A-Za-z_:]+\}|\.\.?|~|\\+[A-Za-z0-9_.-]+)[\\\x08\t\n\x0c\r]").is_match(text)
}

/// Advice on the first double-quoted Windows path with a single backslash. With `any`, it need not look like one.
pub fn lone_backslash(text: &str, first_line: usize, any: bool) -> Option<String> {
    let is_mangled = |raw: &str| {
        let lone: Vec<&str> = pattern!(r#"\\u[0-9A-Fa-f]{4}|\\[\\/"]|(\\.)"#)
            .captures_iter(raw)
            .filter_map(|found| Some(found.get(1)?.as_str()))
            .collect();
        let is_illegal = |escape: &&str| !["\\b", "\\f", "\\n", "\\r", "\\t"].contains(escape);
        pattern!(r#"^[A-Za-z]:\\""#).is_match(raw)
            || !lone.is_empty() && (any || starts_like_windows_path(raw) || lone.iter().any(is_illegal))
    };
    let mut strings = pattern!(r#"(?m)"((?:[^"\\\n]|\\.)*)"?|'[^'\n]*'|^[ \t]*(?://|#).*"#)
        .captures_iter(text)
        .filter_map(|found| found.get(1));
    let line = line_at(text, strings.find(|raw| is_mangled(raw.as_str()))?.start()) + first_line - 1;
    Some(format!("line {line}: a Windows path has single backslashes; write each backslash twice, or use /"))
}

type Parsed = Result<Value, (usize, String)>;

fn parse_json(text: &str) -> Parsed {
    let is_json5 = text.contains("\\\n") || pattern!(r"'[^'\n]*\\x[0-9A-Fa-f]{2}").is_match(text);
    let options = ParseOptions {
        allow_extended_string_escapes: is_json5 && lone_backslash(text, 1, false).is_none(),
        ..json_options()
    };
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &options);
    parsed
        .map(|parsed| parsed.value.map(from_json).unwrap_or_default())
        .map_err(|error| (error.line_display(), error.kind().to_string()))
}

fn from_json(value: ast::Value) -> Value {
    match value {
        ast::Value::StringLit(text) => text.value.into(),
        ast::Value::NumberLit(number) => number.value.into(),
        ast::Value::BooleanLit(flag) => flag.value.into(),
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::Array(list) => list.elements.into_iter().map(from_json).collect(),
        ast::Value::Object(object) => {
            let mut members = Map::new();
            for (index, member) in object.properties.into_iter().enumerate() {
                let (key, value) = (member.name.into_string(), from_json(member.value));
                let is_repeat = value.is_object() && members.get(&key).is_some_and(Value::is_object);
                members.insert(if is_repeat { format!("{key}{REPEATED}{index}") } else { key }, value);
            }
            members.into()
        }
    }
}

fn parse_toml(text: &str) -> Parsed {
    let document = text.parse::<toml_edit::DocumentMut>();
    let document = document.map_err(|error| {
        (line_at(text, error.span().map_or(0, |span| span.start)), error.message().trim().to_owned())
    })?;
    Ok(from_table(document.as_table()))
}

fn from_table(table: &dyn toml_edit::TableLike) -> Value {
    let item = |item: &toml_edit::Item| match (item.as_table(), item.as_array_of_tables()) {
        (Some(table), _) => from_table(table),
        (_, Some(tables)) => tables.iter().map(|table| from_table(table)).collect(),
        _ => item.as_value().map(from_toml).unwrap_or_default(),
    };
    table.iter().map(|(key, value)| (key, item(value))).collect()
}

fn from_toml(value: &toml_edit::Value) -> Value {
    use toml_edit::Value::*;
    match value {
        String(text) => text.value().as_str().into(),
        Boolean(flag) => (*flag.value()).into(),
        Integer(number) => number.value().to_string().into(),
        Float(number) => number.display_repr().into(),
        Datetime(time) => time.display_repr().into(),
        Array(items) => items.iter().map(from_toml).collect(),
        InlineTable(table) => from_table(table),
    }
}
