//! What travels on the service's socket, as lines of JSON.
//!
//! The service sends a [`Greeting`] and the other side an [`Opening`]. A connection then carries either
//! one command, answered by [`Frame`]s and cancelled by closing it, or an MCP session.

use crate::{Error, Event, Request, Scope};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub build: Build,
    pub pid: u32,
}

/// Orders binaries by version, then by when they were built or installed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    version: Vec<u32>,
    modified: u64,
}

impl Build {
    pub fn of(executable: &Path) -> Self {
        let modified = executable.metadata().and_then(|file| file.modified()).ok();
        Self {
            version: env!("CARGO_PKG_VERSION").split('.').filter_map(|part| part.parse().ok()).collect(),
            modified: modified
                .and_then(|at| at.duration_since(std::time::UNIX_EPOCH).ok())
                .map_or(0, |at| at.as_secs()),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Opening {
    pub context: Context,
    pub purpose: Purpose,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Command {
        request: Request,
        ticket: Option<String>,
    },
    /// With `wait`, lists are served only once every server is up. With `resumed`, the client's lists are
    /// from an earlier service.
    Mcp {
        wait: bool,
        resumed: bool,
    },
}

/// What a caller brings with it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Context {
    /// What the audit calls the caller, until a client names itself.
    pub name: String,
    /// The window is never shown a stored secret, even one that a server sends back.
    pub is_window: bool,
    pub scope: Scope,
    pub folder: Option<PathBuf>,
    pub env: BTreeMap<String, String>,
}

impl Context {
    pub fn of_this_process(name: &str, scope: Scope) -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self {
            name: name.to_owned(),
            is_window: false,
            scope,
            folder: std::env::current_dir().ok(),
            env: std::env::vars_os().filter_map(text).collect(),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Frame {
    Event(Event),
    /// As text, which the window's host passes on unread.
    Reply(Box<RawValue>),
    Error(Error),
}

/// The notification by which `postern stdio` says that its client has closed stdin.
pub const CLIENT_LEFT: &str = "notifications/postern/left";

pub fn line(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}
