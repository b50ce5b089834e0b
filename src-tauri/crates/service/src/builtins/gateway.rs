//! Tools that report the gateway's status, servers and permissions to an agent.

use super::{Call, as_json};
use postern_api::{CallFilter, Outcome as Ending};
use postern_gateway::CallKind;
use postern_tools::{Group, Nothing, Outcome, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub fn group() -> Group<Call> {
    let tools = vec![
        Tool::reads(
            "status",
            "Postern's version, and this caller's profile, workspace, folders, hosts and sandbox.",
            status,
        ),
        Tool::reads(
            "servers",
            "The MCP servers that this caller can reach, each with its state and any problem.",
            servers,
        ),
        Tool::reads(
            "permissions",
            "Which tools run at once and which ask, and why recent calls were refused. With `tool`, what one call would get.",
            permissions,
        ),
    ];
    Group { name: "gateway", summary: "What this caller may do, and why", tools }
}

async fn status(Call { service, caller, reach, .. }: Call, _: Nothing) -> Outcome {
    let routing_table = caller.get_routing_table().await;
    let status = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "profile": caller.profile,
        "workspace": caller.workspace(),
        "trusted": reach.trusted,
        "folders": reach.grants.writable,
        "hosts": routing_table.launch_context.profile_hosts,
        "sandbox": reach.sandbox,
        "sandbox_problem": reach.sandboxes.check().err(),
    });
    as_json(service, &status)
}

async fn servers(Call { service, caller, .. }: Call, _: Nothing) -> Outcome {
    let routing_table = caller.get_routing_table().await;
    let reached = routing_table.bindings.values().filter(|binding| {
        routing_table.profile.as_ref().is_ok_and(|profile| !profile.denies_server(&binding.id()))
    });
    let describe = |binding: &postern_gateway::ServerBinding| {
        let (state, problem) = binding.get_state(&service.servers);
        let tools = routing_table
            .get_routes(CallKind::Tool)
            .values()
            .filter(|route| route.server() == binding.name && routing_table.is_visible(route))
            .count();
        json!({"name": binding.name, "state": state, "tools": tools, "problem": problem.map(|problem| problem.message)})
    };
    as_json(service, &reached.map(describe).collect::<Vec<_>>())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PermissionsInput {
    /// A tool's name, as it is listed.
    tool: Option<String>,
    arguments: Option<Map<String, Value>>,
}

async fn permissions(
    Call { service, caller, .. }: Call,
    PermissionsInput { tool, arguments }: PermissionsInput,
) -> Outcome {
    let routing_table = caller.get_routing_table().await;
    let mut shown =
        routing_table.get_routes(CallKind::Tool).iter().filter(|(_, route)| routing_table.is_visible(route));
    if let Some(tool) = tool {
        let (_, route) = shown
            .find(|(name, route)| **name == tool || *route.id == tool)
            .ok_or_else(|| format!("there is no tool `{tool}`"))?;
        let decision = postern_gateway::authorize(
            &caller,
            &routing_table,
            route,
            &postern_mcp::Json::of(&arguments.unwrap_or_default()),
        )
        .await;
        return as_json(service, &json!({"decision": decision.verdict, "reason": decision.to_string()}));
    }
    let mut tools = json!({"allow": [], "ask": [], "deny": []});
    for (name, policy) in shown.filter_map(|(name, route)| Some((name, routing_table.get_policy(route)?))) {
        let name =
            if policy.rule_count() > 0 { format!("{name} (depends on its arguments)") } else { name.clone() };
        tools[policy.get_default_decision().verdict.to_string()]
            .as_array_mut()
            .into_iter()
            .for_each(|names| names.push(name.clone().into()));
    }
    let filter = CallFilter {
        profile: Some(caller.profile.clone()),
        outcome: Some(Ending::Refused),
        ..CallFilter::default()
    };
    let refused = service.audit.list_summaries(filter, None, 200).await?;
    // A hidden tool must stay as unknown as one that does not exist.
    let own = refused.iter().filter(|call| {
        call.connection == caller.id
            && routing_table.find_route(&call.tool).is_some_and(|route| routing_table.is_visible(route))
    });
    let refused: Vec<Value> =
        own.take(10).map(|call| json!({"tool": call.tool, "reason": call.reason})).collect();
    as_json(service, &json!({"profile": caller.profile, "tools": tools, "recently_refused": refused}))
}
