//! `postern logs`. It reads the log files directly, so it works while the service is stopped or unresponsive.

use super::{Cli, exit};
use crate::output::printable;
use postern_api::{Error, Result};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

const POLL_INTERVAL: Duration = Duration::from_millis(200);

impl Cli {
    pub(super) fn print_logs(&self, follow: bool) -> Result<ExitCode> {
        let home = &self.client.home;
        let mut offset = 0;
        let mut lines = read_new_lines(&home.rotated_service_log(), &mut 0)?;
        loop {
            lines.extend(read_new_lines(&home.service_log(), &mut offset)?);
            if self.json && !follow {
                return self.show(lines, |_| {});
            }
            for line in lines.drain(..) {
                let text = if self.json { serde_json::to_string(&line)? } else { printable(&line) };
                match writeln!(io::stdout(), "{text}") {
                    Err(error) if error.kind() == ErrorKind::BrokenPipe => return exit(true),
                    result => result?,
                }
            }
            if !follow {
                return exit(true);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

/// Returns the complete lines after `offset`, and advances it. Starts again from 0 if the file has been truncated.
fn read_new_lines(path: &Path, offset: &mut u64) -> Result<Vec<String>> {
    let mut bytes = Vec::new();
    let result = File::open(path).and_then(|mut file| {
        if file.metadata()?.len() < *offset {
            *offset = 0;
        }
        file.seek(SeekFrom::Start(*offset))?;
        file.read_to_end(&mut bytes)
    });
    if let Err(error) = result
        && error.kind() != ErrorKind::NotFound
    {
        return Err(Error::failed(format!("cannot read {}: {error}", path.display())));
    }
    bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |index| index + 1));
    *offset += bytes.len() as u64;
    Ok(String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect())
}
