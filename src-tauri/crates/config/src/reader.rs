//! Reads TOML tables so that every problem names its file, line and key.

use crate::{Place, Problem, closest};
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use toml_edit::{Item, TableLike, Value};

const MAX_TIMEOUT_SECONDS: f64 = 365.0 * 86_400.0;

pub(crate) struct Source {
    file: String,
    line_ends: Vec<usize>,
}

impl Source {
    pub fn new(file: &str, text: &str) -> Self {
        Self { file: file.to_owned(), line_ends: text.match_indices('\n').map(|(at, _)| at).collect() }
    }

    pub fn line(&self, span: Option<std::ops::Range<usize>>) -> Option<usize> {
        span.map(|span| self.line_ends.partition_point(|end| *end < span.start) + 1)
    }

    pub fn problem(&self, line: Option<usize>, key: Option<String>, message: impl ToString) -> Problem {
        Problem { file: self.file.clone(), line, key, message: message.to_string() }
    }
}

pub(crate) struct Table<'a> {
    source: &'a Source,
    table: &'a dyn TableLike,
    path: String,
    line: Option<usize>,
}

impl<'a> Table<'a> {
    pub fn root(source: &'a Source, table: &'a dyn TableLike) -> Self {
        Self { source, table, path: String::new(), line: None }
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.table.iter().map(|(key, _)| key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.table.contains_key(key)
    }

    pub fn place(&self) -> Place {
        let mut lines = Vec::new();
        for key in self.keys() {
            lines.push((key.to_owned(), self.line_of(key)));
            if let Ok(Some(inner)) = self.table(key) {
                lines.extend(inner.keys().map(|name| (format!("{key}.{name}"), inner.line_of(name))));
            }
            let listed = self.tables(key).into_iter().flatten().enumerate();
            lines.extend(listed.map(|(index, inner)| (format!("{key}.{}", index + 1), inner.line)));
        }
        Place { file: self.source.file.clone(), key: self.path.clone(), line: self.line, lines }
    }

    pub fn problem(&self, message: impl ToString) -> Problem {
        self.source.problem(self.line, Some(self.path.clone()), message)
    }

    pub fn problem_at(&self, key: &str, message: impl ToString) -> Problem {
        self.source.problem(self.line_of(key), Some(self.path_of(key)), message)
    }

    fn line_of(&self, key: &str) -> Option<usize> {
        self.source.line(self.table.key(key).and_then(toml_edit::Key::span)).or(self.line)
    }

    fn path_of(&self, key: &str) -> String {
        if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) }
    }

    pub fn allow_only(&self, known: &[&str]) -> Result<(), Problem> {
        match self.keys().find(|key| !known.contains(key)) {
            Some(key) => Err(self.problem_at(key, format!("unknown key `{key}`; {}", hint(key, known)))),
            None => Ok(()),
        }
    }

    pub fn table(&self, key: &str) -> Result<Option<Self>, Problem> {
        let Some(item) = self.table.get(key) else { return Ok(None) };
        let table = item.as_table_like().ok_or_else(|| self.problem_at(key, "must be a table"))?;
        Ok(Some(Self { source: self.source, table, path: self.path_of(key), line: self.line_of(key) }))
    }

    /// `[[key]]` tables, or a list of inline ones.
    pub fn tables(&self, key: &str) -> Result<Vec<Self>, Problem> {
        let inner = |table: &'a dyn TableLike, span| Self {
            source: self.source,
            table,
            path: self.path_of(key),
            line: self.source.line(span),
        };
        let tables = match self.table.get(key) {
            None => Some(Vec::new()),
            Some(Item::ArrayOfTables(tables)) => {
                Some(tables.iter().map(|table| inner(table, table.span())).collect())
            }
            Some(Item::Value(Value::Array(items))) => {
                items.iter().map(|item| Some(inner(item.as_inline_table()?, item.span()))).collect()
            }
            Some(_) => None,
        };
        tables.ok_or_else(|| self.problem_at(key, "must be a list of tables"))
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str, expected: &str) -> Result<Option<T>, Problem> {
        self.convert(key, expected, |value| serde_json::from_value(value).ok())
    }

    /// The message never quotes the value, which may be a token.
    fn convert<T>(
        &self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(Json) -> Option<T>,
    ) -> Result<Option<T>, Problem> {
        let read =
            |item| convert(to_json(item)).ok_or_else(|| self.problem_at(key, format!("must be {expected}")));
        self.table.get(key).map(read).transpose()
    }

    pub fn text(&self, key: &str) -> Result<Option<String>, Problem> {
        self.get(key, "text in quotes")
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>, Problem> {
        self.get(key, "true or false")
    }

    pub fn texts(&self, key: &str) -> Result<Option<Vec<String>>, Problem> {
        self.get(key, "a list of texts in quotes")
    }

    pub fn folders(&self, key: &str) -> Result<Option<Vec<String>>, Problem> {
        let folders = self.texts(key)?;
        match folders
            .iter()
            .flatten()
            .all(|folder| folder.starts_with(['~', '$']) || std::path::Path::new(folder).has_root())
        {
            true => Ok(folders),
            false => {
                Err(self.problem_at(key, "needs full paths, or ones that start with `~` or `${workspace}`"))
            }
        }
    }

    /// Like [`Self::texts`], but `8080` and `true` need no quotes.
    pub fn words(&self, key: &str) -> Result<Option<Vec<String>>, Problem> {
        self.convert(key, "a list of texts in quotes", |list| list.as_array()?.iter().map(word).collect())
    }

    pub fn text_map(&self, key: &str) -> Result<IndexMap<String, String>, Problem> {
        let Some(table) = self.table(key)? else { return Ok(IndexMap::new()) };
        let read = |name: &str| {
            Ok((
                name.to_owned(),
                table.convert(name, "text in quotes", |value| word(&value))?.unwrap_or_default(),
            ))
        };
        table.keys().map(read).collect()
    }

    pub fn seconds(&self, key: &str, least: f64) -> Result<Option<f64>, Problem> {
        let expected =
            format!("a number of seconds, {}, up to a year", if least > 0.0 { "above 0" } else { "from 0" });
        self.convert(key, &expected, |value| {
            value.as_f64().filter(|seconds| (least..=MAX_TIMEOUT_SECONDS).contains(seconds))
        })
    }

    pub fn choice<T: DeserializeOwned>(&self, key: &str, choices: &[&str]) -> Result<Option<T>, Problem> {
        match self.text(key)? {
            Some(text) if !choices.contains(&&*text) => {
                Err(self.problem_at(key, format!("`{text}` is not known; {}", hint(&text, choices))))
            }
            _ => self.get(key, "one of its choices"),
        }
    }
}

