//! Finds the words of a shell line that may name files.

use super::{get_program_name, is_interpreter, parse_line};
use crate::path_detection::{DISTINCTIVE_KEY_FILES, PathCandidate, is_url};
use globset::Glob;

/// Programs that print their arguments and open none of them.
const PRINTING_PROGRAMS: [&str; 2] = ["echo", "printf"];
/// A wildcard that matches one of these names, or one of [`DISTINCTIVE_KEY_FILES`], is read as that name.
const CREDENTIAL_DIRECTORIES: [&str; 5] = [".ssh", ".aws", ".gnupg", ".kube", ".postern"];
const MAX_WILDCARD_BYTES: usize = 32;

pub(crate) fn find_path_operands(line: &str) -> Vec<PathCandidate> {
    let mut paths = Vec::new();
    let Some(parsed) = parse_line(line) else {
        add_unparsed_words(line, &mut paths);
        return paths;
    };
    for command in &parsed.commands {
        if command
            .first()
            .is_some_and(|program| PRINTING_PROGRAMS.contains(&&*get_program_name(&program.text)))
        {
            continue;
        }
        let runs_script = command.iter().any(|word| is_interpreter(&word.text) && word.text != ".");
        for word in command {
            if runs_script {
                add_unparsed_words(&word.text, &mut paths);
            } else {
                add_word(&word.text, &mut paths);
            }
        }
    }
    for target in &parsed.redirect_targets {
        add_word(&target.text, &mut paths);
    }
    paths
}

fn add_unparsed_words(text: &str, paths: &mut Vec<PathCandidate>) {
    for word in text.split(|c: char| c.is_whitespace() || ";|&<>()`".contains(c)) {
        add_word(&word.replace(['"', '\'', '\\'], ""), paths);
    }
}

fn add_word(word: &str, paths: &mut Vec<PathCandidate>) {
    if is_url(word) || word.starts_with("--exclude") || word.starts_with("--ignore") {
        return;
    }
    // As in `--env-file=.env`, `curl -d @.env` and `git show HEAD:.env`.
    let path = word.rsplit(['=', '@', ':']).next().unwrap_or(word);
    let expanded: Vec<&str> = path.split('/').map(expand_wildcard).collect();
    paths.extend(PathCandidate::from_word(&expanded.join("/")));
    if path.contains('{') && path.contains(',') {
        paths.extend(path.split(['{', ',', '}']).filter_map(PathCandidate::from_word));
    }
}

/// Returns the sensitive name that a wildcard such as `.en*` matches, or else `component` itself.
fn expand_wildcard(component: &str) -> &str {
    let is_wildcard = component.starts_with('.')
        && component.len() <= MAX_WILDCARD_BYTES
        && component.contains(['*', '?', '[', '{']);
    let Some(Ok(glob)) = is_wildcard.then(|| Glob::new(component)) else { return component };
    let matcher = glob.compile_matcher();
    DISTINCTIVE_KEY_FILES
        .into_iter()
        .chain(CREDENTIAL_DIRECTORIES)
        .find(|name| matcher.is_match(name))
        .unwrap_or(component)
}
