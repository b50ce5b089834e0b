use super::Command;
use postern_api::*;
use postern_config::edit;
use postern_gateway::search::{self, SearchScope};
use std::time::Duration;

/// In tokens. The two tools that take a server's place cost about 250.
const LARGE: usize = 2500;
const UNTIL_READY: Duration = Duration::from_secs(24 * 3600);

impl SearchCommands for Command {
    async fn search_tools(&self, SearchTools { words, limit, all, wait }: SearchTools) -> Result<ToolSearch> {
        let among = if all || self.caller.get_routing_table().await.deferred.is_empty() {
            SearchScope::All
        } else {
            SearchScope::Deferred
        };
        let timeout = if wait { UNTIL_READY } else { Duration::ZERO };
        let mut progress = self.service.gateway.search.semantic.progress.subscribe();
        let tell = async {
            while progress.changed().await.is_ok() {
                let Some((stage, done, total)) = *progress.borrow_and_update() else { continue };
                self.emit(Event::Preparing { stage, done, total }).await;
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            std::future::pending().await
        };
        let found = tokio::select! {
            found = search::find(&self.caller, among, words, limit as usize, timeout) => found?,
            never = tell => never,
        };
        let describe = |(_, route): (_, &postern_gateway::Route)| {
            let tool = route.tool.as_ref()?.get_effective_tool();
            Some(FoundTool {
                id: route.id.to_string(),
                server: (!route.declaration.is_built_in).then(|| route.server().to_owned()),
                name: tool.name.clone(),
                description: self
                    .service
                    .redactor
                    .redact(&tool.definition.object()?.string("description").unwrap_or_default()),
                access: found.get_routing_table().get_policy(route)?.get_default_decision().verdict,
            })
        };
        Ok(ToolSearch {
            tools: found.tools().filter_map(describe).collect(),
            note: found.note.clone(),
            duration_us: found.duration.as_micros() as u64,
        })
    }

    async fn read_search(&self, _: ReadSearch) -> Result<SearchStatus> {
        let settings = self.service.config_files.get_settings();
        let problem = self
            .service
            .gateway
            .search
            .semantic
            .problem(&settings.search_model)
            .filter(|_| settings.semantic);
        Ok(SearchStatus { semantic: settings.semantic, model: settings.search_model.clone(), problem })
    }

    async fn set_semantic(&self, SetSemantic { semantic }: SetSemantic) -> Result<()> {
        self.service.gateway.search.semantic.reset_backoff();
        let change = move |document: &mut edit::Document| {
            edit::set_setting(document, "search", "semantic", &semantic.into())
        };
        self.service.config_editor.edit(None, change).await.map(drop)
    }

    async fn advise_deferring(&self, _: AdviseDeferring) -> Result<DeferralAdvice> {
        let (routing_table, mut servers) =
            (self.caller.get_routing_table().await, self.list_servers(ListServers { check: false }).await?);
        servers.retain(|server| server.enabled && !server.deferred && server.context_tokens >= Some(LARGE));
        servers.sort_by_key(|server| std::cmp::Reverse(server.context_tokens));
        let clients = if servers.is_empty() { Vec::new() } else { self.list_clients(ListClients {}).await? };
        let would_search_twice = |client: &ClientSummary| {
            let profile = routing_table.config.profile(client.profile.as_deref().unwrap_or("default"));
            (client.connected || client.running)
                && postern_clients::CLIENTS
                    .iter()
                    .any(|known| known.id == client.name && known.searches_tools)
                && profile.is_ok_and(|profile| profile.spec.deferred != Some(false))
        };
        Ok(DeferralAdvice {
            servers: servers.into_iter().map(|server| server.name).collect(),
            self_searching: clients
                .into_iter()
                .filter(would_search_twice)
                .map(|client| client.title)
                .collect(),
        })
    }

    async fn defer_servers(&self, DeferServers { names, deferred }: DeferServers) -> Result<()> {
        for name in names {
            let value = serde_json::json!(deferred.then_some(true));
            self.edit_server(&name.clone(), move |document| {
                edit::SERVERS.set(document, &name, "deferred", &value)
            })
            .await?;
        }
        Ok(())
    }
}
