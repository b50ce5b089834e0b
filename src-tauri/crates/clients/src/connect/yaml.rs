//! Splices whole lines in and out of block-style YAML. No library keeps its comments.

use super::splice::Change;
use crate::{members, pattern};
use serde_json::Value;
use std::ops::Range;

/// `None` for a line that is blank or only a comment.
fn indent(line: &str) -> Option<usize> {
    let text = line.trim_start_matches(' ');
    (!text.trim().is_empty() && !text.starts_with('#') && !line.starts_with("---"))
        .then(|| line.len() - text.len())
}

/// The lines of `key` among `within`, without the comments after them.
fn find(lines: &[String], within: &Range<usize>, key: &str) -> Option<Range<usize>> {
    let depth = lines[within.clone()].iter().find_map(|line| indent(line))?;
    let is_key = |line: &str| {
        line.trim_start()
            .split_once(':')
            .is_some_and(|(name, _)| name.trim_end().trim_matches(['"', '\'']) == key)
    };
    let start = within.clone().find(|at| indent(&lines[*at]) == Some(depth) && is_key(&lines[*at]))?;
    let is_inside = |at: &usize| {
        indent(&lines[*at])
            .is_none_or(|own| own > depth || (own == depth && lines[*at][own..].starts_with("- ")))
    };
    let last =
        (start + 1..within.end).take_while(is_inside).filter(|at| indent(&lines[*at]).is_some()).last();
    Some(start..last.unwrap_or(start) + 1)
}

pub fn splice(text: &str, path: &[String], change: &Change) -> Option<String> {
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let split = |text: &str| -> Vec<String> {
        text.split_inclusive('\n')
            .map(|line| if line.ends_with('\n') { line.to_owned() } else { format!("{line}{end}") })
            .collect()
    };
    let ((key, holders), mut lines) = (path.split_last()?, split(text));
    let (mut within, mut depth) = (0..lines.len(), 0);
    for holder in holders {
        let block = find(&lines, &within, holder).unwrap_or_else(|| {
            lines.insert(within.end, format!("{:depth$}{holder}:{end}", ""));
            within.end..within.end + 1
        });
        lines[block.start] = pattern!(r": *(?:\{ *\}|null|~)").replace(&lines[block.start], ":").into_owned();
        within = block.start + 1..block.end;
        depth = lines[within.clone()].iter().find_map(|line| indent(line)).unwrap_or(depth + 2);
    }
    let new = match change {
        // JSON is YAML too.
        Change::Set(value @ Value::Object(fields)) if !fields.is_empty() => {
            let fields = members(value).map(|(name, value)| format!("{:depth$}  {name}: {value}{end}", ""));
            std::iter::once(format!("{:depth$}{key}:{end}", "")).chain(fields).collect()
        }
        Change::Set(value) => vec![format!("{:depth$}{key}: {value}{end}", "")],
        Change::Remove => Vec::new(),
        Change::Copy(source) => {
            let source = split(source.trim_start_matches('\u{feff}'));
            let holder = holders.iter().try_fold(0..source.len(), |within, holder| {
                find(&source, &within, holder).map(|block| block.start + 1..block.end)
            })?;
            let block = &source[find(&source, &holder, key)?];
            let old = indent(&block[0])?;
            block
                .iter()
                .map(|line| {
                    line.strip_prefix(&" ".repeat(old))
                        .map_or(line.clone(), |rest| format!("{:depth$}{rest}", ""))
                })
                .collect()
        }
        Change::Push(_) | Change::Pull(_) => return None,
    };
    lines.splice(find(&lines, &within, key).unwrap_or(within.end..within.end), new);
    // A holder with nothing under it would read as null.
    if let (Change::Remove, Some(holder)) = (change, holders.last().filter(|_| holders.len() == 1))
        && let Some(block) = find(&lines, &(0..lines.len()), holder).filter(|block| block.len() == 1)
    {
        lines[block.start] = lines[block.start].replacen(':', ": {}", 1);
    }
    Some(lines.concat())
}
