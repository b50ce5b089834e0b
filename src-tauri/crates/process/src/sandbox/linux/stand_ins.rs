//! A mount can make only what exists read-only, so a protected path that is missing gets an empty stand-in.
//! It goes when the last sandbox that needs it ends, or after a crash when the service next starts.

use crate::sandbox::places::{git_folders, link_end};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{ffi::OsStr, fs};

pub struct Placeholders {
    /// Lists them, each ended by a zero byte.
    ledger: PathBuf,
    users: Mutex<BTreeMap<PathBuf, usize>>,
}

pub struct Held {
    all: Arc<Placeholders>,
    stand_ins: Vec<PathBuf>,
    /// No mount covers a symlink itself. Each is noted with its target, and put back if it was replaced.
    links: Vec<(PathBuf, PathBuf)>,
}

/// Folders where possible, which git does not see. Git and clients read these few, so they are files that change nothing.
fn content(path: &Path) -> Option<&'static str> {
    match path.file_name()?.to_str()? {
        "commondir" => Some(".\n"),
        "config" | "config.worktree" => Some(""),
        ".mcp.json" => Some("{\"mcpServers\": {}}\n"),
        "opencode.json" | "opencode.jsonc" => Some("{}\n"),
        _ => None,
    }
}

/// One that the user has put something in stays.
fn remove(paths: &[PathBuf]) {
    for path in paths {
        match content(path) {
            Some(text) if fs::read(path).is_ok_and(|now| now == text.as_bytes()) => {
                drop(fs::remove_file(path))
            }
            _ => drop(fs::remove_dir(path)),
        }
    }
    exclude(paths, false);
}

/// Keeps them from `git status`, `git add` and `git clean` for as long as they stand in.
fn exclude(paths: &[PathBuf], is_excluded: bool) {
    let edit = |siblings: &[PathBuf]| {
        let folder = siblings[0].parent().filter(|folder| !folder.iter().any(|part| part == ".git"))?;
        let (top, (git, _)) = folder
            .ancestors()
            .find_map(|top| Some((top, git_folders(top).filter(|(git, _)| git.join("HEAD").exists())?)))?;
        let list = git.join("info/exclude");
        let mut text = fs::read_to_string(&list).ok().filter(|_| !list.is_symlink())?;
        for path in siblings {
            let lines =
                format!("\n# While Postern's sandbox runs\n/{}\n", path.strip_prefix(top).ok()?.display());
            text = text.replace(&lines, "") + if is_excluded { &lines } else { "" };
        }
        // In place: emptying the file first would make the disk flush it.
        let mut file = fs::File::options().write(true).open(list).ok()?;
        file.write_all(text.as_bytes()).and_then(|()| file.set_len(text.len() as u64)).ok()
    };
    for siblings in paths.chunk_by(|a, b| a.parent() == b.parent()) {
        // Where this fails, they only show as untracked.
        edit(siblings);
    }
}

impl Placeholders {
    pub fn open(ledger: PathBuf) -> Arc<Self> {
        let left = fs::read(&ledger).unwrap_or_default();
        remove(&left.split(|byte| *byte == 0).map(|path| OsStr::from_bytes(path).into()).collect::<Vec<_>>());
        drop(fs::remove_file(&ledger));
        Arc::new(Self { ledger, users: Mutex::default() })
    }

    pub fn hold(self: &Arc<Self>) -> Held {
        Held { all: self.clone(), stand_ins: Vec::new(), links: Vec::new() }
    }
}

impl Held {
    pub fn is_stand_in(&self, path: &Path) -> bool {
        self.all.users.lock().contains_key(path)
    }

    /// Comes after the last [`Self::protect`].
    pub fn keep_from_git(&self) {
        exclude(&self.stand_ins, true);
    }

    /// The real path to mount read-only, if there is one.
    pub fn protect(&mut self, path: &Path, even_if_missing: bool) -> io::Result<Option<PathBuf>> {
        let mut users = self.all.users.lock();
        match fs::symlink_metadata(path) {
            Ok(_) if users.contains_key(path) => {}
            Ok(found) if found.is_symlink() => {
                self.links.push((path.to_owned(), path.read_link()?));
                drop(users);
                let end = link_end(path).filter(|end| !end.is_symlink());
                // For a missing target, the stand-in is the first folder on the way to it that is missing too.
                let first = end
                    .as_deref()
                    .and_then(|end| end.ancestors().take_while(|part| !part.exists()).last().or(Some(end)));
                return first.map_or(Ok(None), |first| self.protect(first, even_if_missing));
            }
            Ok(_) => return Ok(Some(path.to_owned())),
            Err(_) if !even_if_missing => return Ok(None),
            Err(_) => {
                fs::File::options()
                    .create(true)
                    .append(true)
                    .open(&self.all.ledger)?
                    .write_all(&[path.as_os_str().as_bytes(), b"\0"].concat())?;
                let made = content(path).map_or_else(
                    || fs::create_dir(path),
                    |text| fs::File::create_new(path)?.write_all(text.as_bytes()),
                );
                // Where Postern cannot write, neither can the sandbox.
                if made.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::ReadOnlyFilesystem) {
                    return Ok(None);
                }
                made?;
            }
        }
        *users.entry(path.to_owned()).or_default() += 1;
        self.stand_ins.push(path.to_owned());
        Ok(Some(path.to_owned()))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let mut users = self.all.users.lock();
        for path in &self.stand_ins {
            users.entry(path.clone()).and_modify(|count| *count -= 1);
        }
        let unused: Vec<PathBuf> =
            users.extract_if(.., |_, count| *count == 0).map(|(path, _)| path).collect();
        remove(&unused);
        if users.is_empty() && !self.stand_ins.is_empty() {
            drop(fs::remove_file(&self.all.ledger));
        }
        for (link, target) in
            self.links.iter().filter(|(link, target)| link.read_link().ok().as_ref() != Some(target))
        {
            // What took its place is kept, under a name that nothing reads.
            drop(fs::rename(link, link.with_added_extension(format!("replaced-{}", std::process::id()))));
            drop(std::os::unix::fs::symlink(target, link));
        }
    }
}
