//! The file of encrypted values. Names are readable without the key.

use crate::key::{Key, Keys};
use crate::seal::{NONCE_LENGTH, decrypt, encrypt};
use crate::{Error, KeyBackend, random, random_token, write_private};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};
use zeroize::Zeroizing;

const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
struct Contents {
    version: u32,
    /// Names the key, so that two homes share none and a new key never takes an old one's place.
    key_id: String,
    /// Base64 of the nonce, then the XChaCha20-Poly1305 ciphertext. The name is its associated data.
    secrets: BTreeMap<String, String>,
}

/// An encrypted copy of one secret, with which its removal can be undone.
#[derive(Clone)]
pub struct SealedSecret {
    pub name: String,
    key_id: String,
    ciphertext: String,
}

pub struct Store {
    path: PathBuf,
    contents: Contents,
    key: Option<(Key, KeyBackend)>,
}

impl Store {
    pub fn open(path: PathBuf) -> Result<Self, Error> {
        let contents: Contents = match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| Error::file(&path, error))?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Contents { version: VERSION, key_id: String::new(), secrets: BTreeMap::new() }
            }
            Err(error) => return Err(Error::file(&path, error)),
        };
        if contents.version > VERSION {
            return Err(Error::file(&path, "a newer version of Postern wrote it"));
        }
        Ok(Self { path, contents, key: None })
    }

    /// Each name, with a mark that changes whenever its value is set and tells nothing of the value.
    pub fn marks(&self) -> BTreeMap<String, String> {
        let nonce = |sealed: &str| sealed.chars().take(NONCE_LENGTH).collect();
        self.contents.secrets.iter().map(|(name, sealed)| (name.clone(), nonce(sealed))).collect()
    }

    pub fn get(&mut self, name: &str, keys: &Keys) -> Result<Option<Zeroizing<String>>, Error> {
        let Some(sealed) = self.contents.secrets.get(name).cloned() else { return Ok(None) };
        let key = self.key(keys)?;
        let open = || decrypt(&key, name, &BASE64_STANDARD.decode(sealed).ok()?);
        open().map(|value| Some(Zeroizing::new(value))).ok_or_else(|| Error::Damaged(name.to_owned()))
    }

    pub fn set(&mut self, name: &str, value: &str, keys: &Keys) -> Result<(), Error> {
        let sealed =
            encrypt(&*self.key(keys)?, name, value).map_err(|error| Error::file(&self.path, error))?;
        let mut contents = self.contents.clone();
        contents.secrets.insert(name.to_owned(), BASE64_STANDARD.encode(sealed));
        self.save(contents)
    }

    /// Fails now if a value could not be stored later.
    pub fn unlock(&mut self, keys: &Keys) -> Result<(), Error> {
        self.key(keys).map(drop)
    }

    /// Needs no key, so that a store whose key is lost can be emptied.
    pub fn remove(&mut self, name: &str) -> Result<bool, Error> {
        let mut contents = self.contents.clone();
        match contents.secrets.remove(name) {
            Some(_) => self.save(contents).map(|()| true),
            None => Ok(false),
        }
    }

    pub fn get_sealed(&self, name: &str) -> Option<SealedSecret> {
        let ciphertext = self.contents.secrets.get(name)?.clone();
        Some(SealedSecret { name: name.to_owned(), key_id: self.contents.key_id.clone(), ciphertext })
    }

    /// Keeps a value that has been set under the same name meanwhile.
    pub fn restore_sealed(&mut self, secret: SealedSecret) -> Result<(), Error> {
        if secret.key_id != self.contents.key_id {
            return Err(Error::Damaged(secret.name));
        }
        let mut contents = self.contents.clone();
        contents.secrets.entry(secret.name).or_insert(secret.ciphertext);
        self.save(contents)
    }

    fn save(&mut self, contents: Contents) -> Result<(), Error> {
        let write = || write_private(&self.path, &serde_json::to_vec_pretty(&contents)?);
        write().map_err(|error| Error::file(&self.path, error))?;
        self.contents = contents;
        Ok(())
    }

    fn key(&mut self, keys: &Keys) -> Result<Key, Error> {
        let key = match &self.key {
            Some((key, place)) if *place == keys.chosen => key.clone(),
            // Only an empty store gets a new key.
            _ if self.contents.secrets.is_empty() => {
                let fresh = || Ok::<_, io::Error>((random_token()?, Key::new(random()?)));
                let (id, key) = fresh().map_err(|error| Error::file(&self.path, error))?;
                keys.keep(&id, &key)?;
                self.contents.key_id = id;
                key
            }
            _ => keys.fetch(&self.contents.key_id)?,
        };
        self.key = Some((key.clone(), keys.chosen));
        Ok(key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keyring::Keyring;

    fn keys(folder: &tempfile::TempDir, chosen: KeyBackend) -> Keys {
        let keyring = Keyring { executable: folder.path().join("no-such-program"), env: Vec::new() };
        Keys { chosen, keyring, file: folder.path().join("key") }
    }

    #[test]
    fn a_large_value_comes_back_and_is_not_in_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let (path, keys) = (folder.path().join("secrets.json"), keys(&folder, KeyBackend::File));
        let value = "swordfish".repeat(10_000);
        Store::open(path.clone()).unwrap().set("a", &value, &keys).unwrap();
        assert!(!fs::read_to_string(&path).unwrap().contains("swordfish"));
        assert_eq!(*Store::open(path).unwrap().get("a", &keys).unwrap().unwrap(), value);
    }

    #[test]
    fn a_lost_key_is_never_replaced_while_secrets_need_it() {
        let folder = tempfile::tempdir().unwrap();
        let (path, keys) = (folder.path().join("secrets.json"), keys(&folder, KeyBackend::File));
        Store::open(path.clone()).unwrap().set("a", "one", &keys).unwrap();
        fs::remove_file(&keys.file).unwrap();

        let mut store = Store::open(path).unwrap();
        assert!(matches!(store.set("b", "two", &keys), Err(Error::KeyLost(_))));
        assert!(!keys.file.exists());
        assert!(store.remove("a").unwrap());
        store.set("b", "two", &keys).unwrap();
    }

    #[test]
    fn a_missing_keyring_stores_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::open(folder.path().join("secrets.json")).unwrap();
        assert!(matches!(store.set("a", "one", &keys(&folder, KeyBackend::Keyring)), Err(Error::Keyring(_))));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
