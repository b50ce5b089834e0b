//! Equivalent callers share one routing table, with its compiled rules and serialized lists.

use crate::{Caller, RoutingTable};
use parking_lot::Mutex;
use std::path::PathBuf;
use std::sync::Arc;

const MAX_CACHED_TABLES: usize = 8;

/// The newest first.
#[derive(Default)]
pub struct RoutingTableCache(Mutex<Vec<(CacheKey, Arc<RoutingTable>)>>);

/// The inputs of a routing table, except for environment variables and leased instances.
#[derive(PartialEq)]
struct CacheKey {
    profile: String,
    workspace: Option<PathBuf>,
    trusts_workspace: bool,
    is_window: bool,
    only: Option<String>,
    discovery: bool,
}

impl RoutingTableCache {
    pub(crate) fn get_or_build(&self, caller: &Caller) -> Arc<RoutingTable> {
        if caller.restrictions.agent.is_some() {
            return Arc::new(RoutingTable::build(caller));
        }
        let key = CacheKey {
            profile: caller.profile.clone(),
            workspace: caller.workspace().map(Into::into),
            trusts_workspace: caller.trusts_workspace(),
            is_window: caller.is_window,
            only: caller.restrictions.only.clone(),
            discovery: caller.restrictions.discovery,
        };
        let mut cached = self.0.lock();
        cached.retain(|(_, routing_table)| routing_table.generation == caller.generation());
        let found = cached
            .iter()
            .position(|(other, routing_table)| *other == key && is_valid_for(routing_table, caller));
        let routing_table =
            found.map_or_else(|| Arc::new(RoutingTable::build(caller)), |at| cached.remove(at).1);
        cached.insert(0, (key, routing_table.clone()));
        cached.truncate(MAX_CACHED_TABLES);
        routing_table
    }
}

fn is_same_allocation<T>(a: Option<&Arc<T>>, b: Option<&Arc<T>>) -> bool {
    a.map(Arc::as_ptr) == b.map(Arc::as_ptr)
}

/// Checks what can differ between callers, or change on the disk, within one generation.
fn is_valid_for(routing_table: &RoutingTable, caller: &Caller) -> bool {
    let trusted = caller.get_workspace_config().and_then(|workspace_config| workspace_config.trusted);
    let has_same_scope = |(name, (_, entry)): (&str, (_, &Result<Arc<postern_config::ServerEntry>, _>))| {
        let bound = entry.as_ref().ok().filter(|entry| entry.options.workspaces.is_some());
        bound.is_none_or(|entry| {
            routing_table.launch_context.includes_entry(entry, &|name| caller.variable(name))
                == routing_table.bindings.contains_key(name)
        })
    };
    is_same_allocation(trusted.as_ref(), routing_table.config.workspace.as_ref())
        && routing_table.variables.iter().all(|(name, value)| caller.variable(name) == *value)
        && routing_table.config.servers().into_iter().all(has_same_scope)
        && routing_table.bindings.values().all(|binding| {
            is_same_allocation(
                binding
                    .declaration
                    .as_ref()
                    .ok()
                    .and_then(|declaration| caller.find_catalog(declaration))
                    .as_ref(),
                binding.catalog.as_ref(),
            )
        })
}
