//! Asynchronous access to the encrypted secret store. Every value that it decrypts is added to the [`Redactor`].
//!
//! `caller_env` is the environment of the process on whose behalf the store is used. It locates the OS keyring.

use crate::{DesktopSession, Redactor};
use parking_lot::{Mutex, RwLock};
use postern_api::{Error, ErrorCode, Fix, Result, Topic};
use postern_config::SecretStore;
use postern_process::Env;
use postern_secrets::keyring::Keyring;
use postern_secrets::{KeyBackend, Keys, SealedSecret, Store, Zeroizing};
use postern_store::{EventBus, run_blocking};
use postern_workspace::ConfigFiles;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use tokio::sync::OnceCell;

/// Starts the name of a secret that holds an OAuth grant. `${secret:NAME}` cannot contain a slash, so no config
/// entry can read one.
pub const GRANT_PREFIX: &str = "sign-in/";

/// Decrypted values by secret name.
pub type SecretValues = BTreeMap<String, Zeroizing<String>>;

/// Receives the name and the decrypted JSON of a stored OAuth grant.
type GrantLoader = Box<dyn Fn(&str, &str) + Send + Sync>;

/// Finds the secret store's encryption key.
pub struct KeyLocator {
    pub config_files: Arc<ConfigFiles>,
    pub desktop_session: Arc<DesktopSession>,
    /// The `postern` binary, which accesses the keyring in a child process.
    pub executable: PathBuf,
    pub key_file: PathBuf,
}

pub struct SecretManager {
    store: Mutex<Store>,
    versions: RwLock<Arc<BTreeMap<String, String>>>,
    key_locator: KeyLocator,
    redactor: Arc<Redactor>,
    events: Arc<EventBus>,
    grant_loader: OnceLock<GrantLoader>,
    redactor_initialization: OnceCell<()>,
}

impl SecretManager {
    pub fn open(
        data_directory: &Path,
        key_locator: KeyLocator,
        redactor: Arc<Redactor>,
        events: Arc<EventBus>,
    ) -> Result<Arc<Self>> {
        let store = Store::open(data_directory.join("secrets.json")).map_err(convert_secrets_error)?;
        Ok(Arc::new(Self {
            versions: RwLock::new(Arc::new(store.marks())),
            store: Mutex::new(store),
            key_locator,
            redactor,
            events,
            grant_loader: OnceLock::new(),
            redactor_initialization: OnceCell::new(),
        }))
    }

    /// Sets the function to which [`Self::decrypt_all`] passes OAuth grants. Only the first call has an effect.
    pub(crate) fn set_grant_loader(&self, loader: GrantLoader) {
        self.grant_loader.get_or_init(|| loader);
    }

    /// Maps each secret's name to a version that changes with its value. This does not need the key.
    pub fn get_versions(&self) -> Arc<BTreeMap<String, String>> {
        self.versions.read().clone()
    }

    pub fn locate_keys(&self, caller_env: &Env) -> Keys {
        let locator = &self.key_locator;
        Keys {
            chosen: match locator.config_files.get_settings().secret_store {
                SecretStore::Keyring => KeyBackend::Keyring,
                SecretStore::File => KeyBackend::File,
            },
            keyring: Keyring {
                executable: locator.executable.clone(),
                env: locator.desktop_session.get_variables(caller_env).into_iter().collect(),
            },
            file: locator.key_file.clone(),
        }
    }

    /// Tries once to add the stored values to the redactor. If the key is unavailable, nothing needs redaction,
    /// because no server can have received a value.
    pub async fn initialize_redactor(self: &Arc<Self>, caller_env: &Env) {
        if self.redactor_initialization.initialized() || self.versions.read().is_empty() {
            return;
        }
        let initialize = async || {
            if let Err(error) = self.decrypt_all(caller_env).await {
                tracing::warn!(%error, "cannot decrypt the secret store");
            }
        };
        Box::pin(self.redactor_initialization.get_or_init(initialize)).await;
    }

    /// Returns every value that can be decrypted, except OAuth grants.
    pub async fn decrypt_all(self: &Arc<Self>, caller_env: &Env) -> Result<SecretValues> {
        let decrypt = |store: &mut Store, keys: &Keys| {
            let mut values = SecretValues::new();
            for name in store.marks().into_keys() {
                match store.get(&name, keys) {
                    Err(postern_secrets::Error::Damaged(_)) => {
                        tracing::warn!(name, "skipping a damaged secret")
                    }
                    value => values.extend(value?.map(|value| (name, value))),
                }
            }
            Ok(values)
        };
        let mut values = self.access_store(caller_env, decrypt).await?;
        for (name, grant_json) in values.extract_if(.., |name, _| name.starts_with(GRANT_PREFIX)) {
            if let Some(load_grant) = self.grant_loader.get() {
                load_grant(&name, &grant_json);
            }
        }
        self.redactor.add_values(values.values().map(|value| value.to_string()));
        Ok(values)
    }

    pub async fn set(self: &Arc<Self>, caller_env: &Env, name: String, value: String) -> Result<()> {
        self.redactor.add_values([value.clone()]);
        self.set_without_redaction(caller_env, name, value).await?;
        // The key is available now, even if it was not when the redactor was initialized.
        self.decrypt_all(caller_env).await?;
        Ok(())
    }

    /// Stores `value`, and leaves it to the caller to add it to the redactor.
    pub async fn set_without_redaction(
        self: &Arc<Self>,
        caller_env: &Env,
        name: String,
        value: String,
    ) -> Result<()> {
        self.access_store(caller_env, move |store, keys| store.set(&name, &Zeroizing::new(value), keys)).await
    }

    pub async fn unlock(self: &Arc<Self>, caller_env: &Env) -> Result<()> {
        self.access_store(caller_env, |store, keys| store.unlock(keys)).await
    }

    /// Returns false if there is no secret named `name`.
    pub async fn remove(self: &Arc<Self>, name: String) -> Result<bool> {
        self.access_store(&Env::new(), move |store, _| store.remove(&name)).await
    }

    /// Returns a secret in its encrypted form, for [`Self::restore_sealed`].
    pub async fn get_sealed(self: &Arc<Self>, name: String) -> Result<Option<SealedSecret>> {
        self.access_store(&Env::new(), move |store, _| Ok(store.get_sealed(&name))).await
    }

    pub async fn restore_sealed(self: &Arc<Self>, secret: SealedSecret) -> Result<()> {
        self.access_store(&Env::new(), move |store, _| store.restore_sealed(secret)).await
    }

    /// Runs `operation` on a blocking thread, because the keyring can wait for the user.
    async fn access_store<T: Send + 'static>(
        self: &Arc<Self>,
        caller_env: &Env,
        operation: impl FnOnce(&mut Store, &Keys) -> Result<T, postern_secrets::Error> + Send + 'static,
    ) -> Result<T> {
        let keys = self.locate_keys(caller_env);
        let manager = self.clone();
        run_blocking(move || {
            let mut store = manager.store.lock();
            let result = operation(&mut store, &keys).map_err(convert_secrets_error)?;
            let versions = store.marks();
            if versions != *manager.get_versions() {
                *manager.versions.write() = Arc::new(versions);
                manager.events.invalidate(Topic::Secrets);
            }
            Ok(result)
        })
        .await
    }
}

pub fn convert_secrets_error(error: postern_secrets::Error) -> Error {
    let fix = matches!(error, postern_secrets::Error::Keyring(_)).then_some(Fix::UseFileStore);
    Error { fix, ..Error::new(ErrorCode::Secrets, error.to_string()) }
}
