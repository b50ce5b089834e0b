use super::Command;
use postern_api::*;
use postern_config::sensitive::redacted_line;
use postern_gateway::{CallKind, RoutingTable, ServerBinding, add_server_context};
use postern_mcp::Era;
use postern_mcp::catalog::{ListKind, Listed};
use serde_json::Value;

/// JSON schemas come to about this many bytes a token, with the common tokenizers.
const BYTES_PER_TOKEN: usize = 4;

impl ServerCommands for Command {
    async fn list_servers(&self, input: ListServers) -> Result<Vec<ServerSummary>> {
        if input.check {
            let routing_table = self.caller.get_routing_table().await;
            // Each failure shows as its server's state.
            futures_util::future::join_all(
                routing_table.bindings.values().map(|binding| self.connect(binding)).collect::<Vec<_>>(),
            )
            .await;
        }
        let routing_table = self.caller.get_routing_table().await;
        if routing_table
            .list_usable_servers()
            .any(|(_, declaration)| declaration.account.as_ref().is_some_and(|account| account.is_stored()))
        {
            // Opening the store tells which sign-ins have expired.
            self.service.secrets.initialize_redactor(&self.caller.env).await;
        }
        match routing_table.config.fault() {
            Some(fault) if routing_table.bindings.is_empty() => Err(fault.into()),
            _ => Ok(routing_table
                .bindings
                .values()
                .chain(&routing_table.untrusted)
                .map(|binding| self.summary(&routing_table, binding))
                .collect()),
        }
    }

    async fn describe_server(&self, input: DescribeServer) -> Result<ServerDetails> {
        let owner = self.with_server(&input.name).await?;
        if input.connect {
            owner
                .connect(owner.caller.get_routing_table().await.get_server(&input.name)?)
                .await
                .map_err(|error| add_server_context(&input.name, error))?;
        }
        self.service.secrets.initialize_redactor(&self.caller.env).await;
        let routing_table = owner.caller.get_routing_table().await;
        let binding = routing_table.get_server(&input.name)?;
        let catalog = binding.catalog.clone().unwrap_or_default();
        let masked = |text: &str| self.service.redactor.redact(text);
        let read = |definition: &postern_mcp::Json| {
            serde_json::from_str::<Value>(&masked(definition.text())).unwrap_or_default()
        };
        let text = |item: &Value, key: &str| item[key].as_str().map(str::to_owned);
        let routes = |kind| {
            routing_table
                .get_routes(kind)
                .values()
                .filter(|route| route.server() == binding.name && binding.declaration.is_ok())
        };

        let tools = routes(CallKind::Tool).filter_map(|route| {
            let tool = route.tool.as_ref()?.get_effective_tool();
            let mut definition = read(&tool.definition);
            let flaws = tool
                .flaws
                .iter()
                .filter(|flaw| route.declaration.entry.target.is_remote() || !flaw.needs_http());
            Some(ToolInfo {
                id: route.id.to_string(),
                name: tool.name.clone(),
                title: text(&definition, "title").or(text(&definition["annotations"], "title")),
                description: text(&definition, "description").unwrap_or_default(),
                input_schema: definition
                    .get_mut("inputSchema")
                    .map(Value::take)
                    .filter(Value::is_object)
                    .unwrap_or_else(|| serde_json::json!({})),
                read_only: route.read_only(),
                access: super::calls::shown(
                    self.service,
                    &routing_table
                        .get_policy(route)
                        .map(|policy| policy.get_default_decision())
                        .or(routing_table.guard.clone())?,
                ),
                withheld: flaws.map(|flaw| flaw.explain()).next(),
            })
        });
        let prompts = routes(CallKind::Prompt).filter_map(|route| {
            let definition = read(route.get_effective_definition()?);
            let argument = |argument: &Value| {
                let description = text(argument, "description").unwrap_or_default();
                Some(PromptArgument {
                    name: text(argument, "name")?,
                    description,
                    required: argument["required"] == true,
                })
            };
            Some(PromptInfo {
                id: route.id.to_string(),
                name: text(&definition, "name")?,
                description: text(&definition, "description").unwrap_or_default(),
                arguments: definition["arguments"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(argument)
                    .collect(),
            })
        });
        let resource = |item: &Listed, template| {
            let definition = read(&item.definition);
            let [name, description] =
                ["name", "description"].map(|key| text(&definition, key).unwrap_or_default());
            ResourceInfo {
                uri: masked(&item.key),
                template,
                name,
                description,
                mime_type: text(&definition, "mimeType"),
            }
        };
        let resources = [ListKind::Resources, ListKind::Templates].map(|kind| {
            catalog.listed(kind).iter().map(move |item| resource(item, kind == ListKind::Templates))
        });
        Ok(ServerDetails {
            summary: self.summary(&routing_table, binding),
            identity: catalog
                .hello
                .identity
                .as_ref()
                .map(|identity| masked(&format!("{} {}", identity.name, identity.version))),
            revision: binding.catalog.as_ref().map(|catalog| catalog.hello.revision.clone()),
            instructions: catalog.hello.instructions.as_deref().map(masked),
            tools: tools.collect(),
            prompts: prompts.collect(),
            resources: resources.into_iter().flatten().collect(),
        })
    }

    async fn stop_server(&self, input: StopServer) -> Result<()> {
        if let Ok(declaration) = &self.caller.get_routing_table().await.get_server(&input.name)?.declaration {
            self.service.servers.reset_backoff(declaration.list_key);
        }
        self.service.servers.stop_server(&input.name);
        self.service.events.publish(Topic::Servers);
        Ok(())
    }

    async fn diagnose(&self, input: Diagnose) -> Result<Vec<Step>> {
        super::diagnose::server(self, &input.name).await
    }

    async fn server_log(&self, input: ServerLog) -> Result<Vec<LogLine>> {
        self.caller.get_routing_table().await.get_server(&input.name)?;
        Ok(self.service.servers.get_log(&input.name).get_lines())
    }
}

impl Command {
    /// The user asks, so no back-off applies.
    pub(super) async fn connect(
        &self,
        binding: &ServerBinding,
    ) -> Result<std::sync::Arc<postern_supervisor::Instance>> {
        let declaration = binding.get_declaration()?;
        self.service.servers.reset_backoff(declaration.list_key);
        self.caller.connect(declaration, Era::Legacy).await
    }

