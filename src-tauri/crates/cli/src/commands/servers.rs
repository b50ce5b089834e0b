use super::{Cli, exit};
use crate::arguments::{Add, CallInput, Mcp, Scope};
use crate::output::{self, count, print_line, table, truncate_cell};
use crate::wizard;
use postern_api::*;
use serde_json::json;
use std::process::ExitCode;

pub fn describe_saved(name: &str, saved: &ServerPreview) -> String {
    let secrets = saved
        .secrets
        .iter()
        .map(|secret| format!("\nStored the secret `{secret}`; the config only refers to it"));
    let host = saved.host.iter().map(|host| format!("\nGranted the host {host}"));
    let folder = saved
        .details
        .iter()
        .filter_map(|detail| Some(format!("\nIt runs in {}", detail.strip_prefix("cwd = ")?)));
    format!("Added `{name}` to {}{}", saved.file, secrets.chain(host).chain(folder).collect::<String>())
}

impl Cli {
    pub(super) fn mcp(&self, command: Mcp) -> Result<ExitCode> {
        match command {
            Mcp::List { check } => self.list(check),
            Mcp::Add(add) => self.add(*add),
            Mcp::Remove { name } => self.client.send(RemoveServer { name: name.clone() }).and_then(|_| {
                self.done(&format!(
                    "Removed `{name}`, with its allows, its sign-in and the secrets that only it used"
                ))
            }),
            Mcp::Import { file, dry_run } => self.import(file, dry_run),
            Mcp::Search { words, limit } => self.search_catalog(words.join(" "), limit),
            Mcp::Enable { name } => self.enable(name, true),
            Mcp::Disable { name } => self.enable(name, false),
            Mcp::Tools { name } => {
                self.show(self.client.send(DescribeServer { name, connect: true })?.tools, |tools| {
                    let withheld: Vec<_> = tools
                        .iter()
                        .filter_map(|tool| Some(format!("⚠ {} is {}", tool.id, tool.withheld.as_ref()?)))
                        .collect();
                    table(
                        tools.into_iter().map(|tool| {
                            [tool.id, tool.access.decision.to_string(), truncate_cell(&tool.description)]
                        }),
                        "It has no tools.",
                    );
                    withheld.iter().for_each(|line| print_line(line));
                })
            }
            Mcp::Call(input) => self.call(input),
            Mcp::Prompts { name } => self.show(
                self.details(name)?.into_iter().flat_map(|server| server.prompts).collect::<Vec<_>>(),
                |prompts| {
                    let usage = |argument: &PromptArgument| {
                        if argument.required { argument.name.clone() } else { format!("[{}]", argument.name) }
                    };
                    let row = |prompt: PromptInfo| {
                        [
                            prompt.id,
                            prompt.arguments.iter().map(usage).collect::<Vec<_>>().join(" "),
                            truncate_cell(&prompt.description),
                        ]
                    };
                    table(prompts.into_iter().map(row), "No prompts.");
                },
            ),
            Mcp::Resources { name } => self.resources(name),
            Mcp::Read { server, uri } => self.call(CallInput {
                id: format!("mcp.{server}.resource:read"),
                arguments: json!({"uri": uri}).to_string(),
            }),
            Mcp::Review { name, accept } => self.review(name, accept),
            Mcp::Auth { name } if name.as_deref() == Some("list") => self.list_sign_ins(),
            Mcp::Auth { name } | Mcp::Login { name } => self.sign_in_command(name),
            Mcp::Logout { name } => self.sign_out(name),
            Mcp::Debug { name } => self.steps(Diagnose { name }),
            Mcp::Logs { name } => self.show(self.client.send(ServerLog { name })?, |lines| {
                lines.iter().for_each(|line| {
                    print_line(&format!(
                        "{} {}{}",
                        output::time(line.at),
                        if line.note { "postern: " } else { "" },
                        line.text
                    ))
                });
            }),
        }
    }

