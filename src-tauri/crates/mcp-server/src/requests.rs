//! The handler of each MCP method.

use super::session::{ClientRequest, Session, invalid_params};
use postern_api::Verdict;
use postern_gateway::{
    CallKind, CallRequest, CallResult, CallTarget, ClientInput, LIST_TIMEOUT, ReplyChannel, RoutingTable,
    add_server_context, format_refusal,
};
use postern_mcp::catalog::ListKind;
use postern_mcp::relay::{Question, Relay, Step};
use postern_mcp::revision::MODERN;
use postern_mcp::{Era, Json, Object, Reply, rpc_error, tool_error};
use rmcp::ErrorData;
use rmcp::model::{CacheScope, DiscoverResult, ErrorCode, InitializeResult, ServerCapabilities};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;

/// Some clients time out a handshake after 3 s. It waits only so that it can include servers' instructions.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(2);
const ROOTS_TIMEOUT: Duration = Duration::from_secs(2);
const RELIST_TIMEOUT: Duration = Duration::from_secs(2);
/// Outside the range that JSON-RPC and MCP reserve.
const REFUSED: ErrorCode = ErrorCode(4030);

pub fn refused(reason: &str) -> Json {
    rpc_error(ErrorData::new(REFUSED, format_refusal(reason), None))
}

pub fn failed(error: impl ToString) -> Json {
    rpc_error(ErrorData::internal_error(error.to_string(), None))
}

pub fn no_such_resource(uri: &str, era: Era) -> Json {
    let code = if era == Era::Legacy { ErrorCode::RESOURCE_NOT_FOUND } else { ErrorCode::INVALID_PARAMS };
    rpc_error(ErrorData::new(code, "Resource not found", Some(json!({"uri": uri}))))
}

/// Every capability is advertised, because a server that has it can be added at any time.
fn capabilities() -> ServerCapabilities {
    let changing = json!({"listChanged": true});
    let all = json!({"tools": changing, "prompts": changing, "resources": {"listChanged": true, "subscribe": true}, "logging": {}, "completions": {}});
    serde_json::from_value(all).unwrap_or_default()
}

impl Session {
    /// `inner` is the tool that was called through `tools.call`.
    pub(crate) async fn call(
        &self,
        kind: CallKind,
        inner: Option<CallTarget>,
        mut asked: ClientRequest,
        reply_channel: &mut ReplyChannel,
    ) -> Reply {
        if !self.located.initialized() {
            Box::pin(self.locate(&asked, reply_channel)).await;
        }
        let (era, key) = (asked.era(), if kind == CallKind::Resource { "uri" } else { "name" });
        let given = asked
            .params
            .string(key)
            .ok_or_else(|| invalid_params(format!("`{key}` is missing")))?
            .into_owned();
        let (was_wrapped, mut name) =
            (inner.is_some(), inner.unwrap_or_else(|| CallTarget::Wire(given.clone())));
        if kind == CallKind::Resource {
            name = CallTarget::Id("resource:read".into());
            if let Some((binding, server_uri)) =
                Box::pin(self.caller.wait_for_catalogs(era, LIST_TIMEOUT)).await.owner_of(&given)
            {
                asked.params.set("uri", Json::of(server_uri));
                name = CallTarget::Id(binding.resource_id());
            }
        }
        let ClientRequest { params, meta, asker, client } = asked;
        match (
            postern_gateway::execute_call(
                &self.caller,
                CallRequest { kind, name, params, meta, asker, client },
                reply_channel,
            )
            .await
            .0,
            kind,
        ) {
            (CallResult::Reply(reply), _) => reply,
            (CallResult::Unknown(_), _) if was_wrapped => {
                Ok(tool_error(format!("Unknown tool: {given}. Find its name with tools_search.")))
            }
            (CallResult::Unknown(_), CallKind::Tool) => Err(invalid_params(format!("Unknown tool: {given}"))),
            (CallResult::Unknown(_), CallKind::Prompt) => {
                Err(invalid_params(format!("Unknown prompt: {given}")))
            }
            (CallResult::Unknown(_), CallKind::Resource) => Err(no_such_resource(&given, era)),
            (CallResult::Refused(reason), CallKind::Tool) => Ok(tool_error(format_refusal(&reason))),
            (CallResult::Refused(reason), _) => Err(refused(&reason)),
            (CallResult::Failed(error), CallKind::Tool) => {
                Ok(tool_error(format!("Postern got no reply from {error}")))
            }
            (CallResult::Failed(error), _) => Err(failed(error)),
        }
    }

