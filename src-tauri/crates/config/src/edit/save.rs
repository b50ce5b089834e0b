//! Read, change, check, and replace atomically, unless someone else wrote in between.

use super::{Document, EditError};
use crate::{ConfigFile, Layer, read_text};
use similar::{Algorithm, DiffOp, capture_diff_slices};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub struct Edited {
    pub before: ConfigFile,
    pub after: ConfigFile,
}

/// What `change` would make of the file.
pub fn preview(
    path: &Path,
    layer: Layer,
    change: &dyn Fn(&mut Document) -> Result<(), EditError>,
) -> Result<Edited, EditError> {
    changed(ConfigFile::load(path, layer), change)
}

/// A change that would bring a new problem is refused.
pub fn changed(
    before: ConfigFile,
    change: &dyn Fn(&mut Document) -> Result<(), EditError>,
) -> Result<Edited, EditError> {
    let (mark, text) = before.text.split_at(if before.text.starts_with('\u{feff}') { 3 } else { 0 });
    if let Some(fault) = before.fault.as_ref().filter(|_| before.meaning.is_null()) {
        return Err(EditError::Broken(fault.clone()));
    }
    let after = ConfigFile::parse(&before.path, before.layer, mark.to_owned() + &rewrite(text, change)?);

    let is_old = |problem: &crate::Problem| {
        before.problems().any(|old| (&old.key, &old.message) == (&problem.key, &problem.message))
    };
    if let Some(problem) = after.problems().find(|problem| !is_old(problem)) {
        return Err(EditError::invalid(
            "file",
            format!("{}: {}", problem.key.as_deref().unwrap_or("config"), problem.message),
        ));
    }
    Ok(Edited { before, after })
}

/// Changes any TOML text, and keeps its line ends.
pub fn rewrite(
    text: &str,
    change: &dyn Fn(&mut Document) -> Result<(), EditError>,
) -> Result<String, EditError> {
    let mut document =
        text.replace("\r\n", "\n").parse().map_err(|error| EditError::invalid("file", error))?;
    change(&mut document)?;
    Ok(with_line_ends_of(text, &document.to_string()))
}

/// False, and nothing is written, if the file no longer holds `expected`.
pub fn replace(path: &Path, expected: &str, text: &str) -> Result<bool, EditError> {
    let write = || {
        let target = real_file(path)?;
        if target.metadata().is_ok_and(|file| file.permissions().readonly()) {
            return Err(io::Error::other("it is read-only"));
        }
        #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix has modes"))]
        let mut options = atomic_write_file::OpenOptions::new();
        // A new file is private; one that exists keeps its mode.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.open(&target)?;
        file.write_all(text.as_bytes())?;
        // Synced first, so that little time passes between the comparison and the rename.
        file.sync_all()?;
        match read_text(path).is_ok_and(|now| now == expected) {
            true => file.commit().map(|()| true),
            false => file.discard().map(|()| false),
        }
    };
    if expected == text {
        return Ok(true);
    }
    write().map_err(|cause| EditError::Write { file: path.display().to_string(), cause })
}

/// A symlink stays one: its target is replaced.
fn real_file(path: &Path) -> io::Result<PathBuf> {
    path.parent().map(std::fs::create_dir_all).transpose()?;
    if path.is_symlink() { dunce::canonicalize(path) } else { Ok(path.to_owned()) }
}

/// Lines that did not change keep their own ending; the others get the file's usual one.
fn with_line_ends_of(old: &str, new: &str) -> String {
    let usual = if old.matches("\r\n").count() * 2 > old.matches('\n').count() { "\r\n" } else { "\n" };
    let (written, old_lines, new_lines): (Vec<_>, Vec<_>, Vec<_>) =
        (old.split_inclusive('\n').collect(), old.lines().collect(), new.lines().collect());
    let mut text = String::with_capacity(new.len());
    let mut push = |line: &str| {
        if !text.is_empty() && !text.ends_with('\n') {
            text += usual;
        }
        text += line;
    };
    for step in capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines) {
        match step {
            DiffOp::Equal { .. } => written[step.old_range()].iter().for_each(|line| push(line)),
            _ => new_lines[step.new_range()].iter().for_each(|line| push(&format!("{line}{usual}"))),
        }
    }
    text
}
