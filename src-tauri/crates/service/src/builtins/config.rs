//! The config as an agent may see it: names and settings, and no value that could be a secret.

use super::{Call, as_json};
use indexmap::IndexMap;
use postern_api::Target;
use postern_config::sensitive::redacted_line;
use postern_gateway::{CallKind, RoutingTable};
use postern_tools::{Group, Outcome, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

const MAX_SUMMARY_LENGTH: usize = 160;

pub fn group() -> Group<Call> {
    let tools = vec![
        Tool::reads("list", "List the servers, tools, profiles, agents or skills that the user has.", list),
        Tool::reads("get", "One server, tool, profile, agent or skill in full, without secrets.", get),
    ];
    Group { name: "config", summary: "See your servers, profiles, agents and skills", tools }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Subject {
    #[serde(alias = "server")]
    Servers,
    #[serde(alias = "tool")]
    Tools,
    #[serde(alias = "profile")]
    Profiles,
    #[serde(alias = "agent")]
    Agents,
    #[serde(alias = "skill")]
    Skills,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListInput {
    kind: Subject,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetInput {
    kind: Subject,
    /// As `list` gives it.
    name: String,
}

async fn list(call: Call, ListInput { kind }: ListInput) -> Outcome {
    let brief = |(name, item): (String, Value)| {
        let mut brief = json!({"name": name});
        for key in ["state", "target", "level", "backend", "description", "problem"] {
            if let Some(text) = item[key].as_str() {
                brief[key] = text[..text.floor_char_boundary(MAX_SUMMARY_LENGTH)].into();
            }
        }
        brief
    };
    as_json(call.service, &all(&call, kind).await.into_iter().map(brief).collect::<Vec<_>>())
}

async fn get(call: Call, GetInput { kind, name }: GetInput) -> Outcome {
    let mut item = all(&call, kind)
        .await
        .swap_remove(&name)
        .ok_or_else(|| format!("there is no `{name}`; `config_list` has the names"))?;
    item["name"] = name.into();
    item.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
    as_json(call.service, &item)
}

async fn all(call: &Call, kind: Subject) -> IndexMap<String, Value> {
    let (service, routing_table) = (call.service, call.caller.get_routing_table().await);
    match kind {
        Subject::Servers => routing_table
            .bindings
            .values()
            .map(|binding| (binding.name.clone(), server(service, binding)))
            .collect(),
        Subject::Tools => tools(&routing_table),
        Subject::Profiles => routing_table
            .config
            .profile_names()
            .into_iter()
            .map(|name| (name.to_owned(), profile(&routing_table, name)))
            .collect(),
        Subject::Agents => {
            let describe = |agent: &postern_config::AgentEntry| {
                let spec = &agent.spec;
                json!({
                    "backend": spec.backend, "target": spec.line(), "provider": spec.provider, "profile": spec.profile(),
                    "tool_groups": spec.tool_groups(), "instructions": spec.instructions, "max_steps": spec.max_steps,
                    "env_names": spec.env.as_ref().map(names), "servers": agent.servers.keys().collect::<Vec<_>>(),
                })
            };
            let agents = routing_table.config.agents().into_iter();
            agents
                .map(|(name, (_, entry))| {
                    (name.to_owned(), entry.as_ref().map_or_else(problem, |agent| describe(agent)))
                })
                .collect()
        }
        Subject::Skills => {
            let skills = postern_tools::skills(&call.reach).into_iter();
            skills
                .map(|(name, skill)| {
                    (name, json!({"description": skill.description, "folder": skill.folder, "instructions": skill.instructions()}))
                })
                .collect()
        }
    }
}

fn names(values: &IndexMap<String, String>) -> Value {
    values.keys().cloned().collect()
}

fn problem(problem: &postern_config::Problem) -> Value {
    json!({"problem": problem.to_string()})
}

fn server(service: crate::Shared, binding: &postern_gateway::ServerBinding) -> Value {
    let (state, problem) = binding.get_state(&service.servers);
    let mut server = binding.entry.as_ref().map_or(json!({}), |entry| json!(entry.options));
    match binding.entry.as_ref().map(|entry| &entry.target) {
        Some(Target::Local { env, .. }) => server["env_names"] = names(env),
        Some(Target::Remote { headers, .. }) => server["header_names"] = names(headers),
        None => {}
    }
    server["target"] = binding.entry.as_ref().map(|entry| redacted_line(&entry.target)).into();
    (server["layer"], server["state"]) = (json!(binding.layer), json!(state));
    server["problem"] = problem.map(|problem| problem.message).into();
    server
}

/// Hidden ones stay hidden.
fn tools(routing_table: &RoutingTable) -> IndexMap<String, Value> {
    let describe = |(wire_name, route): (&String, &postern_gateway::Route)| {
        let (tool, policy) = (
            route.tool.as_ref()?.get_effective_tool(),
            routing_table.get_policy(route).filter(|policy| !policy.is_hidden())?,
        );
        let description: Option<String> = tool.definition.object()?.parse("description");
        let described = json!({
            "call_as": wire_name, "description": description, "input_schema": tool.schema(),
            "read_only": route.read_only(), "access": policy.get_default_decision().verdict,
        });
        Some((route.id.to_string(), described))
    };
    routing_table.get_routes(CallKind::Tool).iter().filter_map(describe).collect()
}

fn profile(routing_table: &RoutingTable, name: &str) -> Value {
    routing_table.config.profile(name).as_ref().map_or_else(problem, |profile| {
        let mut described = json!(profile.spec);
        (described["env"], described["env_names"]) = (Value::Null, names(&profile.spec.env));
        (described["level"], described["builtins"]) = (json!(profile.level()), json!(profile.builtins()));
        described["rules"] = profile.spec.rules.iter().map(ToString::to_string).collect();
        described
    })
}
