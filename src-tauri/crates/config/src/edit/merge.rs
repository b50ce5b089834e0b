//! Makes TOML mean a given value while touching only what differs.

use crate::reader::{table_to_json, to_json, value_to_json};
use serde_json::Value as Json;
use toml_edit::{ArrayOfTables, InlineTable, Item, Table, TableLike, Value};

/// Sets the keys of `wanted`, and removes all others. A null is an absent key.
pub(super) fn merge(table: &mut dyn TableLike, requested: &Json) {
    let stale: Vec<String> =
        table.iter().map(|(key, _)| key.to_owned()).filter(|key| requested[key].is_null()).collect();
    for key in stale {
        remove(table, &key);
    }
    for (key, value) in requested.as_object().into_iter().flatten() {
        set(table, key, value);
    }
}

pub(super) fn set(table: &mut dyn TableLike, key: &str, requested: &Json) {
    let Some(value) = to_value(requested) else { return remove(table, key) };
    let Some(item) = table.get_mut(key) else { return drop(table.insert(key, Item::Value(value))) };
    if to_json(item) == value_to_json(&value) {
        return;
    }
    match (item, requested) {
        (item, Json::Object(_)) if item.is_table_like() => {
            item.as_table_like_mut().into_iter().for_each(|inner| merge(inner, requested))
        }
        (Item::ArrayOfTables(tables), Json::Array(requested)) => merge_tables(tables, requested),
        (Item::Value(Value::Array(items)), Json::Array(requested)) => merge_items(items, requested),
        (Item::Value(old), _) => {
            let decor = old.decor().clone();
            *old = value;
            *old.decor_mut() = decor;
        }
        (item, _) => *item = Item::Value(value),
    }
}

/// The comments above a removed key stay, above the next one.
fn remove(table: &mut dyn TableLike, key: &str) {
    let prefix =
        |table: &dyn TableLike, key: &str| Some(table.key(key)?.leaf_decor().prefix()?.as_str()?.to_owned());
    let next = table
        .iter()
        .skip_while(|(name, _)| *name != key)
        .skip(1)
        .find(|(_, item)| item.is_value())
        .map(|(name, _)| name.to_owned());
    if let (Some(comments), Some(next)) = (prefix(table, key).filter(|text| text.contains('#')), next) {
        let kept = comments + &prefix(table, &next).unwrap_or_default();
        table.key_mut(&next).into_iter().for_each(|mut key| key.leaf_decor_mut().set_prefix(&*kept));
    }
    table.remove(key);
}

fn merge_items(items: &mut toml_edit::Array, requested: &[Json]) {
    let mut old: Vec<Option<Value>> = items.iter().cloned().map(Some).collect();
    let indent = old
        .iter()
        .flatten()
        .last()
        .and_then(|item| Some(item.decor().prefix()?.as_str()?.rsplit_once('\n')?.1.to_owned()));
    items.clear();
    for value in requested.iter().filter_map(to_value) {
        let same = |item: &mut Value| value_to_json(item) == value_to_json(&value);
        match (old.iter_mut().find_map(|item| item.take_if(same)), &indent) {
            (Some(kept), Some(_)) => items.push_formatted(kept),
            (None, Some(indent)) => items.push_formatted(value.decorated(format!("\n{indent}"), "")),
            (kept, None) => items.push(kept.unwrap_or(value)),
        }
    }
}

/// Tables that stay keep their text. One that changed in place keeps its comments.
fn merge_tables(tables: &mut ArrayOfTables, requested: &[Json]) {
    let requested: Vec<Json> =
        requested.iter().filter_map(to_value).map(|value| value_to_json(&value)).collect();
    let mut old: Vec<Option<Table>> = tables.iter().cloned().map(Some).collect();
    let positions: Vec<_> = tables.iter().map(Table::position).collect();
    let meanings: Vec<Json> = tables.iter().map(|table| table_to_json(table)).collect();
    let mut claim = |value: &Json| {
        old.iter_mut().zip(&meanings).find_map(|(table, meaning)| table.take_if(|_| meaning == value))
    };
    let kept: Vec<Option<Table>> = requested.iter().map(&mut claim).collect();
    tables.clear();
    for (index, (table, value)) in kept.into_iter().zip(&requested).enumerate() {
        let mut table = table.or_else(|| old.get_mut(index)?.take()).unwrap_or_default();
        merge(&mut table, value);
        table.set_position(positions.get(index).copied().flatten());
        tables.push(table);
    }
}

fn to_value(json: &Json) -> Option<Value> {
    Some(match json {
        Json::Null => return None,
        Json::Bool(flag) => (*flag).into(),
        // On one line: written over several, its line ends would become the file's.
        Json::String(text) if text.contains('\n') => {
            json.to_string().replace('\u{7f}', "\\u007f").parse().ok()?
        }
        Json::String(text) => text.into(),
        Json::Number(number) => match (number.as_i64(), number.as_f64()?) {
            (Some(whole), _) => whole.into(),
            (None, float) if float.fract() == 0.0 && float.abs() < 1e15 => (float as i64).into(),
            (None, float) => float.into(),
        },
        Json::Array(items) => items.iter().filter_map(to_value).collect(),
        Json::Object(members) => members
            .iter()
            .filter_map(|(key, value)| Some((key, to_value(value)?)))
            .collect::<InlineTable>()
            .into(),
    })
}
