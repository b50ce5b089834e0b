//! Evaluates a call against the caller's profile. The gateway, `policy check` and replay all use this module.

use super::restrictions::apply_builtin_restrictions;
use crate::{Caller, CallerPathResolver, Route, RoutingTable};
use postern_mcp::Json;
use postern_policy::{Arguments, Decision, Profile, ToolPolicy};
use std::path::Path;
use std::sync::Arc;

/// Larger arguments take over a millisecond to scan.
const MAX_INLINE_ARGUMENT_BYTES: usize = 64 << 10;

/// Evaluates a call to `route`, on another thread if that could delay other callers.
pub async fn authorize(
    caller: &Arc<Caller>,
    routing_table: &Arc<RoutingTable>,
    route: &Route,
    arguments: &Json,
) -> Decision {
    let (None, Ok(profile), Some(policy)) =
        (&routing_table.guard, &routing_table.profile, routing_table.get_policy(route))
    else {
        let guard =
            routing_table.guard.clone().unwrap_or_else(|| Decision::guard("the profile cannot be used"));
        let names_sensitive_path = Box::pin(names_sensitive_path(caller, arguments)).await;
        return Decision { names_sensitive_path, ..guard };
    };
    if arguments.text().len() <= MAX_INLINE_ARGUMENT_BYTES {
        match Arguments::parse(arguments.text()) {
            Ok(parsed) if policy.has_bounded_cost(&parsed) => {
                return evaluate_parsed_call(caller, caller.workspace(), profile, policy, &parsed);
            }
            Ok(_) => {}
            Err(message) => return Decision::guard(message),
        }
    }
    let caller = caller.clone();
    let routing_table = routing_table.clone();
    let tool_id = route.id.clone();
    let arguments = arguments.clone();
    evaluate_off_thread(move || {
        match (
            &routing_table.profile,
            routing_table.find_route(&tool_id).and_then(|route| routing_table.get_policy(route)),
        ) {
            (Ok(profile), Some(policy)) => {
                evaluate_call(&caller, caller.workspace(), profile, policy, arguments.text())
            }
            _ => Decision::guard("the profile cannot be used"),
        }
    })
    .await
}

/// Evaluates a call under a profile that is not the caller's current one, on another thread.
pub async fn evaluate_with_profile(
    caller: &Arc<Caller>,
    profile: Profile,
    policy: ToolPolicy,
    arguments: Json,
) -> Decision {
    let caller = caller.clone();
    evaluate_off_thread(move || {
        evaluate_call(&caller, caller.workspace(), &profile, &policy, arguments.text())
    })
    .await
}

/// Blocks for a time that grows with `arguments` and the rules, so it must not run on the event loop.
pub fn evaluate_call(
    caller: &Caller,
    workspace: Option<&Path>,
    profile: &Profile,
    policy: &ToolPolicy,
    arguments: &str,
) -> Decision {
    match Arguments::parse(arguments) {
        Ok(parsed) => evaluate_parsed_call(caller, workspace, profile, policy, &parsed),
        Err(message) => Decision::guard(message),
    }
}

/// For a call that is refused without a policy, whose payloads must still stay out of the audit.
pub async fn names_sensitive_path(caller: &Arc<Caller>, arguments: &Json) -> bool {
    let caller = caller.clone();
    let arguments = arguments.clone();
    let check = move || {
        let resolver = CallerPathResolver::new(&caller, caller.workspace(), None, "");
        Arguments::parse(arguments.text())
            .is_ok_and(|parsed| !parsed.find_sensitive_paths(&resolver).is_empty())
    };
    tokio::task::spawn_blocking(check).await.unwrap_or(true)
}

async fn evaluate_off_thread(evaluate: impl FnOnce() -> Decision + Send + 'static) -> Decision {
    let result = tokio::task::spawn_blocking(evaluate).await;
    result.unwrap_or_else(|error| Decision::guard(format!("the call could not be evaluated: {error}")))
}

fn evaluate_parsed_call(
    caller: &Caller,
    workspace: Option<&Path>,
    profile: &Profile,
    policy: &ToolPolicy,
    arguments: &Arguments,
) -> Decision {
    let resolver = CallerPathResolver::new(caller, workspace, Some(profile), &policy.tool);
    let decision = policy.decide(arguments, &resolver);
    if policy.is_built_in() {
        apply_builtin_restrictions(caller.gateway, profile, &policy.tool, arguments, &resolver, decision)
    } else {
        decision
    }
}
