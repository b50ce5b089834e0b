//! A small value that is kept in memory and in a versioned JSON file.

use crate::run_blocking;
use parking_lot::RwLock;
use postern_api::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct VersionedFile<T> {
    version: u32,
    data: T,
}

pub struct JsonStore<T> {
    path: PathBuf,
    value: RwLock<Arc<T>>,
    write_lock: tokio::sync::Mutex<()>,
}

impl<T: Clone + Default + Serialize + DeserializeOwned> JsonStore<T> {
    /// A missing file gives the default value. An unreadable one is an error, because it may hold a deny.
    pub fn open(path: PathBuf) -> Result<Self> {
        let value = read_value(&path)
            .map_err(|error| Error::failed(format!("cannot read {}: {error}", path.display())))?;
        Ok(Self::new(path, value))
    }

    /// Starts from `value` without reading the file.
    pub fn new(path: PathBuf, value: T) -> Self {
        Self { path, value: RwLock::new(Arc::new(value)), write_lock: tokio::sync::Mutex::default() }
    }

    pub fn get(&self) -> Arc<T> {
        self.value.read().clone()
    }

    /// The change becomes visible only after it is on disk. If `change` or the write fails, nothing changes.
    pub async fn update<R>(&self, change: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let _write_guard = self.write_lock.lock().await;
        let mut value = T::clone(&self.get());
        let result = change(&mut value)?;
        let bytes = serde_json::to_vec_pretty(&VersionedFile { version: FORMAT_VERSION, data: &value })?;
        let path = self.path.clone();
        run_blocking(move || Ok(postern_secrets::write_private(&path, &bytes)?))
            .await
            .map_err(|error| Error::failed(format!("cannot write {}: {error}", self.path.display())))?;
        *self.value.write() = Arc::new(value);
        Ok(result)
    }
}

fn read_value<T: Default + DeserializeOwned>(path: &Path) -> io::Result<T> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(T::default()),
        result => result?,
    };
    let file: VersionedFile<&RawValue> = serde_json::from_slice(&bytes)?;
    if file.version > FORMAT_VERSION {
        return Err(io::Error::other("a newer version of Postern wrote it"));
    }
    Ok(serde_json::from_str(file.data.get())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_successful_update_is_kept() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("value.json");
        let store = JsonStore::<u32>::open(path.clone()).unwrap();
        store.update(|value| Ok(std::mem::replace(value, 1))).await.unwrap();
        let change_then_fail = |value: &mut u32| -> Result<()> {
            *value = 2;
            Err(Error::failed("rejected"))
        };
        assert!(store.update(change_then_fail).await.is_err());
        assert_eq!(*store.get(), 1);
        assert_eq!(*JsonStore::<u32>::open(path).unwrap().get(), 1);
    }

    #[test]
    fn a_newer_or_malformed_file_is_an_error() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("value.json");
        for text in [r#"{"version": 2, "data": 1}"#, r#"{"version": 1"#, ""] {
            fs::write(&path, text).unwrap();
            assert!(JsonStore::<u32>::open(path.clone()).is_err(), "{text}");
        }
    }
}
