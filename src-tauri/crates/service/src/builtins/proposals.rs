//! The tools by which an agent proposes a change. Each has its own schema; none changes anything itself.

use super::{Call, as_json};
use crate::proposals::store::Proposed;
use crate::proposals::{self, Action, Kind, Verb};
use postern_tools::{Group, Nothing, Outcome, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

pub fn group() -> Group<Call> {
    let tools = vec![
        Tool::reads(
            "create_server",
            "Propose a new MCP server, with `command` or with `url`. Like every proposal, it waits until the user applies it. \
            In a later proposal, @ref:ID stands for what the proposal with that id makes, and both are then applied together.",
            |call, input| propose::<ServerKeys>(call, Kind::Server, Verb::Create, input),
        ),
        Tool::reads(
            "update_server",
            "Propose a change to a server. What is left out stays.",
            |call, input| propose::<ServerKeys>(call, Kind::Server, Verb::Update, input),
        ),
        Tool::reads("create_profile", "Propose a new permission profile.", |call, input| {
            propose::<ProfileKeys>(call, Kind::Profile, Verb::Create, input)
        }),
        Tool::reads(
            "update_profile",
            "Propose a change to a profile's permissions. What is left out stays.",
            |call, input| propose::<ProfileKeys>(call, Kind::Profile, Verb::Update, input),
        ),
        Tool::reads("create_agent", "Propose a new agent.", |call, input| {
            propose::<AgentKeys>(call, Kind::Agent, Verb::Create, input)
        }),
        Tool::reads(
            "update_agent",
            "Propose a change to an agent. What is left out stays.",
            |call, input| propose::<AgentKeys>(call, Kind::Agent, Verb::Update, input),
        ),
        Tool::reads(
            "create_skill",
            "Propose a new skill: instructions for a particular job.",
            |call, input| propose::<SkillKeys>(call, Kind::Skill, Verb::Create, input),
        ),
        Tool::reads("update_skill", "Propose a change to a skill. What is left out stays.", |call, input| {
            propose::<SkillKeys>(call, Kind::Skill, Verb::Update, input)
        }),
        Tool::reads(
            "create_task",
            "Propose a task for this workspace's list.",
            |call, input: Input<TaskKeys>| propose(call, Kind::Task, Verb::Create, input),
        ),
        Tool::reads("add_comment", "Propose a comment on a task.", |call, input: Input<CommentKeys>| {
            propose(call, Kind::Comment, Verb::Create, input)
        }),
        Tool::reads(
            "set_schedule",
            "Propose that a task repeats, or no longer does.",
            |call, input: Input<ScheduleKeys>| propose(call, Kind::Schedule, Verb::Update, input),
        ),
        Tool::reads(
            "create_note",
            "Propose a note: something about this workspace that every agent should be able to find.",
            |call, input: Input<NewNoteKeys>| propose(call, Kind::Note, Verb::Create, input),
        ),
        Tool::reads(
            "update_note",
            "Propose a change to a note. What is left out stays.",
            |call, input: Input<NoteKeys>| propose(call, Kind::Note, Verb::Update, input),
        ),
        Tool::reads(
            "retire_note",
            "Propose to retire a note that no longer holds.",
            |call, input: Input<RetireKeys>| propose(call, Kind::Note, Verb::Update, input),
        ),
        Tool::reads(
            "get_status",
            "Whether a proposal is pending, approved, rejected or superseded.",
            get_status,
        ),
        Tool::reads("list", "The proposals of this conversation.", list),
        Tool::reads("reject", "Take back a pending proposal.", reject),
    ];
    Group { name: "proposals", summary: "Propose changes, which only you can apply", tools }
}

#[derive(Deserialize, JsonSchema)]
struct Input<K> {
    #[serde(flatten)]
    keys: K,
    /// Why, for the user.
    reason: Option<String>,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: Map<String, Value>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct ServerKeys {
    name: String,
    /// The program alone, such as npx or uvx.
    command: Option<String>,
    args: Option<Vec<String>>,
    /// Write a secret as ${secret:NAME}, never its value.
    env: Option<BTreeMap<String, String>>,
    cwd: Option<String>,
    url: Option<String>,
    headers: Option<BTreeMap<String, String>>,
    /// It needs a sign-in through the browser.
    oauth: Option<bool>,
    enabled: Option<bool>,
    /// off, standard or strict.
    sandbox: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct ProfileKeys {
    name: String,
    /// allow, ask-writes, deny-writes, ask or deny.
    level: Option<String>,
    /// A level for each server (mcp.NAME) or tool (mcp.NAME.TOOL) that is named.
    levels: Option<BTreeMap<String, String>>,
    /// Only these servers, as mcp.NAME. This replaces the list.
    servers: Option<Vec<String>>,
    /// Groups of built-in tools, such as fs or git. This replaces the list.
    builtins: Option<Vec<String>>,
    /// Where its tools may go. This replaces the list.
    hosts: Option<Vec<String>>,
    /// Such as {"tool": "mcp.db.query", "then": "allow", "when": [{"arg": "sql", "sql": "read-only"}]}.
    add_rules: Option<Vec<Map<String, Value>>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct AgentKeys {
    name: String,
    /// model, acp or cli.
    backend: Option<String>,
    profile: Option<String>,
    tool_groups: Option<Vec<String>>,
    instructions: Option<String>,
    /// anthropic, openai or gemini.
    provider: Option<String>,
    model: Option<String>,
    base_url: Option<String>,
    /// As ${secret:NAME}, never its value.
    api_key: Option<String>,
    max_steps: Option<u32>,
    command: Option<String>,
    args: Option<Vec<String>>,
    env: Option<BTreeMap<String, String>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct SkillKeys {
    name: String,
    /// When to use it, in a sentence.
    description: Option<String>,
    /// Markdown.
    instructions: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct TaskKeys {
    #[serde(rename(serialize = "name"))]
    title: String,
    /// What is to be done, in Markdown.
    text: Option<String>,
    agent: Option<String>,
    /// A cron expression of five fields, in the user's time zone.
    schedule: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum TaskId {
    Number(u64),
    Text(String),
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct CommentKeys {
    /// Its id, or @ref:ID for one that is proposed.
    #[serde(rename(serialize = "name"))]
    #[schemars(with = "String")]
    task: TaskId,
    text: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct ScheduleKeys {
    /// Its id, or @ref:ID for one that is proposed.
    #[serde(rename(serialize = "name"))]
    #[schemars(with = "String")]
    task: TaskId,
    /// A cron expression of five fields, in the user's time zone. An empty one ends the repeating.
    schedule: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct NewNoteKeys {
    title: String,
    /// Markdown.
    text: String,
    /// fact, decision, convention, how-to or pitfall.
    r#type: Option<String>,
    /// It goes into every run's context.
    pinned: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct NoteKeys {
    #[serde(rename(serialize = "name"))]
    id: String,
    title: Option<String>,
    /// The whole new text.
    text: Option<String>,
    r#type: Option<String>,
    pinned: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct RetireKeys {
    #[serde(rename(serialize = "name"))]
    id: String,
    #[serde(skip_deserializing, default = "always")]
    #[schemars(skip)]
    retired: bool,
}

fn always() -> bool {
    true
}

/// `K` names its target as `name`; a new note's comes from its title.
async fn propose<K: Serialize>(
    call: Call,
    kind: Kind,
    verb: Verb,
    Input { keys, reason, unknown }: Input<K>,
) -> Outcome {
    let mut keys = json!(keys);
    let name = match keys["name"].take() {
        Value::String(name) => name,
        Value::Null => crate::knowledge::id_for(keys["title"].as_str().unwrap_or_default()),
        number => number.to_string(),
    };
    let (workspace, zone) =
        (call.caller.workspace().map(postern_store::path_to_string), crate::tasks::zone_of(&call.caller));
    keys.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
    let warnings: Vec<String> =
        unknown.keys().map(|key| format!("`{key}` is not a field of this tool, and was left out")).collect();
    let (proposed, superseded) = proposals::propose(
        call.service,
        &call.caller,
        Action { kind, verb, name, keys, workspace, zone },
        reason,
    )
    .await
    .map_err(|error| [vec![error.message], warnings.clone()].concat().join("; "))?;
    let mut answer = status(&proposed);
    (answer["warnings"], answer["supersedes"]) = (warnings.into(), superseded.into());
    as_json(call.service, &answer)
}

fn status(proposed: &Proposed) -> Value {
    json!({"id": proposed.id, "title": proposed.action.title(), "state": proposed.state, "needs": proposed.needs})
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct IdInput {
    id: String,
}

async fn own(call: &Call, id: &str) -> Result<Proposed, String> {
    let (all, id) = (proposals::of_caller(call.service, &call.caller).await?, id.trim_start_matches("@ref:"));
    all.into_iter()
        .find(|proposed| proposed.id == id)
        .ok_or_else(|| format!("`{id}` is not a proposal of this conversation"))
}

async fn get_status(call: Call, IdInput { id }: IdInput) -> Outcome {
    let proposed = own(&call, &id).await?;
    let mut answer = status(&proposed);
    answer["problem"] = proposals::show(call.service, proposed).await?.problem.into();
    as_json(call.service, &answer)
}

async fn list(call: Call, _: Nothing) -> Outcome {
    let all = proposals::of_caller(call.service, &call.caller).await?;
    as_json(call.service, &all.iter().map(status).collect::<Vec<_>>())
}

async fn reject(call: Call, IdInput { id }: IdInput) -> Outcome {
    let id = own(&call, &id).await?.id;
    proposals::reject(call.service, &id, "Taken back by the agent").await?;
    as_json(call.service, &status(&own(&call, &id).await?))
}
