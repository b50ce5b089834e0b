//! An in-memory buffer of a server's stderr and status messages, with secrets redacted.

use parking_lot::Mutex;
use postern_api::{LogLine, Topic};
use postern_credentials::Redactor;
use postern_store::{EventBus, get_unix_millis};
use std::collections::VecDeque;
use std::sync::Arc;

const MAX_LINE_COUNT: usize = 1000;
const MAX_LINE_BYTES: usize = 2000;
const ERROR_CONTEXT_LINE_COUNT: usize = 10;

pub struct ServerLog {
    redactor: Arc<Redactor>,
    events: Arc<EventBus>,
    server_name: String,
    state: Mutex<LogBuffer>,
}

#[derive(Default)]
struct LogBuffer {
    lines: VecDeque<LogLine>,
    line_count_since_start: usize,
}

impl ServerLog {
    pub fn new(redactor: Arc<Redactor>, events: Arc<EventBus>, server_name: String) -> Self {
        Self { redactor, events, server_name, state: Mutex::default() }
    }

    pub fn append_output(&self, text: &str) {
        self.append_line(false, text);
    }

    pub fn append_status(&self, text: &str) {
        // The text can quote the server, which must not be able to forge a line of the service's log.
        tracing::info!(
            server = self.server_name,
            "{}",
            self.redact_and_truncate(text).replace(['\r', '\n'], " ")
        );
        self.append_line(true, text);
    }

    pub fn mark_start(&self) {
        self.state.lock().line_count_since_start = 0;
    }

    pub fn get_lines(&self) -> Vec<LogLine> {
        self.state.lock().lines.iter().cloned().collect()
    }

    /// Returns the last lines that the server wrote since it was last started.
    pub fn get_last_output_lines(&self) -> Vec<String> {
        let state = self.state.lock();
        let lines_since_start =
            state.lines.iter().rev().take(state.line_count_since_start).filter(|line| !line.note);
        // A stack trace would push out the line that names the cause.
        let mut lines: Vec<_> = lines_since_start
            .filter(|line| !line.text.starts_with("at "))
            .take(ERROR_CONTEXT_LINE_COUNT)
            .map(|line| line.text.clone())
            .collect();
        lines.reverse();
        lines
    }

    fn redact_and_truncate(&self, text: &str) -> String {
        self.redactor.get_diagnostic_mask().apply_to_start(text, MAX_LINE_BYTES).into_owned()
    }

    fn append_line(&self, is_status: bool, text: &str) {
        let text = self.redact_and_truncate(text);
        let mut state = self.state.lock();
        if state.lines.len() == MAX_LINE_COUNT {
            state.lines.pop_front();
        }
        let number = state.lines.back().map_or(1, |last| last.number + 1);
        state.lines.push_back(LogLine { number, at: get_unix_millis(), note: is_status, text });
        state.line_count_since_start += 1;
        self.events.publish(Topic::Logs);
    }
}
