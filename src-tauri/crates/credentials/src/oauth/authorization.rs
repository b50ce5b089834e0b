//! The authorization code flow, from building the authorization URL to exchanging the code. The browser's redirect
//! arrives at a loopback listener, as a deep link, or as a URL that the user pastes.

use super::loopback::{CallbackListener, RedirectHandler};
use super::{OAuthContext, OAuthManager};
use postern_api::{Error, ErrorCode, Result};
use postern_config::DEEP_LINK;
use postern_mcp::oauth::{Attempt, Discovered};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::oneshot;
use url::Url;

const AUTHORIZATION_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) struct PendingAuthorization {
    context: Arc<OAuthContext>,
    attempt: Attempt,
    result_sender: oneshot::Sender<Result<()>>,
    _listener: Option<CallbackListener>,
}

/// Dropping this cancels the authorization, unless [`Self::detach`] was called.
pub struct AuthorizationHandle {
    /// The URL to open in the browser.
    pub url: String,
    manager: Arc<OAuthManager>,
    /// The OAuth `state` parameter of the attempt to cancel.
    state: Option<String>,
    result_receiver: oneshot::Receiver<Result<()>>,
}

impl OAuthManager {
    /// Replaces any pending authorization of the same account.
    pub async fn begin_authorization(
        self: &Arc<Self>,
        context: Arc<OAuthContext>,
    ) -> Result<AuthorizationHandle> {
        let account_name = context.account.name.clone();
        self.cancel_authorization(&account_name);
        // A locked keyring must be reported now, not after the user has signed in to the provider.
        self.dependencies.secrets.unlock(&context.env).await?;
        let (attempt, listener) = self.create_attempt(&context).await?;

        let url = attempt.url.to_string();
        let state = attempt.state.clone();
        let (result_sender, result_receiver) = oneshot::channel();
        let pending = PendingAuthorization { context, attempt, result_sender, _listener: listener };
        self.pending.lock().insert(account_name, pending);
        tokio::spawn(self.clone().expire_authorization(state.clone()));
        Ok(AuthorizationHandle { url, manager: self.clone(), state: Some(state), result_receiver })
    }

    /// Exchanges the code in `redirect_url` for tokens. Returns the name of the server that is now signed in.
    pub async fn finish_authorization(self: Arc<Self>, redirect_url: Url) -> Result<String> {
        let PendingAuthorization { context, attempt, result_sender, .. } = self
            .take_pending(|attempt| attempt.is_answered_by(&redirect_url))
            .ok_or_else(|| Error::not_found("no sign-in is waiting for that answer; start it again"))?;
        // The exchange is a separate task, so that it completes even if the browser disconnects.
        let exchange = async move {
            let _task_token = self.dependencies.token_requests.token();
            let result = self.exchange_code(&context, attempt, &redirect_url).await;
            // The handle may have been detached and dropped.
            _ = result_sender.send(result.clone());
            result.map(|()| context.server_name.clone())
        };
        tokio::spawn(exchange).await.map_err(Error::failed)?
    }

