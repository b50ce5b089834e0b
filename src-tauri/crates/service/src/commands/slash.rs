//! What can be typed after a `/` in a chat: `/mcp …`, and servers' prompts.

use super::Command;
use postern_api::*;
use postern_config::closest;
use postern_gateway::{CallKind, CallTarget, LIST_TIMEOUT, Route, RoutingTable};
use postern_mcp::{Era, Json};
use serde_json::{Map, Value};

const MCP: [(&str, &str, &str); 5] = [
    ("list", "", "List the servers and their state"),
    ("add", "NAME COMMAND-OR-URL", "Add a server"),
    ("remove", "NAME", "Remove a server"),
    ("resources", "[SERVER]", "List resources"),
    ("read", "SERVER URI", "Read a resource into the conversation"),
];

pub enum Slash<'a> {
    /// With the words after it.
    Mcp(&'a str),
    /// `mcp.SERVER.PROMPT`, and the words after it.
    Prompt(&'a str, &'a str),
}

impl<'a> Slash<'a> {
    /// Anything else that starts with a slash, such as a path, is a message.
    pub fn read(text: &'a str) -> Option<Self> {
        match first_word(text.trim().strip_prefix('/')?) {
            ("mcp", rest) => Some(Self::Mcp(rest)),
            (name, rest) => name.starts_with("mcp.").then_some(Self::Prompt(name, rest)),
        }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn usage(reason: &str, commands: impl IntoIterator<Item = ChatCommand>) -> Error {
    let lines: Vec<String> = commands
        .into_iter()
        .map(|command| format!("{} {}", command.name, command.arguments).trim_end().to_owned())
        .collect();
    let usage =
        if lines.is_empty() { String::new() } else { format!("\nUsage: {}", lines.join("\n       ")) };
    Error::invalid(format!("{reason}{usage}")).in_field("text")
}

/// Each name, and whether it is required.
fn arguments_of(prompt: &Route) -> Vec<(String, bool)> {
    let listed: Option<Vec<Value>> =
        prompt.get_effective_definition().and_then(|definition| definition.object()?.parse("arguments"));
    let read = |argument: &Value| Some((argument["name"].as_str()?.to_owned(), argument["required"] == true));
    listed.iter().flatten().filter_map(read).collect()
}

impl Command {
    pub(super) fn chat_commands(&self, routing_table: &RoutingTable) -> Vec<ChatCommand> {
        let own = MCP.map(|(name, arguments, description)| ChatCommand {
            name: format!("/mcp {name}"),
            arguments: arguments.into(),
            description: description.into(),
        });
        let prompts = routing_table
            .get_routes(CallKind::Prompt)
            .values()
            .filter(|route| routing_table.is_visible(route));
        own.into_iter().chain(prompts.map(|route| self.describe_prompt(route))).collect()
    }

    fn describe_prompt(&self, prompt: &Route) -> ChatCommand {
        let shown = |(name, required): (String, bool)| {
            if required { name.to_uppercase() } else { format!("[{}]", name.to_uppercase()) }
        };
        let description: Option<String> = prompt
            .get_effective_definition()
            .and_then(|definition| definition.object()?.parse("description"));
        ChatCommand {
            name: format!("/{}", prompt.id.replacen(".prompt:", ".", 1)),
            arguments: arguments_of(prompt).into_iter().map(shown).collect::<Vec<_>>().join(" "),
            description: self.service.redactor.redact(&description.unwrap_or_default()),
        }
    }

    /// Words fill the arguments in order, and the last takes the rest.
    pub(super) async fn prompt_call(&self, name: &str, mut words: &str) -> Result<Call> {
        let server = postern_policy::server_of(name);
        let id = format!("{server}.prompt:{}", name.get(server.len() + 1..).unwrap_or_default());
        let routing_table = self.caller.get_routing_table().await;
        if routing_table.find_route(&id).is_none() {
            postern_gateway::connect_candidate_servers(
                &self.caller,
                &routing_table,
                &CallTarget::Id(id.clone()),
                Era::Legacy,
            )
            .await?;
        }
        let routing_table = self.caller.get_routing_table().await;
        routing_table.profile.as_ref()?;
        let Some(prompt) = routing_table.find_route(&id).filter(|route| routing_table.is_visible(route))
        else {
            let mut known = self
                .chat_commands(&*self.caller.wait_for_catalogs(Era::Legacy, LIST_TIMEOUT).await)
                .split_off(MCP.len());
            let hint = closest(name, known.iter().map(|command| &command.name[1..]))
                .map(|meant| format!("; did you mean `/{meant}`?"));
            let reason = format!("there is no prompt `/{name}`{}", hint.unwrap_or_default());
            known.sort_by_key(|command| !command.name.starts_with(&format!("/{server}.")));
            known.truncate(20);
            let general = ChatCommand {
                name: "/mcp.SERVER.PROMPT".into(),
                arguments: "[WORDS]".into(),
                description: String::new(),
            };
            return Err(usage(&reason, [general].into_iter().chain(known)));
        };
        let (requested, mut arguments) = (arguments_of(prompt), Map::new());
        for (index, (argument, required)) in requested.iter().enumerate() {
            let value;
            (value, words) = if index + 1 == requested.len() { (words, "") } else { first_word(words) };
            match value {
                "" if *required => {
                    return Err(usage(&format!("`{argument}` is missing"), [self.describe_prompt(prompt)]));
                }
                "" => {}
                value => drop(arguments.insert(argument.clone(), value.into())),
            }
        }
        if !words.is_empty() {
            return Err(usage("this prompt takes no arguments", [self.describe_prompt(prompt)]));
        }
        Ok(Call { id, arguments: Value::Object(arguments).to_string() })
    }

    pub(super) async fn call_for_text(&self, call: Call) -> Result<String> {
        let CallReply { result, outcome, failure } = self.call(call).await?;
        let text = Json::from_text(&result)
            .ok()
            .and_then(|result| result.object())
            .map_or(result, |result| postern_mcp::readable(&result));
        if outcome == Outcome::Ok { Ok(text) } else { Err(failure.unwrap_or_else(|| Error::failed(text))) }
    }

    pub(super) async fn mcp_command(&self, words: &str) -> Result<String> {
        let or_else = |lines: Vec<String>, if_empty: &str| {
            if lines.is_empty() { if_empty.to_owned() } else { lines.join("\n") }
        };
        let (verb, rest) = first_word(words);
        match (verb, first_word(rest)) {
            ("list", ("", "")) => {
                let line = |server: ServerSummary| {
                    format!(
                        "{} {} ({}): {}",
                        server.state.icon(),
                        server.name,
                        word(server.state),
                        server.problem.unwrap_or(server.target)
                    )
                };
                Ok(or_else(
                    self.list_servers(ListServers { check: false }).await?.into_iter().map(line).collect(),
                    "No servers yet.",
                ))
            }
            ("add", (name, line)) if !line.is_empty() => {
                let line = ["-- ", "--url "]
                    .iter()
                    .fold(line, |line, mark| line.trim_start_matches(mark))
                    .to_owned();
                let draft =
                    ServerDraft { name: name.to_owned(), ..self.draft_server(DraftServer { line }).await? };
                Ok(format!(
                    "Added {name}: {}",
                    self.save_server(SaveServer { draft, replace: false }).await?.target
                ))
            }
            ("remove", (name, "")) if !name.is_empty() => self
                .remove_server(RemoveServer { name: name.to_owned() })
                .await
                .map(|_| format!("Removed {name}.")),
            ("resources", (name, "")) => {
                let routing_table = self.caller.wait_for_catalogs(Era::Legacy, LIST_TIMEOUT).await;
                let readable = routing_table
                    .get_routes(CallKind::Resource)
                    .iter()
                    .filter(|(_, route)| routing_table.is_visible(route))
                    .map(|(server, _)| server.clone());
                let mut lines = Vec::new();
                for server in if name.is_empty() { readable.collect() } else { vec![name.to_owned()] } {
                    let details = self
                        .describe_server(DescribeServer { name: server.clone(), connect: !name.is_empty() })
                        .await?;
                    lines.extend(
                        details
                            .resources
                            .into_iter()
                            .map(|resource| format!("{server} {}  {}", resource.uri, resource.name)),
                    );
                }
                Ok(or_else(lines, "No resources."))
            }
            ("read", (server, uri)) if !uri.is_empty() => {
                let arguments = serde_json::json!({"uri": uri}).to_string();
                self.call_for_text(Call { id: format!("mcp.{server}.resource:read"), arguments }).await
            }
            _ => {
                let mut commands = self.chat_commands(&*self.caller.get_routing_table().await);
                commands.truncate(MCP.len());
                commands.retain(|command| {
                    command.name.ends_with(&format!(" {verb}")) || MCP.iter().all(|(name, ..)| *name != verb)
                });
                Err(usage(
                    &format!("`{}` is not a whole command", format!("/mcp {verb}").trim_end()),
                    commands,
                ))
            }
        }
    }
}
