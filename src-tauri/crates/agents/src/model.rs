//! Postern's own tool loop, on a provider's API.

use crate::{Host, Outcome, Turn};
use futures_util::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{
    ChatMessage, ChatOptions, ChatRequest, ChatStreamEvent, StopReason, StreamEnd, Tool, ToolResponse,
};
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget};
use postern_config::Provider;
use serde_json::Value;

const MAX_CAUSE_LENGTH: usize = 500;

pub struct Model {
    pub client: reqwest::Client,
    pub provider: Provider,
    pub name: String,
    pub base_url: Option<String>,
    pub key: Option<String>,
    pub max_steps: u32,
}

/// Where a provider's key usually is.
pub fn key_variable(provider: Provider) -> &'static str {
    match provider {
        Provider::Anthropic => "ANTHROPIC_API_KEY",
        Provider::Openai => "OPENAI_API_KEY",
        Provider::Gemini => "GEMINI_API_KEY",
    }
}

pub async fn run(model: Model, turn: &Turn, host: &impl Host) -> Outcome {
    tokio::select! {
        outcome = model.converse(turn, host) => outcome,
        () = host.stopping() => Ok(()),
    }
}

impl Model {
    async fn converse(&self, turn: &Turn, host: &impl Host) -> Outcome {
        let earlier = turn.for_model().iter().map(|said| match said.by_agent {
            true => ChatMessage::assistant(&said.text),
            false => ChatMessage::user(&said.text),
        });
        let mut request = ChatRequest::new(earlier.chain([ChatMessage::user(&turn.message)]).collect());
        request.system = Some(turn.instructions.join("\n\n")).filter(|text| !text.is_empty());
        for _ in 0..self.max_steps {
            let describe = |tool: rmcp::model::Tool| {
                Tool::new(tool.name.to_string())
                    .with_description(tool.description.unwrap_or_default())
                    .with_schema(Value::Object((*tool.input_schema).clone()))
            };
            request.tools = Some(host.tools().await.into_iter().map(describe).collect::<Vec<_>>())
                .filter(|tools| !tools.is_empty());
            let end = self.ask(request.clone(), host).await?;
            match &end.captured_stop_reason {
                Some(StopReason::MaxTokens(_)) => {
                    return Err("the reply was cut at the model's limit of tokens".into());
                }
                Some(StopReason::ContentFilter(reason)) => {
                    return Err(format!("the provider withheld the reply ({reason})").into());
                }
                _ => {}
            }
            let Some(message) = end.into_assistant_message_for_tool_use() else { return Ok(()) };
            host.pause();
            let calls = message.content.clone().into_tool_calls().into_iter().map(async |call| {
                ToolResponse::from_tool_call(
                    &call,
                    host.call(call.fn_name.clone(), call.fn_arguments.clone()).await,
                )
            });
            let results = futures_util::future::join_all(calls.collect::<Vec<_>>()).await;
            if host.is_waiting() {
                return Ok(());
            }
            request.messages.extend([message, results.into()]);
        }
        Err(format!(
            "it reached its limit of {} steps; tell it to go on, or raise its `max_steps`",
            self.max_steps
        )
        .into())
    }

    /// One request, whose text is passed on as it comes.
    async fn ask(&self, request: ChatRequest, host: &impl Host) -> Result<StreamEnd, String> {
        let options = ChatOptions::default()
            .with_capture_content(true)
            .with_capture_reasoning_content(true)
            .with_capture_tool_calls(true);
        let client = genai::Client::builder().with_reqwest(self.client.clone()).build().map_err(explain)?;
        let mut stream =
            client.exec_chat_stream(self.target(), request, Some(&options)).await.map_err(explain)?.stream;
        while let Some(event) = stream.next().await {
            match event.map_err(explain)? {
                ChatStreamEvent::Chunk(chunk) => host.say(&chunk.content),
                ChatStreamEvent::End(end) => return Ok(end),
                _ => {}
            }
        }
        Err("the provider's reply ended before it was complete".into())
    }

    /// Whole, so that the library reads none of the service's own variables.
    fn target(&self) -> ServiceTarget {
        let (adapter, usual_url) = match self.provider {
            Provider::Anthropic => (AdapterKind::Anthropic, "https://api.anthropic.com/v1"),
            Provider::Openai => (AdapterKind::OpenAI, "https://api.openai.com/v1"),
            Provider::Gemini => (AdapterKind::Gemini, "https://generativelanguage.googleapis.com/v1beta"),
        };
        ServiceTarget {
            endpoint: Endpoint::from_owned(format!(
                "{}/",
                self.base_url.as_deref().unwrap_or(usual_url).trim_end_matches('/')
            )),
            auth: AuthData::Key(self.key.clone().unwrap_or_else(|| "none".into())),
            model: ModelIden::new(adapter, self.name.clone()),
        }
    }
}

/// The provider's own words, and never the URL, which may hold a secret.
fn explain(error: genai::Error) -> String {
    let said = |body: &Value| {
        let body = body.get(0).unwrap_or(body);
        [&body["error"]["message"], &body["error"], &body["message"]]
            .into_iter()
            .find_map(Value::as_str)
            .map(str::to_owned)
    };
    let short = |text: &str| text[..text.floor_char_boundary(MAX_CAUSE_LENGTH)].trim().to_owned();
    match error {
        genai::Error::WebStream { error, cause, .. } => {
            match error.downcast::<genai::Error>().map_err(|other| other.downcast()) {
                Ok(inner) => explain(*inner),
                Err(Ok(network)) => {
                    format!("cannot reach the provider: {}", postern_mcp::upstream::describe_error(*network))
                }
                Err(Err(_)) => format!("the provider's reply broke off: {}", short(&cause)),
            }
        }
        genai::Error::HttpError { status, body, .. } => {
            let advice = match status.as_u16() {
                401 | 403 => "; check the agent's `api_key`",
                404 => "; check the agent's `model` and `base_url`",
                429 | 500.. => "; try again later",
                _ => "",
            };
            let cause = serde_json::from_str(&body).ok().as_ref().and_then(said).unwrap_or(body);
            format!("the provider answered {status}: {}{advice}", short(&cause).trim_end_matches('.'))
        }
        genai::Error::ChatResponse { body, .. } => {
            format!(
                "the provider reported an error: {}",
                short(&said(&body).unwrap_or_else(|| body.to_string()))
            )
        }
        genai::Error::StreamParse { serde_error, .. } => {
            format!("the provider's reply is not valid: {serde_error}")
        }
        other => short(other.to_string().lines().next().unwrap_or_default()),
    }
}
