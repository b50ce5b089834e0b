//! Sends `tracing` events to `service.log`. A separate thread redacts and writes them, so logging never blocks a call.

use postern_api::{Error, Home, Result};
use postern_credentials::Redactor;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use tracing::Level;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

const FILTER_VARIABLE: &str = "POSTERN_LOG";
const MAX_FILE_BYTES: u64 = 1024 * 1024;
/// Events beyond this many are dropped until the writer thread catches up.
const MAX_QUEUED_EVENTS: usize = 512;

/// Installs the global subscriber. Dropping the returned guard flushes the queued events.
pub fn start_logging(home: &Home, redactor: Arc<Redactor>) -> Result<WorkerGuard> {
    let writer = LogWriter { path: home.service_log(), rotated_path: home.rotated_service_log(), redactor };
    let (writer, guard) =
        NonBlockingBuilder::default().buffered_lines_limit(MAX_QUEUED_EVENTS).finish(writer);

    let configured_filter = std::env::var(FILTER_VARIABLE).ok().filter(|filter| !filter.is_empty());
    let parsed_filter = configured_filter.map(|filter| filter.parse::<Targets>());
    let filter = match &parsed_filter {
        Some(Ok(filter)) => filter.clone(),
        _ => Targets::new().with_target("postern", Level::INFO),
    };
    let layer = tracing_subscriber::fmt::layer().with_writer(writer);
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer).with(filter))
        .map_err(Error::failed)?;
    if let Some(Err(error)) = parsed_filter {
        tracing::warn!(%error, "ignoring the invalid filter in {FILTER_VARIABLE}");
    }
    Ok(guard)
}

/// Each call of `write` receives one whole event, so no secret is split between two calls.
struct LogWriter {
    path: PathBuf,
    rotated_path: PathBuf,
    redactor: Arc<Redactor>,
}

impl Write for LogWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        // The file is also the service's stderr, so it is copied and truncated instead of renamed.
        if self.path.metadata().is_ok_and(|metadata| metadata.len() >= MAX_FILE_BYTES) {
            fs::copy(&self.path, &self.rotated_path)?;
            File::create(&self.path)?;
        }
        let text = self.redactor.redact_diagnostic(&String::from_utf8_lossy(event));
        File::options().create(true).append(true).open(&self.path)?.write_all(text.as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