    /// Discovers the provider, opens the callback listener and, if necessary, registers a client.
    async fn create_attempt(
        self: &Arc<Self>,
        context: &OAuthContext,
    ) -> Result<(Attempt, Option<CallbackListener>)> {
        let OAuthContext { account, settings, web, .. } = context;
        let mut previous_grant = account.get_grant(&context.env).await?;
        let challenge = match account.get_challenge().filter(|challenge| !challenge.0.is_empty()) {
            Some(challenge) => challenge,
            None => {
                let rejection =
                    context.probe_auth().await.map_err(|error| self.create_error(&error.message))?;
                rejection.map(|(_, challenge)| challenge).unwrap_or_default()
            }
        };
        let discovered = Discovered::of(web, &context.remote.url, &challenge, settings)
            .await
            .map_err(|error| self.create_error(&error.message))?;

        let issuer = &discovered.provider.issuer;
        if let Some(other_grant) = previous_grant.take_if(|grant| grant.provider.issuer != *issuer)
            && settings.client_id.as_ref() == Some(&other_grant.client.id)
            && settings.issuer.is_none()
        {
            let previous_issuer = other_grant.provider.issuer;
            return Err(self.create_error(&format!(
                "its `client_id` belongs to {previous_issuer}, and it now names {issuer}. If that is right, sign out first"
            )));
        }

        let registered_client = previous_grant.as_ref().map(|grant| &grant.client).filter(|client| {
            client.is_registered && !client.has_expired() && !account.mark_client_unconfirmed()
        });
        let (listener, redirect_uri) = match context.redirect.as_deref() {
            Some(DEEP_LINK) => (None, "postern://oauth/callback".to_owned()),
            configured_uri => {
                let previous_uri = registered_client.map(|client| &*client.redirect);
                let manager = self.clone();
                let handler: RedirectHandler =
                    Arc::new(move |url| Box::pin(manager.clone().finish_authorization(url)));
                let (listener, uri) = CallbackListener::bind(configured_uri, previous_uri, handler).await?;
                (Some(listener), uri)
            }
        };
        let existing_client = discovered
            .configured_client(settings, &redirect_uri)
            .or(registered_client.filter(|client| client.redirect == redirect_uri).cloned());
        let client = match existing_client {
            Some(client) => client,
            None => discovered
                .register(web, &redirect_uri)
                .await
                .map_err(|error| self.create_error(&error.message))?,
        };
        self.dependencies.redactor.add_values(client.secret.clone());

        // Previously granted scopes are requested again, unless the entry's `scope` says exactly what to request.
        let previous_scopes = previous_grant
            .filter(|_| challenge.wants_more_scope() || settings.scope.is_none())
            .map(|grant| grant.scopes)
            .unwrap_or_default();
        let attempt = Attempt::begin(discovered, client, &challenge, &previous_scopes, settings)
            .map_err(|error| self.create_error(&error.message))?;
        Ok((attempt, listener))
    }

    async fn exchange_code(
        &self,
        context: &OAuthContext,
        attempt: Attempt,
        redirect_url: &Url,
    ) -> Result<()> {
        let grant = attempt
            .finish(&context.web, redirect_url)
            .await
            .map_err(|error| self.create_error(&error.message))?;
        let client_id = grant.client.id.clone();
        let replaced_grant = context.account.sign_in(grant, &context.env).await?;
        // With the same client, revoking the old tokens could revoke the new ones too.
        if let Some(replaced_grant) = replaced_grant.filter(|grant| grant.client.id != client_id) {
            let web = context.web.clone();
            tokio::spawn(async move {
                if let Err(error) = replaced_grant.revoke(&web).await {
                    tracing::warn!(%error, "cannot revoke a replaced OAuth grant");
                }
            });
        }
        if let Some(observer) = self.dependencies.observer.get() {
            observer.handle_sign_in(&context.account.name);
        }
        Ok(())
    }

    async fn expire_authorization(self: Arc<Self>, state: String) {
        tokio::time::sleep(AUTHORIZATION_TIMEOUT).await;
        if let Some(pending) = self.take_pending(|attempt| attempt.state == state) {
            let error = Error::new(ErrorCode::Server, "the browser did not come back within 10 minutes");
            // The handle may have been detached and dropped.
            _ = pending.result_sender.send(Err(error));
        }
    }

    fn take_pending(&self, predicate: impl Fn(&Attempt) -> bool) -> Option<PendingAuthorization> {
        self.pending
            .lock()
            .extract_if(|_, pending| predicate(&pending.attempt))
            .next()
            .map(|(_, pending)| pending)
    }

    fn create_error(&self, message: &str) -> Error {
        Error::new(ErrorCode::Server, self.dependencies.redactor.redact_diagnostic(message))
    }
}

impl AuthorizationHandle {
    /// Keeps the authorization pending after this handle is dropped.
    pub fn detach(&mut self) {
        self.state = None;
    }

    pub async fn wait_for_result(mut self) -> Result<()> {
        (&mut self.result_receiver)
            .await
            .unwrap_or_else(|_| Err(Error::failed("this sign-in was cancelled, or another took its place")))
    }
}

impl Drop for AuthorizationHandle {
    fn drop(&mut self) {
        self.manager.take_pending(|attempt| Some(&attempt.state) == self.state.as_ref());
    }
}