    fn summary(&self, routing_table: &RoutingTable, binding: &ServerBinding) -> ServerSummary {
        let (state, error) = binding.get_state(&self.service.servers);
        let tools = binding.catalog.as_ref().map(|catalog| &catalog.tools);
        ServerSummary {
            name: binding.name.clone(),
            layer: binding.layer,
            replaces_user: binding.layer == Layer::Workspace
                && routing_table.config.user.servers.contains_key(&binding.name),
            state,
            problem: error.as_ref().map(|error| error.message.clone()),
            fix: error.as_ref().and_then(|error| error.fix.clone()),
            last_lines: error.map(|error| error.last_lines).unwrap_or_default(),
            enabled: binding.entry.as_ref().is_none_or(|entry| entry.options.enabled()),
            sandbox: binding.entry.as_ref().and_then(|entry| entry.options.sandbox()),
            signed_in: binding.declaration.as_ref().is_ok_and(|declaration| {
                declaration.account.as_ref().is_some_and(|account| {
                    account.get_summary(&declaration.entry).status == SignInStatus::SignedIn
                })
            }),
            remote: binding.entry.as_ref().is_some_and(|entry| entry.target.is_remote()),
            target: binding.entry.as_ref().map(|entry| redacted_line(&entry.target)).unwrap_or_default(),
            tools: tools.map(|tools| tools.len()),
            deferred: routing_table.deferred.contains(&binding.name),
            changes: routing_table.count_changes(&binding.name),
            context_tokens: tools.map(|tools| {
                tools.iter().map(|tool| tool.definition.text().len()).sum::<usize>() / BYTES_PER_TOKEN
            }),
        }
    }
}
