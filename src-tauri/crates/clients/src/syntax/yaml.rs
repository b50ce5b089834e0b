//! YAML with its scalars as they are written: `0755` and `1.10` are values of variables, not numbers.

use super::Parsed;
use granit_parser::{Event, Parser, ScalarStyle};
use serde_json::{Map, Value};
use std::collections::{HashMap, HashSet};

const DEEPEST: usize = 128;
/// Aliases of aliases could otherwise fill the memory.
const MAX_COPIED_BYTES: usize = 8 << 20;

pub fn parse(text: &str) -> Parsed {
    // Each open list or map, with its anchor, a map's keys so far, and its items or its keys and values in turn.
    let mut open: Vec<(usize, Option<HashSet<Value>>, Vec<Value>)> = Vec::new();
    let (mut anchors, mut copied) = (HashMap::<usize, Value>::new(), 0);
    for event in Parser::new_from_str(text) {
        let (event, span) =
            event.map_err(|error| (error.marker().line(), "check its indentation and quotes".to_owned()))?;
        let fault = |reason: &str| (span.start.line(), reason.to_owned());
        let (anchor, value) = match event {
            _ if open.len() > DEEPEST || copied > MAX_COPIED_BYTES => {
                return Err(fault("it nests or repeats itself too much"));
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push((
                    anchor_id,
                    matches!(event, Event::MappingStart { .. }).then(HashSet::new),
                    Vec::new(),
                ));
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => match open.pop().unwrap_or_default() {
                (anchor, Some(_), items) => (anchor, map(items)),
                (anchor, None, items) => (anchor, items.into()),
            },
            Event::Scalar { value, style, anchor_id, .. } => {
                (anchor_id, scalar(&value, matches!(style, ScalarStyle::Plain { .. })))
            }
            Event::Alias { anchor_id, .. } => (
                0,
                anchors
                    .get(&anchor_id)
                    .cloned()
                    .inspect(|value| copied += value.to_string().len())
                    .unwrap_or_default(),
            ),
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, value.clone());
        }
        match open.last_mut() {
            Some((_, keys, items)) => {
                if items.len() % 2 == 0 && keys.as_mut().is_some_and(|keys| !keys.insert(value.clone())) {
                    return Err(fault("a key is repeated"));
                }
                items.push(value);
            }
            None => return Ok(value),
        }
    }
    Ok(Value::Null)
}

fn scalar(text: &str, is_plain: bool) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" if is_plain => Value::Null,
        "true" | "True" | "TRUE" if is_plain => true.into(),
        "false" | "False" | "FALSE" if is_plain => false.into(),
        _ => text.into(),
    }
}

fn map(items: Vec<Value>) -> Value {
    let (mut own, mut merged, mut items) = (Map::new(), Vec::new(), items.into_iter());
    while let Some((key, value)) = items.next().zip(items.next()) {
        match (crate::word(&key).unwrap_or_default(), value) {
            (key, Value::Array(maps)) if key == "<<" => merged.extend(maps),
            (key, value) if key == "<<" => merged.push(value),
            (key, value) => drop(own.insert(key, value)),
        }
    }
    for (key, value) in merged.iter().flat_map(crate::members) {
        own.entry(key).or_insert_with(|| value.clone());
    }
    own.into()
}
