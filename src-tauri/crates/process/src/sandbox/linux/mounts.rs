//! The file system that a sandbox sees. A later mount covers an earlier one.

use super::stand_ins::Held;
use crate::sandbox::Grants;
use crate::sandbox::places::{PROTECTED, PROTECTED_IN_GIT, git_folders, is_user_setting};
use std::io;
use std::path::{Path, PathBuf};

/// Where other programs keep their sockets, which a read-only mount would leave open.
const PRIVATE: [&str; 3] = ["/tmp", "/var/tmp", "/run"];

pub struct Mounts {
    pub words: Vec<String>,
    /// Paths whose protection ends if they are replaced.
    pub fragile: Vec<PathBuf>,
}

enum Layer {
    Empty,
    Hidden,
    /// An empty folder that cannot be written. It takes half the time of a read-only mount.
    Blank,
    Read,
    Write,
    Link(PathBuf),
}

/// Otherwise it is made afresh, from those of its entries that may be seen.
fn is_home_granted(grants: &Grants) -> bool {
    let home = &grants.places.home;
    home.parent().is_none()
        || grants.writable.iter().chain(&grants.readable).any(|root| home.starts_with(root))
}

impl Mounts {
    pub fn add(&mut self, option: &str, paths: &[&Path]) {
        self.words.push(option.to_owned());
        self.words.extend(paths.iter().map(|path| path.to_string_lossy().into_owned()));
    }

    fn mount(&mut self, path: &Path, layer: &Layer) {
        match layer {
            Layer::Empty => self.add("--tmpfs", &[path]),
            Layer::Hidden => {
                if path.is_dir() {
                    self.add("--tmpfs", &[path])
                } else {
                    self.add("--ro-bind", &[Path::new("/dev/null"), path])
                }
                self.fragile.push(path.to_owned());
            }
            Layer::Blank => {
                self.words.extend(["--perms", "0555"].map(String::from));
                self.add("--tmpfs", &[path]);
            }
            Layer::Read => self.add("--ro-bind-try", &[path, path]),
            Layer::Write => self.add("--bind-try", &[path, path]),
            Layer::Link(target) => self.add("--symlink", &[target, path]),
        }
    }

    pub fn lay_out(&mut self, grants: &Grants, held: &mut Held) -> io::Result<()> {
        let git = grants
            .repository
            .as_deref()
            .and_then(git_folders)
            .filter(|(common, _)| !held.is_stand_in(common));
        let hidden: Vec<PathBuf> =
            grants.places.credentials().chain(grants.places.own.iter().cloned()).collect();
        let writable: Vec<&PathBuf> =
            grants.writable.iter().chain(git.iter().map(|(common, _)| common)).collect();
        self.show(grants, &writable, &hidden);

        let mut protected = Vec::new();
        let mut gits: Vec<PathBuf> = git.iter().map(|(common, _)| common.clone()).collect();
        for root in grants.writable.iter().filter(|root| root.is_dir()) {
            let is_project = grants.workspace.as_ref() == Some(root) || root.join(".git").exists();
            protected.extend(PROTECTED.map(|name| (root.join(name), is_project)));
            match root.join(".git") {
                folder if folder.is_dir() && !folder.is_symlink() && !held.is_stand_in(&folder) => {
                    gits.extend((!gits.contains(&folder)).then_some(folder))
                }
                other => protected.push((other, is_project)),
            }
            let settings = grants
                .places
                .home
                .starts_with(root)
                .then(|| grants.places.home.read_dir())
                .transpose()?
                .into_iter()
                .flatten()
                .flatten();
            protected.extend(
                settings
                    .filter(|entry| is_user_setting(&entry.file_name().to_string_lossy()))
                    .map(|entry| (entry.path(), false)),
            );
        }
        for folder in gits {
            // As a mount of its own, it cannot be moved aside for another.
            self.mount(&folder, &Layer::Write);
            protected.extend(PROTECTED_IN_GIT.map(|name| (folder.join(name), true)));
        }
        let own = git.as_ref().and_then(|(_, own)| own.clone());
        let in_own = own
            .iter()
            .flat_map(|own| ["commondir", "gitdir", "config.worktree"].map(|name| (own.join(name), true)))
            .collect();
        for (reopened, paths) in [(None, protected), (own.as_ref(), in_own)] {
            reopened.into_iter().for_each(|own| self.mount(own, &Layer::Write));
            for (path, even_if_missing) in paths {
                let is_in_reach = |real: &PathBuf| {
                    writable.iter().any(|root| real.starts_with(root))
                        && !hidden.iter().any(|hidden| {
                            real.starts_with(hidden) && !writable.iter().any(|root| root.starts_with(hidden))
                        })
                };
                self.fragile.extend(path.is_symlink().then(|| path.clone()));
                if let Some(real) = held.protect(&path, even_if_missing)?.filter(is_in_reach) {
                    self.mount(
                        &real,
                        if held.is_stand_in(&real) && real.is_dir() { &Layer::Blank } else { &Layer::Read },
                    );
                    // It covers the mounts that hid things below it.
                    hidden
                        .iter()
                        .filter(|below| below.starts_with(&real))
                        .for_each(|below| self.mount(below, &Layer::Hidden));
                    self.fragile.push(real);
                }
            }
        }
        held.keep_from_git();
        grants.lent.iter().for_each(|path| self.mount(path, &Layer::Read));
        Ok(())
    }

