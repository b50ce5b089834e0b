//! Secrets: one key, kept in the OS keyring or in a file, and values of any size encrypted under it.

mod key;
pub mod keyring;
mod mask;
mod seal;
mod store;

pub use key::{KeyBackend, Keys};
pub use mask::{MASK, Mask, TOKEN_PREFIX, is_common_value};
pub use seal::{seal, unseal};
pub use store::{SealedSecret, Store};
pub use zeroize::Zeroizing;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the keyring is locked or missing ({0}). Unlock it and try again, or, on a machine without one, \
         put `store = \"file\"` under `[secrets]` in config.toml"
    )]
    Keyring(String),
    #[error(
        "the key of the stored secrets is not in {0}. Bring it back, or remove each secret with \
         `postern secrets remove` and set it again"
    )]
    KeyLost(String),
    #[error("the secret `{0}` cannot be decrypted; set it again")]
    Damaged(String),
    #[error("{} cannot be used: {cause}", path.display())]
    File { path: PathBuf, cause: String },
}

impl Error {
    fn file(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// Replaces a file atomically, for its owner only.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix has modes"))]
    let mut options = atomic_write_file::OpenOptions::new();
    #[cfg(unix)]
    {
        atomic_write_file::unix::OpenOptionsExt::preserve_mode(&mut options, false);
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let mut file = options.open(path)?;
    file.write_all(bytes)?;
    file.commit()
}

pub fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes)
}

/// 192 random bits, as text that fits a URL or a header.
pub fn random_token() -> io::Result<String> {
    random::<24>().map(hex::encode)
}