    /// Handles every method that is not a tool call, a prompt or a resource read.
    pub(crate) async fn answer(
        &self,
        method: &str,
        asked: ClientRequest,
        reply_channel: &mut ReplyChannel,
    ) -> Reply {
        if !matches!(method, "initialize" | "ping" | "logging/setLevel") {
            self.locate(&asked, reply_channel).await;
        }
        if let Some(kind) = ListKind::ALL.into_iter().find(|kind| kind.method() == method) {
            return self.list(kind, &asked).await;
        }
        match (method, asked.era()) {
            ("initialize", Era::Legacy) => {
                let mut result =
                    InitializeResult::new(capabilities()).with_protocol_version(asked.asker.revision.clone());
                (result.server_info, result.instructions) =
                    (postern_mcp::identity(), self.instructions(Era::Legacy).await);
                self.start_list_watcher().await;
                Ok(Object::of(&result))
            }
            ("server/discover", Era::Modern) => {
                let mut result = DiscoverResult::new(vec![MODERN.clone()], capabilities())
                    .with_cache_scope(CacheScope::Private);
                result.instructions = self.instructions(Era::Modern).await;
                Ok(Object::of(&result.with_server_info(postern_mcp::identity())))
            }
            ("ping", Era::Legacy) => Ok(Object::default()),
            ("logging/setLevel", Era::Legacy) => self.set_log_level(&asked).await,
            ("resources/subscribe", Era::Legacy) => {
                self.subscribe(&asked.params.string("uri").unwrap_or_default(), None, Era::Legacy).await
            }
            ("resources/unsubscribe", Era::Legacy) => {
                self.unsubscribe(&asked.params.string("uri").unwrap_or_default()).await
            }
            ("subscriptions/listen", Era::Modern) => self.listen(&asked, reply_channel).await,
            ("completion/complete", _) => self.complete(asked).await,
            _ => Err(rpc_error(ErrorData::new(
                ErrorCode::METHOD_NOT_FOUND,
                format!("Method not found: {method}"),
                None,
            ))),
        }
    }

    async fn instructions(&self, era: Era) -> Option<String> {
        self.caller.wait_for_catalogs(era, HANDSHAKE_TIMEOUT).await.instructions()
    }

    /// A client that was started outside any project may still name one, as its first root.
    async fn locate(&self, asked: &ClientRequest, reply_channel: &mut ReplyChannel) {
        let mut ask = async || {
            let has_roots = asked.asker.capabilities.object()?.get("roots").is_some();
            (has_roots
                && asked.era() == Era::Legacy
                && self.caller.folder.is_some()
                && self.caller.workspace().is_none())
            .then_some(())?;
            reply_channel.ask_legacy(Question {
                key: String::new(),
                method: "roots/list".into(),
                params: Object::default(),
            });
            let ClientInput::Answer(_, Ok(result)) =
                tokio::time::timeout(ROOTS_TIMEOUT, reply_channel.receive_input(ROOTS_TIMEOUT)).await.ok()?
            else {
                return None;
            };
            let first = result.get("roots")?.items()?.first()?.object()?;
            self.caller.locate(&url::Url::parse(&first.string("uri")?).ok()?.to_file_path().ok()?);
            Some(())
        };
        self.located.get_or_init(async move || ask().await.unwrap_or_default()).await;
    }

    async fn list(&self, kind: ListKind, asked: &ClientRequest) -> Reply {
        let mut routing_table = match self.waits_for_servers {
            true => self.get_complete_routing_table(asked.era()).await.map_err(failed)?,
            false => self.caller.wait_for_catalogs(asked.era(), LIST_TIMEOUT).await,
        };
        if kind == ListKind::Resources {
            // Resources are listed again, because not every server announces changes.
            let silent = routing_table.list_usable_servers().filter_map(|(_, declaration)| {
                let instance = self.caller.get_leased_instance(declaration)?;
                let server = instance.get_connection().filter(|server| {
                    server.hello().capabilities.resources.is_some_and(|has| has.list_changed != Some(true))
                })?;
                Some(tokio::time::timeout(RELIST_TIMEOUT, async move {
                    instance.refresh_list(&server, kind).await
                }))
            });
            futures_util::future::join_all(silent.collect::<Vec<_>>()).await;
            routing_table = self.caller.get_routing_table().await;
        }
        Ok(Object::default().with(kind.member(), routing_table.list(kind, asked.era(), &asked.client)))
    }