    fn show(&mut self, grants: &Grants, writable: &[&PathBuf], hidden: &[PathBuf]) {
        let home = &grants.places.home;
        let private = PRIVATE.iter().map(PathBuf::from).filter(|path| path.is_dir() && !path.is_symlink());
        let mut layers: Vec<(PathBuf, Layer)> = private.map(|path| (path, Layer::Empty)).collect();
        if !is_home_granted(grants) {
            // Entry by entry, since a client rewrites its hidden file all the time, which would lift a mount over it.
            let entries = (!grants.strict)
                .then(|| home.read_dir())
                .into_iter()
                .flatten()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            layers.push((home.clone(), Layer::Empty));
            layers.extend(
                entries
                    .filter(|path| !hidden.contains(path))
                    .map(|path| (path.clone(), path.read_link().map_or(Layer::Read, Layer::Link))),
            );
        }
        let is_in_sight = |layers: &[(PathBuf, Layer)], path: &Path| {
            let around = layers
                .iter()
                .filter(|(other, _)| path.starts_with(other))
                .max_by_key(|(other, _)| other.as_os_str().len());
            !matches!(around, Some((_, Layer::Empty)))
        };
        layers.extend(writable.iter().map(|path| ((*path).clone(), Layer::Write)));
        for path in &grants.readable {
            layers.extend((!is_in_sight(&layers, path)).then(|| (path.clone(), Layer::Read)));
            layers.extend(
                path.canonicalize()
                    .ok()
                    .filter(|real| !is_in_sight(&layers, real))
                    .map(|real| (real, Layer::Read)),
            );
        }
        let shown: Vec<&PathBuf> = hidden.iter().filter(|path| is_in_sight(&layers, path)).collect();
        layers.retain(|(path, _)| !grants.places.is_own(path) && !hidden.contains(path));
        layers.extend(shown.into_iter().map(|path| (path.clone(), Layer::Hidden)));
        // A workspace that is inside a hidden folder stays in sight, since the longer path comes later.
        layers.sort_by_key(|(path, _)| path.components().count());
        layers.iter().for_each(|(path, layer)| self.mount(path, layer));
    }

    /// Comes last, once nothing more is mounted in the home folder.
    pub fn seal(&mut self, grants: &Grants) {
        if !is_home_granted(grants) {
            self.add("--remount-ro", &[&grants.places.home]);
        }
    }
}
