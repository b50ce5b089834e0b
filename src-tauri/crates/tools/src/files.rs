//! Files inside the granted folders, reached through directory handles.
//!
//! A path is first resolved, and judged by where it really leads. That place is then walked to from the
//! granted folder's handle without following any link, so one that is swapped in meanwhile only fails.

use crate::Reach;
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, OpenOptions};
use postern_policy::is_key_file;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub struct Place {
    pub root: PathBuf,
    pub real: PathBuf,
}

impl Reach {
    /// A workspace that is inside a client's own folder stays in sight.
    pub(crate) fn hidden_below(&self, root: &Path) -> Vec<PathBuf> {
        let places = &self.grants.places;
        // Looked up afresh where the home folder is granted, since they may appear at any time.
        let known = self.cache.credentials.get_or_init(|| places.credentials().collect());
        let credentials =
            if places.home.starts_with(root) { places.credentials().collect() } else { known.clone() };
        credentials
            .into_iter()
            .filter(|hidden| hidden.starts_with(root))
            .chain(places.own.iter().cloned())
            .collect()
    }

    pub(crate) fn locate(&self, path: &str) -> Result<Place, String> {
        let full = match Path::new(path).strip_prefix("~") {
            Ok(rest) => self.grants.places.home.join(rest),
            Err(_) if Path::new(path).is_absolute() => path.into(),
            Err(_) => self.workspace()?.join(path),
        };
        let outside = || {
            let roots: Vec<_> = self.grants.writable.iter().map(|root| root.display().to_string()).collect();
            let granted = if roots.is_empty() {
                "there is no workspace, and the profile names no `folders`".into()
            } else {
                format!("they are {}", roots.join(", "))
            };
            format!("{path} leads outside the folders that this profile may reach: {granted}")
        };
        let real = postern_config::real_path(&full).ok_or_else(outside)?;
        let root = self
            .grants
            .writable
            .iter()
            .filter(|root| real.starts_with(root))
            .min_by_key(|root| root.as_os_str().len())
            .ok_or_else(outside)?;
        match () {
            () if self.hidden_below(root).iter().any(|hidden| real.starts_with(hidden)) => {
                Err(format!("{path} holds credentials or Postern's own files, which no built-in reaches"))
            }
            // The gate asks by the name that was given.
            () if is_key_file(&real) && !is_key_file(Path::new(path)) => Err(format!(
                "{path} is a link to {}, which may hold secrets; name that file itself",
                real.display()
            )),
            () => Ok(Place { root: root.clone(), real }),
        }
    }

    pub(crate) fn locate_for_writing(&self, path: &str) -> Result<Place, String> {
        let place = self.locate(path)?;
        let mut roots = self.grants.writable.iter().filter(|root| place.real.starts_with(root));
        match roots.any(|root| self.grants.places.is_protected(root, &place.real)) {
            true => Err(format!(
                "{path} is read-only for agents: what is written there could run outside the sandbox, or change their permissions"
            )),
            false => Ok(place),
        }
    }
}

/// It does not wait for the other end of a pipe.
pub fn open_in(folder: &Dir, name: &Path) -> io::Result<File> {
    folder.open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))
}

impl Place {
    fn walk(&self, to: &Path, create: bool) -> io::Result<Dir> {
        let mut folder = Dir::open_ambient_dir(&self.root, cap_std::ambient_authority())?;
        for name in to.strip_prefix(&self.root).map_err(|_| io::ErrorKind::IsADirectory)? {
            match create.then(|| folder.create_dir(name)) {
                Some(Err(error)) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
            folder = folder.open_dir_nofollow(name)?;
        }
        Ok(folder)
    }

    fn holder(&self, create: bool) -> io::Result<(Dir, &Path)> {
        let (parent, name) =
            self.real.parent().zip(self.real.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        Ok((self.walk(parent, create)?, Path::new(name)))
    }

    pub fn folder(&self) -> io::Result<Dir> {
        self.walk(&self.real, false)
    }

    pub fn open(&self) -> io::Result<File> {
        let (folder, name) = self.holder(false)?;
        let file = open_in(&folder, name)?;
        match file.metadata()? {
            found if found.is_file() => Ok(file),
            found if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            _ => Err(io::Error::other("it is not a plain file")),
        }
    }

    /// Atomic, and with the mode that the file had.
    pub fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        let (folder, name) = self.holder(true)?;
        let before = folder.symlink_metadata(name).ok();
        if before.as_ref().is_some_and(|before| !before.is_file() || before.permissions().readonly()) {
            return Err(io::Error::other("it is read-only, or not a plain file"));
        }
        let draft = format!(".postern-{}.tmp", &postern_secrets::random_token()?[..12]);
        let write = || {
            let mut file = folder.open_with(&draft, OpenOptions::new().write(true).create_new(true))?;
            before.map(|before| file.set_permissions(before.permissions())).transpose()?;
            file.write_all(bytes).and_then(|()| file.sync_data())?;
            folder.rename(&draft, &folder, name)
        };
        write().inspect_err(|_| drop(folder.remove_file(&draft)))
    }
}
