//! Markdown files with front matter, such as skills and notes.

use serde_json::Value;

/// The front matter as it is written, and the text after it.
fn split(text: &str) -> (String, String) {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let mut lines = text.split_inclusive('\n');
    let is_fence =
        |line: &str| line.trim_end().len() >= 3 && line.trim_end().bytes().all(|byte| byte == b'-');
    let head =
        lines.by_ref().find(|line| !line.trim().is_empty()).filter(|line| is_fence(line)).and_then(|_| {
            let length = lines.clone().position(is_fence)?;
            Some(lines.by_ref().take(length).collect::<String>())
        });
    // A text may start with a rule, and have another later.
    let is_key = |line: &str| {
        line.split_once(':').is_some_and(|(key, _)| !key.trim().is_empty() && !key.trim().contains(' '))
    };
    let has_keys = |head: &String| {
        head.lines()
            .find(|line| !line.trim().is_empty() && !line.starts_with('#'))
            .map_or(!head.contains('#'), is_key)
    };
    match head.filter(has_keys) {
        Some(head) => (head, lines.skip(1).collect::<String>().trim_start_matches('\n').to_owned()),
        None => (String::new(), text.clone()),
    }
}

/// A Markdown file's front matter, and the text after it.
pub fn front_matter(text: &str) -> (Value, String) {
    let (head, body) = split(text);
    // People leave colons in a description without quoting it.
    let by_line = || {
        head.lines()
            .filter_map(|line| line.split_once(':'))
            .map(|(key, value)| {
                let plain = serde_saphyr::from_str::<Value>(value).ok().filter(|value| !value.is_object());
                (key.trim(), plain.unwrap_or_else(|| value.trim().into()))
            })
            .collect()
    };
    (serde_saphyr::from_str(&head).unwrap_or_else(|_| by_line()), body)
}

/// Sets these keys of the front matter, and perhaps the text. Other keys, comments and line ends stay.
pub fn rewritten(text: &str, keys: &[(&str, Value)], body: Option<&str>) -> String {
    let (head, old_body) = split(text);
    let mut lines: Vec<String> = head.lines().map(str::to_owned).collect();
    for (key, value) in keys {
        let start = lines.iter().position(|line| {
            line.split_once(':').is_some_and(|(name, _)| name.trim_end().eq_ignore_ascii_case(key))
        });
        let start = start.unwrap_or(lines.len());
        let continued =
            lines.iter().skip(start + 1).take_while(|line| line.starts_with([' ', '\t', '-'])).count();
        // JSON is YAML too.
        lines.splice(start..lines.len().min(start + 1 + continued), [format!("{key}: {value}")]);
    }
    let head = if lines.is_empty() { String::new() } else { format!("---\n{}\n---\n\n", lines.join("\n")) };
    let body = body.map_or(old_body, |body| format!("{}\n", body.replace("\r\n", "\n").trim_end()));
    (head + &body).replace('\n', if text.contains("\r\n") { "\r\n" } else { "\n" })
}
