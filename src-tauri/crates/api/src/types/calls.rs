use super::Verdict;
use crate::Error;
use serde_json::value::RawValue;

data! {
    pub struct Decision {
        pub decision: Verdict,
        pub reason: String,
    }

    pub struct CallReply {
        /// The result as the server sent it, as JSON text. A refusal is a result with `isError`.
        pub result: String,
        pub outcome: Outcome,
        /// Why the server could not be reached, with what would mend it.
        pub failure: Option<Error>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum Outcome {
        /// Sent, and not yet answered.
        Running,
        Ok,
        /// The server answered with an error.
        Error,
        /// The gate did not let it through.
        Refused,
        /// The server could not be reached, or went away.
        Failed,
        TimedOut,
        Cancelled,
        /// The service ended before the reply came.
        Interrupted,
        /// It asked for approval and nobody answered.
        Missed,
    }

    #[derive(Default)]
    #[serde(default)]
    #[ts(optional_fields)]
    pub struct CallFilter {
        pub server: Option<String>,
        pub tool: Option<String>,
        pub client: Option<String>,
        pub run: Option<u64>,
        pub profile: Option<String>,
        pub workspace: Option<String>,
        pub decision: Option<Verdict>,
        /// `refused` finds missed calls too.
        pub outcome: Option<Outcome>,
        pub since: Option<i64>,
        pub until: Option<i64>,
        /// Each word must start a word of the tool's id, the arguments or the result.
        pub text: Option<String>,
    }

    pub struct CallSummary {
        pub id: u64,
        pub at: i64,
        pub client: String,
        /// The same for all calls of one connection.
        pub connection: u64,
        /// The message that made the call, where the client marks it.
        pub turn: Option<String>,
        /// The run of one of Postern's agents that made it.
        pub run: Option<u64>,
        pub profile: String,
        pub workspace: Option<String>,
        pub tool: String,
        /// The start of the arguments.
        pub preview: String,
        pub decision: Verdict,
        pub reason: String,
        pub outcome: Outcome,
        pub duration_us: Option<u64>,
        pub read_only: bool,
        /// A guard or a pin decided it, and no profile had a say.
        pub guarded: bool,
    }

    pub struct CallRecord {
        pub summary: CallSummary,
        pub arguments: Option<Payload>,
        pub result: Option<Payload>,
    }

    /// JSON text with secrets masked. It is absent for a server with `record = "metadata"`.
    pub struct Payload {
        pub text: String,
        /// The full size in bytes.
        pub size: u64,
        /// `text` is only the start, and so is not valid JSON.
        pub cut: bool,
    }

    pub struct ServerCalls {
        pub server: String,
        pub hours: Vec<u32>,
    }
}

/// A call as scripts get it: one object, with its arguments and result as JSON where they are whole.
#[derive(serde::Serialize)]
pub struct FlatCall<'a> {
    #[serde(flatten)]
    summary: &'a CallSummary,
    arguments: Option<Box<RawValue>>,
    arguments_size: Option<u64>,
    arguments_cut: bool,
    result: Option<Box<RawValue>>,
    result_size: Option<u64>,
    result_cut: bool,
}

impl CallRecord {
    pub fn flat(&self) -> FlatCall<'_> {
        let json = |payload: &Payload| json_or_string(&payload.text).ok();
        let parts = |payload: &Option<Payload>| {
            payload
                .as_ref()
                .map_or((None, None, false), |payload| (json(payload), Some(payload.size), payload.cut))
        };
        let ((arguments, arguments_size, arguments_cut), (result, result_size, result_cut)) =
            (parts(&self.arguments), parts(&self.result));
        FlatCall {
            summary: &self.summary,
            arguments,
            arguments_size,
            arguments_cut,
            result,
            result_size,
            result_cut,
        }
    }
}

/// Text that has been cut or masked may no longer be JSON. It then becomes a JSON string.
pub fn json_or_string(text: &str) -> serde_json::Result<Box<RawValue>> {
    RawValue::from_string(text.to_owned()).or_else(|_| serde_json::value::to_raw_value(text))
}
