//! The one reader behind `mcp import`, the paste box and first run. The dialect comes from the content.

mod command_lines;
mod entry;
mod levels;
mod links;
mod settle;
mod variables;

pub use entry::is_postern;
pub use levels::ImportedPermission;
pub use settle::project_of;
pub(crate) use variables::secret as secret_reference;

use crate::syntax::{self, REPEATED, Syntax};
use crate::{MAX_FILE_BYTES, forms, items, members, pattern};
use postern_config::{ServerDraft, Target};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

/// Where clients keep their servers. `*` is any key.
const CONTAINERS: [&[&str]; 10] = [
    &["mcp.servers"],
    &["mcpServers"],
    &["servers"],
    &["context_servers"],
    &["mcp", "servers"],
    &["mcp"],
    &["mcp_servers"],
    &["extensions"],
    &["projects", "*", "mcpServers"],
    &["agents", "defaults", "cliBackends", "*", "mcpServers"],
];

#[derive(Default)]
pub struct Reading {
    pub servers: Vec<Found>,
    pub problems: Vec<ImportProblem>,
    /// Something in it was meant as a server, whether or not it could be read.
    has_entries: bool,
}

/// A server as it was read, with its values in the syntax of Postern's config.
#[derive(Clone)]
pub struct Found {
    pub name: String,
    pub target: Target,
    pub enabled: bool,
    pub deferred: bool,
    /// The client has it switched off in some other place than its entry.
    pub off_elsewhere: bool,
    /// The folder of the project that it belongs to.
    pub project: Option<String>,
    pub wishes: Vec<ImportedPermission>,
    /// The keys that lead to its entry.
    pub path: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ImportProblem {
    pub server: Option<String>,
    pub message: String,
    /// Nothing is lost: it says what becomes of a key.
    pub harmless: bool,
}

impl Reading {
    pub fn of(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let mut reading = Self::default();
        if text.len() as u64 > MAX_FILE_BYTES {
            return Self::refused("it is over the limit of 8 MiB".into());
        }
        // YAML takes much that is broken JSON, whose fault must be named instead.
        let is_block_style = pattern!(r"(?m)^[a-zA-Z_]+:[ \t]*(?:#.*)?\n").is_match(&text)
            && !text.trim_start().starts_with('{');
        let syntaxes = [Syntax::Json, Syntax::Toml].into_iter().chain(is_block_style.then_some(Syntax::Yaml));
        match syntaxes.filter_map(|syntax| syntax.parse(&text, 1).ok()).find(has_container) {
            Some(tree) => reading.read_tree(&tree, &text, 1),
            None if pattern!(r"(?m)^[ \t>]*(```|~~~)").is_match(&text) => reading.read_markdown(&text),
            None => reading.read_part(&text, 1),
        }
        if !reading.has_entries && reading.problems.is_empty() {
            reading.read_links(&text);
        }
        if let Some(entry) = command_lines::bare(&text).filter(|_| !reading.has_entries) {
            reading.problems.clear();
            reading.add(None, &entry, &[]);
        }
        if reading.servers.is_empty() && reading.problems.is_empty() {
            reading.refuse("there are no servers in it".into());
        }
        reading
    }

    /// A client's own file, in which no servers is no problem.
    pub(crate) fn of_file(text: &str, syntax: Syntax) -> Self {
        let mut reading = Self::default();
        match syntax.parse(text, 1) {
            Ok(tree) if has_container(&tree) => reading.read_tree(&tree, text, 1),
            Ok(_) => {}
            Err(reason) => reading.refuse(reason),
        }
        reading
    }

    pub fn has_entries(&self) -> bool {
        self.has_entries
    }

    pub(crate) fn refused(reason: String) -> Self {
        let mut reading = Self::default();
        reading.refuse(reason);
        reading
    }

    pub fn joined(readings: impl Iterator<Item = Self>) -> Self {
        Self { servers: readings.flat_map(|reading| reading.servers).collect(), ..Self::default() }
    }

    /// For a project's own file.
    pub fn tie_to(&mut self, project: &std::path::Path) {
        for found in &mut self.servers {
            found.project = Some(project.display().to_string());
            found.withdraw_approvals();
        }
    }

    fn refuse(&mut self, message: String) {
        self.problems.push(ImportProblem { server: None, message, harmless: false });
    }

