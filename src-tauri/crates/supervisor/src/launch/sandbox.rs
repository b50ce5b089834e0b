//! The sandbox grants of a server or of the built-in shell, and the audit records of blocked connections.

use super::LaunchContext;
use parking_lot::Mutex;
use postern_api::{Error, Home, Outcome, Result};
use postern_audit::{Audit, CallMetadata, CallOrigin, CallRecorder};
use postern_credentials::get_dbus_socket_path;
use postern_mcp::Json;
use postern_policy::groups::Sandbox;
use postern_policy::{Decision, Hosts};
use postern_process::Env;
use postern_process::sandbox::places::Places;
use postern_process::sandbox::{Grants, Network};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The suffix of the tool ID under which a blocked host is recorded.
pub const BLOCKED_HOST_SUFFIX: &str = "network:connect";
const MAX_REPORTED_HOSTS: usize = 100;

/// Grants write access to the workspace and `folders`, and network access to the profile's hosts and `hosts`.
#[expect(clippy::too_many_arguments, reason = "each is one grant")]
pub fn create_sandbox_grants(
    postern_home: &Home,
    launch_context: &LaunchContext,
    user_env: &Env,
    sandbox: Sandbox,
    folders: &[String],
    hosts: &[String],
    temp: PathBuf,
    blocked: Arc<dyn Fn(String) + Send + Sync>,
) -> Result<Grants> {
    let home = user_env
        .get("HOME")
        .map(PathBuf::from)
        .or_else(std::env::home_dir)
        .and_then(|home| dunce::canonicalize(home).ok());
    let sockets = postern_home
        .socket_path()?
        .parent()
        .filter(|folder| cfg!(unix) && !folder.starts_with(postern_home.path()))
        .map(PathBuf::from);
    let bus = user_env.get("DBUS_SESSION_BUS_ADDRESS").and_then(|address| get_dbus_socket_path(address));
    let session = ["XDG_RUNTIME_DIR", "SSH_AUTH_SOCK"]
        .iter()
        .filter_map(|name| user_env.get(*name).map(Path::new))
        .chain(bus)
        .map(PathBuf::from);
    let contains_home_or_workspace =
        |path: &PathBuf| home.iter().chain(&launch_context.workspace).any(|folder| folder.starts_with(path));
    let places = Places {
        session: session.filter(|path| path.is_absolute() && !contains_home_or_workspace(path)).collect(),
        home: home.ok_or_else(|| Error::failed("there is no home folder"))?,
        own: sockets.into_iter().chain([postern_home.path().to_owned()]).collect(),
    };
    let hosts = Hosts::parse(launch_context.profile_hosts.iter().chain(hosts)).map_err(Error::failed)?;
    Ok(Grants {
        strict: sandbox == Sandbox::Strict,
        workspace: launch_context.workspace.clone(),
        repository: launch_context.workspace.clone(),
        writable: launch_context
            .workspace
            .iter()
            .cloned()
            .chain(launch_context.resolve_directories(folders, user_env))
            .collect(),
        readable: Vec::new(),
        lent: Vec::new(),
        temp,
        places: Arc::new(places),
        network: Network { hosts: Arc::new(hosts), blocked },
    })
}

/// Returns a callback that records each blocked host in the audit log once, as a refused call of `owner`, which is
/// the ID of a server or of a built-in tool group.
pub fn create_blocked_host_reporter(
    audit: Arc<Audit>,
    client: &str,
    launch_context: &LaunchContext,
    owner: String,
) -> Arc<dyn Fn(String) + Send + Sync> {
    let client: Arc<str> = client.into();
    let profile = launch_context.profile.clone();
    let workspace = launch_context.workspace.clone();
    let reported_hosts = Mutex::new(HashSet::new());
    Arc::new(move |host| {
        let mut reported_hosts = reported_hosts.lock();
        if reported_hosts.len() >= MAX_REPORTED_HOSTS || !reported_hosts.insert(host.clone()) {
            return;
        }
        let origin = CallOrigin {
            connection_id: audit.allocate_connection_id(),
            run_id: None,
            profile: &profile,
            workspace: workspace.as_deref(),
        };
        let metadata = CallMetadata {
            client: client.clone(),
            turn: None,
            tool: format!("{owner}.{BLOCKED_HOST_SUFFIX}").into(),
            read_only: false,
            arguments: Json::of(&serde_json::json!({"host": host})),
            records_payloads: true,
            decision: Decision::guard(format!("the host {host} is not granted")),
        };
        CallRecorder::new(&audit, origin, metadata).finish(Outcome::Refused, None);
    })
}
