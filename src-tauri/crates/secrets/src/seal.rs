//! XChaCha20-Poly1305, with the nonce ahead of the ciphertext.

use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use sha2::{Digest, Sha256};
use std::io;

pub(crate) const NONCE_LENGTH: usize = 24;

/// `name` is the associated data, so that one value cannot be passed off as another.
pub(crate) fn encrypt(key: &[u8; 32], name: &str, text: &str) -> io::Result<Vec<u8>> {
    let (nonce, payload) =
        (crate::random::<NONCE_LENGTH>()?, Payload { msg: text.as_bytes(), aad: name.as_bytes() });
    let sealed = XChaCha20Poly1305::new(&(*key).into()).encrypt(&XNonce::from(nonce), payload);
    Ok([&nonce[..], &sealed.map_err(|error| io::Error::other(error.to_string()))?].concat())
}

pub(crate) fn decrypt(key: &[u8; 32], name: &str, sealed: &[u8]) -> Option<String> {
    let (nonce, msg) = sealed.split_first_chunk::<NONCE_LENGTH>()?;
    String::from_utf8(
        XChaCha20Poly1305::new(&(*key).into())
            .decrypt(&XNonce::from(*nonce), Payload { msg, aad: name.as_bytes() })
            .ok()?,
    )
    .ok()
}

/// For a text that is too large for the store. `key` is a random secret from it.
pub fn seal(key: &str, text: &str) -> io::Result<Vec<u8>> {
    encrypt(&Sha256::digest(key).into(), "", text)
}

pub fn unseal(key: &str, sealed: &[u8]) -> Option<String> {
    decrypt(&Sha256::digest(key).into(), "", sealed)
}
