//! The one command API. The window, the CLI and the tests all reach the service through it.

mod browser;
mod client;
mod commands;
pub mod diff;
mod error;
mod home;
mod text;
pub mod types;
#[cfg(test)]
mod typescript;
pub mod wire;

pub use browser::{open_file, open_in_browser};
pub use client::{Client, Connection, Socket};
pub use commands::*;
pub use error::{Error, ErrorCode, Fix, Result};
pub use home::Home;
pub use text::{visible, word};
pub use types::*;

/// Starts `postern-desktop` in the tray, without its main window.
pub const BACKGROUND_FLAG: &str = "--background";
