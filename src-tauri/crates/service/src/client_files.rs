//! What Postern has changed in clients' files, with an encrypted backup of each, so that it can be undone.

use crate::Shared;
use postern_api::{Error, Result};
use postern_clients::Client;
use postern_clients::connect::{Edit, File};
use postern_process::Env;
use postern_store::{Fingerprint, JsonStore, run_blocking};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The secret that backups are encrypted under. Its slash keeps it from any `${secret:…}`.
pub const BACKUP_KEY: &str = "backups/key";

pub struct ClientFiles {
    records: JsonStore<BTreeMap<PathBuf, Record>>,
    pub changing: tokio::sync::Mutex<()>,
    watcher: parking_lot::Mutex<Option<(Vec<PathBuf>, notify::RecommendedWatcher)>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Record {
    client: String,
    /// The digest of the file as Postern left it.
    written: String,
    existed: bool,
    /// The name of the file with its text from before. Absent if that was empty.
    backup: Option<String>,
    edits: Vec<Edit>,
}

/// A file as it would be without Postern's changes.
pub struct Undone {
    pub file: File,
    /// The servers that were taken out, and whose backup cannot be read.
    pub lost: Vec<String>,
    edits: Vec<Edit>,
}

impl ClientFiles {
    pub fn open(data: &Path) -> Result<Self> {
        Ok(Self {
            records: JsonStore::open(data.join("clients.json"))?,
            changing: Default::default(),
            watcher: Default::default(),
        })
    }

    /// Tells the window when a client or an editor changes one of these files.
    pub fn watch(&self, service: Shared, mut files: Vec<PathBuf>) {
        files.retain(|file| file.parent().is_some_and(Path::is_dir));
        let (mut watcher, requested) = (self.watcher.lock(), files.clone());
        let on_event = move |event: notify::Result<notify::Event>| {
            if event.is_ok_and(|event| {
                !event.kind.is_access() && event.paths.iter().any(|path| requested.contains(path))
            }) {
                service.events.publish(postern_api::Topic::Clients);
            }
        };
        if watcher.as_ref().is_none_or(|(watched, _)| *watched != files)
            && let Ok(mut new) = notify::recommended_watcher(on_event)
        {
            // What cannot be watched is still read whenever the list is asked for.
            files.iter().filter_map(|file| file.parent()).for_each(|folder| {
                drop(notify::Watcher::watch(&mut new, folder, notify::RecursiveMode::NonRecursive))
            });
            *watcher = Some((files, new));
        }
    }

    pub fn files_of(&self, client: &Client) -> Vec<PathBuf> {
        self.records
            .get()
            .iter()
            .filter(|(_, record)| record.client == client.id)
            .map(|(path, _)| path.clone())
            .collect()
    }

    /// To the byte if nothing else has changed it, and else by the reverse edits.
    pub async fn undone(&self, service: Shared, env: &Env, file: &File) -> Result<Undone> {
        let Some(record) = self.records.get().get(&file.path).cloned() else {
            return Ok(Undone { file: file.clone(), lost: Vec::new(), edits: Vec::new() });
        };
        let text = match &record.backup {
            Some(name) => {
                let (key, sealed) = (
                    service.secrets.decrypt_all(env).await?.remove(BACKUP_KEY),
                    std::fs::read(service.home.folder("backups")?.join(name)),
                );
                key.zip(sealed.ok()).and_then(|(key, sealed)| postern_secrets::unseal(&key, &sealed))
            }
            None => Some(String::new()),
        };
        let removed =
            record.edits.iter().filter(|edit| text.is_none() && matches!(edit, Edit::Remove { .. }));
        let lost = removed.filter_map(|edit| edit.path().last().cloned()).collect();
        let is_untouched = text.is_some() && Fingerprint::of(&file.text).to_hex() == record.written;
        let backup = file.with_text(text.unwrap_or_default()).map_err(Error::failed)?;
        let mut undone =
            if is_untouched { backup } else { file.undone(&record.edits, &backup).map_err(Error::failed)? };
        undone.exists = record.existed || !is_untouched;
        Ok(Undone { file: undone, lost, edits: record.edits })
    }

    /// Runs `write` once the change has its backup. If that writes nothing, the earlier record stands.
    pub async fn record(
        &self,
        service: Shared,
        env: &Env,
        before: Undone,
        after: &File,
        edits: Vec<Edit>,
        write: impl Future<Output = Result<bool>>,
    ) -> Result<bool> {
        let client = after.client;
        let Undone { file, edits: earlier, .. } = before;
        let backup = (!file.text.is_empty()).then(|| {
            format!(
                "{}-{}.sealed",
                client.id,
                postern_secrets::random::<8>().map(hex::encode).unwrap_or_default()
            )
        });
        if let Some(name) = &backup {
            let key = match service.secrets.decrypt_all(env).await?.remove(BACKUP_KEY) {
                Some(key) => key.to_string(),
                None => {
                    let key = hex::encode(postern_secrets::random::<32>()?);
                    service
                        .secrets
                        .set_without_redaction(env, BACKUP_KEY.into(), key.clone())
                        .await
                        .map(|()| key)?
                }
            };
            let (path, text) = (service.home.folder("backups")?.join(name), file.text.clone());
            run_blocking(move || {
                Ok(postern_secrets::write_private(&path, &postern_secrets::seal(&key, &text)?)?)
            })
            .await?;
        }
        let edits = earlier.into_iter().chain(edits.into_iter().map(Edit::trace)).collect();
        let record = Record {
            client: client.id.into(),
            written: Fingerprint::of(&after.text).to_hex(),
            existed: file.exists,
            backup,
            edits,
        };
        let replaced = self.swap(&file.path, Some(record)).await?;
        let written = write.await;
        discard(service, if written == Ok(true) { replaced } else { self.swap(&file.path, replaced).await? });
        written
    }

    pub async fn forget(&self, service: Shared, path: &Path) -> Result<()> {
        self.swap(path, None).await.map(|record| discard(service, record))
    }

    async fn swap(&self, path: &Path, record: Option<Record>) -> Result<Option<Record>> {
        let swap = |records: &mut BTreeMap<PathBuf, Record>| {
            Ok(match record {
                Some(record) => records.insert(path.to_owned(), record),
                None => records.remove(path),
            })
        };
        self.records.update(swap).await
    }
}

/// A backup that cannot be removed is only clutter.
fn discard(service: Shared, record: Option<Record>) {
    record
        .and_then(|record| record.backup)
        .iter()
        .for_each(|name| drop(std::fs::remove_file(service.home.path().join("backups").join(name))));
}
