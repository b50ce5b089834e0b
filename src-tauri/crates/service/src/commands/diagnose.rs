//! Tests a server's connection step by step.

use super::Command;
use postern_api::{Error, Event, Fix, Result, SignInStatus, Step};
use postern_config::ServerEntry;
use postern_credentials::oauth::OAuthContext;
use postern_gateway::ServerBinding;
use postern_mcp::catalog::ListKind;
use postern_mcp::oauth::{Challenge, Discovered};
use postern_store::path_to_string;
use postern_supervisor::{LaunchPlan, find_missing_variable};

pub struct Steps<'a> {
    command: &'a Command,
    done: Vec<Step>,
}

impl<'a> Steps<'a> {
    pub(super) fn new(command: &'a Command) -> Self {
        Self { command, done: Vec::new() }
    }

    pub async fn add(&mut self, step: &str, outcome: Result<String>) {
        let (ok, fix) = (outcome.is_ok(), outcome.as_ref().err().and_then(|error| error.fix.clone()));
        let detail = self
            .command
            .service
            .redactor
            .redact_diagnostic(&outcome.unwrap_or_else(|error| error.to_string()));
        let step = Step { step: step.into(), ok, detail, fix };
        self.command.emit(Event::Step { step: step.clone() }).await;
        self.done.push(step);
    }

    /// Adds a step that the next ones depend on.
    async fn require<T>(
        &mut self,
        step: &str,
        outcome: Result<T>,
        detail: impl FnOnce(&T) -> String,
    ) -> Option<T> {
        self.add(step, outcome.as_ref().map(detail).map_err(Error::clone)).await;
        outcome.ok()
    }

    pub fn done(self) -> Vec<Step> {
        self.done
    }
}

pub(super) async fn server(command: &Command, name: &str) -> Result<Vec<Step>> {
    let (routing_table, mut steps) = (command.caller.get_routing_table().await, Steps::new(command));
    check(command, routing_table.get_server(name)?, &mut steps).await;
    Ok(steps.done())
}

async fn check(command: &Command, binding: &ServerBinding, steps: &mut Steps<'_>) -> Option<()> {
    let (service, caller) = (command.service, &*command.caller);
    let declaration = steps
        .require("config", binding.get_declaration(), |declaration| {
            format!("declared in {}", declaration.entry.place.file)
        })
        .await?;
    let secrets = |_: &LaunchPlan| match declaration.secrets.len() {
        0 => "it uses no stored secret".to_owned(),
        _ => format!("read {}", declaration.secrets.keys().cloned().collect::<Vec<_>>().join(", ")),
    };
    let plan = steps
        .require("secrets", LaunchPlan::new(&service.servers, &caller.env, declaration).await, secrets)
        .await?;
    match plan.create_program(&service.servers, declaration).transpose() {
        Some(program) => {
            let found = program.and_then(|program| {
                Ok((program.launch.program().map_err(Error::failed)?, program.launch.folder))
            });
            steps
                .require("program", found, |(path, folder)| {
                    format!("{}, run in {}", path_to_string(path), path_to_string(folder))
                })
                .await?;
        }
        None => {
            let oauth_context = plan.create_oauth_context(declaration).transpose()?;
            let oauth_context = steps.require("host", oauth_context, |_| "it is granted".into()).await?;
            check_sign_in(&oauth_context, &declaration.entry, steps).await?;
        }
    }

    let connect = async {
        let instance = command.connect(binding).await?;
        let server =
            instance.get_connection().ok_or_else(|| Error::failed("it stopped right after it connected"))?;
        Ok((instance, server))
    };
    let connected = connect.await;
    let failure = connected.as_ref().err().cloned();
    let describe = |(_, server): &(_, std::sync::Arc<postern_mcp::upstream::Upstream>)| {
        let identity = server
            .hello()
            .identity
            .map_or("it".into(), |identity| format!("{} {}", identity.name, identity.version));
        format!("{identity} speaks MCP {}", server.revision())
    };
    let Some((instance, server)) = steps.require("connect", connected, describe).await else {
        let variable = find_missing_variable(&service.servers, &caller.env, declaration, &failure?).await?;
        let message = format!(
            "it seems to need `{variable}`, which Postern does not pass on; add `inherit_env = [\"{variable}\"]` to its entry"
        );
        steps
            .add(
                "environment",
                Err(Error::failed(message)
                    .with_fix(Fix::PassVariable { server: binding.name.clone(), variable })),
            )
            .await;
        return None;
    };

    let listed =
        tokio::time::timeout(declaration.entry.options.start_timeout(), ListKind::Tools.fetch(&server)).await;
    let listed = listed
        .map_err(|_| Error::failed("it did not list its tools in time"))
        .and_then(|listed| listed.map_err(Error::failed));
    let catalog = instance.get_catalog()?;
    let flawed = catalog
        .tools
        .iter()
        .filter_map(|tool| Some(format!("; `{}` is {}", tool.name, tool.flaws.first()?.explain())))
        .collect::<String>();
    let counts = |tools: &Vec<_>| {
        format!(
            "{} tools, {} prompts, {} resources{flawed}",
            tools.len(),
            catalog.prompts.len(),
            catalog.resources.len()
        )
    };
    steps.require("list", listed, counts).await.map(drop)
}

