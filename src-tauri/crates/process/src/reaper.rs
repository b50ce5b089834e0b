//! Ends the servers' process groups if the service is killed and cannot do it.
//!
//! The reaper reads a pipe that only the service holds open. It is a shell, since that takes a fraction
//! of the memory of a second `postern`.

use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Each line is the whole list of groups. The servers see their stdin close as the reaper does, and get a
/// moment to end by themselves.
const SCRIPT: &str = r#"
trap '' HUP INT TERM
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
for signal in TERM KILL; do
  sleep 1
  for group in $groups; do kill -s $signal -- "-$group"; done
done"#;

#[derive(Default)]
pub(crate) struct Reaper(Mutex<State>);

#[derive(Default)]
struct State {
    groups: BTreeSet<u32>,
    shell: Option<Child>,
}

impl Reaper {
    /// Starts the reaper ahead of a child, so that no child runs unwatched while it starts.
    pub fn prepare(&self) -> io::Result<()> {
        self.0.lock().report()
    }

    pub fn watch(&self, group: u32) -> io::Result<()> {
        let mut state = self.0.lock();
        state.groups.insert(group);
        state.report()
    }

    pub fn forget(&self, group: u32) {
        let mut state = self.0.lock();
        state.groups.remove(&group);
        // If this fails there is no reaper left to hold the stale group.
        drop(state.report());
    }
}

impl State {
    fn report(&mut self) -> io::Result<()> {
        if !self.shell.as_mut().is_some_and(|shell| matches!(shell.try_wait(), Ok(None))) {
            let mut command = Command::new("/bin/sh");
            command
                .args(["-c", SCRIPT, "postern-reaper"])
                .env_clear()
                .env("PATH", "/usr/bin:/bin")
                .current_dir("/");
            self.shell = Some(
                command
                    .process_group(0)
                    .stdin(Stdio::piped())
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .spawn()?,
            );
        }
        let line = self.groups.iter().map(|group| format!("{group} ")).collect::<String>() + "\n";
        let pipe = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut());
        pipe.ok_or(io::ErrorKind::BrokenPipe)?.write_all(line.as_bytes())
    }
}
