//! Removes a server together with what a later server of the same name would otherwise inherit.

use super::Command;
use super::undo::{Removal, RemovedServerState};
use postern_api::{Result, UndoToken};
use postern_config::edit::{self, Document, SERVERS};
use postern_config::{ConfigFile, variables};
use postern_credentials::oauth;
use postern_store::{path_to_string, run_blocking};
use std::path::Path;
use std::sync::Arc;

impl Command {
    /// `root` is the workspace whose config declares the server, or `None` for the user's.
    pub(super) async fn remove_server_and_access(
        &self,
        root: Option<&Path>,
        name: String,
    ) -> Result<UndoToken> {
        let service = self.service;
        let routing_table = self.caller.get_routing_table().await;
        let own_account = routing_table
            .get_server(&name)
            .ok()
            .and_then(|binding| binding.declaration.as_ref().ok()?.account.clone());

        let server_name = name.clone();
        let remove = move |document: &mut Document| {
            SERVERS.remove(document, &server_name)?;
            edit::revoke_server_access(document, &server_name)
        };
        let edited = service.config_editor.edit(root, remove).await?;

        let remaining_files = run_blocking(move || Ok(list_config_files(service))).await?;
        let is_name_still_declared = remaining_files.iter().any(|file| file.servers.contains_key(&name));

        // Always allow writes to the user's file, also for a workspace's server.
        let mut user_edit = None;
        if root.is_some() && !is_name_still_declared {
            let server_name = name.clone();
            let revoke = move |document: &mut Document| edit::revoke_server_access(document, &server_name);
            user_edit = Some(service.config_editor.edit(None, revoke).await?);
        }

        let is_referenced = |secret: &String| {
            remaining_files.iter().any(|file| {
                // A file that cannot be read may refer to any secret.
                (file.fault.is_some() && file.text.is_empty())
                    || file.text.contains(&format!("${{secret:{secret}}}"))
            })
        };
        let entry = edited.before.servers.get(&name).and_then(|entry| entry.as_ref().ok());
        let mut secret_names = entry.map(|entry| entry.target.secrets()).unwrap_or_default();
        secret_names.retain(|secret| variables::is_valid_secret_name(secret) && !is_referenced(secret));
        if is_name_still_declared {
            secret_names.extend(own_account.map(|account| account.name.clone()));
        } else {
            let prefix = format!("{}{name}/", oauth::GRANT_PREFIX);
            secret_names.extend(
                service.secrets.get_versions().keys().filter(|secret| secret.starts_with(&prefix)).cloned(),
            );
        }

        let mut secrets = Vec::new();
        for secret_name in secret_names {
            secrets.extend(service.secrets.get_sealed(secret_name.clone()).await?);
            if secret_name.starts_with(oauth::GRANT_PREFIX) {
                self.forget_sign_in(&secret_name).await?;
            } else {
                service.secrets.remove(secret_name).await?;
            }
        }
        let pins = service.pins.remove(&path_to_string(&edited.before.path), &name).await?;
        let server_state = Some(RemovedServerState { user_edit, secrets, pins });
        Ok(self.record_removal(Removal {
            root: root.map(Into::into),
            group: SERVERS,
            name,
            edit: edited,
            server_state,
        }))
    }
}

/// Returns the user's config, and the current and trusted config of every known workspace.
fn list_config_files(service: crate::Shared) -> Vec<Arc<ConfigFile>> {
    let mut files = vec![service.config_files.get_user_file()];
    for root in service.trust.list_known_roots() {
        let workspace_config = service.trust.get_workspace_config(&root);
        files.push(workspace_config.current);
        files.extend(workspace_config.trusted);
    }
    files
}
