//! Systems for which Postern has no sandbox.

use super::Grants;
use crate::Launch;
use std::io;
use std::path::{Path, PathBuf};

const WHY: &str = "Postern has a sandbox only on Linux and macOS";

pub struct Sandboxes;

pub enum SandboxHandle {}

impl SandboxHandle {
    pub async fn broken(&self) {
        match *self {}
    }
}

impl Sandboxes {
    pub fn new(_executable: PathBuf, _sockets: PathBuf, _state: &Path) -> Self {
        Self
    }

    pub fn check(&self) -> Result<(), String> {
        Err(WHY.into())
    }

    pub fn wrap_command(
        &self,
        _launch: &Launch,
        _grants: &Grants,
    ) -> Result<(Launch, SandboxHandle), String> {
        Err(WHY.into())
    }
}

pub fn run_inside(_forwards: &str, _command: &[String]) -> io::Result<u8> {
    Err(io::Error::other(WHY))
}
