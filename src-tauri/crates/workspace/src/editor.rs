//! Postern's own edits to config files.

use crate::{ConfigFiles, TrustStore};
use postern_api::{Error, Result};
use postern_config::ConfigFile;
use postern_config::edit::{self, Document, EditError, Edited};
use postern_store::run_blocking;
use std::path::Path;
use std::sync::Arc;

const MAX_EDIT_ATTEMPTS: usize = 5;

pub struct ConfigEditor {
    files: Arc<ConfigFiles>,
    trust: Arc<TrustStore>,
    /// Serializes edits, so that each is based on the result of the previous one.
    edit_lock: tokio::sync::Mutex<()>,
}

impl ConfigEditor {
    pub fn new(files: Arc<ConfigFiles>, trust: Arc<TrustStore>) -> Self {
        Self { files, trust, edit_lock: tokio::sync::Mutex::default() }
    }

    /// Applies `change` to the workspace file of `root`, or to the user's file if `root` is `None`.
    pub async fn edit(
        &self,
        root: Option<&Path>,
        change: impl Fn(&mut Document) -> Result<(), EditError> + Send + 'static,
    ) -> Result<Edited> {
        let _edit_guard = self.edit_lock.lock().await;
        let (path, layer) = self.files.locate_file(root);
        let mut change = change;
        for _ in 0..MAX_EDIT_ATTEMPTS {
            self.files.wait_until_stable(root).await?;
            let trusted_copy = match root {
                Some(root) => self.trust.get_workspace_config(root).edit_trusted_copy(root, &change)?,
                None => None,
            };
            let accepted = self.files.get_file(&path);
            let write = move || {
                if let Some(fault) = accepted.fault.as_ref().filter(|_| accepted.meaning.is_null()) {
                    return Err(fault.into());
                }
                // The edit is based on the accepted text, and is written only if the file still has that text.
                let edited =
                    edit::changed(ConfigFile::parse(&accepted.path, layer, accepted.text.clone()), &change)?;
                let is_written = edit::replace(&accepted.path, &edited.before.text, &edited.after.text)?;
                Ok((is_written.then_some(edited), change))
            };
            let edited;
            (edited, change) = run_blocking(write).await?;
            let Some(edited) = edited else { continue };
            if let Some((root, copy)) = root.zip(trusted_copy) {
                self.trust.update_record(root, |record| record.trusted_text = Some(copy)).await?;
            }
            self.apply_own_edit(root, &edited).await?;
            return Ok(edited);
        }
        Err(Error::failed(format!("cannot write {}: another program keeps changing it", path.display())))
    }

    /// Restores the text from before `edit`. Returns false if the file has changed again since.
    pub async fn revert(&self, root: Option<&Path>, edit: &Edited) -> Result<bool> {
        let _edit_guard = self.edit_lock.lock().await;
        let (path, layer) = self.files.locate_file(root);
        let current_text = edit.after.text.clone();
        let restored_text = edit.before.text.clone();
        let write = move || {
            let is_written = edit::replace(&path, &current_text, &restored_text)?;
            let parse = |text| ConfigFile::parse(&path, layer, text);
            Ok(is_written.then(|| Edited { before: parse(current_text), after: parse(restored_text) }))
        };
        let Some(reverted) = run_blocking(write).await? else { return Ok(false) };
        self.apply_own_edit(root, &reverted).await?;
        Ok(true)
    }

    async fn apply_own_edit(&self, root: Option<&Path>, edited: &Edited) -> Result<()> {
        if let Some(root) = root {
            self.trust.apply_user_edit(root, edited).await?;
        }
        let path = edited.after.path.clone();
        let text = edited.after.text.clone();
        let files = self.files.clone();
        run_blocking(move || {
            files.reload(&path, Some(&text));
            Ok(())
        })
        .await
    }
}
