//! The config files that are in effect, and the trust that a workspace's file needs before it takes effect.
//!
//! [`ConfigFiles`] tracks the files on disk. [`TrustStore`] holds the reviewed copy of each workspace's file.
//! [`ConfigEditor`] writes Postern's own edits and keeps both up to date. Every parsed file is immutable and shared as
//! an `Arc<ConfigFile>`, so a reader keeps a consistent snapshot while a newer one is loaded.

mod config_files;
mod editor;
mod tracked_file;
mod trust;

pub use config_files::ConfigFiles;
pub use editor::ConfigEditor;
pub use trust::{TrustRecord, TrustStore, WorkspaceConfig, create_untrusted_error};
