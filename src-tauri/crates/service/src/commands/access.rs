//! Secrets and tokens.

use super::Command;
use postern_api::*;
use postern_config::{edit, variables};
use postern_credentials::oauth;
use postern_gateway::RoutingTable;
use postern_store::{get_unix_millis, path_to_string};
use std::collections::BTreeMap;

impl AccessCommands for Command {
    async fn list_secrets(&self, _: ListSecrets) -> Result<SecretList> {
        let mut users = self.secret_users(&*self.caller.get_routing_table().await);
        let names = self.service.secrets.get_versions();
        let summary = |name: &String| SecretSummary {
            name: name.clone(),
            used_by: users.remove(name).unwrap_or_default(),
            managed: !variables::is_valid_secret_name(name),
            sign_in: name
                .strip_prefix(oauth::GRANT_PREFIX)
                .and_then(|rest| Some(rest.rsplit_once('/')?.0.to_owned())),
        };
        Ok(SecretList {
            store: self.service.config_files.get_settings().secret_store,
            secrets: names.keys().map(summary).collect(),
        })
    }

    async fn set_secret(&self, SetSecret { name, value }: SetSecret) -> Result<()> {
        if !variables::is_valid_secret_name(&name) {
            return Err(
                Error::invalid("a secret's name has only letters, digits, `-`, `_` and `.`").in_field("name")
            );
        }
        if value.is_empty() {
            return Err(Error::invalid("the value is empty").in_field("value"));
        }
        self.service.secrets.set(&self.caller.env, name, value).await
    }

    async fn remove_secret(&self, RemoveSecret { name }: RemoveSecret) -> Result<()> {
        if name.starts_with(oauth::GRANT_PREFIX) && self.service.secrets.get_versions().contains_key(&name) {
            return self.forget_sign_in(&name).await.map(drop);
        }
        let removed = self.service.secrets.remove(name.clone()).await?;
        removed.then_some(()).ok_or_else(|| Error::not_found(format!("there is no secret `{name}`")))
    }

    async fn use_file_store(&self, _: UseFileStore) -> Result<()> {
        self.service
            .config_editor
            .edit(None, |document| edit::set_setting(document, "secrets", "store", &"file".into()))
            .await
            .map(drop)
    }

    async fn create_token(&self, CreateToken { name, discovery }: CreateToken) -> Result<NewToken> {
        if name.trim().is_empty() {
            return Err(Error::invalid("a token needs a name").in_field("name"));
        }
        self.caller.get_routing_table().await.profile.as_ref()?;
        let (profile, workspace) = (self.caller.profile.clone(), self.caller.workspace().map(path_to_string));
        let token = self
            .service
            .tokens
            .create(TokenSummary { name, profile, workspace, discovery, created: get_unix_millis() })
            .await?;
        self.service.redactor.add_values([token.clone()]);
        self.tokens_changed();
        let base = format!(
            "http://127.0.0.1:{}",
            self.service.mcp_server.get_port().unwrap_or(self.service.config_files.get_settings().http_port)
        );
        Ok(NewToken {
            url: format!("{base}/mcp"),
            url_with_token: format!("{base}/t/{token}/mcp"),
            token,
            problem: self.service.mcp_server.get_listen_error(),
        })
    }

    async fn list_tokens(&self, _: ListTokens) -> Result<Vec<TokenSummary>> {
        Ok(self.service.tokens.list())
    }

    async fn revoke_token(&self, input: RevokeToken) -> Result<()> {
        self.service.tokens.revoke(&input.name).await.map(|()| self.tokens_changed())
    }
}

impl Command {
    fn tokens_changed(&self) {
        self.service.mcp_server.reconcile_endpoint();
        self.service.events.publish(Topic::Tokens);
    }

    /// The servers, profiles and agents that refer to each secret.
    pub(super) fn secret_users(&self, routing_table: &RoutingTable) -> BTreeMap<String, Vec<String>> {
        let mut users = BTreeMap::<String, Vec<String>>::new();
        for file in routing_table.config.files() {
            let servers =
                file.servers.values().flatten().map(|entry| (entry.name.clone(), entry.target.secrets()));
            let profiles = file.profiles.iter().filter_map(|(name, profile)| {
                Some((
                    format!("profile {name}"),
                    profile
                        .as_ref()
                        .ok()?
                        .0
                        .env
                        .values()
                        .flat_map(|value| variables::secrets_in(value))
                        .collect(),
                ))
            });
            let agents = file
                .agents
                .values()
                .flatten()
                .map(|agent| (format!("agent {}", agent.name), agent.secrets()));
            for (user, secrets) in servers.chain(profiles).chain(agents) {
                secrets.into_iter().for_each(|secret| users.entry(secret).or_default().push(user.clone()));
            }
        }
        let accounts = routing_table
            .bindings
            .values()
            .filter_map(|binding| Some((binding, binding.declaration.as_ref().ok()?.account.as_ref()?)));
        users.extend(accounts.map(|(binding, account)| (account.name.clone(), vec![binding.name.clone()])));
        users.insert(crate::client_files::BACKUP_KEY.into(), vec!["backups of clients' configs".into()]);
        users.values_mut().for_each(Vec::dedup);
        users
    }
}
