//! The changes that Postern makes to servers, profiles and settings.

use super::merge::{merge, set};
use super::{Document, EditError};
use crate::ServerDraft;
use crate::reader::to_json;
use postern_policy::ProfileSpec;
use serde_json::{Value as Json, json};
use toml_edit::{Item, Table, TableLike};

type Outcome = Result<(), EditError>;

/// A kind of `[group.NAME]` table.
#[derive(Clone, Copy)]
pub struct Group {
    key: &'static str,
    noun: &'static str,
}

pub const SERVERS: Group = Group { key: "mcp_servers", noun: "server" };
pub const PROFILES: Group = Group { key: "profile", noun: "profile" };
pub const AGENTS: Group = Group { key: "agent", noun: "agent" };

impl Group {
    pub fn get(self, document: &Document, name: &str) -> Result<Item, EditError> {
        document
            .get(self.key)
            .and_then(|all| all.get(name))
            .cloned()
            .ok_or_else(|| EditError::Missing(self.describe(name)))
    }

    /// What the table holds, without its comments and layout.
    pub fn keys(self, document: &Document, name: &str) -> Result<Json, EditError> {
        self.get(document, name).map(|item| to_json(&item))
    }

    pub fn require_free(self, document: &Document, name: &str) -> Outcome {
        self.get(document, name).map_or(Ok(()), |_| Err(EditError::Exists(self.describe(name))))
    }

    fn describe(self, name: &str) -> String {
        format!("{} `{name}`", self.noun)
    }

    /// Makes the table hold exactly these keys.
    pub fn save(self, document: &mut Document, name: &str, keys: &Json) -> Outcome {
        merge(table_at(document, &[self.key, name])?, keys);
        Ok(())
    }

    /// Sets one key of a table that exists. A null removes it.
    pub fn set(self, document: &mut Document, name: &str, key: &str, value: &Json) -> Outcome {
        self.get(document, name)?;
        set(table_at(document, &[self.key, name])?, key, value);
        Ok(())
    }

    pub fn add_to_list(self, document: &mut Document, name: &str, key: &str, item: &str) -> Outcome {
        self.get(document, name)?;
        add_to_list(table_at(document, &[self.key, name])?, key, item);
        Ok(())
    }

    /// The comments above the table stay: they may be the file's own.
    pub fn remove(self, document: &mut Document, name: &str) -> Outcome {
        let removed = self.get(document, name)?;
        table_at(document, &[self.key])?.remove(name);
        let Some(table) = removed.as_table() else { return Ok(()) };
        let comments =
            table.decor().prefix().and_then(|prefix| prefix.as_str()).filter(|text| text.contains('#'));
        let comments = comments.map(|text| format!("{}\n", text.trim_end())).unwrap_or_default();
        let was_first = first_table_after(document.as_table_mut(), None)
            .is_none_or(|first| first.position() > table.position());
        match first_table_after(document.as_table_mut(), table.position()) {
            Some(next) => {
                let own = next.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or("\n");
                let prefix = if was_first && comments.is_empty() {
                    own.trim_start().to_owned()
                } else {
                    comments + own
                };
                next.decor_mut().set_prefix(prefix);
            }
            None => document.set_trailing(comments + document.trailing().as_str().unwrap_or_default()),
        }
        Ok(())
    }

    /// Puts a table back, or under another name.
    pub fn insert(self, document: &mut Document, name: &str, item: Item) -> Outcome {
        self.require_free(document, name)?;
        table_at(document, &[self.key])?.insert(name, item);
        Ok(())
    }

    pub fn rename(self, document: &mut Document, from: &str, to: &str) -> Outcome {
        self.insert(document, to, self.get(document, from)?)?;
        table_at(document, &[self.key])?.remove(from);
        Ok(())
    }
}

pub fn save_server(document: &mut Document, draft: &ServerDraft) -> Outcome {
    draft.check()?;
    SERVERS.save(document, &draft.name, &draft.keys())
}

/// Its own `mcp_servers` stay as they are.
pub fn save_agent(document: &mut Document, name: &str, spec: &crate::AgentSpec) -> Outcome {
    crate::check_agent_name(name).map_err(|reason| EditError::invalid("name", reason))?;
    let mut keys = spec.keys();
    keys["mcp_servers"] = AGENTS.keys(document, name).unwrap_or_default()["mcp_servers"].clone();
    AGENTS.save(document, name, &keys)
}

