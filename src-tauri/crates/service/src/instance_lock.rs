//! Ensures that one service runs per home, even if files in the home are deleted while it runs.

use postern_api::{Error, ErrorCode, Home, Result};
use postern_store::FileIdentity;
use std::fs::{File, TryLockError};
use std::time::Duration;

/// A client that checks whether a service runs holds the lock for an instant too.
const LOCK_ATTEMPT_COUNT: usize = 20;
const LOCK_RETRY_DELAY: Duration = Duration::from_millis(5);

pub struct InstanceLock {
    /// A lock on the home directory itself, which survives the deletion of `run/`. Windows cannot open a directory,
    /// but does not let the lock file be deleted either.
    _home_directory: Option<File>,
    home_identity: Option<FileIdentity>,
    /// The lock that clients wait on.
    lock_file: Option<(File, Option<FileIdentity>)>,
}

impl InstanceLock {
    pub fn acquire(home: &Home) -> Result<Self> {
        let home_directory = File::open(home.path()).ok();
        if let Some(directory) = &home_directory {
            lock_exclusively(directory, home)?;
        }
        let mut lock = Self {
            _home_directory: home_directory,
            home_identity: FileIdentity::read(home.path()),
            lock_file: None,
        };
        lock.restore_files(home)?;
        Ok(lock)
    }

    /// True if the home was deleted or replaced, so that this service's state no longer belongs to it.
    pub fn is_home_deleted_or_replaced(&self, home: &Home) -> bool {
        FileIdentity::read(home.path()) != self.home_identity
    }

    /// Creates the lock file and the process id file if they are missing.
    pub fn restore_files(&mut self, home: &Home) -> Result<()> {
        let read_identity = || FileIdentity::read(&home.service_lock_path());
        let is_locked = self.lock_file.as_ref().is_some_and(|(_, identity)| *identity == read_identity());
        if !is_locked {
            let file = home.service_lock()?;
            lock_exclusively(&file, home)?;
            self.lock_file = Some((file, read_identity()));
        }
        if !is_locked || !home.service_pid_path().exists() {
            std::fs::write(home.service_pid_path(), std::process::id().to_string())?;
        }
        Ok(())
    }
}

fn lock_exclusively(file: &File, home: &Home) -> Result<()> {
    for _ in 0..LOCK_ATTEMPT_COUNT {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_RETRY_DELAY),
            // NFS cannot lock a directory. The lock file still applies there.
            Err(TryLockError::Error(error)) if !file.metadata()?.is_dir() => return Err(error.into()),
            _ => return Ok(()),
        }
    }
    Err(Error::new(ErrorCode::Exists, format!("a service is already running for {}", home.path().display())))
}
