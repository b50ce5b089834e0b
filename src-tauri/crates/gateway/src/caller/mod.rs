//! A client, command or agent run that makes calls, with its workspace, profile and environment.

mod path_resolver;
mod tool_access;

pub use path_resolver::CallerPathResolver;
pub use tool_access::{get_tool_access, preview_publication};

use crate::routing::{RoutingTable, RoutingTableCache};
use crate::{Gateway, RunContext};
use parking_lot::Mutex;
use postern_api::wire::Context;
use postern_api::{ConnectedClient, Error, Result};
use postern_audit::CallOrigin;
use postern_config::workspace;
use postern_mcp::Era;
use postern_process::Env;
use postern_store::{Fingerprint, path_to_string};
use postern_supervisor::{Instance, Lease, LeaseHolder, NotificationSink, ResolvedServer};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::Instant;

/// The total time for which one caller's list requests wait for a server that has no cached catalog.
pub const LIST_TIMEOUT: Duration = Duration::from_millis(4500);
/// Relative to the Postern home.
pub const TEMP_DIRECTORY: &str = "temp";
const TRUST_VARIABLES: [&str; 2] = ["POSTERN_TRUST_WORKSPACE", "POSTERN_DISABLE_WORKSPACE_TRUST"];

pub struct Caller {
    pub gateway: &'static Gateway,
    pub me: Weak<Self>,
    pub id: u64,
    pub name: Arc<str>,
    pub is_window: bool,
    pub profile: String,
    pub folder: Option<PathBuf>,
    pub env: Env,
    pub restrictions: CallerRestrictions,
    pub notification_sink: Arc<NotificationSink>,
    /// What its built-in tools may access, and the routing table that this was computed from.
    pub reach: tokio::sync::Mutex<Option<(Weak<RoutingTable>, Arc<postern_tools::Reach>)>>,
    workspace: OnceLock<PathBuf>,
    home_directory: OnceLock<Option<PathBuf>>,
    credential_paths: OnceLock<Vec<PathBuf>>,
    temp: Mutex<Option<tempfile::TempDir>>,
    left: watch::Sender<bool>,
    routing_table: Mutex<Option<Arc<RoutingTable>>>,
    leases: Mutex<HashMap<Fingerprint, Lease>>,
    /// When the caller first waited for each server that has no catalog.
    list_wait_starts: Mutex<HashMap<Fingerprint, Instant>>,
}

/// Restrictions from the HTTP token, the `/mcp/SERVER` path or the agent run.
#[derive(Default)]
pub struct CallerRestrictions {
    /// Limits the caller to this server, whose tool names are then not prefixed.
    pub only: Option<String>,
    pub discovery: bool,
    /// True if the caller is identified only by an HTTP token.
    pub is_http: bool,
    /// Adds the servers that this agent declares.
    pub agent: Option<Arc<postern_config::AgentEntry>>,
    pub run: Option<Arc<dyn RunContext>>,
}

impl CallerRestrictions {
    pub fn of_run(run: Arc<dyn RunContext>) -> Self {
        Self { agent: Some(run.get_agent().clone()), run: Some(run), ..Self::default() }
    }
}

#[derive(Default)]
pub struct Callers {
    routing_tables: RoutingTableCache,
    pub clients: Mutex<BTreeMap<u64, ConnectedClient>>,
}

impl Caller {
    pub fn new(
        gateway: &'static Gateway,
        context: Context,
        restrictions: CallerRestrictions,
    ) -> Result<Arc<Self>> {
        let Context { name, is_window, scope, folder, env } = context;
        let caller = Arc::new_cyclic(|me| Self {
            gateway,
            me: me.clone(),
            temp: Mutex::default(),
            id: gateway.dependencies.audit.allocate_connection_id(),
            name: name.into(),
            is_window,
            profile: scope.profile.unwrap_or_else(|| "default".into()),
            folder,
            env,
            restrictions,
            notification_sink: Arc::default(),
            reach: Default::default(),
            workspace: OnceLock::new(),
            home_directory: OnceLock::new(),
            credential_paths: OnceLock::new(),
            left: watch::Sender::new(false),
            routing_table: Mutex::default(),
            leases: Mutex::default(),
            list_wait_starts: Mutex::default(),
        });
        match scope.workspace {
            Some(named) => {
                let root = dunce::canonicalize(caller.folder.clone().unwrap_or_default().join(&named))
                    .ok()
                    .filter(|root| root.is_dir());
                caller.set_workspace(
                    root.ok_or_else(|| Error::invalid(format!("the workspace {named} is not a folder")))?,
                );
            }
            None => {
                let project_directory = caller.env.get("CLAUDE_PROJECT_DIR").map(Path::new);
                for folder in caller.folder.as_deref().into_iter().chain(project_directory) {
                    caller.locate(folder);
                }
            }
        }
        gateway.dependencies.config_files.refresh(None);
        Ok(caller)
    }

