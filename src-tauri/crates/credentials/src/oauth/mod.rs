//! OAuth sign-ins to remote servers. Only the service holds the tokens, so one sign-in serves every client.

mod account;
mod authorization;
mod context;
mod loopback;

pub use crate::secret_manager::GRANT_PREFIX;
pub use account::Account;
pub use authorization::AuthorizationHandle;
pub use context::OAuthContext;

use crate::{Redactor, SecretManager};
use parking_lot::Mutex;
use postern_config::ServerEntry;
use postern_store::{EventBus, Fingerprint};
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use tokio_util::task::TaskTracker;

/// Is told of changes that affect running servers.
pub trait SignInObserver: Send + Sync {
    /// The account has new tokens, so its server's connections must be reopened.
    fn handle_sign_in(&self, account_name: &str);
    /// The provider refused to refresh the tokens of `server_name`.
    fn handle_grant_ended(&self, server_name: &str, reason: &str);
}

pub struct OAuthManager {
    dependencies: Arc<Dependencies>,
    accounts: Mutex<HashMap<String, Arc<Account>>>,
    /// The authorizations that wait for the browser's redirect, by account name.
    pending: Mutex<HashMap<String, authorization::PendingAuthorization>>,
}

/// Shared by the manager and its accounts.
struct Dependencies {
    secrets: Arc<SecretManager>,
    redactor: Arc<Redactor>,
    events: Arc<EventBus>,
    /// Shutdown waits for these tasks, because a provider sends each rotated token only once.
    token_requests: TaskTracker,
    observer: OnceLock<Box<dyn SignInObserver>>,
}

/// Returns the name of the secret that holds the grant for `entry` at `url`.
pub fn get_account_name(entry: &ServerEntry, url: &str) -> String {
    format!("{GRANT_PREFIX}{}/{}", entry.name, Fingerprint::of(&(&entry.place.file, url)).to_hex())
}

impl OAuthManager {
    pub fn new(
        secrets: Arc<SecretManager>,
        redactor: Arc<Redactor>,
        events: Arc<EventBus>,
        token_requests: TaskTracker,
    ) -> Arc<Self> {
        let dependencies =
            Arc::new(Dependencies { secrets, redactor, events, token_requests, observer: OnceLock::new() });
        let manager = Arc::new(Self { dependencies, accounts: Mutex::default(), pending: Mutex::default() });
        let weak_manager = Arc::downgrade(&manager);
        manager.dependencies.secrets.set_grant_loader(Box::new(move |account_name, grant_json| {
            if let Some(manager) = weak_manager.upgrade() {
                manager.get_account(account_name).load_grant(grant_json);
            }
        }));
        manager
    }

    /// Only the first call has an effect.
    pub fn set_observer(&self, observer: Box<dyn SignInObserver>) {
        self.dependencies.observer.get_or_init(|| observer);
    }

    /// Creates the account on first use.
    pub fn get_account(&self, name: &str) -> Arc<Account> {
        let create_account = || Arc::new(Account::new(self.dependencies.clone(), name.to_owned()));
        self.accounts.lock().entry(name.to_owned()).or_insert_with(create_account).clone()
    }

    pub fn cancel_authorization(&self, account_name: &str) {
        self.pending.lock().remove(account_name);
    }
}