pub(crate) fn hint(typed: &str, known: &[&str]) -> String {
    match closest(typed, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("expected one of: {}", known.join(", ")),
    }
}

/// A float is left out: `3.10` would come back as `3.1`.
fn word(value: &Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text.clone()),
        _ => (value.is_i64() || value.is_boolean()).then(|| value.to_string()),
    }
}

/// What an item means, without its comments and layout.
pub(crate) fn to_json(item: &Item) -> Json {
    match item {
        Item::None => Json::Null,
        Item::Value(value) => value_to_json(value),
        Item::Table(table) => table_to_json(table),
        Item::ArrayOfTables(tables) => tables.iter().map(|table| table_to_json(table)).collect(),
    }
}

pub(crate) fn table_to_json(table: &dyn TableLike) -> Json {
    table.iter().map(|(key, item)| (key, to_json(item))).collect()
}

pub(crate) fn value_to_json(value: &Value) -> Json {
    match value {
        Value::String(text) => text.value().as_str().into(),
        Value::Integer(number) => (*number.value()).into(),
        Value::Float(number) => (*number.value()).into(),
        Value::Boolean(flag) => (*flag.value()).into(),
        Value::Datetime(time) => time.value().to_string().into(),
        Value::Array(items) => items.iter().map(value_to_json).collect(),
        Value::InlineTable(table) => table_to_json(table),
    }
}
