//! `${VAR}`, `${VAR:-default}`, `${secret:NAME}`, `${workspace}`, a whole value `$VAR`, a leading `~`, and `$$`.

use indexmap::IndexMap;
use std::cell::{Cell, RefCell};
use std::path::Path;

/// Variables may refer to each other; these stop a file that does so without end.
const MAX_LOOKUP_COUNT: u32 = 10_000;
const DEEPEST: usize = 32;
const MAX_VALUE_LENGTH: usize = 8 << 20;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unresolved {
    #[error("the variable `{0}` is not set")]
    Variable(String),
    #[error("the secret `{0}` is not set; run `postern secrets set {0}`")]
    Secret(String),
    #[error("`${{workspace}}` needs a workspace, and this caller has none")]
    Workspace,
    #[error("{0}; write `$$` for a plain dollar")]
    Syntax(String),
    #[error("its variables refer to each other too deeply, or come to over 8 MiB")]
    Endless,
}

enum Part<'a> {
    Text(&'a str),
    Home,
    Workspace,
    Secret(&'a str),
    Variable { name: &'a str, default: Option<&'a str> },
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn is_valid_secret_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'))
}

/// Text that stands for itself.
pub fn escape(text: &str) -> String {
    text.replace('$', "$$")
}

pub fn has_variables(value: &str) -> bool {
    parse(value).is_ok_and(|parts| parts.iter().any(|part| !matches!(part, Part::Text(_))))
}

pub fn secrets_in(value: &str) -> Vec<String> {
    let value = value.replace("$$", "");
    value.split("${secret:").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.to_owned())).collect()
}

/// The names of the variables that a value reads, secrets aside.
pub fn names_in(value: &str) -> Vec<String> {
    let names = |part| match part {
        Part::Variable { name, default } => {
            let inner = default.into_iter().flat_map(|default| default.split("${").skip(1));
            [name]
                .into_iter()
                .chain(inner.filter_map(|rest| rest.split([':', '}']).next()))
                .filter(|name| *name != "secret")
                .map(str::to_owned)
                .collect()
        }
        _ => Vec::new(),
    };
    parse(value).unwrap_or_default().into_iter().flat_map(names).collect()
}

fn parse(value: &str) -> Result<Vec<Part<'_>>, Unresolved> {
    if let Some(name) = value.strip_prefix('$').filter(|name| is_name(name)) {
        return Ok(vec![Part::Variable { name, default: None }]);
    }
    let (mut parts, mut rest) =
        match value.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\'])) {
            Some(rest) => (vec![Part::Home], rest),
            None => (Vec::new(), value),
        };
    while let Some((text, after)) = rest.split_once('$') {
        parts.push(Part::Text(text));
        let Some(inner) = after.strip_prefix('{') else {
            parts.push(Part::Text("$"));
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        let mut depth = 1;
        let closes = |c: char| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth == 0
        };
        let end = inner.find(closes).ok_or_else(|| Unresolved::Syntax("a `${` is not closed".into()))?;
        parts.push(reference(&inner[..end])?);
        rest = &inner[end + 1..];
    }
    parts.push(Part::Text(rest));
    Ok(parts)
}

fn reference(inner: &str) -> Result<Part<'_>, Unresolved> {
    let (name, default) =
        inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
    match inner.strip_prefix("secret:") {
        Some(secret) if is_valid_secret_name(secret) => Ok(Part::Secret(secret)),
        _ if inner == "workspace" => Ok(Part::Workspace),
        _ if is_name(name) => Ok(Part::Variable { name, default }),
        _ => Err(Unresolved::Syntax(format!("`${{{inner}}}` is not a variable that Postern knows"))),
    }
}

/// Where values come from: the `tables` in order, then `outer`.
pub struct Variables<'a> {
    tables: Vec<&'a IndexMap<String, String>>,
    outer: &'a dyn Fn(&str) -> Option<String>,
    secret: &'a dyn Fn(&str) -> Option<String>,
    workspace: Option<&'a Path>,
    /// The values being expanded. One that names itself gets the next source's.
    open: RefCell<Vec<(usize, String)>>,
    lookups: Cell<u32>,
}

impl<'a> Variables<'a> {
    pub fn new(
        tables: Vec<&'a IndexMap<String, String>>,
        outer: &'a dyn Fn(&str) -> Option<String>,
        secret: &'a dyn Fn(&str) -> Option<String>,
        workspace: Option<&'a Path>,
    ) -> Self {
        Self { tables, outer, secret, workspace, open: RefCell::default(), lookups: Cell::new(0) }
    }

