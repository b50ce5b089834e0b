use serde::{Deserialize, Serialize};
use std::fmt;
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Problem {
    pub file: String,
    pub line: Option<usize>,
    pub key: Option<String>,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if let Some(key) = &self.key {
            write!(f, ": {key}")?;
        }
        write!(f, ": {}", self.message)
    }
}

/// Where a table is written, for problems that show only once it is used.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    pub file: String,
    pub key: String,
    pub line: Option<usize>,
    pub(crate) lines: Vec<(String, Option<usize>)>,
}

impl Place {
    /// `key` is a dotted path below the table.
    pub fn problem(&self, key: &str, message: impl ToString) -> Problem {
        let line_of = |key: &str| self.lines.iter().find(|(name, _)| name == key).and_then(|(_, line)| *line);
        let line = line_of(key).or_else(|| line_of(key.split('.').next()?)).or(self.line);
        Problem {
            file: self.file.clone(),
            line,
            key: Some(format!("{}.{key}", self.key)),
            message: message.to_string(),
        }
    }
}

/// The name that was probably meant.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let scored = known
        .into_iter()
        .map(|name| (strsim::normalized_damerau_levenshtein(&plain(typed), &plain(name)), name));
    scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// The end of a message about an unknown name. It is empty if no known one is close.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    closest(typed, known).map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default()
}
