//! Where Postern keeps things, and where its service listens.

use crate::{Error, Result};
use interprocess::local_socket::{GenericFilePath, Name, ToFsName};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const SERVICE_LOCK_NAME: &str = "service.lock";

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// Opens `POSTERN_HOME`, or else `~/.postern`.
    pub fn find() -> Result<Self> {
        let named = env::var_os("POSTERN_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = named
            .or_else(|| Some(env::home_dir()?.join(".postern")))
            .ok_or_else(|| Error::failed("there is no home folder; set POSTERN_HOME"))?;
        Self::open(&path)
    }

    /// Creates the directory, accessible only to its owner, if it does not exist.
    pub fn open(path: &Path) -> Result<Self> {
        create_private(path)?;
        Ok(Self(dunce::canonicalize(path).map_err(naming(path))?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn config(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    pub fn service_log(&self) -> PathBuf {
        self.0.join("service.log")
    }

    /// Holds the content of [`Self::service_log`] from before its last rotation.
    pub fn rotated_service_log(&self) -> PathBuf {
        self.0.join("service.log.1")
    }

    /// A folder inside the home, created for its owner only.
    pub fn folder(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.0.join(name);
        create_private(&path).map(|()| path)
    }

    /// The file whose lock the running service holds.
    pub fn service_lock(&self) -> io::Result<fs::File> {
        self.lock_file(SERVICE_LOCK_NAME)
    }

    /// True if a service holds its lock on the home directory, which only Unix supports.
    pub fn is_locked_by_service(&self) -> bool {
        fs::File::open(&self.0)
            .is_ok_and(|directory| matches!(directory.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
    }

    pub fn service_lock_path(&self) -> PathBuf {
        self.0.join("run").join(SERVICE_LOCK_NAME)
    }

    /// Holds the process id of the service that last took the lock.
    pub fn service_pid_path(&self) -> PathBuf {
        self.0.join("run").join("service.pid")
    }

    pub(crate) fn lock_file(&self, name: &str) -> io::Result<fs::File> {
        let path = self.folder("run")?.join(name);
        fs::File::options().create(true).append(true).read(true).open(&path).map_err(naming(&path))
    }

    pub fn socket(&self) -> io::Result<Name<'static>> {
        self.socket_path()?.to_fs_name::<GenericFilePath>()
    }

    #[cfg(unix)]
    pub fn socket_path(&self) -> io::Result<PathBuf> {
        use std::os::unix::fs::MetadataExt;
        // macOS has the shortest `sun_path`: 104 bytes.
        const MAX_SOCKET_PATH_BYTES: usize = 100;

        let user = nix::unistd::geteuid().as_raw();
        let (mut folder, mut name) = (self.0.join("run"), "service.sock".to_owned());
        if folder.join(&name).as_os_str().len() > MAX_SOCKET_PATH_BYTES {
            (folder, name) = (format!("/tmp/postern-{user}").into(), self.digest());
        }
        create_private(&folder)?;
        let found = fs::symlink_metadata(&folder)?;
        if found.uid() != user || found.mode() & 0o077 != 0 {
            return Err(io::Error::other(format!("{} must be yours alone (mode 700)", folder.display())));
        }
        Ok(folder.join(name))
    }

    #[cfg(windows)]
    pub fn socket_path(&self) -> io::Result<PathBuf> {
        Ok(format!(r"\\.\pipe\postern-{}", self.digest()).into())
    }

    /// Tells this home from any other, in a name.
    pub fn digest(&self) -> String {
        hex::encode(&Sha256::digest(self.0.as_os_str().as_encoded_bytes())[..12])
    }
}

fn create_private(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(naming(path))
}

fn naming(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot use {}: {error}", path.display()))
}