pub fn save_profile(document: &mut Document, name: &str, spec: &ProfileSpec) -> Outcome {
    crate::profile::check_name(name).map_err(|reason| EditError::invalid("name", reason))?;
    let rules: Vec<Json> = spec
        .rules
        .iter()
        .map(|rule| json!({"tool": rule.tool, "then": rule.then, "when": filled(json!(rule.when))}))
        .collect();
    let is_block = document.get(PROFILES.key).and_then(|all| all.get(name)).is_none_or(Item::is_table);
    let table = table_at(document, &[PROFILES.key, name])?;
    if is_block {
        // As people write them: `[profile.x.levels]` and `[[profile.x.rules]]`. Left empty, they go again.
        table.entry("levels").or_insert(Item::Table(Table::new()));
        table.entry("rules").or_insert(Item::ArrayOfTables(Default::default()));
    }
    let ProfileSpec {
        level,
        servers,
        deferred,
        builtins,
        folders,
        sandbox,
        hosts,
        env,
        ask_timeout,
        approve_in_client,
        levels,
        rules: _,
    } = spec;
    let requested = json!({
        "level": level, "servers": servers, "deferred": deferred, "builtins": builtins, "folders": folders, "sandbox": sandbox,
        "hosts": hosts, "env": filled(json!(env)), "ask_timeout": ask_timeout, "approve_in_client": approve_in_client,
        "levels": filled(json!(levels)), "rules": filled(json!(rules)),
    });
    merge(table, &requested);
    Ok(())
}

pub fn grant_host(document: &mut Document, host: &str) -> Outcome {
    add_to_list(table_at(document, &["network"])?, "servers", host);
    Ok(())
}

pub fn set_setting(document: &mut Document, table: &str, key: &str, value: &Json) -> Outcome {
    set(table_at(document, &[table])?, key, value);
    Ok(())
}

pub(crate) fn filled(value: Json) -> Json {
    if value == json!([]) || value == json!({}) { Json::Null } else { value }
}

fn add_to_list(table: &mut dyn TableLike, key: &str, item: &str) {
    let mut items = table.get(key).map(to_json).and_then(|list| list.as_array().cloned()).unwrap_or_default();
    if !items.iter().any(|old| old == item) {
        items.push(item.into());
        set(table, key, &items.into());
    }
}

/// Creates the tables on the way.
fn table_at<'a>(document: &'a mut Document, path: &[&str]) -> Result<&'a mut dyn TableLike, EditError> {
    // Comments at the end of the file stay above the first table that is added after them.
    let mut comments = document
        .trailing()
        .as_str()
        .filter(|text| text.contains('#') && document.is_empty())
        .map(str::to_owned);
    if comments.is_some() {
        document.set_trailing("");
    }
    let mut item = document.as_item_mut();
    for (depth, key) in path.iter().enumerate() {
        let mut new = Table::new();
        let is_last = depth + 1 == path.len();
        new.set_implicit(!is_last || [SERVERS.key, PROFILES.key, AGENTS.key].contains(key));
        if let Some(comments) = comments.take_if(|_| is_last) {
            new.decor_mut().set_prefix(format!("{}\n\n", comments.trim_end()));
        }
        let new =
            if item.is_table() { Item::Table(new) } else { Item::Value(new.into_inline_table().into()) };
        item = item.as_table_like_mut().ok_or_else(|| not_a_table(path))?.entry(key).or_insert(new);
    }
    item.as_table_like_mut().ok_or_else(|| not_a_table(path))
}

fn not_a_table(path: &[&str]) -> EditError {
    EditError::invalid("file", format!("`{}` in the config is not a table", path.join(".")))
}

/// The table whose header is written next after `position`.
fn first_table_after(table: &mut Table, position: Option<isize>) -> Option<&mut Table> {
    let inner = table.iter_mut().flat_map(|(_, item)| match item {
        Item::Table(table) => vec![table],
        Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
        _ => Vec::new(),
    });
    let candidates = inner.filter_map(|table| {
        match !table.is_implicit() && !table.is_dotted() && table.position() > position {
            true => Some(table),
            false => first_table_after(table, position),
        }
    });
    candidates.min_by_key(|table| table.position())
}
