/// Why a server gave no reply.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FailureKind {
    /// The server never took the request, so it is safe to send on a new connection.
    NotTaken,
    /// The request was not sent, because its `SendPermit` expired first.
    PermitExpired,
    /// No connection could be made.
    Unreachable,
    /// An HTTP status without a JSON-RPC reply.
    Status(u16),
    /// 401 or 403, with any `WWW-Authenticate` header.
    Unauthorized {
        status: u16,
        challenge: String,
    },
    /// The connection ended. The request may have run.
    Lost,
    TimedOut,
    /// The reply makes no sense, or is past a limit.
    BadReply,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub fn lost(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Lost, message)
    }

    pub fn bad_reply(message: impl Into<String>) -> Self {
        Self::new(FailureKind::BadReply, message)
    }

    /// For a JSON-RPC error where Postern itself needed a result.
    pub fn refused(method: &str, error: &crate::Json) -> Self {
        let message = error
            .parse::<rmcp::ErrorData>()
            .map_or_else(|| error.text().to_owned(), |error| error.message.into_owned());
        Self::bad_reply(format!("it answered {method} with an error: {message}"))
    }
}
