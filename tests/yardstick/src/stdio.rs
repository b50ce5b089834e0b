//! Newline-delimited JSON-RPC with a child process.

use crate::{Result, client::Link};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

pub struct Process {
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl Process {
    pub fn spawn(program: &str, args: &[String]) -> Result<Self> {
        let mut child = Command::new(program)
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot start {program}: {error}"))?;
        let stdout = child.stdout.take().expect("stdout is piped");
        let stdout = BufReader::with_capacity(1 << 16, stdout);
        Ok(Self { child, stdout })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }
}

impl Link for Process {
    fn send(&mut self, message: &str) -> Result<()> {
        let stdin = self.child.stdin.as_mut().expect("stdin is piped");
        Ok(stdin.write_all(format!("{message}\n").as_bytes())?)
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            if self.stdout.read_until(b'\n', &mut line)? == 0 {
                return Err("the command closed its stdout".into());
            }
        }
        Ok(line)
    }
}

impl Drop for Process {
    /// Closes stdin, as an MCP client does, and kills the child only if that is not enough.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let deadline = Instant::now() + Duration::from_secs(2);
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