    /// Returns a context that creates an equivalent caller.
    pub fn context(&self) -> Context {
        Context {
            name: self.name.to_string(),
            is_window: self.is_window,
            scope: postern_api::Scope {
                workspace: self.workspace().map(path_to_string),
                profile: Some(self.profile.clone()),
            },
            folder: self.folder.clone(),
            env: self.env.clone(),
        }
    }

    pub fn get_call_origin(&self) -> CallOrigin<'_> {
        CallOrigin {
            connection_id: self.id,
            run_id: self.run_id(),
            profile: &self.profile,
            workspace: self.workspace(),
        }
    }

    pub fn run_id(&self) -> Option<u64> {
        self.restrictions.run.as_ref().map(|run| run.get_id())
    }

    /// Returns the name that the MCP client reported, or else that of the connection.
    pub fn client_name(&self) -> String {
        self.gateway
            .callers
            .clients
            .lock()
            .get(&self.id)
            .map_or(self.name.to_string(), |client| client.name.clone())
    }

    /// Increases whenever the routing table must be rebuilt.
    pub(crate) fn generation(&self) -> u64 {
        self.gateway.dependencies.events.generation()
            + u64::from(self.restrictions.run.as_ref().is_some_and(|run| run.get_refusal_reason().is_some()))
    }

    /// Returns a private directory for the caller's shell commands, which is deleted with the caller.
    pub fn get_temp_directory(&self) -> Result<PathBuf> {
        let mut temp = self.temp.lock();
        let folder = temp.take().map_or_else(
            || tempfile::tempdir_in(self.gateway.dependencies.home.folder(TEMP_DIRECTORY)?),
            Ok,
        )?;
        Ok(temp.insert(folder).path().to_owned())
    }

    pub fn workspace(&self) -> Option<&Path> {
        self.workspace.get().map(PathBuf::as_path)
    }

    pub fn require_workspace(&self) -> Result<&Path> {
        self.workspace().ok_or_else(|| {
            Error::invalid("this needs a workspace: go to a project's folder, or name one with --workspace. The home folder is none")
        })
    }

    /// Sets the workspace to the one that contains `folder`, unless the caller already has one.
    pub fn locate(&self, folder: &Path) {
        let root = dunce::canonicalize(folder)
            .ok()
            .and_then(|folder| workspace::find(&folder, self.get_home_directory()));
        if let Some(root) = root {
            self.set_workspace(root);
        }
    }

    fn set_workspace(&self, root: PathBuf) {
        let holds_user_config = workspace::config_path(&root) == self.gateway.dependencies.home.config();
        if !holds_user_config
            && root.parent().is_some()
            && Some(&*root) != self.get_home_directory()
            && self.workspace.set(root.clone()).is_ok()
        {
            self.gateway.dependencies.trust.record_visit(&root);
            self.gateway.dependencies.config_files.refresh(Some(&root));
            self.invalidate_routing_table();
        }
    }

    /// Marks the caller as disconnected. Running calls can finish, but waiting calls are withdrawn.
    pub fn leave(&self) {
        self.left.send_replace(true);
    }

    pub async fn wait_until_disconnected(&self) {
        drop(self.left.subscribe().wait_for(|left| *left).await);
    }

    pub fn get_home_directory(&self) -> Option<&Path> {
        let resolve =
            || dunce::canonicalize(self.env.get("HOME").map(PathBuf::from).or_else(std::env::home_dir)?).ok();
        self.home_directory.get_or_init(resolve).as_deref()
    }

    /// Returns the caller's value, or else the login shell's if that has been loaded.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.env
            .get(name)
            .or_else(|| self.gateway.dependencies.login_shell.get_loaded_environment()?.env.get(name))
            .cloned()
    }

    pub(crate) fn trusts_workspace(&self) -> bool {
        TRUST_VARIABLES.iter().any(|name| self.env.get(*name).is_some_and(|value| value == "1"))
    }

    pub(crate) fn get_workspace_config(&self) -> Option<postern_workspace::WorkspaceConfig> {
        let mut workspace_config = self.gateway.dependencies.trust.get_workspace_config(self.workspace()?);
        if self.trusts_workspace() {
            workspace_config.trusted = Some(workspace_config.current.clone());
        }
        Some(workspace_config)
    }

    /// Returns the catalog of the leased instance, or else the cached one.
    pub(crate) fn find_catalog(
        &self,
        declaration: &ResolvedServer,
    ) -> Option<Arc<postern_mcp::catalog::Catalog>> {
        self.get_leased_instance(declaration)
            .and_then(|instance| instance.get_catalog())
            .or_else(|| self.gateway.dependencies.servers.get_cached_catalog(declaration))
    }

    pub fn describe(&self, name: &str) -> ConnectedClient {
        ConnectedClient {
            name: name.to_owned(),
            profile: self.profile.clone(),
            workspace: self.workspace().map(path_to_string),
        }
    }

    /// Returns the current routing table, and rebuilds it if it is stale.
    pub async fn get_routing_table(&self) -> Arc<RoutingTable> {
        let current = self
            .routing_table
            .lock()
            .clone()
            .filter(|routing_table| routing_table.generation == self.generation());
        match current {
            Some(routing_table) => routing_table,
            None => Box::pin(self.rebuild_routing_table()).await,
        }
    }

    async fn rebuild_routing_table(&self) -> Arc<RoutingTable> {
        // A login shell can take a second, so it is waited for only if a variable has to come from it.
        let had_login = self.gateway.dependencies.login_shell.get_loaded_environment().is_some();
        let mut routing_table = self.gateway.callers.routing_tables.get_or_build(self);
        if !had_login && routing_table.variables.keys().any(|name| !self.env.contains_key(name)) {
            self.gateway.dependencies.login_shell.load_environment().await;
            routing_table = self.gateway.callers.routing_tables.get_or_build(self);
        }
        let built_in = routing_table.builtins.iter().filter_map(|binding| binding.declaration.as_ref().ok());
        let declared: std::collections::HashSet<Fingerprint> = routing_table
            .list_usable_servers()
            .map(|(_, declaration)| declaration)
            .chain(built_in)
            .map(|declaration| declaration.lease_key)
            .collect();
        let still_declared = |key: &Fingerprint| declared.contains(key);
        if routing_table.profile.is_ok() {
            self.leases.lock().retain(|key, _| still_declared(key));
        }
        self.routing_table.lock().insert(routing_table).clone()
    }

    fn invalidate_routing_table(&self) {
        self.routing_table.lock().take();
    }

    /// The instance that this caller already uses for a declaration.
    pub fn get_leased_instance(&self, declaration: &ResolvedServer) -> Option<Arc<Instance>> {
        self.leases
            .lock()
            .get(&declaration.lease_key)
            .map(|lease| lease.instance.clone())
            .filter(|instance| !instance.is_retired())
    }

    /// Leases an instance, which keeps it running until this caller disconnects.
    pub async fn lease_instance(&self, declaration: &Arc<ResolvedServer>) -> Result<Arc<Instance>> {
        if let Some(instance) = self.get_leased_instance(declaration) {
            return Ok(instance);
        }
        let lease = self.acquire_lease(declaration).await?;
        let instance = lease.instance.clone();
        self.leases.lock().insert(declaration.lease_key, lease);
        self.invalidate_routing_table();
        Ok(instance)
    }

    async fn acquire_lease(&self, declaration: &Arc<ResolvedServer>) -> Result<Lease> {
        let holder =
            LeaseHolder { caller_id: self.id, env: &self.env, notification_sink: &self.notification_sink };
        let pool = &self.gateway.dependencies.servers;
        match self.gateway.get_tool_provider().create_source(declaration, self) {
            Some(source) => Ok(pool.acquire_built_in_lease(holder, declaration, source)),
            None => pool.acquire_lease(holder, declaration).await,
        }
    }

    pub async fn connect(&self, declaration: &Arc<ResolvedServer>, era: Era) -> Result<Arc<Instance>> {
        let instance = self.lease_instance(declaration).await?;
        instance.ensure_ready(era).await.map(|_| instance)
    }

    pub fn release_servers(&self) {
        self.leases.lock().clear();
        self.invalidate_routing_table();
    }

    /// Returns the routing table after waiting up to `max_wait` for the servers that have no catalog.
    pub async fn wait_for_catalogs(self: &Arc<Self>, era: Era, max_wait: Duration) -> Arc<RoutingTable> {
        let routing_table = self.get_routing_table().await;
        let started = Instant::now();
        let unlisted = routing_table
            .list_usable_servers()
            .filter(|(binding, _)| binding.catalog.is_none())
            .map(|(_, declaration)| {
                let deadline = *self.list_wait_starts.lock().entry(declaration.list_key).or_insert(started)
                    + LIST_TIMEOUT;
                let caller = self.clone();
                let declaration = declaration.clone();
                let listing = tokio::spawn(async move {
                    // The lease is temporary, so that listing alone does not keep a shared server running.
                    if declaration.entry.options.shared() {
                        let lease = caller.acquire_lease(&declaration).await?;
                        lease.instance.ensure_ready(era).await.map(drop)
                    } else {
                        caller.connect(&declaration, era).await.map(drop)
                    }
                });
                tokio::time::timeout_at(deadline.min(started + max_wait), listing)
            });
        let unlisted: Vec<_> = unlisted.collect();
        futures_util::future::join_all(unlisted).await;
        self.get_routing_table().await
    }
}
