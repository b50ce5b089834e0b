use serde::{Deserialize, Serialize};
use std::fmt;
use ts_rs::TS;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "ApiError")]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    /// What would mend it.
    pub fix: Option<Fix>,
    /// The input that is wrong, when a form can point at it: `name`, `command`, `url`, `arguments`.
    pub field: Option<String>,
    /// What the server last wrote before it failed.
    pub last_lines: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorCode {
    /// The input of the command is wrong.
    Invalid,
    NotFound,
    Exists,
    /// What the command was based on has changed since it was read.
    Stale,
    Config,
    Secrets,
    Server,
    Cancelled,
    /// The service cannot be reached.
    Unavailable,
    /// The service is running, but does not answer.
    Unresponsive,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Fix {
    GrantHost { host: String },
    SetSecret { name: String },
    UseFileStore,
    PassVariable { server: String, variable: String },
    EnableServer { server: String },
    TrustWorkspace { root: String },
    SignIn { server: String },
    EditConfig { file: String, line: Option<usize> },
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), fix: None, field: None, last_lines: Vec::new() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Invalid, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::NotFound, message)
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::new(ErrorCode::Failed, message.to_string())
    }

    pub fn with_fix(self, fix: Fix) -> Self {
        Self { fix: Some(fix), ..self }
    }

    pub fn in_field(self, field: &str) -> Self {
        Self { field: Some(field.to_owned()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)?;
        if !self.last_lines.is_empty() {
            write!(f, "; last lines:\n  {}", self.last_lines.join("\n  "))?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// For a built-in tool, whose errors are text for the model.
impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.message
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::failed(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::failed(error)
    }
}

impl From<&postern_config::Problem> for Error {
    fn from(problem: &postern_config::Problem) -> Self {
        let fix = Fix::EditConfig { file: problem.file.clone(), line: problem.line };
        Self::new(ErrorCode::Config, problem.to_string()).with_fix(fix)
    }
}

impl From<postern_config::EditError> for Error {
    fn from(error: postern_config::EditError) -> Self {
        use postern_config::EditError::*;
        let message = error.to_string();
        match error {
            Broken(problem) => Self::from(&problem),
            Invalid { field, .. } => Self::invalid(message).in_field(field),
            Exists(_) => Self::new(ErrorCode::Exists, message).in_field("name"),
            Missing(_) => Self::not_found(message),
            Stale(_) => Self::new(ErrorCode::Stale, message),
            Write { .. } => Self::failed(message),
        }
    }
}
