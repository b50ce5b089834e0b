//! The directories, hosts and environment that a caller's built-in tools may use.

use crate::{Caller, CallerPathResolver, RoutingTable};
use postern_api::{Error, ErrorCode, Result};
use postern_config::variables::Variables;
use postern_policy::PathFilter;
use postern_policy::groups::Sandbox;
use postern_process::environment;
use postern_store::path_to_string;
use postern_supervisor::{create_blocked_host_reporter, create_sandbox_grants};
use postern_tools::publish::{self, Preview};
use postern_tools::{PathFilterFactory, Reach};
use std::sync::Arc;

pub async fn get_tool_access(caller: &Caller) -> Result<Arc<Reach>> {
    let (gateway, routing_table) = (caller.gateway, caller.get_routing_table().await);
    let build = async || {
        let (spec, launch_context) = (&routing_table.profile.as_ref()?.spec, &routing_table.launch_context);
        let user_env = environment::combined(
            &gateway.dependencies.login_shell.load_environment().await.env,
            &caller.env,
        );
        let uses_secrets = spec.env.values().any(|value| value.contains("${secret:"));
        let secrets = if uses_secrets {
            gateway.dependencies.secrets.decrypt_all(&caller.env).await?
        } else {
            Default::default()
        };
        let sandbox = spec.sandbox.unwrap_or(Sandbox::Standard);
        let (get_variable, secret) = (
            |name: &str| user_env.get(name).cloned(),
            |name: &str| secrets.get(name).map(|value| value.to_string()),
        );
        let variables = Variables::new(vec![&spec.env], &get_variable, &secret, caller.workspace());
        let mut env = environment::base(&user_env);
        for name in spec.env.keys() {
            env.insert(
                name.clone(),
                variables.value(name).map_err(|reason| {
                    Error::new(ErrorCode::Config, format!("the profile's `{name}`: {reason}"))
                })?,
            );
        }
        let temp = caller.get_temp_directory()?;
        env.insert("TMPDIR".into(), path_to_string(&temp));
        let client = caller.client_name();
        let blocked = create_blocked_host_reporter(
            gateway.dependencies.audit.clone(),
            &client,
            launch_context,
            "shell".into(),
        );
        let mut grants = create_sandbox_grants(
            &gateway.dependencies.home,
            launch_context,
            &user_env,
            sandbox,
            spec.folders.as_deref().unwrap_or_default(),
            &[],
            temp,
            blocked,
        )?;
        grants.lent.extend(
            postern_tools::user_skills(&grants.places.home, gateway.dependencies.home.path())
                .filter_map(|repository| dunce::canonicalize(repository).ok())
                .filter(|_| !grants.strict),
        );
        let web_blocked = create_blocked_host_reporter(
            gateway.dependencies.audit.clone(),
            &client,
            launch_context,
            "web".into(),
        );
        let (sandboxes, spawner, postern_home) = (
            gateway.dependencies.sandboxes.clone(),
            gateway.dependencies.spawner.clone(),
            gateway.dependencies.home.path().to_owned(),
        );
        Ok(Arc::new(Reach {
            create_path_filter: build_path_filter_factory(caller, &routing_table),
            grants,
            web_blocked,
            trusted: launch_context.trusted,
            sandbox,
            env,
            user_env,
            postern_home,
            sandboxes,
            spawner,
            cache: Default::default(),
        }))
    };
    let mut known = caller.reach.lock().await;
    match known.as_ref().filter(|(from, _)| from.as_ptr() == Arc::as_ptr(&routing_table)) {
        Some((_, reach)) => Ok(reach.clone()),
        None => build().await.inspect(|reach| *known = Some((Arc::downgrade(&routing_table), reach.clone()))),
    }
}

fn build_path_filter_factory(caller: &Caller, routing_table: &Arc<RoutingTable>) -> PathFilterFactory {
    // The caller owns the result, so a strong reference would be a cycle.
    let caller = caller.me.clone();
    let routing_table = routing_table.clone();
    Box::new(move |tool_id, requested_path| {
        let (Some(caller), Ok(profile)) = (caller.upgrade(), &routing_table.profile) else {
            return PathFilter::exclude_all();
        };
        let resolver = CallerPathResolver::new(&caller, caller.workspace(), Some(profile), tool_id);
        PathFilter::new(profile, tool_id, requested_path, &resolver)
    })
}

/// Describes what a push or a pull request would publish. Returns `None` for other tools.
pub async fn preview_publication(
    caller: &Caller,
    id: &str,
    arguments: &str,
) -> Result<Option<Preview>, String> {
    if !publish::has_preview(id) {
        return Ok(None);
    }
    publish::preview(&*get_tool_access(caller).await?, id, arguments).await
}
