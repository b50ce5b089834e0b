//! The process that holds the model. It starts when a text needs a vector, and ends soon after the last.

use crate::Gateway;
use postern_api::{Error, ErrorCode, Result};
use postern_process::{Child, Launch};
use postern_search::model::Text;
use postern_store::path_to_string;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::Mutex;
use tokio::time::Instant;

const IDLE: Duration = Duration::from_secs(60);
const EMBEDDING_TIMEOUT: Duration = Duration::from_secs(60);
/// The model reads no further.
const MAX_TEXT_LENGTH: usize = 2 << 10;

#[derive(Default)]
pub struct Embedder(Mutex<Option<Running>>);

struct Running {
    child: Child,
    folder: PathBuf,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    stderr: ChildStderr,
    used: Instant,
}

impl Embedder {
    pub async fn embed(
        &'static self,
        gateway: &'static Gateway,
        folder: &Path,
        kind: Text,
        text: &str,
    ) -> Result<Vec<f32>> {
        let (folder, line) = (
            folder.to_owned(),
            postern_api::wire::line(&(kind, &text[..text.floor_char_boundary(MAX_TEXT_LENGTH)]))?,
        );
        // A task of its own: a search that is cancelled halfway must not leave its vector for the next.
        let exchange = async move {
            let mut process = self.0.lock().await;
            // One that has died since its last use is started again.
            if let Some(mut running) = process.take().filter(|running| running.folder == folder)
                && let Ok(vector) = running.exchange(&line).await
            {
                *process = Some(running);
                return Ok(vector);
            }
            let mut running = self.start(gateway, folder)?;
            running.exchange(&line).await.inspect(|_| *process = Some(running))
        };
        tokio::spawn(exchange).await.map_err(Error::failed)?
    }

    fn start(&'static self, gateway: &'static Gateway, folder: PathBuf) -> Result<Running> {
        let args = vec![postern_search::model::SUBCOMMAND.into()];
        let launch = Launch {
            command: path_to_string(&gateway.dependencies.executable),
            args,
            env: Default::default(),
            folder: folder.clone(),
        };
        let (child, pipes) = gateway.dependencies.spawner.spawn(&launch).map_err(Error::failed)?;
        tokio::spawn(self.end_when_idle(child.id));
        Ok(Running {
            child,
            folder,
            stdin: pipes.stdin,
            stdout: BufReader::new(pipes.stdout),
            stderr: pipes.stderr,
            used: Instant::now(),
        })
    }

    async fn end_when_idle(&self, id: u32) {
        loop {
            let mut process = self.0.lock().await;
            process.take_if(|running| running.used.elapsed() >= IDLE);
            let Some(used) =
                process.as_ref().filter(|running| running.child.id == id).map(|running| running.used)
            else {
                return;
            };
            drop(process);
            tokio::time::sleep_until(used + IDLE).await;
        }
    }
}

impl Running {
    /// It fails as `config` if the process says what is wrong with the model's files.
    async fn exchange(&mut self, line: &[u8]) -> Result<Vec<f32>> {
        let exchange = async {
            let mut answer = String::new();
            if self.stdin.write_all(line).await.is_ok() && self.stdout.read_line(&mut answer).await? > 0 {
                self.used = Instant::now();
                return Ok(serde_json::from_str(&answer)?);
            }
            self.stderr.read_to_string(&mut answer).await?;
            let cause = answer.lines().next().and_then(|line| line.strip_prefix("postern: "));
            Err(cause.map_or_else(
                || Error::failed("its process ended"),
                |cause| Error::new(ErrorCode::Config, cause),
            ))
        };
        tokio::time::timeout(EMBEDDING_TIMEOUT, exchange)
            .await
            .map_err(|_| Error::failed("it does not answer"))?
    }
}