async fn check_sign_in(
    oauth_context: &OAuthContext,
    entry: &ServerEntry,
    steps: &mut Steps<'_>,
) -> Option<()> {
    let answer = |refusal: &Option<(u16, Challenge)>| match refusal {
        None => "it answers, and asks for no sign-in".to_owned(),
        Some((status, Challenge(header))) if header.is_empty() => {
            format!("it answers HTTP {status} without a sign-in, and sends no WWW-Authenticate")
        }
        Some((status, Challenge(header))) => {
            format!("it answers HTTP {status} without a sign-in, with WWW-Authenticate: {header}")
        }
    };
    let refusal =
        steps.require("reach", oauth_context.probe_auth().await.map_err(Error::failed), answer).await?;
    let stored = oauth_context.account.get_grant(&oauth_context.env).await;
    if let (Some((status, challenge)), Ok(None)) = (refusal.clone(), &stored) {
        oauth_context.account.handle_rejection(entry, status, challenge);
    }
    let summary = oauth_context.account.get_summary(entry);
    if !summary.needed {
        return Some(());
    }
    let found = Discovered::of(
        &oauth_context.web,
        &oauth_context.remote.url,
        &refusal.unwrap_or_default().1,
        &oauth_context.settings,
    )
    .await;
    let describe = |found: Discovered| {
        match (found.is_guessed, found.registers_clients()) {
        (true, _) => "it publishes no sign-in metadata, so /authorize and /token are tried; it may need a token in a header instead".to_owned(),
        (false, true) => format!("its provider is {}, which registers clients by itself", found.provider.issuer),
        (false, false) => format!("its provider is {}, which needs a `client_id`", found.provider.issuer),
    }
    };
    steps.add("discovery", found.map(describe).map_err(Error::failed)).await;

    let expiry = summary.expires.and_then(|at| jiff::Timestamp::from_second(at / 1000).ok());
    let expiry = expiry.map(|at| format!("; its token expires at {at}")).unwrap_or_default();
    let status = match oauth_context
        .account
        .get_sign_in_error(entry)
        .filter(|_| summary.status != SignInStatus::SignedIn)
    {
        Some(need) => Err(Error {
            message: format!(
                "{}{expiry}: {}",
                if summary.status == SignInStatus::Expired { "expired" } else { "signed-out" },
                need.message
            ),
            ..need
        }),
        None => stored.map(|_| {
            format!("signed-in{expiry}{}", if summary.renews { " and is renewed by itself" } else { "" })
        }),
    };
    steps.require("sign-in", status, String::clone).await.map(drop)
}