    /// Fails unless every server that the profile allows has started.
    async fn get_complete_routing_table(&self, era: Era) -> postern_api::Result<Arc<RoutingTable>> {
        let routing_table = self.caller.get_routing_table().await;
        let profile = routing_table.profile.as_ref()?;
        let is_off = |binding: &postern_gateway::ServerBinding| {
            binding.entry.as_ref().is_some_and(|entry| !entry.options.enabled())
        };
        let requested = routing_table
            .bindings
            .values()
            .chain(&routing_table.untrusted)
            .filter(|binding| !is_off(binding) && !profile.denies_server(&binding.id()));
        let connecting: Vec<_> = requested.map(|binding| self.start_server(binding, era)).collect();
        futures_util::future::try_join_all(connecting).await?;
        Ok(self.caller.get_routing_table().await)
    }

    async fn start_server(
        &self,
        binding: &postern_gateway::ServerBinding,
        era: Era,
    ) -> postern_api::Result<()> {
        async { self.caller.connect(binding.get_declaration()?, era).await }
            .await
            .map(drop)
            .map_err(|error| add_server_context(&binding.name, error))
    }

    async fn set_log_level(&self, asked: &ClientRequest) -> Reply {
        let level =
            asked.params.parse("level").ok_or_else(|| invalid_params("`level` is not a log level"))?;
        self.caller.notification_sink.set_log_level(level);
        let routing_table = self.caller.get_routing_table().await;
        let connected: Vec<_> = routing_table
            .list_usable_servers()
            .filter_map(|(_, declaration)| self.caller.get_leased_instance(declaration)?.get_connection())
            .collect();
        futures_util::future::join_all(connected.iter().map(|server| server.lower_log_level(level))).await;
        Ok(Object::default())
    }

    /// A completion sends its input to the server, so it is forwarded only if the call itself would be allowed.
    async fn complete(&self, asked: ClientRequest) -> Reply {
        let era = asked.era();
        let routing_table = self.caller.wait_for_catalogs(era, LIST_TIMEOUT).await;
        let mut reference = asked.params.object("ref").ok_or_else(|| invalid_params("`ref` is missing"))?;
        let route = match (reference.parse::<String>("name"), reference.parse::<String>("uri")) {
            (_, Some(uri)) => routing_table.owner_of(&uri).and_then(|(binding, own)| {
                reference.set("uri", Json::of(own));
                routing_table.get_routes(CallKind::Resource).get(&binding.name)
            }),
            (name, None) => routing_table
                .get_routes(CallKind::Prompt)
                .get(&name.unwrap_or_default())
                .inspect(|route| reference.set("name", route.upstream_name.clone())),
        };
        let route = route
            .filter(|route| routing_table.is_visible(route))
            .ok_or_else(|| invalid_params("Unknown prompt or resource"))?;
        let nothing = Object::default().with("completion", Json::of(&json!({"values": []})));
        let typed = typed_so_far(&asked.params, &reference);
        if postern_gateway::authorize(&self.caller, &routing_table, route, &Json::of(&typed)).await.verdict
            != Verdict::Allow
        {
            return Ok(nothing);
        }
        let server = self
            .caller
            .lease_instance(&route.declaration)
            .await
            .map_err(failed)?
            .ensure_ready(era)
            .await
            .map_err(failed)?;
        let (params, timeout_duration) =
            (asked.params.with("ref", reference.to_json()), route.declaration.entry.options.timeout());
        let asker = postern_mcp::relay::Requester { capabilities: Json::EMPTY_OBJECT, ..asked.asker };
        let mut relay =
            Relay::new(server, "completion/complete", params, asked.meta, asker, None, timeout_duration);
        relay.permit = Some(routing_table.send_permit.clone());
        loop {
            match relay.next().await {
                Step::Done(Err(error))
                    if postern_mcp::revision::error_code(&error) == Some(ErrorCode::METHOD_NOT_FOUND) =>
                {
                    return Ok(nothing);
                }
                Step::Done(reply) => return reply,
                Step::Failed(failure) => {
                    return Err(failed(self.mcp_server.redactor.redact_diagnostic(&failure.message)));
                }
                _ => {}
            }
        }
    }
}

/// The arguments of the call that a completion is for.
fn typed_so_far(params: &Object, reference: &Object) -> Value {
    let field = |key| params.parse::<Value>(key).unwrap_or_default();
    let (argument, context) = (field("argument"), field("context"));
    let mut typed = context["arguments"].as_object().cloned().unwrap_or_default();
    typed.extend(argument["name"].as_str().map(|name| (name.to_owned(), argument["value"].clone())));
    let Some(template) = reference.parse::<String>("uri") else { return typed.into() };
    let fill = |uri: String, (name, value): (&String, &Value)| {
        uri.replace(&format!("{{{name}}}"), value.as_str().unwrap_or_default())
    };
    json!({"uri": typed.iter().fold(template, fill)})
}
