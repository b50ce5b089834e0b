//! Where the one key is kept.

use crate::keyring::Keyring;
use crate::{Error, write_private};
use std::path::PathBuf;
use std::{fs, io};
use zeroize::Zeroizing;

pub(crate) type Key = Zeroizing<[u8; 32]>;

#[derive(Clone, Copy, PartialEq)]
pub enum KeyBackend {
    Keyring,
    File,
}

/// Both places, and the one that the user chose.
#[derive(Clone)]
pub struct Keys {
    pub chosen: KeyBackend,
    pub keyring: Keyring,
    pub file: PathBuf,
}

impl Keys {
    /// Finds the key named `id`. If the user has since chosen the other place, the key is moved there.
    pub(crate) fn fetch(&self, id: &str) -> Result<Key, Error> {
        if let Some(key) = self.get(self.chosen, id)? {
            return Ok(key);
        }
        let (other, name) = match self.chosen {
            KeyBackend::Keyring => (KeyBackend::File, "the keyring".to_owned()),
            KeyBackend::File => (KeyBackend::Keyring, self.file.display().to_string()),
        };
        let key = match self.get(other, id) {
            Ok(Some(key)) => key,
            Ok(None) => return Err(Error::KeyLost(name)),
            Err(Error::Keyring(reason)) => {
                return Err(Error::KeyLost(format!(
                    "{name}, and the keyring is locked or missing ({reason})"
                )));
            }
            Err(error) => return Err(error),
        };
        self.keep(id, &key)?;
        if other == KeyBackend::File {
            fs::remove_file(&self.file).map_err(|error| Error::file(&self.file, error))?;
        }
        Ok(key)
    }

    pub(crate) fn keep(&self, id: &str, key: &Key) -> Result<(), Error> {
        let text = Zeroizing::new(hex::encode(&key[..]));
        match self.chosen {
            KeyBackend::File => {
                write_private(&self.file, Zeroizing::new(format!("{id} {}\n", *text)).as_bytes())
                    .map_err(|error| Error::file(&self.file, error))
            }
            KeyBackend::Keyring => {
                self.keyring.set(id, &text).map_err(Error::Keyring)?;
                // Nothing is encrypted under a key that cannot be read back.
                match self.get(KeyBackend::Keyring, id)? {
                    Some(stored) if stored == *key => Ok(()),
                    _ => Err(Error::Keyring("it did not keep the key".into())),
                }
            }
        }
    }

    fn get(&self, place: KeyBackend, id: &str) -> Result<Option<Key>, Error> {
        let text = match place {
            KeyBackend::Keyring => self.keyring.get(id).map_err(Error::Keyring)?,
            KeyBackend::File => match fs::read_to_string(&self.file).map(Zeroizing::new) {
                Ok(line) => line.strip_prefix(id).map(|key| Zeroizing::new(key.to_owned())),
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                Err(error) => return Err(Error::file(&self.file, error)),
            },
        };
        let mut key = Key::default();
        Ok(text.and_then(|text| hex::decode_to_slice(text.trim(), &mut key[..]).ok()).map(|()| key))
    }
}
