//! An agent that speaks the Agent Client Protocol on its standard input and output.

use crate::program::{OUTPUT_DRAIN_TIMEOUT, how_it_ended};
use crate::{GatewayEndpoint, Host, Outcome, Program, Turn};
use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1 as acp;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use postern_mcp::framing::{Line, Lines};
use postern_mcp::{Json, MAX_MESSAGE_BYTES, Message, Object, Outbox, outbox};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::collections::HashMap;
use tokio::process::ChildStdout;

/// Has had its say: the cause is how the program ended.
const GONE: &str = "it closed its output before it was done";

struct Connection<'a, H> {
    host: &'a H,
    incoming: Lines<ChildStdout>,
    outgoing: Outbox,
    session: Option<acp::SessionId>,
    /// A permission request need only repeat what has changed since its call was announced.
    announced: HashMap<acp::ToolCallId, acp::ToolCall>,
}

pub async fn run(program: Program, turn: &Turn, host: &impl Host) -> Outcome {
    let (mut running, stdin, stdout) = program.start()?;
    let (outgoing, deliveries) = outbox::channel();
    tokio::spawn(deliveries.write_lines(stdin, |_| true));
    let incoming = Lines::new(stdout, MAX_MESSAGE_BYTES);
    let mut connection = Connection { host, incoming, outgoing, session: None, announced: HashMap::new() };
    let ended = async {
        drop(running.child.exited().await);
        tokio::time::sleep(OUTPUT_DRAIN_TIMEOUT).await;
    };
    let outcome = tokio::select! {
        outcome = connection.converse(&program, turn) => outcome,
        () = ended => Err(GONE.into()),
    };
    let Err(reason) = outcome else { return Ok(()) };
    let reason = match reason == GONE {
        true => tokio::time::timeout(OUTPUT_DRAIN_TIMEOUT, running.child.exited())
            .await
            .map_or(reason, how_it_ended),
        false => reason,
    };
    Err(running.fail(reason).await)
}

impl<H: Host> Connection<'_, H> {
    async fn converse(&mut self, Program { launch, door, .. }: &Program, turn: &Turn) -> Result<(), String> {
        let hello = acp::InitializeRequest::new(ProtocolVersion::V1)
            .client_info(acp::Implementation::new(GatewayEndpoint::NAME, env!("CARGO_PKG_VERSION")));
        let hello: acp::InitializeResponse = self.request("initialize", hello).await?;
        if hello.protocol_version != ProtocolVersion::V1 {
            return Err(format!(
                "it speaks version {} of the protocol, and Postern speaks 1",
                json!(hello.protocol_version)
            ));
        }
        if !hello.agent_capabilities.mcp_capabilities.http {
            return Err("it takes no MCP server over HTTP, so it cannot be given Postern's tools".into());
        }
        let postern = acp::McpServerHttp::new(GatewayEndpoint::NAME, &door.url)
            .headers(vec![acp::HttpHeader::new("Authorization", door.authorization())]);
        let new =
            acp::NewSessionRequest::new(&launch.folder).mcp_servers(vec![acp::McpServer::Http(postern)]);
        let session = self.request::<acp::NewSessionResponse>("session/new", new).await?.session_id;
        self.session = Some(session.clone());
        let prompt = acp::PromptRequest::new(session, vec![turn.prompt().into()]);
        match self.request::<acp::PromptResponse>("session/prompt", prompt).await?.stop_reason {
            acp::StopReason::MaxTokens => Err("its reply was cut at its limit of tokens".into()),
            acp::StopReason::MaxTurnRequests => Err("it reached its limit of steps".into()),
            acp::StopReason::Refusal => Err("it declined to go on".into()),
            _ => Ok(()),
        }
    }

    /// Serves the agent until it answers.
    async fn request<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: impl Serialize,
    ) -> Result<T, String> {
        let own_id = Json::of(method);
        self.outgoing.send(Message::request(own_id.clone(), method, Object::of(&params)));
        let (mut permissions, mut is_cancelled) = (FuturesUnordered::new(), false);
        loop {
            let line = tokio::select! {
                line = self.incoming.next() => line,
                Some(answer) = permissions.next() => {
                    self.outgoing.send(answer);
                    continue;
                }
                () = self.host.stopping(), if !is_cancelled => {
                    let cancel = acp::CancelNotification::new(self.session.clone().ok_or("it was stopped")?);
                    self.outgoing.send(Message::notification("session/cancel", Object::of(&cancel)));
                    is_cancelled = true;
                    continue;
                }
            };
            let Line::Whole(line) = line.ok().flatten().ok_or(GONE)? else {
                return Err(postern_mcp::TOO_LARGE.into());
            };
            match Message::parse(line) {
                Ok(Message::Response { id, reply }) if id == own_id => {
                    let result = reply.map_err(|error| refusal(method, &error))?.to_json();
                    return serde_json::from_str(result.text())
                        .map_err(|error| format!("its answer to `{method}` is not valid: {error}"));
                }
                Ok(Message::Notification { method, params }) if method == "session/update" => {
                    self.update(&params)
                }
                Ok(Message::Request { id, method, params }) => match params.to_json().parse() {
                    Some(request) if method == "session/request_permission" => {
                        permissions.push(permit(self.host, id, self.described(&request), request.options));
                    }
                    _ => {
                        let reply = Err(Json::of(&acp::Error::method_not_found()));
                        self.outgoing.send(Message::Response { id, reply });
                    }
                },
                // Some agents log to their standard output.
                _ => {}
            }
        }
    }

    fn update(&mut self, params: &Object) {
        match params.parse("update") {
            Some(acp::SessionUpdate::AgentMessageChunk(acp::ContentChunk {
                content: acp::ContentBlock::Text(said),
                ..
            })) => self.host.say(&said.text),
            Some(acp::SessionUpdate::ToolCall(call)) => {
                self.host.pause();
                self.announced.insert(call.tool_call_id.clone(), call);
            }
            Some(acp::SessionUpdate::ToolCallUpdate(update)) => {
                self.announced.entry(update.tool_call_id).and_modify(|call| call.update(update.fields));
            }
            _ => {}
        }
    }

    fn described(&mut self, request: &acp::RequestPermissionRequest) -> acp::ToolCall {
        let id = &request.tool_call.tool_call_id;
        let mut call = self.announced.remove(id).unwrap_or_else(|| acp::ToolCall::new(id.clone(), ""));
        call.update(request.tool_call.fields.clone());
        call.meta = request.tool_call.meta.clone().or(call.meta);
        call
    }
}

