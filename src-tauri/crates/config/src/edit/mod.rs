//! Changes to a config file that leave the rest of it as the user wrote it.

mod merge;
mod save;
mod server_access;
mod tables;
#[cfg(test)]
mod tests;

pub use save::{Edited, changed, preview, replace, rewrite};
pub use server_access::{restore_server_access, revoke_server_access};
pub use tables::*;
pub use toml_edit::DocumentMut as Document;

use crate::Problem;

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("{0}")]
    Broken(Problem),
    #[error("{reason}")]
    Invalid { field: &'static str, reason: String },
    #[error("{0} exists already")]
    Exists(String),
    #[error("{0} has been changed elsewhere since it was read")]
    Stale(String),
    #[error("there is no {0}")]
    Missing(String),
    #[error("cannot write {file}: {cause}")]
    Write { file: String, cause: std::io::Error },
}

impl EditError {
    pub fn invalid(field: &'static str, reason: impl ToString) -> Self {
        Self::Invalid { field, reason: reason.to_string() }
    }
}
