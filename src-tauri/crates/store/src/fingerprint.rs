use sha2::{Digest, Sha256};

/// The first 128 bits of the SHA-256 of a value's JSON. Fingerprints name stored files, so the input must not change.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint([u8; 16]);

impl Fingerprint {
    pub fn of(value: &impl serde::Serialize) -> Self {
        let digest = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
        Self(digest.first_chunk().copied().unwrap_or_default())
    }

    pub fn to_hex(&self) -> String {
        hex::encode(self.0)
    }
}
