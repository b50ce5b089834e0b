//! What an agent is given to work on.

/// A program may get the transcript as one argument, and Linux limits that to 128 KiB.
const MAX_TRANSCRIPT_BYTES: usize = 64 << 10;
/// About 100,000 tokens.
const MAX_MODEL_INPUT_BYTES: usize = 400 << 10;

pub struct Turn {
    pub instructions: Vec<String>,
    /// Oldest first.
    pub history: Vec<HistoryMessage>,
    pub message: String,
}

pub struct HistoryMessage {
    pub by_agent: bool,
    pub text: String,
}

impl Turn {
    /// The newest messages that fit, starting with one of the user's.
    fn recent(&self, most: usize) -> &[HistoryMessage] {
        let mut size = 0;
        let too_old = self.history.iter().rposition(|said| {
            size += said.text.len();
            size > most
        });
        let fitting = &self.history[too_old.map_or(0, |at| at + 1)..];
        &fitting[fitting.iter().take_while(|said| said.by_agent).count()..]
    }

    pub(crate) fn for_model(&self) -> &[HistoryMessage] {
        self.recent(MAX_MODEL_INPUT_BYTES)
    }

    /// All of it as one text, for a program that is started afresh for each message.
    pub(crate) fn prompt(&self) -> String {
        let mut parts = self.instructions.clone();
        let recent = self.recent(MAX_TRANSCRIPT_BYTES);
        if !recent.is_empty() {
            parts.push("The conversation so far:".into());
            parts.extend(recent.iter().map(|said| {
                format!("<{0}>\n{1}\n</{0}>", if said.by_agent { "assistant" } else { "user" }, said.text)
            }));
        }
        parts.extend((!parts.is_empty()).then(|| "The user's message:".to_owned()));
        parts.push(self.message.clone());
        parts.join("\n\n")
    }
}
