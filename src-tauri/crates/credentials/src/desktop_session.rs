//! The environment variables that locate the user's desktop session: its keyring and its display. Many MCP clients
//! start servers without them, so the last values seen are stored.

use postern_process::Env;
use postern_store::JsonStore;
use std::path::Path;

const SESSION_VARIABLES: [&str; 5] =
    ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"];

pub struct DesktopSession {
    last_seen: JsonStore<Env>,
}

impl DesktopSession {
    pub fn open(run_directory: &Path) -> Self {
        let path = run_directory.join("desktop.json");
        let last_seen = JsonStore::open(path.clone()).unwrap_or_else(|error| {
            tracing::warn!(%error, "ignoring the stored desktop session");
            JsonStore::new(path, Env::new())
        });
        Self { last_seen }
    }

    /// Stores the session variables of `caller_env`, unless it belongs to an SSH session.
    pub async fn update(&self, caller_env: &Env) {
        let variables = select_session_variables(caller_env);
        let is_stored = variables.iter().all(|(name, value)| self.last_seen.get().get(name) == Some(value));
        if is_stored || caller_env.contains_key("SSH_CONNECTION") {
            return;
        }
        let merge_variables = |last_seen: &mut Env| {
            last_seen.extend(variables);
            Ok(())
        };
        if let Err(error) = self.last_seen.update(merge_variables).await {
            tracing::warn!(%error, "cannot store the desktop session");
        }
    }

    /// Returns the session variables of `caller_env`, with the stored values for those that it lacks. A stored D-Bus
    /// address is omitted if its socket no longer exists.
    pub fn get_variables(&self, caller_env: &Env) -> Env {
        let mut variables = Env::clone(&self.last_seen.get());
        variables.retain(|_, value| get_dbus_socket_path(value).is_none_or(Path::exists));
        variables.extend(select_session_variables(caller_env));
        variables
    }
}

fn select_session_variables(env: &Env) -> Env {
    SESSION_VARIABLES.iter().filter_map(|name| Some((name.to_string(), env.get(*name)?.clone()))).collect()
}

/// Returns the socket file of a D-Bus address such as `unix:path=/run/bus,guid=1`.
pub fn get_dbus_socket_path(dbus_address: &str) -> Option<&Path> {
    dbus_address.strip_prefix("unix:path=")?.split(',').next().map(Path::new)
}
