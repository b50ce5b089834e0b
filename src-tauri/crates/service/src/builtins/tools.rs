//! Finding and calling the tools that are deferred, and so in no list.

use super::{Call, as_json};
use postern_gateway::search::{self, SearchScope};
use postern_mcp::{Era, Json};
use postern_tools::{Group, Outcome, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::time::Duration;

const DEFAULT_LIMIT: usize = 5;
const MAX_RESULT_COUNT: usize = 50;
/// Many clients give up on a call at 60 s.
const MODEL_TIMEOUT: Duration = Duration::from_secs(30);

pub fn group() -> Group<Call> {
    let tools = vec![
        Tool::reads(
            "search",
            "Find more tools, by what you want done or by name. Gives their full schemas; call one with tools_call. It searches these servers:",
            search,
        ),
        Tool::writes("call", "Call a tool that tools_search has found.", call),
    ];
    Group { name: postern_policy::groups::TOOLS, summary: "Find and call deferred tools", tools }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchInput {
    /// One job at a time, in a few words.
    query: String,
    /// 5 unless given.
    limit: Option<usize>,
}

#[derive(serde::Serialize)]
struct Results<'a> {
    /// As a list would have them, to the byte.
    tools: Vec<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'a str>,
}

async fn search(Call { service, caller, .. }: Call, SearchInput { query, limit }: SearchInput) -> Outcome {
    let found = search::find(
        &caller,
        SearchScope::Deferred,
        query,
        limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_RESULT_COUNT),
        MODEL_TIMEOUT,
    )
    .await?;
    let definitions: Vec<Json> = found
        .tools()
        .filter_map(|(name, route)| {
            Some(route.tool.as_ref()?.get_effective_tool().offered(name, Era::Legacy))
        })
        .collect();
    let note = found
        .note
        .as_deref()
        .or(definitions.is_empty().then_some("Nothing was found. Try other words, or a server's name."));
    as_json(service, &Results { tools: definitions.iter().filter_map(Json::parse).collect(), note })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CallInput {
    /// As tools_search gave it.
    name: String,
    #[expect(dead_code, reason = "it is here for the schema")]
    arguments: Option<Map<String, Value>>,
}

/// The gateway unwraps a well-formed `tools.call` and authorizes the inner call. Only a malformed one reaches this function.
async fn call(_: Call, CallInput { name, .. }: CallInput) -> Outcome {
    Err(format!("`{name}` cannot be called this way"))
}
