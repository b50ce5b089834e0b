use super::Command;
use postern_api::*;
use postern_credentials::oauth::{self, OAuthContext};
use postern_gateway::add_server_context;
use postern_supervisor::{LaunchPlan, ResolvedServer};
use std::sync::Arc;

impl SignInCommands for Command {
    async fn list_sign_ins(&self, _: ListSignIns) -> Result<Vec<SignInSummary>> {
        self.service.secrets.initialize_redactor(&self.caller.env).await;
        let routing_table = self.caller.get_routing_table().await;
        let declared =
            routing_table.bindings.values().filter_map(|binding| binding.declaration.as_ref().ok());
        Ok(declared
            .filter_map(|declaration| Some(declaration.account.as_ref()?.get_summary(&declaration.entry)))
            .collect())
    }

    async fn sign_in(&self, SignIn { name }: SignIn) -> Result<()> {
        let signed_in = async {
            let mut authorization =
                self.service.oauth.begin_authorization(self.create_oauth_context(&name).await?).await?;
            if self.caller.is_window {
                authorization.detach();
            }
            self.emit(Event::Browse { url: authorization.url.clone() }).await;
            authorization.wait_for_result().await
        };
        signed_in.await.map_err(|error| {
            if error.code == ErrorCode::NotFound { error } else { add_server_context(&name, error) }
        })
    }

    async fn finish_sign_in(&self, input: FinishSignIn) -> Result<String> {
        let back = input.url.trim().trim_matches(['"', '\'', '<', '>']).parse();
        let back = back.map_err(|_| {
            Error::not_found("that is not an address; paste all that the browser's address bar shows")
                .in_field("url")
        })?;
        self.service.oauth.clone().finish_authorization(back).await
    }

    async fn cancel_sign_in(&self, input: CancelSignIn) -> Result<()> {
        self.declaration(&input.name)
            .await?
            .account
            .iter()
            .for_each(|account| self.service.oauth.cancel_authorization(&account.name));
        Ok(())
    }

    async fn sign_out(&self, SignOut { name }: SignOut) -> Result<SignedOut> {
        let routing_table = self.caller.get_routing_table().await;
        let binding = routing_table.get_server(&name)?;
        // One that is switched off or blocked is not contacted, and its tokens still go.
        let accounts: Vec<String> = match &binding.declaration {
            Ok(declaration) => declaration.account.iter().map(|account| account.name.clone()).collect(),
            Err(_) => self
                .service
                .secrets
                .get_versions()
                .keys()
                .filter(|secret| secret.starts_with(&format!("{}{name}/", oauth::GRANT_PREFIX)))
                .cloned()
                .collect(),
        };
        let mut outcome = SignedOut { had_tokens: false, revoked: false, problem: None };
        for account in accounts {
            outcome.had_tokens |= self.service.secrets.get_versions().contains_key(&account);
            if let Some(grant) = self.forget_sign_in(&account).await? {
                let revoke = async {
                    grant.revoke(&self.create_oauth_context(&name).await?.web).await.map_err(Error::failed)
                };
                match revoke.await {
                    Ok(revoked) => outcome.revoked = revoked,
                    Err(error) => {
                        outcome.problem = Some(self.service.redactor.redact_diagnostic(&error.message))
                    }
                }
            }
        }
        Ok(outcome)
    }
}

impl Command {
    pub(super) async fn forget_sign_in(&self, account: &str) -> Result<Option<postern_mcp::oauth::Grant>> {
        self.service.oauth.cancel_authorization(account);
        let grant = self.service.oauth.get_account(account).sign_out(&self.caller.env).await?;
        self.service.servers.restart_for_account(account, false);
        Ok(grant)
    }

    async fn declaration(&self, name: &str) -> Result<Arc<ResolvedServer>> {
        self.caller.get_routing_table().await.get_server(name)?.get_declaration().cloned()
    }

    async fn create_oauth_context(&self, name: &str) -> Result<Arc<OAuthContext>> {
        let declaration = self.declaration(name).await?;
        let oauth_context = LaunchPlan::new(&self.service.servers, &self.caller.env, &declaration)
            .await?
            .create_oauth_context(&declaration)?;
        oauth_context.ok_or_else(|| Error::failed("Postern does not reach it by a URL, so it has no sign-in"))
    }
}
