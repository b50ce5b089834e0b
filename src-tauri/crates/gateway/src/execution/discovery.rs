//! Finds and starts the servers that could provide a tool that no cached list contains.

use super::{CallTarget, add_server_context};
use crate::{Caller, RoutingTable, ServerBinding};
use postern_api::Result;
use postern_mcp::Era;
use postern_policy::server_of;

pub fn find_candidate_servers<'a>(
    routing_table: &'a RoutingTable,
    name: &'a CallTarget,
) -> Vec<&'a ServerBinding> {
    match name {
        CallTarget::Wire(name) => routing_table.find_candidate_servers(name).collect(),
        CallTarget::Id(id) => server_of(id)
            .strip_prefix("mcp.")
            .and_then(|server| routing_table.get_server(server).ok())
            .into_iter()
            .collect(),
    }
}

/// Skips the servers that the profile denies entirely.
pub async fn connect_candidate_servers(
    caller: &Caller,
    routing_table: &RoutingTable,
    name: &CallTarget,
    era: Era,
) -> Result<()> {
    for binding in find_candidate_servers(routing_table, name) {
        if routing_table.profile.as_ref().is_ok_and(|profile| !profile.denies_server(&binding.id())) {
            let connected = async { caller.connect(binding.get_declaration()?, era).await };
            connected.await.map_err(|error| add_server_context(&binding.name, error))?;
        }
    }
    Ok(())
}