    pub fn expand(&self, value: &str) -> Result<String, Unresolved> {
        self.lookups.set(0);
        self.expand_from(0, value, 0)
    }

    /// The value of a variable that one of the tables sets.
    pub fn value(&self, name: &str) -> Result<String, Unresolved> {
        self.lookups.set(0);
        self.lookup(0, name, 0)?.ok_or_else(|| Unresolved::Variable(name.to_owned()))
    }

    fn expand_from(&self, table: usize, value: &str, depth: usize) -> Result<String, Unresolved> {
        let mut expanded = String::new();
        for part in parse(value)? {
            let piece = match part {
                Part::Text(text) => text.to_owned(),
                Part::Home => (self.outer)("HOME")
                    .or_else(|| (self.outer)("USERPROFILE"))
                    .ok_or(Unresolved::Variable("HOME".into()))?,
                Part::Workspace => {
                    self.workspace.ok_or(Unresolved::Workspace)?.to_string_lossy().into_owned()
                }
                Part::Secret(name) => {
                    (self.secret)(name).ok_or_else(|| Unresolved::Secret(name.to_owned()))?
                }
                Part::Variable { name, default } => match (self.lookup(table, name, depth)?, default) {
                    (Some(value), Some(_)) if !value.is_empty() => value,
                    (_, Some(default)) => self.expand_from(table, default, depth + 1)?,
                    (value, None) => value.ok_or_else(|| Unresolved::Variable(name.to_owned()))?,
                },
            };
            expanded += &piece;
            if expanded.len() > MAX_VALUE_LENGTH {
                return Err(Unresolved::Endless);
            }
        }
        Ok(expanded)
    }

    fn lookup(&self, from: usize, name: &str, depth: usize) -> Result<Option<String>, Unresolved> {
        self.lookups.set(self.lookups.get() + 1);
        if depth > DEEPEST || self.lookups.get() > MAX_LOOKUP_COUNT {
            return Err(Unresolved::Endless);
        }
        for (index, table) in self.tables.iter().enumerate().skip(from) {
            let place = (index, name.to_owned());
            if let Some(value) = table.get(name).filter(|_| !self.open.borrow().contains(&place)) {
                self.open.borrow_mut().push(place);
                let expanded = self.expand_from(index, value, depth + 1);
                self.open.borrow_mut().pop();
                return expanded.map(Some);
            }
        }
        Ok((self.outer)(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(value: &str) -> Result<String, Unresolved> {
        let table = |pairs: &[(&str, &str)]| {
            pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
        };
        let entry = table(&[("A", "entry"), ("SELF", "${SELF}!"), ("LOOP", "${POOL}"), ("POOL", "${LOOP}")]);
        let profile =
            table(&[("A", "profile"), ("B", "profile"), ("C", "${C:-fallback}"), ("D", "${D:-fallback}")]);
        let outer = |name: &str| ["B", "C", "SELF", "HOME"].contains(&name).then(|| "caller${A}".to_owned());
        let secret = |name: &str| (name == "s").then(|| "hush".to_owned());
        Variables::new(vec![&entry, &profile], &outer, &secret, Some(Path::new("/w"))).expand(value)
    }

    #[test]
    fn every_form_expands_in_the_one_order() {
        for (value, expected) in [
            ("${A} ${B} ${C} ${D}", "entry profile caller${A} fallback"),
            ("$A", "entry"),
            ("x $A $5 $$A $${A}", "x $A $5 $A ${A}"),
            ("${SELF}", "caller${A}!"),
            ("${NO:-${A}}", "entry"),
            ("~/x ~", "caller${A}/x ~"),
            ("${workspace}/${secret:s}", "/w/hush"),
        ] {
            assert_eq!(expand(value).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn what_is_missing_is_named() {
        assert_eq!(expand("${NO}"), Err(Unresolved::Variable("NO".into())));
        assert_eq!(expand("${LOOP}"), Err(Unresolved::Variable("LOOP".into())));
        assert_eq!(expand("${secret:no}"), Err(Unresolved::Secret("no".into())));
        assert!(matches!(expand("${env:A}"), Err(Unresolved::Syntax(_))));
    }
}
