//! The trait through which servers and built-in tool groups are connected, and its implementations for servers.

use crate::ServerLog;
use futures_util::future::BoxFuture;
use postern_api::Result;
use postern_mcp::framing::{Line, Lines};
use postern_mcp::upstream::{Host, Remote, Upstream};
use postern_mcp::{Era, Failure, FailureKind};
use postern_process::sandbox::{self, Grants, SandboxHandle, Sandboxes};
use postern_process::{Child, Launch, Spawner};
use std::sync::Arc;
use std::time::Duration;
use tokio::task::JoinHandle;

const MAX_STDERR_LINE_BYTES: usize = 64 << 10;

pub trait Source: Send + Sync {
    /// Connects and performs the handshake, in `era` if the server supports it.
    fn connect(
        &self,
        era: Era,
        host: Host,
        log: Arc<ServerLog>,
    ) -> BoxFuture<'_, Result<Connection, Failure>>;

    /// True if a second connection is cheap and shares the server's state.
    fn is_remote(&self) -> bool {
        false
    }
}

pub struct Connection {
    pub server: Arc<Upstream>,
    process: Option<Process>,
}

struct Process {
    child: Option<Child>,
    stdout: JoinHandle<()>,
    stderr: JoinHandle<()>,
    enclosure: Option<SandboxHandle>,
}

impl Connection {
    pub fn without_process(server: Arc<Upstream>) -> Self {
        Self { server, process: None }
    }

    /// Waits until the process exits or the connection closes, and returns the reason. Cancellation safe.
    pub async fn wait_until_closed(&mut self) -> Failure {
        const OUTPUT_DRAIN_TIMEOUT: Duration = Duration::from_millis(300);
        let closed = async || {
            self.server.closed().await;
            self.server.failure().unwrap_or_else(|| Failure::lost("the connection ended"))
        };
        let Some(Process { child: Some(child), stdout, stderr, enclosure }) = &mut self.process else {
            return closed().await;
        };
        let finished = async |task: &mut JoinHandle<()>| {
            if !task.is_finished() {
                drop(task.await);
            }
        };
        tokio::select! {
            failure = closed() => return failure,
            () = sandbox::broken(enclosure.as_ref()) => {
                child.kill_now();
                return Failure::lost(sandbox::BROKEN);
            }
            _ = child.exited() => {}
            () = finished(stdout) => {}
        }
        // Its last reply and its last lines may still be in the pipes, which a grandchild may hold open.
        let drained = async { tokio::join!(finished(stdout), finished(stderr), child.exited()) };
        drop(tokio::time::timeout(OUTPUT_DRAIN_TIMEOUT, drained).await);
        Failure::lost(match tokio::time::timeout(Duration::ZERO, child.exited()).await {
            Ok(Ok(status)) => status
                .code()
                .map_or_else(|| format!("it was ended by {status}"), |code| format!("it exited with {code}")),
            _ => "it closed its output".to_owned(),
        })
    }

    pub async fn close(mut self, reason: Failure) {
        self.server.close(reason);
        if let Some(child) = self.process.as_mut().and_then(|process| process.child.take()) {
            child.stop().await;
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.server.close(Failure::lost("it was stopped"));
        if let Some(process) = &self.process {
            process.stdout.abort();
            process.stderr.abort();
        }
    }
}

/// A program that speaks MCP on stdio: a local server, or a connector.
#[derive(Clone)]
pub struct Program {
    pub spawner: Spawner,
    pub launch: Launch,
    pub(crate) sandbox: Option<(Arc<Sandboxes>, Grants)>,
}

impl Program {
    async fn start(&self, era: Era, host: Host, log: Arc<ServerLog>) -> Result<Connection, Failure> {
        let enclosed = self
            .sandbox
            .as_ref()
            .map(|(sandboxes, grants)| sandboxes.wrap_command(&self.launch, grants))
            .transpose();
        let (launch, enclosure) = enclosed
            .map_err(|reason| {
                Failure::new(FailureKind::Unreachable, format!("it cannot start in a sandbox: {reason}"))
            })?
            .unzip();
        let (child, pipes) = self
            .spawner
            .spawn(launch.as_ref().unwrap_or(&self.launch))
            .map_err(|error| Failure::new(FailureKind::Unreachable, error.to_string()))?;
        log.append_status(&format!("started as process {}", child.id));
        let stderr = tokio::spawn(async move {
            let mut lines = Lines::new(pipes.stderr, MAX_STDERR_LINE_BYTES);
            while let Ok(Some(line)) = lines.next().await {
                if let Line::Whole(line) | Line::TooLong { head: line } = line {
                    log.append_output(&String::from_utf8_lossy(&line));
                }
                tokio::task::consume_budget().await;
            }
        });
        let (server, stdout) = Upstream::over_pipes(pipes.stdin, pipes.stdout, postern_process::widen, host);
        let mut connection = Connection {
            server: server.clone(),
            process: Some(Process { child: Some(child), stdout, stderr, enclosure }),
        };
        tokio::select! {
            result = server.handshake(era) => result.map(|()| connection),
            failure = connection.wait_until_closed() => Err(failure),
        }
    }
}

impl Source for Program {
    fn connect(
        &self,
        era: Era,
        host: Host,
        log: Arc<ServerLog>,
    ) -> BoxFuture<'_, Result<Connection, Failure>> {
        Box::pin(async move {
            match self.start(era, host.clone(), log.clone()).await {
                // Some legacy servers exit if a request precedes `initialize`.
                Err(Failure { kind: FailureKind::Lost, .. }) if era == Era::Modern => {
                    log.mark_start();
                    self.start(Era::Legacy, host, log)
                        .await
                        .inspect(|connection| connection.server.rule_out_other_era())
                }
                outcome => outcome,
            }
        })
    }
}

impl Source for Remote {
    fn connect(&self, era: Era, host: Host, _: Arc<ServerLog>) -> BoxFuture<'_, Result<Connection, Failure>> {
        Box::pin(async move {
            Upstream::over_http(self.clone(), host, era).await.map(Connection::without_process)
        })
    }

    fn is_remote(&self) -> bool {
        true
    }
}
