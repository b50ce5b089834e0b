//! Removals that can be undone. They are kept in memory only.

use super::Command;
use crate::Shared;
use parking_lot::Mutex;
use postern_api::{Error, Result, UndoToken};
use postern_config::ConfigFile;
use postern_config::edit::{self, Document, EditError, Edited, Group};
use postern_credentials::oauth;
use postern_secrets::SealedSecret;
use postern_supervisor::RemovedPins;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_REMOVAL_COUNT: usize = 20;

#[derive(Default)]
pub struct UndoList(Mutex<BTreeMap<u64, Arc<Removal>>>);

pub(super) struct Removal {
    pub root: Option<PathBuf>,
    pub group: Group,
    pub name: String,
    pub edit: Edited,
    pub server_state: Option<RemovedServerState>,
}

/// What was removed along with a server's entry.
pub(super) struct RemovedServerState {
    /// The removal of a workspace server's permissions from the user's file.
    pub user_edit: Option<Edited>,
    pub secrets: Vec<SealedSecret>,
    pub pins: RemovedPins,
}

impl UndoList {
    /// Restores a file byte for byte if it has not changed since, and otherwise only what was removed.
    pub(super) async fn apply(&self, service: Shared, token: UndoToken) -> Result<()> {
        let removal =
            self.0.lock().remove(&token.0).ok_or_else(|| Error::not_found("that can no longer be undone"))?;
        if let Err(error) = restore_table(service, removal.clone()).await {
            // The user can remove the obstacle and try again.
            self.0.lock().insert(token.0, removal);
            return Err(error);
        }
        let Some(RemovedServerState { user_edit, secrets, pins }) = &removal.server_state else {
            return Ok(());
        };
        pins.restore().await?;
        for secret in secrets {
            service.secrets.restore_sealed(secret.clone()).await?;
            if secret.name.starts_with(oauth::GRANT_PREFIX) {
                service.oauth.get_account(&secret.name).reset_state();
                service.servers.restart_for_account(&secret.name, false);
            }
        }
        if let Some(user_edit) = user_edit
            && !service.config_editor.revert(None, user_edit).await?
        {
            let original = ConfigFile::parse(
                &user_edit.before.path,
                user_edit.before.layer,
                user_edit.before.text.clone(),
            );
            let name = removal.name.clone();
            service
                .config_editor
                .edit(None, move |document| edit::restore_server_access(document, &original, &name))
                .await?;
        }
        Ok(())
    }
}

async fn restore_table(service: Shared, removal: Arc<Removal>) -> Result<()> {
    let root = removal.root.clone();
    if service.config_editor.revert(root.as_deref(), &removal.edit).await? {
        return Ok(());
    }
    let restore = move |document: &mut Document| {
        let Removal { group, name, edit, server_state, .. } = &*removal;
        let original: Document =
            edit.before.text.parse().map_err(|error| EditError::invalid("file", error))?;
        group.insert(document, name, group.get(&original, name)?)?;
        if server_state.is_some() {
            edit::restore_server_access(document, &edit.before, name)?;
        }
        Ok(())
    };
    service.config_editor.edit(root.as_deref(), restore).await.map(drop)
}

impl Command {
    pub(super) async fn remove_table(
        &self,
        root: Option<&Path>,
        group: Group,
        name: String,
    ) -> Result<UndoToken> {
        let table_name = name.clone();
        let edit = self
            .service
            .config_editor
            .edit(root, move |document| group.remove(document, &table_name))
            .await?;
        Ok(self.record_removal(Removal { root: root.map(Into::into), group, name, edit, server_state: None }))
    }

    pub(super) fn record_removal(&self, removal: Removal) -> UndoToken {
        let mut removals = self.service.undo.0.lock();
        if removals.len() == MAX_REMOVAL_COUNT {
            removals.pop_first();
        }
        removals.insert(self.caller.id, Arc::new(removal));
        UndoToken(self.caller.id)
    }
}
