//! Builds the diffs that commands return.

use crate::{DiffKind, DiffLine};
use similar::{ChangeTag, TextDiff};
use std::time::Duration;

const CONTEXT_LINE_COUNT: usize = 4;
const MAX_PATCH_LINE_COUNT: usize = 5000;
/// Past this, the diff is longer than necessary but still correct.
const DIFF_TIMEOUT: Duration = Duration::from_millis(200);

/// Converts the output of `git diff` or `git show`. Each commit and file becomes a heading.
pub fn parse_git_patch(patch: &str) -> Vec<DiffLine> {
    let mut is_in_header = true;
    let parse_line = |line: &str| {
        let is_header_detail = ["index ", "--- ", "+++ "].iter().any(|prefix| line.starts_with(prefix));
        let (kind, text) = if line.starts_with("diff --") {
            is_in_header = true;
            (DiffKind::Heading, line.split_once(" b/").map_or(line, |(_, file)| file))
        } else if line.starts_with("commit ") {
            is_in_header = true;
            (DiffKind::Heading, line)
        } else if line.starts_with("@@") {
            if std::mem::take(&mut is_in_header) {
                return None;
            }
            (DiffKind::Gap, "")
        } else if is_in_header && is_header_detail {
            return None;
        } else {
            match line.split_at_checked(1) {
                Some(("+", text)) => (DiffKind::Added, text),
                Some(("-", text)) => (DiffKind::Removed, text),
                Some((" ", text)) => (DiffKind::Same, text),
                _ => (DiffKind::Heading, line),
            }
        };
        Some(DiffLine { kind, text: text.to_owned() })
    };
    let mut parsed_lines = patch.lines().filter_map(parse_line);
    let mut lines: Vec<DiffLine> = parsed_lines.by_ref().take(MAX_PATCH_LINE_COUNT).collect();
    let omitted_count = parsed_lines.count();
    if omitted_count > 0 {
        lines.push(DiffLine {
            kind: DiffKind::Heading,
            text: format!("[{omitted_count} more lines are not shown.]"),
        });
    }
    lines
}

pub fn compare_lines(before: &str, after: &str) -> Vec<DiffLine> {
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(before, after);
    let mut lines = Vec::new();
    for (index, group) in diff.grouped_ops(CONTEXT_LINE_COUNT).iter().enumerate() {
        if index > 0 {
            lines.push(DiffLine { kind: DiffKind::Gap, text: String::new() });
        }
        for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let kind = match change.tag() {
                ChangeTag::Equal => DiffKind::Same,
                ChangeTag::Insert => DiffKind::Added,
                ChangeTag::Delete => DiffKind::Removed,
            };
            lines.push(DiffLine { kind, text: change.value().trim_end_matches(['\r', '\n']).to_owned() });
        }
    }
    lines
}
