//! The running server instances, and each server's log and recent failures.

use crate::catalog_cache::CatalogCache;
use crate::instance::State;
use crate::{
    Instance, LaunchPlan, Lease, LeaseHolder, LoginShell, PinStore, ResolvedServer, ServerLog, Source,
};
use parking_lot::Mutex;
use postern_api::{Error, Home, Result, ServerState, Topic};
use postern_audit::Audit;
use postern_config::Layer;
use postern_credentials::oauth::{OAuthManager, SignInObserver};
use postern_credentials::{DesktopSession, Redactor, SecretManager};
use postern_mcp::catalog::Catalog;
use postern_process::Spawner;
use postern_process::sandbox::Sandboxes;
use postern_store::{EventBus, Fingerprint, wait_until_idle};
use postern_workspace::{ConfigFiles, TrustStore};
use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use tokio_util::task::TaskTracker;

const MAX_BACKOFF: Duration = Duration::from_secs(60);

pub struct PoolDependencies {
    pub home: Home,
    pub events: Arc<EventBus>,
    pub config_files: Arc<ConfigFiles>,
    pub trust: Arc<TrustStore>,
    pub secrets: Arc<SecretManager>,
    pub oauth: Arc<OAuthManager>,
    pub redactor: Arc<Redactor>,
    pub desktop_session: Arc<DesktopSession>,
    pub login_shell: Arc<LoginShell>,
    pub spawner: Spawner,
    pub sandboxes: Arc<Sandboxes>,
    pub pins: Arc<PinStore>,
    /// Records the connections that a sandbox blocks.
    pub audit: Arc<Audit>,
    /// The writes that shutdown waits for.
    pub pending_writes: TaskTracker,
}

pub struct ServerPool {
    pub(crate) dependencies: PoolDependencies,
    pub(crate) cache: Arc<CatalogCache>,
    /// Tracks each process or connection until it has fully stopped.
    pub(crate) running_tasks: TaskTracker,
    instances: Mutex<Vec<Arc<Instance>>>,
    logs: Mutex<HashMap<String, Arc<ServerLog>>>,
    /// By [`ResolvedServer::list_key`].
    failures: Mutex<HashMap<Fingerprint, FailureHistory>>,
}

struct FailureHistory {
    last: Error,
    consecutive_count: u32,
    /// The instance key that failed, and when it may be retried. Other keys are not delayed.
    backoff: Option<(Fingerprint, Instant)>,
}

impl ServerPool {
    pub fn new(dependencies: PoolDependencies) -> Result<Arc<Self>> {
        let cache = CatalogCache::open(
            dependencies.home.folder("cache")?,
            dependencies.redactor.clone(),
            dependencies.pending_writes.clone(),
        );
        let pool = Arc::new(Self {
            dependencies,
            cache: Arc::new(cache),
            running_tasks: TaskTracker::new(),
            instances: Mutex::default(),
            logs: Mutex::default(),
            failures: Mutex::default(),
        });
        pool.dependencies.oauth.set_observer(Box::new(PoolObserver(Arc::downgrade(&pool))));
        Ok(pool)
    }

    pub fn get_cached_catalog(&self, declaration: &ResolvedServer) -> Option<Arc<Catalog>> {
        self.cache.get(declaration.list_key)
    }

    pub fn get_log(&self, server_name: &str) -> Arc<ServerLog> {
        self.logs.lock().entry(server_name.to_owned()).or_insert_with(|| self.create_log(server_name)).clone()
    }

    /// Creates a log that [`Self::get_log`] does not return.
    pub(crate) fn create_log(&self, server_name: &str) -> Arc<ServerLog> {
        let PoolDependencies { redactor, events, .. } = &self.dependencies;
        Arc::new(ServerLog::new(redactor.clone(), events.clone(), server_name.to_owned()))
    }

    /// Leases the instance of `declaration` that `holder` can share, or a new one. This does not start the server.
    pub async fn acquire_lease(
        self: &Arc<Self>,
        holder: LeaseHolder<'_>,
        declaration: &Arc<ResolvedServer>,
    ) -> Result<Lease> {
        match self.find_or_create_instance(&holder, declaration).await {
            Ok(instance) => Ok(Lease::new(instance, &holder)),
            Err(error) => {
                self.record_failure(declaration.list_key, None, error.clone(), 0);
                Err(error)
            }
        }
    }