/// An answer never covers more than this one call.
async fn permit(
    host: &impl Host,
    id: Json,
    call: acp::ToolCall,
    options: Vec<acp::PermissionOption>,
) -> Message {
    let decide = async {
        let mut about = json!({"title": call.title});
        for (key, value) in [
            ("input", json!(call.raw_input)),
            ("content", json!(call.content)),
            ("locations", json!(call.locations)),
        ] {
            if !value.is_null() && value != json!([]) {
                about[key] = value;
            }
        }
        let kind = json!(call.kind).as_str().unwrap_or("other").to_owned();
        let allowed = is_for_postern(host, &call).await || host.permit(kind, about).await;
        let requested = if allowed {
            acp::PermissionOptionKind::AllowOnce
        } else {
            acp::PermissionOptionKind::RejectOnce
        };
        options.into_iter().find(|option| option.kind == requested)
    };
    let chosen = tokio::select! {
        chosen = decide => chosen,
        () = host.stopping() => None,
    };
    let outcome = chosen.map_or(acp::RequestPermissionOutcome::Cancelled, |option| {
        acp::RequestPermissionOutcome::Selected(acp::SelectedPermissionOutcome::new(option.option_id))
    });
    Message::Response { id, reply: Ok(Object::of(&acp::RequestPermissionResponse::new(outcome))) }
}

/// The gate judges such a call, so the user is not asked twice. A shell line's title is the model's to choose,
/// which is why the kind counts too.
async fn is_for_postern(host: &impl Host, call: &acp::ToolCall) -> bool {
    const FORMS: [(&str, &str); 4] =
        [("mcp__postern__", ""), ("postern_", ""), ("postern/", ""), ("", " (postern MCP Server)")];
    let meta = json!(call.meta);
    let by_gemini =
        Some(&meta["gemini-cli"]["mcp"]).filter(|mcp| mcp["server_name"] == GatewayEndpoint::NAME);
    let label = call.name.as_ref().into_iter().chain([&call.title]);
    let names: Vec<&str> = label
        .flat_map(|label| {
            FORMS.iter().filter_map(|(start, end)| label.strip_prefix(start)?.strip_suffix(end))
        })
        .chain(by_gemini.and_then(|mcp| mcp["tool_name"].as_str()))
        .collect();
    call.kind == acp::ToolKind::Other && host.tools().await.iter().any(|tool| names.contains(&&*tool.name))
}

fn refusal(method: &str, error: &Json) -> String {
    match error.parse::<acp::Error>() {
        Some(error) if error.code == acp::ErrorCode::AuthRequired => {
            format!("it is not signed in ({}); sign in with the agent's own program", error.message)
        }
        Some(acp::Error { message, data, .. }) => {
            format!(
                "it refused `{method}`: {message}{}",
                data.map(|data| format!(" {data}")).unwrap_or_default()
            )
        }
        None => format!("it refused `{method}`"),
    }
}
