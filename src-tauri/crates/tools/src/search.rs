use crate::files::open_in;
use crate::{Call, Group, MAX_OUTPUT_BYTES, Outcome, Reach, Tool, blocking, find_cut_index};
use cap_std::fs::Dir;
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use ignore::overrides::OverrideBuilder;
use ignore::{WalkBuilder, WalkState};
use parking_lot::Mutex;
use postern_policy::is_key_file;
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::Path;
use std::sync::Arc;

/// A search stops once it has found this many.
const MAX_MATCH_COUNT: usize = 20_000;
const MAX_SHOWN_MATCH_COUNT: usize = 300;
const MAX_LINE_LENGTH: usize = 400;
const MAX_PATTERN_BYTES: usize = 64 << 10;

pub fn group() -> Group<Call> {
    let tools = vec![
        Tool::reads(
            "text",
            "Search the workspace's files for a regular expression. Gives path:line:text. Ignored, binary and key files are left out.",
            text,
        ),
        Tool::reads(
            "files",
            "Find files in the workspace by a glob such as **/*.rs. Ignored and key files are left out.",
            files,
        ),
    ];
    Group { name: "search", summary: "Find text and files in the workspace", tools }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TextInput {
    /// A regular expression. Start it with (?i) to ignore case.
    pattern: String,
    /// A folder or a file. Without it, the workspace.
    path: Option<String>,
    /// Only files that match, such as *.ts.
    glob: Option<String>,
    /// How many matches to pass over.
    offset: Option<usize>,
}

async fn text(call: Call, TextInput { pattern, path, glob, offset }: TextInput) -> Outcome {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(format!("`pattern` is over the limit of {} KiB", MAX_PATTERN_BYTES >> 10));
    }
    let compile = move || {
        let matcher = RegexMatcherBuilder::new().multi_line(true).crlf(true).build(&pattern);
        matcher.map_err(|error| format!("the pattern is not valid: {error}"))
    };
    let matcher = blocking(compile).await?;
    let searcher = move || {
        let (matcher, mut searcher) = (
            matcher.clone(),
            SearcherBuilder::new()
                .binary_detection(BinaryDetection::quit(0))
                .line_terminator(grep_matcher::LineTerminator::crlf())
                .heap_limit(Some(64 << 20))
                .build(),
        );
        move |folder: &Dir, name: &Path, found: &mut Vec<String>| {
            let sink = sinks::Lossy(|number, line| {
                let line = line.trim_end();
                found.push(format!(
                    ":{number}:{}{}",
                    &line[..find_cut_index(line, MAX_LINE_LENGTH)],
                    if line.len() > MAX_LINE_LENGTH { "…" } else { "" }
                ));
                Ok(found.len() < MAX_MATCH_COUNT)
            });
            // Like ripgrep, it passes over a file that cannot be read.
            drop(open_in(folder, name).and_then(|file| searcher.search_reader(&matcher, file, sink)));
        }
    };
    search(call.reach, "search.text", path, glob, offset, searcher).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FilesInput {
    /// As in .gitignore: without a slash it matches in any folder.
    glob: String,
    /// The folder to look in. Without it, the workspace.
    path: Option<String>,
    /// How many files to pass over.
    offset: Option<usize>,
}

async fn files(call: Call, FilesInput { glob, path, offset }: FilesInput) -> Outcome {
    search(call.reach, "search.files", path, Some(glob), offset, || {
        |folder: &Dir, name: &Path, found: &mut Vec<String>| {
            found.extend(folder.symlink_metadata(name).map(|_| String::new()))
        }
    })
    .await
}

/// Each thread gets a visitor, which adds what is to follow a file's name.
async fn search<V: FnMut(&Dir, &Path, &mut Vec<String>) + Send>(
    reach: Arc<Reach>,
    tool_id: &'static str,
    path: Option<String>,
    glob: Option<String>,
    offset: Option<usize>,
    visitor: impl Fn() -> V + Send + 'static,
) -> Outcome {
    let (path, call_guard) = (path.unwrap_or_else(|| ".".into()), Arc::new(()));
    let weak_call_guard = Arc::downgrade(&call_guard);
    let found = blocking(move || {
        let place = reach.locate(&path)?;
        let cannot = |error: std::io::Error| format!("cannot search {path}: {error}");
        if place.real.metadata().map_err(cannot)?.is_file() && is_key_file(&place.real) {
            return Err(format!(
                "{path} may hold secrets, so it is not searched; fs_read asks the user for it"
            ));
        }
        let root = Dir::open_ambient_dir(&place.root, cap_std::ambient_authority()).map_err(cannot)?;
        let mut only = OverrideBuilder::new(&place.real);
        glob.iter()
            .try_for_each(|glob| only.add(glob.trim_start_matches("./")).map(drop))
            .map_err(|error| format!("the glob is not valid: {error}"))?;
        let only = only.build().map_err(|error| error.to_string())?;
        let hidden = reach.hidden_below(&place.root);
        let path_filter = &(reach.create_path_filter)(tool_id, Some(&place.real));
        let shown_from = reach
            .grants
            .workspace
            .as_deref()
            .filter(|workspace| place.real.starts_with(workspace))
            .unwrap_or(Path::new(""));

        let all = Mutex::new((Vec::new(), 0));
        let mut walk = WalkBuilder::new(&place.real);
        walk.hidden(false)
            .require_git(
                place
                    .real
                    .ancestors()
                    .any(|folder| folder.join(".git/HEAD").exists() || folder.join(".git").is_file()),
            )
            .git_global(false)
            .build_parallel()
            .run(|| {
                let (mut visit, all, root, place, only, hidden, weak_call_guard) =
                    (visitor(), &all, &root, &place, &only, &hidden, &weak_call_guard);
                Box::new(move |entry| {
                    let Ok(entry) = entry else { return WalkState::Continue };
                    let (path, mut found) = (entry.path(), Vec::new());
                    if entry.file_name() == ".git" || hidden.iter().any(|hidden| hidden == path) {
                        return WalkState::Skip;
                    }
                    if entry.file_type().is_some_and(|kind| kind.is_file())
                        && !is_key_file(path)
                        && !path_filter.excludes(path)
                        && (entry.depth() == 0 || !only.matched(path, false).is_ignore())
                    {
                        visit(root, path.strip_prefix(&place.root).unwrap_or(path), &mut found);
                    }
                    if !found.is_empty() {
                        let (files, count) = &mut *all.lock();
                        *count += found.len();
                        files.push((
                            path.strip_prefix(shown_from).unwrap_or(path).display().to_string(),
                            found,
                        ));
                        if *count >= MAX_MATCH_COUNT {
                            return WalkState::Quit;
                        }
                    }
                    if weak_call_guard.strong_count() == 0 { WalkState::Quit } else { WalkState::Continue }
                })
            });
        let (mut files, count) = all.into_inner();
        files.sort_unstable();
        let lines: Vec<String> = files
            .iter()
            .flat_map(|(name, found)| found.iter().map(move |rest| format!("{name}{rest}")))
            .collect();
        Ok(listing(
            &lines,
            offset.unwrap_or(0),
            MAX_SHOWN_MATCH_COUNT,
            count >= MAX_MATCH_COUNT,
            "Nothing matches.",
        ))
    })
    .await;
    drop(call_guard);
    found
}

/// `is_partial` means that there are more than `lines`.
pub fn listing(lines: &[String], offset: usize, most: usize, is_partial: bool, if_none: &str) -> String {
    let mut size = 0;
    let fits = |line: &&String| {
        size += line.len() + 1;
        size <= MAX_OUTPUT_BYTES
    };
    let shown: Vec<&str> =
        lines.iter().skip(offset).take(most).take_while(fits).map(String::as_str).collect();
    match offset + shown.len() {
        _ if lines.is_empty() => if_none.to_owned(),
        _ if is_partial => format!(
            "{}\n[Cut: there are over {MAX_MATCH_COUNT}, and these are only some. Narrow the search.]",
            shown.join("\n")
        ),
        next if next < lines.len() => format!(
            "{}\n[Cut: {next} of {} so far. Call again with offset = {next}.]",
            shown.join("\n"),
            lines.len()
        ),
        _ => shown.join("\n"),
    }
}