    /// Leases a new instance of a built-in tool group, which is never shared.
    pub fn acquire_built_in_lease(
        self: &Arc<Self>,
        holder: LeaseHolder<'_>,
        declaration: &Arc<ResolvedServer>,
        source: Box<dyn Source>,
    ) -> Lease {
        let instance = Instance::new(
            self.clone(),
            declaration.lease_key,
            Some(holder.caller_id),
            declaration.clone(),
            source,
        );
        self.instances.lock().push(instance.clone());
        Lease::new(instance, &holder)
    }

    async fn find_or_create_instance(
        self: &Arc<Self>,
        holder: &LeaseHolder<'_>,
        declaration: &Arc<ResolvedServer>,
    ) -> Result<Arc<Instance>> {
        let plan = LaunchPlan::new(self, holder.env, declaration).await?;
        if let Some(account) = &declaration.account {
            account.get_grant(holder.env).await?;
        }
        let key = plan.get_instance_key(declaration);
        let owner = (!declaration.entry.options.shared()).then_some(holder.caller_id);
        if let Some(instance) =
            self.instances.lock().iter().find(|instance| instance.key == key && instance.owner == owner)
        {
            return Ok(instance.clone());
        }
        let source = plan.create_source(self, declaration)?;
        let instance = Instance::new(self.clone(), key, owner, declaration.clone(), source);
        self.instances.lock().push(instance.clone());
        Ok(instance)
    }

    pub fn get_server_state(&self, declaration: &ResolvedServer) -> (ServerState, Option<Error>) {
        if let Some(sign_in_error) =
            declaration.account.as_ref().and_then(|account| account.get_sign_in_error(&declaration.entry))
        {
            return (ServerState::NeedsSignIn, Some(sign_in_error));
        }
        let instances = self.instances.lock();
        let states: Vec<State> = instances
            .iter()
            .filter(|instance| instance.declaration.list_key == declaration.list_key)
            .map(|instance| instance.get_state())
            .collect();
        if states.iter().any(|state| matches!(state, State::Connected(_))) {
            return (ServerState::Connected, None);
        }
        if states.iter().any(|state| matches!(state, State::Starting)) {
            return (ServerState::Starting, None);
        }
        match self.failures.lock().get(&declaration.list_key) {
            Some(failures) => (get_state_for_error(&failures.last), Some(failures.last.clone())),
            None => (ServerState::Idle, None),
        }
    }

    /// The first `immediate_retry_count` consecutive failures cause no backoff.
    pub(crate) fn record_failure(
        &self,
        list_key: Fingerprint,
        launch: Option<Fingerprint>,
        error: Error,
        immediate_retry_count: u32,
    ) {
        let mut failures_by_key = self.failures.lock();
        let consecutive_count =
            failures_by_key.get(&list_key).map_or(0, |failures| failures.consecutive_count) + 1;
        let wait = consecutive_count
            .checked_sub(immediate_retry_count + 1)
            .map(|doublings| Duration::from_secs(1 << doublings.min(8)).min(MAX_BACKOFF));
        failures_by_key.insert(
            list_key,
            FailureHistory {
                last: error,
                consecutive_count,
                backoff: launch.zip(wait.map(|wait| Instant::now() + wait)),
            },
        );
        self.dependencies.events.publish(Topic::Servers);
    }

    /// Returns the last error if `instance` must not be started yet.
    pub(crate) fn get_backoff_error(&self, instance: &Instance) -> Option<Error> {
        let failures_by_key = self.failures.lock();
        let failures = failures_by_key.get(&instance.declaration.list_key)?;
        failures
            .backoff
            .filter(|(launch, until)| *launch == instance.key && Instant::now() < *until)
            .map(|_| failures.last.clone())
    }

    pub fn reset_backoff(&self, list_key: Fingerprint) {
        self.failures.lock().remove(&list_key);
    }