    fn list(&self, check: bool) -> Result<ExitCode> {
        let servers = self.client.send(ListServers { check })?;
        self.print(&servers, |servers| {
            let row = |server: &ServerSummary| {
                let layer =
                    word(server.layer) + if server.replaces_user { " (replaces the user's)" } else { "" };
                let tools = server.tools.map(|tools| count(tools, "tool")).unwrap_or_default();
                [
                    format!("{} {}", server.state.icon(), server.name),
                    word(server.state)
                        + if server.signed_in && server.state != ServerState::NeedsSignIn {
                            " (OAuth)"
                        } else {
                            ""
                        },
                    layer,
                    truncate_cell(&server.target),
                    tools,
                ]
            };
            table(servers.iter().map(row), "No servers yet. Add one with `postern mcp add`.");
            for server in servers {
                if server.changes > 0 {
                    print_line(&format!(
                        "\n⚠ {0}: {1} to review with `postern mcp review {0}`",
                        server.name,
                        count(server.changes, "change")
                    ));
                }
                let error = server
                    .problem
                    .as_ref()
                    .map(|problem| Error { last_lines: server.last_lines.clone(), ..Error::failed(problem) });
                error.iter().for_each(|error| {
                    print_line(&format!("\n{} {}: {error}", server.state.icon(), server.name))
                });
            }
            if !servers.is_empty() {
                print_line(&format!("\n{}", count(servers.len(), "server")));
            }
        });
        exit(
            !check
                || servers
                    .iter()
                    .all(|server| matches!(server.state, ServerState::Connected | ServerState::Disabled)),
        )
    }

    fn add(&self, add: Add) -> Result<ExitCode> {
        let layer =
            add.scope.map(|scope| if matches!(scope, Scope::User) { Layer::User } else { Layer::Workspace });
        let target = match (add.url, add.command.split_first()) {
            (Some(url), _) => {
                let client_secret = add.client_secret.map(|secret| {
                    if secret == "-" { super::access::read_secret("client secret") } else { Ok(secret) }
                });
                let oauth = OAuth {
                    client_id: add.client_id,
                    client_secret: client_secret.transpose()?,
                    ..OAuth::default()
                };
                let headers = add.header.iter().map(|header| split_header(header)).collect::<Result<_>>()?;
                Target::Remote {
                    url,
                    headers,
                    oauth: (add.oauth || oauth.client_id.is_some()).then(|| oauth.into()),
                }
            }
            (None, Some((command, args))) => Target::Local {
                command: command.clone(),
                args: args.to_vec(),
                env: add.env.into_iter().collect(),
                cwd: None,
            },
            (None, None) if output::can_prompt() => {
                return wizard::add_server(self, add.name, layer, add.env);
            }
            (None, None) => {
                return Err(Error::invalid(
                    "name a command after `--`, or a `--url`; the wizard needs a terminal",
                ));
            }
        };
        let name = add.name.unwrap_or_default();
        let saved = self.client.send(SaveServer {
            draft: ServerDraft::new(name.clone(), layer.unwrap_or(Layer::User), target),
            replace: false,
        })?;
        self.print(saved, |saved| print_line(&describe_saved(&name, &saved)));
        if layer == Some(Layer::Workspace)
            && self.client.send(ReadTrust {})?.workspace.state != TrustState::Trusted
        {
            output::print_error("⚠ This workspace's config waits for your review: run `postern trust`");
        }
        exit(true)
    }

    fn enable(&self, name: String, enabled: bool) -> Result<ExitCode> {
        self.client.send(EnableServer { name: name.clone(), enabled })?;
        self.done(&format!("{} `{name}`", if enabled { "Enabled" } else { "Disabled" }))
    }

    fn resources(&self, name: Option<String>) -> Result<ExitCode> {
        #[derive(serde::Serialize)]
        struct Row {
            server: String,
            #[serde(flatten)]
            resource: ResourceInfo,
        }

        let rows = |details: ServerDetails| {
            details
                .resources
                .into_iter()
                .map(move |resource| Row { server: details.summary.name.clone(), resource })
        };
        self.show(self.details(name)?.into_iter().flat_map(rows).collect::<Vec<_>>(), |rows| {
            table(
                rows.into_iter()
                    .map(|Row { server, resource }| [server, resource.uri, truncate_cell(&resource.name)]),
                "No resources.",
            );
        })
    }

    /// One server, or each that connects. Those that do not are named on stderr.
    fn details(&self, name: Option<String>) -> Result<Vec<ServerDetails>> {
        if let Some(name) = name {
            return Ok(vec![self.client.send(DescribeServer { name, connect: true })?]);
        }
        let servers = self.client.send(ListServers { check: true })?;
        servers
            .iter()
            .filter_map(|server| Some(format!("⚠ {}: {}", server.name, server.problem.as_ref()?)))
            .for_each(|line| output::print_error(&line));
        let connected = servers.into_iter().filter(|server| server.state == ServerState::Connected);
        connected
            .map(|server| self.client.send(DescribeServer { name: server.name, connect: false }))
            .collect()
    }
}

/// `K=V`, or `K: V` as curl takes it. The error does not quote it, since it may be a token.
fn split_header(text: &str) -> Result<(String, String)> {
    let (name, value) =
        text.split_once(['=', ':']).ok_or_else(|| Error::invalid("write a header as Name=value"))?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
