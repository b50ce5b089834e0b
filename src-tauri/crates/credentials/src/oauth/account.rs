//! The OAuth grant of one server entry. Concurrent calls that need a new token share one refresh request.

use super::{Dependencies, OAuthContext};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared as SharedFuture};
use parking_lot::Mutex;
use postern_api::{Error, ErrorCode, Fix, Result, SignInStatus, SignInSummary, Topic};
use postern_config::{ServerEntry, Target};
use postern_mcp::oauth::{Challenge, Grant};
use postern_mcp::{Failure, FailureKind};
use postern_process::Env;
use std::sync::Arc;

pub struct Account {
    dependencies: Arc<Dependencies>,
    pub name: String,
    state: Mutex<AccountState>,
    /// Held while the grant changes, so that a slow refresh cannot undo a sign-in or a sign-out.
    grant_lock: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct AccountState {
    grant: Option<Grant>,
    /// True once `grant` is at least as recent as the stored grant.
    is_loaded: bool,
    /// True if refreshed tokens could not be stored. They are not used until they are, because the old ones are invalid.
    is_unsaved: bool,
    /// The `WWW-Authenticate` challenge of the server's last rejection.
    challenge: Option<Challenge>,
    /// True if an authorization with the registered client did not finish. A provider that has deleted the client
    /// reports that only in the browser, so the next authorization registers a new one.
    is_client_unconfirmed: bool,
    pending_refresh: Option<SharedFuture<BoxFuture<'static, Result<(), Failure>>>>,
}

impl Account {
    pub(super) fn new(dependencies: Arc<Dependencies>, name: String) -> Self {
        Self { dependencies, name, state: Mutex::default(), grant_lock: Default::default() }
    }

    /// Loads the stored grant, unless the account already has a more recent one.
    pub(super) fn load_grant(&self, grant_json: &str) {
        let mut state = self.state.lock();
        if state.is_loaded {
            return;
        }
        state.is_loaded = true;
        match serde_json::from_str::<Grant>(grant_json) {
            Ok(grant) => {
                self.dependencies.redactor.add_rotating_values(&self.name, grant.secrets());
                state.grant = Some(grant);
            }
            // The parser's message can quote the grant, so it is not logged.
            Err(_) => tracing::warn!(account = self.name, "ignoring a malformed OAuth grant"),
        }
    }

    pub async fn get_grant(&self, env: &Env) -> Result<Option<Grant>> {
        if !self.state.lock().is_loaded && self.is_stored() {
            self.dependencies.secrets.decrypt_all(env).await?;
        }
        Ok(self.state.lock().grant.clone())
    }

    /// Discards the cached grant, so that the next use reads the secret store.
    pub fn reset_state(&self) {
        *self.state.lock() = AccountState::default();
    }

    pub fn is_stored(&self) -> bool {
        self.dependencies.secrets.get_versions().contains_key(&self.name)
    }

    pub(super) fn get_challenge(&self) -> Option<Challenge> {
        self.state.lock().challenge.clone()
    }

    /// Returns true if the client was already marked.
    pub(super) fn mark_client_unconfirmed(&self) -> bool {
        std::mem::replace(&mut self.state.lock().is_client_unconfirmed, true)
    }

    /// Returns the replaced grant.
    pub(super) async fn sign_in(&self, grant: Grant, env: &Env) -> Result<Option<Grant>> {
        let _grant_guard = self.grant_lock.lock().await;
        self.save_grant(&grant, env).await?;
        let new_state = AccountState { grant: Some(grant), is_loaded: true, ..AccountState::default() };
        Ok(std::mem::replace(&mut *self.state.lock(), new_state).grant)
    }