    /// Stops `instance` permanently; with `wait_for_calls`, after its calls have finished.
    pub(crate) fn retire(&self, instance: &Arc<Instance>, wait_for_calls: bool) {
        if wait_for_calls && !instance.calls.is_empty() {
            let instance = instance.clone();
            tokio::spawn(async move {
                wait_until_idle(&instance.calls).await;
                instance.pool.retire(&instance, false);
            });
            return;
        }
        self.instances.lock().retain(|other| !Arc::ptr_eq(other, instance));
        instance.mark_retired();
    }

    /// Retires the instances that use an account, whose sessions may belong to the user who was signed in before.
    pub fn restart_for_account(&self, account_name: &str, wait_for_calls: bool) {
        for instance in self.list_instances() {
            if instance.declaration.account.as_ref().is_some_and(|account| account.name == account_name) {
                self.retire(&instance, wait_for_calls);
            }
        }
        self.failures
            .lock()
            .retain(|_, failures| !matches!(failures.last.fix, Some(postern_api::Fix::SignIn { .. })));
        self.dependencies.events.invalidate(Topic::Servers);
    }

    pub fn stop_server(&self, server_name: &str) {
        for instance in self.list_instances().iter().filter(|instance| instance.name() == server_name) {
            self.retire(instance, false);
        }
    }

    pub async fn stop_all(&self) {
        // A call in progress can lease a new instance in the meantime, so this repeats after each timeout.
        while !self.running_tasks.is_empty() {
            for instance in self.list_instances() {
                self.retire(&instance, false);
            }
            _ = tokio::time::timeout(Duration::from_millis(100), wait_until_idle(&self.running_tasks)).await;
        }
    }

    /// Retires the instances whose entry, secrets or trust have changed since they were started.
    pub fn reconcile(&self) {
        let user_file = self.dependencies.config_files.get_user_file();
        // An invalid config refuses calls, but servers keep running so that they keep their state.
        if user_file.fault.is_some() {
            return;
        }
        let versions = self.dependencies.secrets.get_versions();
        let settings = self.dependencies.config_files.get_settings();
        for instance in self.list_instances().iter().filter(|instance| !instance.declaration.is_built_in) {
            let ResolvedServer { entry, launch_context, secrets, .. } = &*instance.declaration;
            let trusted = launch_context.get_trusted_root().map(|root| {
                match self.dependencies.trust.get_workspace_config(root) {
                    workspace_config if launch_context.trusted_by_caller => Some(workspace_config.current),
                    workspace_config => workspace_config.trusted,
                }
            });
            let file =
                if entry.layer == Layer::User { Some(user_file.clone()) } else { trusted.clone().flatten() };
            let new_entry = file
                .as_ref()
                .and_then(|file| file.successor(entry))
                .filter(|new_entry| new_entry.options.enabled());
            match new_entry {
                _ if matches!(trusted, Some(None)) && instance.depends_on_trust() => {
                    self.retire(instance, false)
                }
                None => self.retire(instance, false),
                Some(new_entry) => {
                    let same_entry = (&new_entry.target, new_entry.options.of_running())
                        == (&entry.target, entry.options.of_running())
                        && settings.connector == launch_context.connector;
                    if !same_entry
                        || secrets.iter().any(|(name, version)| versions.get(name) != Some(version))
                    {
                        self.retire(instance, true);
                    }
                }
            }
        }
    }

    fn list_instances(&self) -> Vec<Arc<Instance>> {
        self.instances.lock().clone()
    }
}

fn get_state_for_error(error: &Error) -> ServerState {
    match error.fix {
        Some(postern_api::Fix::GrantHost { .. }) => ServerState::Blocked,
        Some(postern_api::Fix::SignIn { .. }) => ServerState::NeedsSignIn,
        _ => ServerState::Failed,
    }
}

struct PoolObserver(Weak<ServerPool>);

impl SignInObserver for PoolObserver {
    fn handle_sign_in(&self, account_name: &str) {
        if let Some(pool) = self.0.upgrade() {
            pool.restart_for_account(account_name, true);
        }
    }

    fn handle_grant_ended(&self, server_name: &str, reason: &str) {
        if let Some(pool) = self.0.upgrade() {
            pool.get_log(server_name).append_status(&format!("signed out: {reason}"));
        }
    }
}
