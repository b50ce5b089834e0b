//! A server entry as it applies to one caller. Variables are resolved; secrets are not decrypted yet.

use super::{LaunchContext, Lookup};
use crate::ServerPool;
use postern_api::{Error, ErrorCode, Fix, Result, ServerState};
use postern_config::variables::{self, Unresolved, Variables};
use postern_config::{Inherit, Problem, ServerEntry, Target, parse_url};
use postern_credentials::oauth::{Account, get_account_name};
use postern_store::Fingerprint;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Replaces a secret's value, followed by its version, so that the keys below change when the secret does.
const SECRET_PLACEHOLDER_PREFIX: &str = "postern-secret-";

pub struct ResolvedServer {
    pub entry: Arc<ServerEntry>,
    pub launch_context: Arc<LaunchContext>,
    /// True for a group of Postern's own tools.
    pub is_built_in: bool,
    /// The version of each secret that the entry uses, by name.
    pub secrets: BTreeMap<String, String>,
    /// Present if Postern connects to the server over HTTP itself, without a connector.
    pub account: Option<Arc<Account>>,
    /// Equal for declarations whose servers have the same catalog.
    pub list_key: Fingerprint,
    /// Equal for declarations that can share a process if their inherited environments are equal too.
    pub sharing_key: Fingerprint,
    /// Changes when a caller must acquire a new lease.
    pub lease_key: Fingerprint,
}

/// Why a server cannot be used.
#[derive(Clone)]
pub struct UnavailableReason {
    pub state: ServerState,
    pub error: Error,
    /// The location in the config, if that is the cause.
    pub problem: Option<Problem>,
}

impl UnavailableReason {
    pub fn new(state: ServerState, error: Error) -> Self {
        Self { state, error, problem: None }
    }

    pub fn invalid(problem: Problem) -> Self {
        Self { state: ServerState::Invalid, error: (&problem).into(), problem: Some(problem) }
    }
}

impl ResolvedServer {
    pub fn new(
        pool: &ServerPool,
        entry: &Arc<ServerEntry>,
        launch_context: &Arc<LaunchContext>,
        get_variable: Lookup,
    ) -> Result<Self, UnavailableReason> {
        let unavailable = |state| move |error| UnavailableReason::new(state, error);
        if !entry.options.enabled() {
            let error = Error::new(
                ErrorCode::Server,
                format!("it is disabled; run `postern mcp enable {}`", entry.name),
            );
            return Err(unavailable(ServerState::Disabled)(
                error.with_fix(Fix::EnableServer { server: entry.name.clone() }),
            ));
        }
        let versions = pool.dependencies.secrets.get_versions();
        let used_secrets = RefCell::new(BTreeMap::new());
        let get_placeholder = |name: &str| {
            let version = versions.get(name)?;
            used_secrets.borrow_mut().insert(name.to_owned(), version.clone());
            Some(format!("{SECRET_PLACEHOLDER_PREFIX}{}", hex::encode(version)))
        };
        let target = resolve(entry, launch_context, get_variable, &get_placeholder)?;
        check_workspace_trust(entry, launch_context).map_err(unavailable(ServerState::Untrusted))?;
        if let Target::Remote { url, .. } = &target
            && !url.split('/').take(3).any(|part| {
                part.rsplit('@').next().is_some_and(|host| host.contains(SECRET_PLACEHOLDER_PREFIX))
            })
        {
            let url = parse_url(url)
                .map_err(|reason| UnavailableReason::invalid(entry.place.problem("url", reason)))?;
            launch_context
                .check_remote(&url, &entry.target, &target)
                .map_err(unavailable(ServerState::Blocked))?;
        }

        let list_key = Fingerprint::of(&(
            &entry.name,
            &target,
            &launch_context.connector,
            launch_context.get_base_directory(entry),
        ));
        let working_directory =
            launch_context.get_trusted_root().filter(|_| matches!(target, Target::Local { cwd: None, .. }));
        let sharing_key = Fingerprint::of(&(
            list_key.to_hex(),
            (&entry.place.file, &entry.agent),
            entry.options.of_running(),
            working_directory,
            launch_context.get_root_uris(entry),
            entry.options.sandbox().map(|_| (&launch_context.workspace, &launch_context.profile_hosts)),
        ));
        let lease_key = Fingerprint::of(&(
            sharing_key.to_hex(),
            entry.target.is_remote().then_some(&launch_context.grants),
        ));
        Ok(Self {
            entry: entry.clone(),
            launch_context: launch_context.clone(),
            is_built_in: false,
            secrets: used_secrets.into_inner(),
            account: match &target {
                Target::Remote { url, .. } if launch_context.connector.is_none() => {
                    Some(pool.dependencies.oauth.get_account(&get_account_name(entry, url)))
                }
                _ => None,
            },
            list_key,
            sharing_key,
            lease_key,
        })
    }

    pub fn for_built_in_group(entry: Arc<ServerEntry>, launch_context: &Arc<LaunchContext>) -> Self {
        let key = Fingerprint::of(&entry.name);
        Self {
            entry,
            launch_context: launch_context.clone(),
            is_built_in: true,
            secrets: BTreeMap::new(),
            account: None,
            list_key: key,
            sharing_key: key,
            lease_key: key,
        }
    }

    pub fn resolve(&self, get_variable: Lookup, secret: Lookup) -> Result<Target> {
        resolve(&self.entry, &self.launch_context, get_variable, secret)
            .map_err(|unavailable| unavailable.error)
    }
}

fn check_workspace_trust(entry: &ServerEntry, launch_context: &LaunchContext) -> Result<()> {
    match &launch_context.workspace {
        Some(root)
            if !launch_context.trusted && entry.target.runs_workspace_code(&launch_context.profile_env) =>
        {
            Err(postern_workspace::create_untrusted_error(root))
        }
        _ => Ok(()),
    }
}

/// Resolves the variables in `entry`. A local server's `env` also gets the profile's variables and those in `inherit_env`.
fn resolve(
    entry: &ServerEntry,
    launch_context: &LaunchContext,
    get_variable: Lookup,
    secret: Lookup,
) -> Result<Target, UnavailableReason> {
    let entry_env = match &entry.target {
        Target::Local { env, .. } => Some(env),
        Target::Remote { .. } => None,
    };
    let variables = Variables::new(
        entry_env.into_iter().chain([&launch_context.profile_env]).collect(),
        get_variable,
        secret,
        launch_context.workspace.as_deref(),
    );
    let convert_error = |key: &str, reason: Unresolved| {
        let mut unavailable = UnavailableReason::invalid(entry.place.problem(key, &reason));
        if let Unresolved::Secret(name) = reason {
            unavailable.error.fix = Some(Fix::SetSecret { name });
        }
        unavailable
    };

    let mut target = entry.target.clone();
    for (key, value) in target.values_mut() {
        *value = match key.strip_prefix("env.") {
            Some(name) => variables.value(name),
            None => variables.expand(value),
        }
        .map_err(|reason| convert_error(&key, reason))?;
    }
    if let Target::Local { env, .. } = &mut target {
        for name in launch_context.profile_env.keys() {
            env.insert(
                name.clone(),
                variables.value(name).map_err(|reason| convert_error(&format!("env.{name}"), reason))?,
            );
        }
        if let Some(Inherit::Named(names)) = &entry.options.inherit_env {
            let inherited = names
                .iter()
                .filter(|name| variables::is_name(name))
                .filter_map(|name| Some((name, get_variable(name)?)));
            for (name, value) in inherited {
                env.entry(name.clone()).or_insert(value);
            }
        }
    }
    Ok(target)
}