    /// Returns the deleted grant, if it could be decrypted.
    pub async fn sign_out(&self, env: &Env) -> Result<Option<Grant>> {
        let _grant_guard = self.grant_lock.lock().await;
        let grant = self.get_grant(env).await.unwrap_or_default();
        let challenge = self.dependencies.secrets.remove(self.name.clone()).await?.then(Challenge::default);
        let mut state = self.state.lock();
        *state = AccountState {
            is_loaded: true,
            challenge: challenge.or(state.challenge.take()),
            ..AccountState::default()
        };
        self.dependencies.events.publish(Topic::Servers);
        Ok(grant)
    }

    async fn save_grant(&self, grant: &Grant, env: &Env) -> Result<()> {
        self.dependencies.redactor.add_rotating_values(&self.name, grant.secrets());
        self.dependencies
            .secrets
            .set_without_redaction(env, self.name.clone(), serde_json::to_string(grant)?)
            .await
    }

    /// Returns the access token to send. `rejected_token` is one that the server has just rejected.
    pub(super) async fn get_access_token(
        self: &Arc<Self>,
        context: &Arc<OAuthContext>,
        rejected_token: Option<&str>,
    ) -> Result<Option<String>, Failure> {
        let tokens = self
            .get_grant(&context.env)
            .await
            .map_err(|error| Failure::lost(error.message))?
            .and_then(|grant| grant.tokens);
        let Some(tokens) = tokens else { return Ok(None) };
        let is_rejected = rejected_token == Some(&tokens.access);
        let pending_refresh = {
            let mut state = self.state.lock();
            if !(state.is_unsaved || is_rejected || tokens.is_due()) {
                return Ok(Some(tokens.access));
            }
            // The refresh is a separate task, because cancelling it midway would lose a rotated token.
            let start_refresh = || {
                tokio::spawn(self.clone().run_refresh_task(context.clone(), tokens.access.clone()))
                    .map(|result| result.unwrap_or(Ok(())))
                    .boxed()
                    .shared()
            };
            state.pending_refresh.get_or_insert_with(start_refresh).clone()
        };
        match pending_refresh.await {
            Ok(()) => Ok(self
                .state
                .lock()
                .grant
                .as_ref()
                .and_then(|grant| Some(grant.tokens.as_ref()?.access.clone()))),
            Err(_) if !is_rejected && !tokens.has_expired() && !self.state.lock().is_unsaved => {
                Ok(Some(tokens.access))
            }
            Err(failure) => Err(failure),
        }
    }

    async fn run_refresh_task(
        self: Arc<Self>,
        context: Arc<OAuthContext>,
        stale_token: String,
    ) -> Result<(), Failure> {
        let _task_token = self.dependencies.token_requests.token();
        let _grant_guard = self.grant_lock.lock().await;
        let result = self.refresh_tokens(&context, &stale_token).await;
        self.state.lock().pending_refresh = None;
        result
    }

    async fn refresh_tokens(&self, context: &OAuthContext, stale_token: &str) -> Result<(), Failure> {
        let (grant, is_unsaved) = {
            let state = self.state.lock();
            (state.grant.clone(), state.is_unsaved)
        };
        let is_stale = |grant: &Grant| {
            grant
                .tokens
                .as_ref()
                .is_some_and(|tokens| tokens.access == stale_token && tokens.refresh.is_some())
        };
        let Some(mut grant) = grant.filter(|grant| is_unsaved || is_stale(grant)) else { return Ok(()) };
        if !is_unsaved {
            context.update_client_secret(&mut grant);
            grant.tokens = match grant.refresh(&context.web).await {
                Ok(tokens) => Some(tokens),
                Err(error) if error.ends_grant() => {
                    if error.ends_client() {
                        grant.client.expire();
                    }
                    if let Some(observer) = self.dependencies.observer.get() {
                        observer.handle_grant_ended(&context.server_name, &error.to_string());
                    }
                    None
                }
                Err(error) => {
                    let unauthorized = FailureKind::Unauthorized { status: 401, challenge: String::new() };
                    let kind = if error.code.is_some() { unauthorized } else { FailureKind::Lost };
                    return Err(Failure::new(kind, format!("its sign-in cannot be renewed: {error}")));
                }
            };
        }
        let saved = self.save_grant(&grant, &context.env).await;
        let mut state = self.state.lock();
        state.is_unsaved = saved.is_err();
        state.challenge.take_if(|challenge| grant.tokens.is_some() && !challenge.wants_more_scope());
        state.grant = Some(grant);
        self.dependencies.events.publish(Topic::Servers);
        saved.map_err(|error| Failure::lost(format!("its renewed sign-in cannot be stored: {error}")))
    }

