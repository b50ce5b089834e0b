//! A test of one argument.

mod evaluation;
mod glob;
mod pattern;
mod values;

pub(crate) use evaluation::{CompiledCondition, Match};
pub(crate) use glob::split_base_directory;
pub(crate) use values::{ArgumentValues, find_property_schema};

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};
use std::fmt;
use ts_rs::TS;

/// It has exactly one test; `min` and `max` count as one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Condition {
    /// A dotted path into the arguments.
    pub arg: String,
    pub not: Option<bool>,
    #[ts(type = "unknown", optional)]
    pub equals: Option<Value>,
    #[ts(type = "unknown[]", optional)]
    pub one_of: Option<Vec<Value>>,
    pub glob: Option<String>,
    pub regex: Option<String>,
    #[ts(type = "number", optional)]
    pub min: Option<Number>,
    #[ts(type = "number", optional)]
    pub max: Option<Number>,
    pub inside: Option<String>,
    pub host: Option<Vec<String>>,
    pub command: Option<String>,
    pub sql: Option<Sql>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Sql {
    ReadOnly,
}

impl Condition {
    pub const KEYS: [&str; 12] =
        ["arg", "not", "equals", "one_of", "glob", "regex", "min", "max", "inside", "host", "command", "sql"];

    pub fn on(arg: &str) -> Self {
        Self { arg: arg.to_owned(), ..Self::default() }
    }

    pub fn check(&self) -> Result<(), String> {
        CompiledCondition::new(self).map(drop)
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let not = self.not == Some(true);
        let pick = |plain, inverted| if not { inverted } else { plain };
        let (is, matches) = (pick("is", "is not"), pick("matches", "does not match"));
        write!(f, "`{}` ", self.arg)?;
        match self {
            Self { equals: Some(value), .. } => write!(f, "{is} {value}"),
            Self { one_of: Some(values), .. } => write!(f, "{is} one of {}", Value::from(values.clone())),
            Self { glob: Some(glob), .. } => write!(f, "{matches} `{glob}`"),
            Self { regex: Some(regex), .. } => write!(f, "{matches} /{regex}/"),
            Self { min: Some(min), max: Some(max), .. } => write!(f, "{is} between {min} and {max}"),
            Self { min: Some(min), .. } => write!(f, "{is} at least {min}"),
            Self { max: Some(max), .. } => write!(f, "{is} at most {max}"),
            Self { inside: Some(folder), .. } => write!(f, "{is} inside {folder}"),
            Self { host: Some(hosts), .. } => write!(f, "{is} a URL at {}", hosts.join(", ")),
            Self { command: Some(words), .. } => write!(f, "{} `{words}`", pick("runs", "does not run")),
            _ => f.write_str(pick("only reads", "does more than read")),
        }
    }
}
