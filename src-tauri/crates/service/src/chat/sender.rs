//! On whose behalf a message is sent: its conversation's workspace, its agent and its profile.

use super::conversations;
use crate::tasks;
use postern_api::{Error, Result};
use postern_config::{AgentEntry, did_you_mean};
use postern_gateway::{Caller, CallerRestrictions, RoutingTable};
use std::sync::Arc;

/// A caller with the environment of `from`. What needs no agent can go on without one.
pub async fn sender(
    service: crate::Shared,
    from: &Caller,
    conversation: Option<u64>,
    agent: Option<String>,
    profile: Option<String>,
) -> Result<(Arc<Caller>, Result<Arc<AgentEntry>>)> {
    let mut context = from.context();
    let (mut usual_agent, mut usual_profile) = (None, None);
    if let Some(id) = conversation {
        let read = move |database: &rusqlite::Connection| {
            Ok((conversations::find(database, id)?, tasks::store::find(database, id)?))
        };
        let (conversation, task) = service.chat.with(read).await?;
        let conversation = conversation.ok_or_else(|| conversations::missing(id))?;
        context.folder = context.folder.filter(|_| conversation.workspace.is_some());
        context.scope.workspace = conversation.workspace;
        (usual_agent, usual_profile) = task.map_or((conversation.agent, conversation.profile), |task| {
            (task.draft.agent, task.draft.profile)
        });
    }
    let routing_table = Caller::new(service.gateway, context.clone(), CallerRestrictions::default())?
        .get_routing_table()
        .await;
    let chosen = choose_agent(&routing_table, agent.as_deref().or(usual_agent.as_deref()));
    let keeps_agent = agent.is_none() || agent == usual_agent;
    let agents_own = chosen.as_ref().ok().map(|agent| agent.spec.profile().to_owned());
    context.scope.profile = profile.or(usual_profile.filter(|_| keeps_agent)).or(agents_own);
    let restrictions =
        CallerRestrictions { agent: chosen.as_ref().ok().cloned(), ..CallerRestrictions::default() };
    Ok((Caller::new(service.gateway, context, restrictions)?, chosen))
}

fn choose_agent(routing_table: &RoutingTable, named: Option<&str>) -> Result<Arc<AgentEntry>> {
    routing_table.config.fault().map_or(Ok(()), Err)?;
    let agents = routing_table.config.agents();
    let names = || agents.keys().copied();
    let only = names().next().filter(|_| agents.len() == 1);
    let Some(name) = named.or(names().find(|name| *name == "default")).or(only) else {
        return Err(match agents.len() {
            0 => Error::not_found(
                "there is no agent yet; add one in Settings, or as [agent.NAME] in the config",
            ),
            _ => {
                Error::invalid(format!("name one of the agents: {}", names().collect::<Vec<_>>().join(", ")))
            }
        }
        .in_field("agent"));
    };
    let awaits_trust = routing_table
        .workspace_config
        .as_ref()
        .is_some_and(|workspace_config| workspace_config.current.agents.contains_key(name));
    match (agents.get(name), &routing_table.launch_context.workspace) {
        (Some((_, entry)), _) => Ok(entry.as_ref()?.clone()),
        (None, Some(root)) if awaits_trust => {
            let error = postern_workspace::create_untrusted_error(root);
            Err(Error { message: format!("agent `{name}`: {}", error.message), ..error })
        }
        (None, _) => {
            let hint = did_you_mean(name, names());
            Err(Error::not_found(format!("there is no agent `{name}`{hint}")).in_field("agent"))
        }
    }
}