    fn read_markdown(&mut self, text: &str) {
        // After a line of HTML, a fence would count as more of it.
        let text = &*pattern!(r"(?m)^[ \t]*</?(?:details|summary|div|p|br)\b.*$").replace_all(text, "");
        let (mut block, mut line, mut counted) = (None, 1, 0);
        for (event, range) in Parser::new(text).into_offset_iter() {
            match (event, &mut block) {
                (Event::Start(Tag::CodeBlock(pulldown_cmark::CodeBlockKind::Fenced(_))), _) => {
                    line +=
                        text[std::mem::replace(&mut counted, range.start)..range.start].matches('\n').count();
                    block = Some(String::new());
                }
                (Event::Text(part), Some(block)) => block.push_str(&part),
                (Event::End(TagEnd::CodeBlock), _) => block
                    .take()
                    .iter()
                    .filter(|block| names_servers(block))
                    .for_each(|block| self.read_block(block, line + 1)),
                _ => {}
            }
        }
    }

    /// A block that is not plainly a config may be any code, so its faults are not reported.
    fn read_block(&mut self, text: &str, first_line: usize) {
        let before = self.problems.len();
        self.read_part(text, first_line);
        if !pattern!(r#"mcpServers|_servers|"servers"|["“]command["”] *:|extensions:|mcp add"#).is_match(text)
        {
            self.problems.truncate(before);
        }
    }

    fn read_part(&mut self, text: &str, first_line: usize) {
        let text = &*pattern!(r"^(\s*),").replace(text, "$1");
        let start = &text
            [pattern!(r"^(?:\s|//.*|(?s:/\*.*?\*/))*").find(text).map_or(0, |comments| comments.end())..];
        let is_fragment =
            pattern!(r#"^(?:["'“‘][^\n]*?["'”’]|[A-Za-z_][\w-]*)\s*:\s*\{|^"[^"\n]*" *: *[^\s]"#)
                .is_match(start);
        let tree = if pattern!(r"^(?:\{|\[\s*\{)").is_match(start) {
            Syntax::Json.parse(text, first_line)
        } else if command_lines::read(text, first_line, self) {
            return;
        } else if pattern!(
            r#"(?m)^[ \t]*(?:\[[^\]\n]+\][ \t]*(?:#.*)?$|[\w."-]+[ \t]+=[ \t]|mcp_servers[\w."-]*=)"#
        )
        .is_match(text)
            && !is_fragment
        {
            Syntax::Toml.parse(text, first_line).or_else(|reason| {
                Syntax::Yaml.parse(text, first_line).ok().filter(has_container).ok_or(reason)
            })
        } else if is_fragment {
            let as_yaml = |reason| {
                Syntax::Yaml
                    .parse(text, first_line)
                    .ok()
                    .filter(|_| !start.starts_with(['"', '\'', '“', '‘']))
                    .ok_or(reason)
            };
            Syntax::Json.parse(&format!("{{{text}\n}}"), first_line).or_else(as_yaml)
        } else if pattern!(r#"(?m)^[ \t]*[\w"'-]+:[ \t]*(?:[#&\[{].*)?$"#).is_match(text)
            && names_servers(text)
        {
            Syntax::Yaml.parse(text, first_line)
        } else {
            return self.read_links(text);
        };
        match tree {
            Ok(tree) => self.read_tree(&tree, text, first_line),
            Err(reason) => self.refuse(reason),
        }
    }

    fn read_tree(&mut self, tree: &Value, text: &str, first_line: usize) {
        let mut part = Self::default();
        let all = containers(tree);
        for (path, container) in &all {
            // Beside `mcp.servers` there are settings.
            let has_settings = *path == ["mcp"] && container["servers"].is_object();
            for (key, entry) in members(container)
                .filter(|(_, entry)| entry.is_object() && (!has_settings || entry::is_entry(entry)))
            {
                part.add(Some(plain(key)), entry, &[&path[..], &[key.as_str()]].concat());
            }
            items(container).filter(|entry| entry.is_object()).for_each(|entry| part.add(None, entry, &[]));
        }
        match tree {
            _ if !all.is_empty() => {}
            Value::Array(entries) => entries
                .iter()
                .filter(|entry| entry::is_entry(entry))
                .for_each(|entry| part.add(None, entry, &[])),
            _ if entry::is_only_an_entry(tree)
                && !tree["command"].as_object().is_some_and(|inner| inner.contains_key("command")) =>
            {
                part.add(None, tree, &[])
            }
            _ if members(tree).filter(|(key, _)| *key != "inputs").all(|(key, member)| {
                entry::is_entry(member) && member["type"] != "git" && key != "statusLine"
            }) =>
            {
                members(tree)
                    .filter(|(_, entry)| entry.is_object())
                    .for_each(|(key, entry)| part.add(Some(plain(key)), entry, &[]));
            }
            _ => {}
        }
        let mangled = part.servers.iter().any(|found| entry::has_mangled_path(&found.target));
        if let Some(advice) = mangled
            .then(|| {
                syntax::lone_backslash(text, first_line, false)
                    .or_else(|| syntax::lone_backslash(text, first_line, true))
            })
            .flatten()
        {
            return self.refuse(advice);
        }
        part.apply_settings(tree, true);
        self.has_entries |= part.has_entries;
        self.problems.extend(part.problems);
        self.servers.extend(part.servers);
    }

    /// Without a name, the entry's own is taken, or one is made up.
    fn add(&mut self, name: Option<&str>, entry: &Value, path: &[&str]) {
        self.has_entries = true;
        let listed = Some(entry.get("server").unwrap_or(entry))
            .filter(|listed| name.is_none() && forms::is_listing(listed));
        let read = match listed {
            Some(listed) => forms::import_listing(listed)
                .map(|(name, target)| Some((Found::new(name, target), Vec::new()))),
            None => entry::read(name.or(entry["name"].as_str()), entry),
        };
        let name = |found: Option<&Found>| {
            found.map(|found| &*found.name).or(name).or(entry["name"].as_str()).map(str::to_owned)
        };
        match read {
            Ok(Some((found, notes))) => {
                self.problems.extend(notes.into_iter().map(|(message, harmless)| ImportProblem {
                    server: name(Some(&found)),
                    message,
                    harmless,
                }));
                let project =
                    path.get(1).filter(|_| path[0] == "projects").map(|folder| plain(folder).to_owned());
                self.servers.push(Found {
                    project,
                    path: path.iter().map(|key| key.to_string()).collect(),
                    ..found
                });
            }
            Ok(None) => {}
            Err(message) => {
                self.problems.push(ImportProblem { server: name(None), message, harmless: false })
            }
        }
    }

    /// What was read, before anything is made of it: sorted by name, and each server once.
    pub fn describe(&self) -> Vec<Value> {
        let mut seen = std::collections::HashSet::new();
        let mut all: Vec<Value> =
            self.servers.iter().map(Found::describe).filter(|server| seen.insert(server.clone())).collect();
        all.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
        all
    }
}

impl Found {
    pub(crate) fn new(name: String, target: Target) -> Self {
        Self {
            name,
            target,
            enabled: true,
            deferred: false,
            off_elsewhere: false,
            project: None,
            wishes: Vec::new(),
            path: Vec::new(),
        }
    }

    fn describe(&self) -> Value {
        let mut draft = ServerDraft::new(self.name.clone(), postern_config::Layer::User, self.target.clone());
        draft.options.enabled = (!self.enabled).then_some(false);
        let (named, mut keys) =
            (json!({"name": self.name, "deferred": self.deferred.then_some(true)}), draft.keys());
        keys.get_mut("oauth")
            .and_then(Value::as_object_mut)
            .into_iter()
            .for_each(|oauth| oauth.retain(|_, value| !value.is_null()));
        members(&named)
            .chain(members(&keys))
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, value.clone()))
            .collect()
    }
}

fn plain(key: &str) -> &str {
    key.split(REPEATED).next().unwrap_or(key)
}

fn names_servers(text: &str) -> bool {
    pattern!(r#"(?:mcpServers|_servers|servers|extensions|command|cmd|[uU]r[li]|packages)["'”’]?\s*[:.=\]]|mcp add|add-mcp|install\?"#).is_match(text)
}

fn has_container(tree: &Value) -> bool {
    !containers(tree).is_empty()
}

fn containers(tree: &Value) -> Vec<(Vec<&str>, &Value)> {
    let follow = |route: &[&str]| {
        route.iter().fold(vec![(Vec::new(), tree)], |reached: Vec<(Vec<&str>, &Value)>, step| {
            let inner = reached.into_iter().flat_map(|(path, value)| {
                members(value).map(move |(key, inner)| ([&path[..], &[key.as_str()]].concat(), inner))
            });
            inner
                .filter(|(path, _)| *step == "*" || path.last().is_some_and(|key| plain(key) == *step))
                .collect()
        })
    };
    // A server may itself be named `servers`.
    let is_container = |(_, value): &(_, &Value)| {
        (value.is_object() || value.is_array())
            && !["command", "url"].iter().any(|key| value[key].is_string() || value[key].is_array())
    };
    CONTAINERS.into_iter().flat_map(follow).filter(is_container).collect()
}
