//! Changes one place in a file and leaves every other byte. The result is read back before it counts.

use super::{File, yaml};
use crate::syntax::{REPEATED, Syntax, json_options};
use crate::{items, members};
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use postern_config::edit::{self, Document, EditError, SERVERS};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Set { path: Vec<String>, value: Value },
    Remove { path: Vec<String> },
    Push { path: Vec<String>, item: String },
}

pub(super) enum Change<'a> {
    Set(&'a Value),
    Remove,
    /// From the same place in this text, as it is written there.
    Copy(&'a str),
    Push(&'a str),
    Pull(&'a str),
}

impl Edit {
    pub fn path(&self) -> &[String] {
        let (Self::Set { path, .. } | Self::Remove { path } | Self::Push { path, .. }) = self;
        path
    }

    /// What is needed to undo it. A value may hold the user's variables, and is not kept.
    pub fn trace(self) -> Self {
        match self {
            Self::Set { path, .. } => Self::Set { path, value: Value::Null },
            other => other,
        }
    }
}

impl File {
    pub fn apply(&self, edit: &Edit) -> Result<Self, String> {
        match edit {
            Edit::Set { path, value } => self.change(path, &Change::Set(value), Some(value.clone())),
            Edit::Remove { path } => self.change(path, &Change::Remove, None),
            Edit::Push { path, item } => self.change(
                path,
                &Change::Push(item),
                Some(items(self.at(path)).cloned().chain([item.as_str().into()]).collect()),
            ),
        }
    }

    pub(super) fn reverse(&self, edit: &Edit, backup: &Self) -> Result<Self, String> {
        let (path, now) = (edit.path(), self.at(edit.path()));
        let mut file = match edit {
            Edit::Remove { .. } if now.is_null() && !backup.at(path).is_null() => {
                self.change(path, &Change::Copy(&backup.text), Some(backup.at(path).clone()))?
            }
            Edit::Set { .. } if !now.is_null() && backup.at(path).is_null() => {
                self.change(path, &Change::Remove, None)?
            }
            Edit::Push { item, .. } if items(now).any(|known| known == item) => self.change(
                path,
                &Change::Pull(item),
                Some(items(now).filter(|known| *known != item).cloned().collect()),
            )?,
            _ => self.clone(),
        };
        // What was made only to hold it goes too.
        for holder in
            (1..=path.len()).rev().map(|depth| &path[..depth]).filter(|_| self.syntax() == Syntax::Json)
        {
            if is_empty(file.at(holder)) && !file.at(holder).is_null() && backup.at(holder).is_null() {
                file = file.change(holder, &Change::Remove, None)?;
            }
        }
        Ok(file)
    }

    fn change(&self, path: &[String], change: &Change, requested: Option<Value>) -> Result<Self, String> {
        let cannot = |reason: &str| format!("cannot edit {}: {reason}", self.path.display());
        let mut expected = self.tree.clone();
        let mut place = &mut expected;
        for key in path {
            if members(place)
                .any(|(other, _)| other.split_once(REPEATED).is_some_and(|(other, _)| other == key))
            {
                return Err(cannot(&format!("it has `{key}` twice")));
            }
            if !place.is_object() && !place.is_null() {
                return Err(cannot(&format!("what should hold `{key}` is not a table")));
            }
            place = &mut place[key];
        }
        *place = requested.unwrap_or_default();

        let (mark, text) = self.text.split_at(if self.text.starts_with('\u{feff}') { 3 } else { 0 });
        let edited = match self.syntax() {
            Syntax::Json => json(text, path, change),
            Syntax::Toml => edit::rewrite(text, &|document| toml(document, path, change)).ok(),
            Syntax::Yaml => yaml::splice(text, path, change),
        };
        let edited = edited.and_then(|edited| self.with_text(format!("{mark}{edited}")).ok());
        edited
            .filter(|edited| same(&edited.tree, &expected))
            .ok_or_else(|| cannot("it is laid out in a way that Postern cannot change safely"))
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null()
        || value.as_object().is_some_and(|object| object.values().all(Value::is_null))
        || value.as_array().is_some_and(Vec::is_empty)
}

/// A table that has lost its last key may read as empty or as absent.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            members(a).all(|(key, inner)| same(inner, &b[key]))
                && members(b).all(|(key, inner)| a.get(key).is_some() || same(&Value::Null, inner))
        }
        _ => a == b,
    }
}

fn json(text: &str, path: &[String], change: &Change) -> Option<String> {
    let (key, holders) = path.split_last()?;
    let reach = |root: &CstRootNode| {
        holders
            .iter()
            .fold(root.object_value_or_set(), |object: CstObject, key| object.object_value_or_set(key))
    };
    let root = CstRootNode::parse(text, &json_options()).ok()?;
    let holder = reach(&root);
    let put = |value| match holder.get(key) {
        Some(member) => member.set_value(value),
        None => drop(holder.append(key, value)),
    };
    match change {
        Change::Set(value) => put(input(value)),
        Change::Remove => holder.get(key)?.remove(),
        Change::Copy(source) => {
            let source = CstRootNode::parse(source.trim_start_matches('\u{feff}'), &json_options()).ok()?;
            // A number is the one kind of value that is written out as it is given.
            put(CstInputValue::Number(reach(&source).get(key)?.value()?.to_string()));
        }
        Change::Push(item) => {
            drop(holder.array_value_or_create(key)?.append(CstInputValue::String(item.to_string())))
        }
        Change::Pull(item) => {
            let list = holder.array_value(key)?.elements().into_iter();
            list.filter(|known| {
                known
                    .as_string_lit()
                    .is_some_and(|known| known.decoded_value().is_ok_and(|known| known == *item))
            })
            .for_each(|known| known.remove());
        }
    }
    Some(root.to_string())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

/// Codex keeps its servers where Postern does.
fn toml(document: &mut Document, path: &[String], change: &Change) -> Result<(), EditError> {
    let unknown = || EditError::invalid("file", "not a server's entry");
    match (path, change) {
        ([_, name], Change::Set(value)) => SERVERS.save(document, name, value),
        ([_, name], Change::Remove) => SERVERS.remove(document, name),
        ([_, name], Change::Copy(source)) => SERVERS.insert(
            document,
            name,
            SERVERS.get(&source.replace("\r\n", "\n").parse().map_err(|_| unknown())?, name)?,
        ),
        ([_, name, key], Change::Set(value)) => SERVERS.set(document, name, key, value),
        ([_, name, key], Change::Remove) => SERVERS.set(document, name, key, &Value::Null),
        _ => Err(unknown()),
    }
}
