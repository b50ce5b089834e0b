//! An agent that is a program of its own, and reaches Postern over HTTP.

use crate::Failure;
use postern_mcp::framing::{Line, Lines};
use postern_process::{Child, Launch, Spawner};
use std::collections::VecDeque;
use std::time::Duration;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::watch;

const LAST_LINES: usize = 12;
const MAX_LINE_LENGTH: usize = 4 << 10;
/// For output that is still in a pipe, which a background process may hold open.
pub(crate) const OUTPUT_DRAIN_TIMEOUT: Duration = Duration::from_millis(300);

pub struct Program {
    pub spawner: Spawner,
    pub launch: Launch,
    pub door: GatewayEndpoint,
}

/// Where the run's tools are.
pub struct GatewayEndpoint {
    pub url: String,
    pub token: String,
}

impl GatewayEndpoint {
    /// What the agent knows Postern as.
    pub(crate) const NAME: &str = "postern";

    pub(crate) fn authorization(&self) -> String {
        format!("Bearer {}", self.token)
    }
}

pub(crate) struct Running {
    pub child: Child,
    stderr: watch::Receiver<VecDeque<String>>,
}

impl Program {
    pub(crate) fn start(&self) -> Result<(Running, ChildStdin, ChildStdout), Failure> {
        let (child, pipes) = self.spawner.spawn(&self.launch).map_err(|error| error.to_string())?;
        let (kept, stderr) = watch::channel(VecDeque::new());
        tokio::spawn(async move {
            let mut lines = Lines::new(pipes.stderr, MAX_LINE_LENGTH);
            while let Ok(Some(line)) = lines.next().await {
                if let Line::Whole(line) | Line::TooLong { head: line } = line {
                    kept.send_modify(|kept| {
                        kept.push_back(String::from_utf8_lossy(&line).into_owned());
                        kept.drain(..kept.len().saturating_sub(LAST_LINES));
                    });
                }
                tokio::task::consume_budget().await;
            }
        });
        Ok((Running { child, stderr }, pipes.stdin, pipes.stdout))
    }
}

impl Running {
    /// Ends the program, and adds its last lines to the cause.
    pub async fn fail(mut self, message: String) -> Failure {
        self.child.kill_now();
        drop(tokio::time::timeout(OUTPUT_DRAIN_TIMEOUT, self.stderr.wait_for(|_| false)).await.map(drop));
        Failure { message, last_lines: self.stderr.borrow().iter().cloned().collect() }
    }
}

pub(crate) fn how_it_ended(status: std::io::Result<std::process::ExitStatus>) -> String {
    match status.map(|status| status.code().ok_or(status)) {
        Ok(Ok(code)) => format!("it exited with {code}"),
        Ok(Err(signal)) => format!("it was ended by {signal}"),
        Err(error) => error.to_string(),
    }
}
