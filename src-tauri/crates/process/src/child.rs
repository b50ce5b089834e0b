//! Starts a program in a process group (a job object on Windows) and ends all of it.

use crate::Env;
use crate::environment::join_path;
use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use std::{fmt, io};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::time::timeout;

/// For a server to notice its closed stdin, and then to act on SIGTERM.
const STOP_GRACE_PERIOD: Duration = Duration::from_millis(1500);

#[derive(Clone)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    /// The whole environment.
    pub env: Env,
    pub folder: PathBuf,
}

#[derive(Debug)]
pub enum StartError {
    NotInstalled { command: String, searched: String },
    NoFolder(PathBuf),
    Refused { command: String, cause: io::Error },
}

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotInstalled { command, .. } if command.contains(['/', '\\']) => {
                write!(f, "`{command}` does not exist or is not executable")
            }
            Self::NotInstalled { command, .. } if command.contains(' ') => {
                write!(
                    f,
                    "`{command}` is not a program; put its first word in `command` and the rest in `args`"
                )
            }
            Self::NotInstalled { command, searched } => {
                write!(f, "`{command}` is not installed (searched {searched})")
            }
            Self::NoFolder(folder) => write!(f, "its folder {} does not exist", folder.display()),
            Self::Refused { command, cause } => write!(f, "`{command}` cannot be started: {cause}"),
        }
    }
}

impl Launch {
    /// Finds the program as a shell would, with `PATHEXT` on Windows.
    pub fn program(&self) -> Result<PathBuf, StartError> {
        if !self.folder.is_dir() {
            return Err(StartError::NoFolder(self.folder.clone()));
        }
        which::which_in(&self.command, Some(self.path()), &self.folder).map_err(|_| {
            StartError::NotInstalled { command: self.command.clone(), searched: self.path().to_owned() }
        })
    }

    /// nvm's `npx` must find the `node` beside it, not another.
    pub(crate) fn path_for(&self, program: &Path) -> String {
        let is_system = |folder: &&Path| ["/bin", "/usr/bin"].iter().any(|system| folder == system);
        let own_folder =
            program.parent().filter(|folder| self.command.contains(['/', '\\']) && !is_system(folder));
        join_path(own_folder.map(Path::to_owned).into_iter().chain(std::env::split_paths(self.path())))
    }

    fn path(&self) -> &str {
        self.env.get("PATH").map_or("", String::as_str)
    }
}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

#[derive(Clone, Default)]
pub struct Spawner {
    #[cfg(unix)]
    pub(crate) reaper: std::sync::Arc<crate::reaper::Reaper>,
}

impl Spawner {
    pub fn spawn(&self, launch: &Launch) -> Result<(Child, Pipes), StartError> {
        let program = launch.program()?;
        self.start(&program, launch)
            .map_err(|cause| StartError::Refused { command: launch.command.clone(), cause })
    }

    fn start(&self, program: &Path, launch: &Launch) -> io::Result<(Child, Pipes)> {
        let path = launch.path_for(program);
        let mut command = CommandWrap::with_new(program, |command| {
            command
                .args(&launch.args)
                .env_clear()
                .envs(&launch.env)
                .env("PATH", path)
                .current_dir(&launch.folder);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        });
        command.wrap(KillOnDrop);
        #[cfg(unix)]
        {
            self.reaper.prepare()?;
            command.wrap(process_wrap::tokio::ProcessGroup::leader());
        }
        #[cfg(windows)]
        {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            command.wrap(process_wrap::tokio::CreationFlags(CREATE_NO_WINDOW));
            command.wrap(process_wrap::tokio::JobObject);
        }
        let mut inner = command.spawn()?;
        let pipes = (|| {
            Some(Pipes {
                stdin: inner.stdin().take()?,
                stdout: inner.stdout().take()?,
                stderr: inner.stderr().take()?,
            })
        })();
        let child = Child {
            id: inner.id().unwrap_or_default(),
            inner,
            #[cfg(unix)]
            reaper: self.reaper.clone(),
        };
        #[cfg(unix)]
        self.reaper.watch(child.id)?;
        Ok((child, pipes.ok_or(io::ErrorKind::BrokenPipe)?))
    }
}

/// Dropping it kills the whole group at once.
pub struct Child {
    pub id: u32,
    inner: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    reaper: std::sync::Arc<crate::reaper::Reaper>,
}

impl Child {
    /// Waits for the program itself, not for what it started.
    pub async fn exited(&mut self) -> io::Result<ExitStatus> {
        self.inner.inner_mut().wait().await
    }

    pub fn kill_now(&mut self) {
        // It fails when the group is already empty.
        drop(self.inner.start_kill());
    }

    pub async fn kill(mut self) {
        self.kill_now();
        drop(timeout(STOP_GRACE_PERIOD, self.exited()).await);
    }

    /// Call it after closing stdin, which lets a container or a wrapper clean up before any signal.
    pub async fn stop(mut self) {
        if timeout(STOP_GRACE_PERIOD, self.exited()).await.is_err() {
            #[cfg(unix)]
            drop(self.inner.signal(nix::libc::SIGTERM));
            drop(timeout(STOP_GRACE_PERIOD, self.exited()).await);
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill_now();
        #[cfg(unix)]
        self.reaper.forget(self.id);
    }
}