    /// Records a 401 or 403 response. Returns `None` if signing in would not help.
    pub fn handle_rejection(&self, entry: &ServerEntry, status: u16, challenge: Challenge) -> Option<Error> {
        let mut state = self.state.lock();
        let has_authorization_header = matches!(&entry.target, Target::Remote { headers, oauth: None, .. } if headers.keys().any(|name| name.eq_ignore_ascii_case("authorization")));
        let is_granted =
            |scope: &String| state.grant.as_ref().is_some_and(|grant| grant.scopes.contains(scope));
        let needs_new_scope = challenge.wants_more_scope() && !challenge.scopes().iter().all(is_granted);
        if (has_authorization_header && state.grant.is_none()) || !(status == 401 || needs_new_scope) {
            return None;
        }
        state.challenge = Some(challenge);
        drop(state);
        self.dependencies.events.publish(Topic::Servers);
        self.get_sign_in_error(entry)
    }

    /// Clears the last rejection, which a successful request shows to have been transient.
    pub fn handle_success(&self) {
        let mut state = self.state.lock();
        if state.grant.is_some()
            && state.challenge.take_if(|challenge| !challenge.wants_more_scope()).is_some()
        {
            self.dependencies.events.publish(Topic::Servers);
        }
    }

    /// Returns the error to report if the user must sign in.
    pub fn get_sign_in_error(&self, entry: &ServerEntry) -> Option<Error> {
        let summary = self.get_summary(entry);
        let reason = match (summary.status, self.get_challenge()) {
            (SignInStatus::SignedIn, None) => return None,
            (SignInStatus::SignedIn, Some(challenge)) if challenge.wants_more_scope() => {
                format!("it needs more permissions ({})", challenge.scopes().join(" "))
            }
            (SignInStatus::SignedIn, Some(_)) => "it refuses the present sign-in".to_owned(),
            (SignInStatus::Expired, _) => "its sign-in has expired".to_owned(),
            (SignInStatus::SignedOut, _) => summary.needed.then(|| "it needs a sign-in".to_owned())?,
        };
        let error = Error::new(ErrorCode::Server, format!("{reason}; run `postern mcp auth {}`", entry.name));
        Some(error.with_fix(Fix::SignIn { server: entry.name.clone() }))
    }

    pub fn get_summary(&self, entry: &ServerEntry) -> SignInSummary {
        let is_stored = self.is_stored();
        let state = self.state.lock();
        let grant = state.grant.as_ref();
        let tokens = grant.and_then(|grant| grant.tokens.as_ref());
        let status = match (grant, tokens) {
            (_, Some(tokens)) if tokens.refresh.is_some() || !tokens.has_expired() => SignInStatus::SignedIn,
            (Some(_), _) => SignInStatus::Expired,
            // The grant is stored but cannot be decrypted yet, for example because the keyring is locked.
            (None, _) if is_stored && !state.is_loaded => SignInStatus::SignedIn,
            (None, _) => SignInStatus::SignedOut,
        };
        SignInSummary {
            name: entry.name.clone(),
            status,
            needed: is_stored
                || state.challenge.is_some()
                || matches!(entry.target, Target::Remote { oauth: Some(_), .. }),
            issuer: grant.map(|grant| grant.provider.issuer.clone()),
            scopes: grant.map(|grant| grant.scopes.clone()).unwrap_or_default(),
            expires: tokens.and_then(|tokens| tokens.expires),
            renews: tokens.is_some_and(|tokens| tokens.refresh.is_some()),
        }
    }
}
