//! Diagnoses a server that fails to start because it does not inherit an environment variable.

use super::{LaunchPlan, ResolvedServer};
use crate::source::{Program, Source};
use crate::{ServerLog, ServerPool};
use postern_api::Error;
use postern_mcp::Era;
use postern_mcp::upstream::Host;
use postern_process::Env;
use std::sync::Arc;
use std::time::Duration;

const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
/// A dummy value for one of these would itself stop the server from starting.
const RUNTIME_PREFIXES: [&str; 16] = [
    "_",
    "LD_",
    "DYLD_",
    "NODE_",
    "NPM_",
    "NVM_",
    "PYTHON",
    "PYENV",
    "PIP_",
    "UV_",
    "XDG_",
    "DBUS_",
    "JAVA_",
    "BASH_",
    "COREPACK_",
    "POSTERN_",
];

/// Returns the variable's name. Probes pass dummy values, so the server never receives the user's real ones.
pub async fn find_missing_variable(
    pool: &ServerPool,
    caller_env: &Env,
    declaration: &ResolvedServer,
    failure: &Error,
) -> Option<String> {
    let plan = LaunchPlan::new(pool, caller_env, declaration).await.ok()?;
    let program = plan.create_program(pool, declaration).ok()??;
    program.launch.program().ok()?;
    let omitted_names: Vec<&String> =
        plan.user_env.keys().filter(|name| !program.launch.env.contains_key(*name)).collect();

    let error_text = failure.to_string();
    let mut words =
        error_text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| word.len() > 2);
    if let Some(named) = words.find(|word| omitted_names.iter().any(|name| name == word)) {
        return Some(named.to_owned());
    }

    let is_runtime =
        |name: &str| RUNTIME_PREFIXES.iter().any(|prefix| name.to_ascii_uppercase().starts_with(prefix));
    let candidates: Vec<&String> = omitted_names.into_iter().filter(|name| !is_runtime(name)).collect();
    let log = pool.create_log(&declaration.entry.name);
    if candidates.is_empty() || !try_start(&log, &program, &candidates).await {
        return None;
    }
    // Binary search for the shortest prefix of `candidates` with which the server starts. Its last name is required.
    let mut failing_count = 0;
    let mut passing_count = candidates.len();
    while passing_count - failing_count > 1 {
        let middle = failing_count.midpoint(passing_count);
        if try_start(&log, &program, &candidates[..middle]).await {
            passing_count = middle;
        } else {
            failing_count = middle;
        }
    }
    let was_transient_failure = failing_count == 0 && try_start(&log, &program, &[]).await;
    (!was_transient_failure).then(|| candidates[passing_count - 1].clone())
}

async fn try_start(log: &Arc<ServerLog>, program: &Program, names: &[&String]) -> bool {
    let mut probe = program.clone();
    probe.launch.env.extend(names.iter().map(|name| (name.to_string(), "postern-trial".to_owned())));
    let connected = probe.connect(Era::Legacy, Host { roots: None, notices: Arc::new(drop) }, log.clone());
    let Ok(Ok(connection)) = tokio::time::timeout(PROBE_TIMEOUT, connected).await else { return false };
    connection.close(postern_mcp::Failure::lost("the trial is over")).await;
    true
}
