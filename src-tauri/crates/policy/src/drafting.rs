//! Drafts conditions from real calls. Whoever uses a draft checks it by deciding the calls again.

use crate::condition::find_property_schema;
use crate::{ArgumentKind, Condition, Destination, Sql, shell, sql};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// More hosts or programs than this are a sign that the argument is open-ended.
const MAX_ALTERNATIVE_COUNT: usize = 12;

/// They only look, whatever their arguments.
const READERS: [&str; 12] =
    ["cat", "du", "echo", "grep", "head", "ls", "ps", "pwd", "stat", "tail", "wc", "which"];

/// The dotted paths of a schema's arguments, with the schema of each.
pub fn argument_paths(schema: &Value) -> Vec<(String, &Value)> {
    fn collect<'a>(root: &'a Value, schema: &'a Value, prefix: &str, found: &mut Vec<(String, &'a Value)>) {
        let members =
            schema.get("properties").or(schema["items"].get("properties")).and_then(Value::as_object);
        for path in members.into_iter().flatten().map(|(name, _)| format!("{prefix}{name}")) {
            if let Some(inner) = find_property_schema(root, &path).filter(|_| path.matches('.').count() < 3) {
                found.push((path.clone(), inner));
                collect(root, inner, &format!("{path}."), found);
            }
        }
    }
    let mut found = Vec::new();
    collect(schema, schema, "", &mut found);
    found
}

/// Conditions that all these calls of one tool meet. Each inner list holds alternatives for one rule.
pub fn common_conditions(calls: &[Value], home: Option<&Path>) -> Vec<Vec<Condition>> {
    let names = calls.first().and_then(Value::as_object).into_iter().flat_map(|first| first.keys());
    let for_argument = |name: &String| {
        let items =
            |call: &'_ Value| call[name].as_array().cloned().unwrap_or_else(|| vec![call[name].clone()]);
        let texts = calls
            .iter()
            .flat_map(items)
            .map(|item| item.as_str().map(str::to_owned))
            .collect::<Option<BTreeSet<_>>>()?;
        let kind = ArgumentKind::from_value(name, texts.first()?);
        texts
            .iter()
            .all(|text| ArgumentKind::from_value(name, text) == kind)
            .then(|| alternatives(name, kind, &texts, home))?
    };
    names
        .filter_map(for_argument)
        .filter(|alternatives| (1..=MAX_ALTERNATIVE_COUNT).contains(&alternatives.len()))
        .collect()
}

fn alternatives(
    name: &str,
    kind: ArgumentKind,
    texts: &BTreeSet<String>,
    home: Option<&Path>,
) -> Option<Vec<Condition>> {
    let on = || Condition::on(name);
    let are_few = texts.len() <= MAX_ALTERNATIVE_COUNT;
    let just_these = || {
        let values = Vec::from_iter(texts.iter().cloned().map(Value::from));
        are_few.then(|| match &values[..] {
            [only] => vec![Condition { equals: Some(only.clone()), ..on() }],
            _ => vec![Condition { one_of: Some(values), ..on() }],
        })
    };
    Some(match kind {
        ArgumentKind::Url => {
            let hosts: BTreeSet<_> = texts
                .iter()
                .map(|text| Some(Destination::parse(text)?.to_string()))
                .collect::<Option<_>>()?;
            vec![Condition {
                host: Some(Vec::from_iter(hosts)).filter(|hosts| hosts.len() <= MAX_ALTERNATIVE_COUNT),
                ..on()
            }]
        }
        ArgumentKind::Path => {
            let folders = texts.iter().map(|text| {
                if Path::new(text).extension().is_some() {
                    Path::new(text).parent()
                } else {
                    Some(Path::new(text))
                }
            });
            let shared = |a: PathBuf, b: PathBuf| {
                a.components().zip(b.components()).take_while(|(a, b)| a == b).map(|(part, _)| part).collect()
            };
            let folder = folders.flatten().map(Path::to_owned).reduce(shared)?;
            // All of the home folder would take in its keys and start-up files.
            let is_root = folder.components().count() < 2;
            if is_root || home.is_some_and(|home| home.starts_with(&folder)) && are_few {
                return just_these();
            }
            vec![Condition { inside: Some(folder.to_str()?.replace('$', "$$")), ..on() }]
        }
        ArgumentKind::Shell => {
            let parse_simple_line = |line: &String| shell::parse_line(line).filter(|line| line.is_simple);
            let lines = texts.iter().map(parse_simple_line).collect::<Option<Vec<_>>>()?;
            let commands = lines.iter().flat_map(|line| &line.commands);
            let prefixes: BTreeSet<_> = commands.map(|words| prefix(words)).collect::<Option<_>>()?;
            // `rm` or `python3` alone would allow far more than was seen.
            if are_few
                && prefixes.iter().any(|prefix| !prefix.contains(' ') && !READERS.contains(&prefix.as_str()))
            {
                return just_these();
            }
            prefixes.into_iter().map(|prefix| Condition { command: Some(prefix), ..on() }).collect()
        }
        ArgumentKind::Sql => vec![Condition {
            sql: texts.iter().all(|text| sql::is_read_only(text) == Some(true)).then_some(Sql::ReadOnly),
            ..on()
        }],
        ArgumentKind::Other => return None,
    })
    .filter(|conditions| conditions.iter().all(|condition| condition.check().is_ok()))
}

/// The program, and its subcommand if it seems to have one. A program that runs others is never offered.
fn prefix(words: &[shell::Word]) -> Option<String> {
    let program = words.first()?.as_literal().filter(|program| !shell::runs_other_commands(program))?;
    let is_subcommand = |word: &&str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| c.is_ascii_lowercase() || c == '-')
    };
    Some(
        [Some(program), words.get(1).and_then(shell::Word::as_literal).filter(is_subcommand)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" "),
    )
}
