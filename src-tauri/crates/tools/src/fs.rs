use crate::files::Place;
use crate::{Call, Group, MAX_OUTPUT_BYTES, Outcome, Tool, blocking};
use schemars::JsonSchema;
use serde::Deserialize;
use std::io::{self, BufRead, BufReader, Read};

const MAX_LINE_COUNT: usize = 2000;
const MAX_ENTRY_COUNT: usize = 1000;
const MAX_EDITED_BYTES: u64 = 64 << 20;

/// Two changes of one file that come together must not lose one another.
static EDITING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());

pub fn group() -> Group<Call> {
    let tools = vec![
        Tool::reads("read", "Read a text file in the workspace. A long one comes in parts.", read),
        Tool::reads("list", "List a folder in the workspace. Folders end in /.", list),
        Tool::writes(
            "write",
            "Create or replace a file in the workspace, with any folders that it needs.",
            write,
        ),
        Tool::writes(
            "edit",
            "Replace one exact piece of text in a file. It must occur once, unless `all` is set.",
            edit,
        ),
    ];
    Group { name: "fs", summary: "Read and write files in the workspace", tools }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadInput {
    /// Absolute, or relative to the workspace.
    path: String,
    /// The first line to give, counted from 1.
    offset: Option<usize>,
    /// How many lines to give.
    limit: Option<usize>,
}

async fn read(call: Call, ReadInput { path, offset, limit }: ReadInput) -> Outcome {
    let (first, limit) = (offset.unwrap_or(1).max(1), limit.unwrap_or(MAX_LINE_COUNT).max(1));
    let read = move || {
        read_lines(&call.reach.locate(&path)?, first, limit)
            .map_err(|error| format!("cannot read {path}: {error}"))
    };
    // A first part is one or two reads, which take less than waking another thread.
    if first == 1 { read() } else { blocking(read).await }
}

pub fn read_lines(place: &Place, first: usize, limit: usize) -> io::Result<String> {
    let mut file = BufReader::with_capacity(32 << 10, place.open()?);
    if file.fill_buf()?.contains(&0) {
        return Err(io::Error::other("it is not UTF-8 text"));
    }
    for passed in 0..first - 1 {
        if file.skip_until(b'\n')? == 0 || file.fill_buf()?.is_empty() {
            return Err(io::Error::other(format!("it has only {} lines", passed + 1)));
        }
    }
    let (mut text, mut next, mut note) = (Vec::new(), first, None);
    while note.is_none() && !file.fill_buf()?.is_empty() {
        let start = text.len();
        if next - first < limit {
            file.by_ref().take((MAX_OUTPUT_BYTES - start + 1) as u64).read_until(b'\n', &mut text)?;
        }
        note = match text.len() {
            length if length > MAX_OUTPUT_BYTES && start == 0 => Some(format!(
                "Line {next} is cut here; search it, or use the shell. For the next line, call again with offset = {}.",
                next + 1
            )),
            length if length > MAX_OUTPUT_BYTES || length == start => {
                text.truncate(start);
                Some(format!(
                    "Lines {first} to {}; there are more. Call again with offset = {next}.",
                    next - 1
                ))
            }
            _ => None,
        };
        next += 1;
    }
    let text = String::from_utf8_lossy(&text);
    let is_line_cut = note.is_some() && !text.ends_with('\n');
    Ok(format!(
        "{}{}",
        if is_line_cut { &text[..crate::find_cut_index(&text, text.len().saturating_sub(1))] } else { &text },
        note.map(|note| format!("\n[{note}]")).unwrap_or_default()
    ))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListInput {
    /// Absolute, or relative to the workspace. Without it, the workspace.
    path: Option<String>,
    /// How many entries to pass over.
    offset: Option<usize>,
}

async fn list(call: Call, ListInput { path, offset }: ListInput) -> Outcome {
    let (path, offset) = (path.unwrap_or_else(|| ".".into()), offset.unwrap_or(0));
    blocking(move || {
        let name = |entry: cap_std::fs::DirEntry| {
            format!(
                "{}{}",
                entry.file_name().to_string_lossy(),
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" }
            )
        };
        let entries = call
            .reach
            .locate(&path)?
            .folder()
            .and_then(|folder| folder.entries())
            .map_err(|error| format!("cannot list {path}: {error}"))?;
        let mut names: Vec<String> = entries.flatten().map(name).collect();
        names.sort_unstable();
        Ok(crate::search::listing(&names, offset, MAX_ENTRY_COUNT, false, "The folder is empty."))
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WriteInput {
    /// Absolute, or relative to the workspace.
    path: String,
    content: String,
}

async fn write(call: Call, WriteInput { path, content }: WriteInput) -> Outcome {
    blocking(move || {
        let (_alone, place) = (EDITING.lock(), call.reach.locate_for_writing(&path)?);
        let mut start = Vec::new();
        // A file that cannot be read has no line ends to keep, and `replace` says what is wrong with it.
        drop(place.open().and_then(|file| file.take(64 << 10).read_to_end(&mut start)));
        let before = String::from_utf8_lossy(&start);
        let mark =
            if before.starts_with('\u{feff}') && !content.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let text = format!("{mark}{}", in_style_of(&before, &content));
        place
            .replace(text.as_bytes())
            .map(|()| format!("Wrote {} bytes to {path}.", text.len()))
            .map_err(|error| format!("cannot write {path}: {error}"))
    })
    .await
}

fn in_style_of(file: &str, text: &str) -> String {
    match (file.matches("\r\n").count(), file.matches('\n').count()) {
        (windows, all) if windows * 2 > all => text.replace("\r\n", "\n").replace('\n', "\r\n"),
        (0, 1..) => text.replace("\r\n", "\n"),
        _ => text.to_owned(),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EditInput {
    /// Absolute, or relative to the workspace.
    path: String,
    /// The text to replace, exactly as the file has it.
    old: String,
    new: String,
    /// Replace every occurrence.
    all: Option<bool>,
}

async fn edit(call: Call, EditInput { path, old, new, all }: EditInput) -> Outcome {
    blocking(move || {
        let (_alone, place) = (EDITING.lock(), call.reach.locate_for_writing(&path)?);
        let cannot = |reason: String| format!("cannot edit {path}: {reason}");
        let text = place
            .open()
            .and_then(|file| io::read_to_string(file.take(MAX_EDITED_BYTES + 1)))
            .map_err(|error| cannot(error.to_string()))?;
        let styled = in_style_of(&text, &old);
        let (old, new) = if text.contains(&styled) { (styled, in_style_of(&text, &new)) } else { (old, new) };
        match text.matches(&old).count() {
            _ if text.len() as u64 > MAX_EDITED_BYTES => Err(cannot("it is over the limit of 64 MiB".into())),
            _ if old.is_empty() => Err(cannot("`old` is empty".into())),
            0 => Err(cannot("it does not have the text in `old`; read it again".into())),
            count if count > 1 && all != Some(true) => {
                Err(cannot(format!("the text in `old` occurs {count} times; give more of it, or set `all`")))
            }
            count => place
                .replace(text.replace(&old, &new).as_bytes())
                .map(|()| format!("Replaced {count} in {path}."))
                .map_err(|error| cannot(error.to_string())),
        }
    })
    .await
}
