//! Where an agent is, and what it can do there.

use super::{Call, as_json};
use postern_tools::{Group, Nothing, Outcome, Tool};
use serde_json::json;

pub fn group() -> Group<Call> {
    let tools = vec![Tool::reads(
        "get_info",
        "The workspace's root and git remote, and which groups of tools you have.",
        get_info,
    )];
    Group { name: "workspace", summary: "Learn its workspace's root and remote", tools }
}

async fn get_info(Call { service, caller, reach, .. }: Call, _: Nothing) -> Outcome {
    let routing_table = caller.get_routing_table().await;
    let capabilities = json!({
        "tool_groups": routing_table.builtins.iter().map(|binding| &binding.name).collect::<Vec<_>>(),
        "servers": routing_table.list_usable_servers().map(|(binding, _)| &binding.name).collect::<Vec<_>>(),
        "sandbox": reach.sandboxes.check().is_ok().then_some(reach.sandbox),
    });
    let info = json!({
        "root": caller.workspace(),
        "trusted": reach.trusted,
        "git_remote": postern_tools::git_remote(&reach).await,
        "capabilities": capabilities,
    });
    as_json(service, &info)
}
