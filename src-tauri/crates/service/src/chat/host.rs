//! A backend's interface to its run: message output, and tool calls through the gateway.

use super::Run;
use postern_api::{Outcome, RunState};
use postern_gateway::{
    CallKind, CallRequest, CallResult, CallTarget, Caller, LIST_TIMEOUT, PendingRequests, format_refusal,
};
use postern_mcp::catalog::ListKind;
use postern_mcp::{Era, Failure, Json, Object};
use serde_json::Value;
use std::sync::Arc;

/// About 50,000 tokens. One result must not fill a model's context.
const MAX_RESULT_LENGTH: usize = 200 << 10;

pub struct GatewayHost {
    pub run: Arc<Run>,
    pub caller: Arc<Caller>,
}

impl postern_agents::Host for GatewayHost {
    fn say(&self, text: &str) {
        self.run.say(text);
    }

    fn pause(&self) {
        self.run.pause();
    }

    fn is_waiting(&self) -> bool {
        self.run.state() == RunState::Waiting
    }

    async fn stopping(&self) {
        self.run.stopping().await;
    }

    async fn tools(&self) -> Vec<rmcp::model::Tool> {
        let list = self.caller.wait_for_catalogs(Era::Legacy, LIST_TIMEOUT).await.list(
            ListKind::Tools,
            Era::Legacy,
            "",
        );
        list.items().unwrap_or_default().iter().filter_map(Json::parse).collect()
    }

    async fn call(&self, name: String, arguments: Value) -> String {
        // What providers give for a tool that takes no arguments.
        let arguments = if arguments == "" { serde_json::json!({}) } else { arguments };
        let params = Object::default().with("name", Json::of(&name)).with("arguments", Json::of(&arguments));
        let request = CallRequest::new_non_interactive(
            &self.caller,
            CallKind::Tool,
            CallTarget::Wire(name.clone()),
            params,
        );
        let (answer, outcome) = postern_gateway::execute_call(
            &self.caller,
            request,
            &mut Arc::<PendingRequests>::default().open(None),
        )
        .await;
        let result = match answer {
            CallResult::Reply(Ok(result)) => postern_mcp::readable(&result),
            CallResult::Reply(Err(error)) => Failure::refused(CallKind::Tool.method(), &error).message,
            CallResult::Refused(reason) => format_refusal(&reason),
            CallResult::Unknown(_) => format!("Unknown tool: {name}"),
            CallResult::Failed(error) => format!("Postern got no reply from {error}"),
        };
        // The provider is a third party. A secret that the cut would split is masked too.
        let mut text =
            self.run.service.redactor.get_mask().apply_to_start(&result, MAX_RESULT_LENGTH).into_owned();
        if result.len() > MAX_RESULT_LENGTH {
            text += &format!("\n\n[Cut here; the result has {} bytes.]", result.len());
        }
        if outcome == Outcome::Ok { text } else { format!("Error: {text}") }
    }

    async fn permit(&self, kind: String, about: Value) -> bool {
        postern_gateway::authorize_agent_tool(&self.caller, &kind, Json::of(&about)).await
    }
}
