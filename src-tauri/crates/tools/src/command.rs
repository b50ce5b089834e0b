//! Runs a program to its end and gathers what it prints. Dropping the future ends all that it started.

use crate::Reach;
use futures_util::FutureExt;
use postern_mcp::upstream::Progress;
use postern_process::Launch;
use postern_process::sandbox::{BROKEN, Grants, broken};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

const MAX_CAPTURED_BYTES: usize = 16 << 20;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
/// For output that is still in the pipes, which a background process may hold open.
const OUTPUT_DRAIN_TIMEOUT: Duration = Duration::from_millis(100);

pub struct Ended {
    /// Standard output and error, in the order in which they came.
    pub output: String,
    /// Absent if it ran out of time.
    pub code: Option<i32>,
}

pub struct Run<'a> {
    pub launch: Launch,
    /// Without it, or on a machine with no sandbox, the program runs as the user.
    pub sandbox: Option<Grants>,
    pub input: &'a str,
    pub timeout: Duration,
    pub progress: Option<&'a Progress>,
}

impl Reach {
    pub(crate) async fn run(
        &self,
        Run { launch, sandbox, input, timeout, progress }: Run<'_>,
    ) -> Result<Ended, String> {
        let enclosed = sandbox
            .filter(|_| self.sandboxes.check().is_ok())
            .map(|grants| self.sandboxes.wrap_command(&launch, &grants))
            .transpose()?;
        let launch = enclosed.as_ref().map_or(&launch, |(launch, _)| launch);
        let (mut child, pipes) = self.spawner.spawn(launch).map_err(|error| error.to_string())?;
        let (mut stdin, mut stdout, mut stderr, input) =
            (pipes.stdin, pipes.stdout, pipes.stderr, input.to_owned());
        tokio::spawn(async move { stdin.write_all(input.as_bytes()).await });

        let (mut output, mut left_out, mut code, mut open) = (Vec::new(), 0, None, [true; 2]);
        let mut broken = std::pin::pin!(broken(enclosed.as_ref().map(|(_, enclosure)| enclosure)));
        let mut deadline = std::pin::pin!(tokio::time::sleep(timeout));
        let mut ticks =
            tokio::time::interval_at(tokio::time::Instant::now() + PROGRESS_INTERVAL, PROGRESS_INTERVAL);
        let (mut out, mut err) = (vec![0; 32 << 10], vec![0; 32 << 10]);
        while code.is_none() || open.contains(&true) {
            let (stream, length) = tokio::select! {
                length = stdout.read(&mut out), if open[0] => (0, length.unwrap_or(0)),
                length = stderr.read(&mut err), if open[1] => (1, length.unwrap_or(0)),
                status = child.exited(), if code.is_none() => {
                    code = Some(status.ok().and_then(|status| status.code()).unwrap_or(-1));
                    deadline.as_mut().reset(tokio::time::Instant::now() + OUTPUT_DRAIN_TIMEOUT);
                    continue;
                }
                _ = ticks.tick() => {
                    let recent = String::from_utf8_lossy(&output[output.len().saturating_sub(300)..]);
                    progress.iter().for_each(|progress| progress(recent.trim_end().lines().last().unwrap_or("Running")));
                    continue;
                }
                () = &mut deadline => break,
                () = &mut broken => return child.kill().map(|()| Err(format!("{BROKEN}; run it again"))).await,
            };
            open[stream] = length > 0;
            output.extend_from_slice(&[&out, &err][stream][..length]);
            if output.len() > MAX_CAPTURED_BYTES {
                left_out += output.drain(MAX_CAPTURED_BYTES / 4..MAX_CAPTURED_BYTES * 3 / 4).len();
            }
        }
        if left_out > 0 {
            output.splice(
                MAX_CAPTURED_BYTES / 4..MAX_CAPTURED_BYTES / 4,
                format!("\n[{left_out} bytes were not kept.]\n").into_bytes(),
            );
        }
        // Before the enclosure, whose protection must outlast it.
        child.kill().await;
        Ok(Ended { output: String::from_utf8_lossy(&output).into_owned(), code })
    }
}
