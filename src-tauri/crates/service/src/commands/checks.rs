//! What is wrong with the config, or with the machine.

use super::Command;
use super::diagnose::Steps;
use postern_api::*;
use postern_config::did_you_mean;
use postern_policy::server_of;
use postern_process::{Launch, environment};
use postern_store::path_to_string;

impl CheckCommands for Command {
    async fn doctor(&self, _: Doctor) -> Result<Vec<Step>> {
        let (service, mut steps) = (self.service, Steps::new(self));
        steps
            .add(
                "service",
                Ok(format!(
                    "version {}, process {}, in {}",
                    env!("CARGO_PKG_VERSION"),
                    std::process::id(),
                    path_to_string(service.home.path())
                )),
            )
            .await;
        let report = self.check_config(CheckConfig {}).await?;
        let doubts = report.warnings.iter().map(|warning| format!("; ⚠ {warning}"));
        let fine = report.files.join(", ") + &doubts.collect::<String>();
        steps.add("config", report.problems.first().map_or(Ok(fine), |problem| Err(problem.into()))).await;

        let login = service.login_shell.load_environment().await;
        steps
            .add(
                "login shell",
                login.problem.as_ref().map_or(Ok("its PATH and variables are known".into()), |reason| {
                    Err(Error::failed(reason))
                }),
            )
            .await;
        let env = environment::combined(&login.env, &self.caller.env);
        let found = ["npx", "uvx", "docker"].map(|command| {
            let launch = Launch {
                command: command.into(),
                args: Vec::new(),
                env: env.clone(),
                folder: service.home.path().into(),
            };
            launch.program().map_or(format!("{command} is not installed"), |path| path_to_string(&path))
        });
        steps.add("runners", Ok(found.join(", "))).await;
        steps.add("secrets", self.check_secrets().await).await;
        let routing_table = self.caller.get_routing_table().await;
        let has_shell = routing_table
            .config
            .profile_names()
            .iter()
            .filter(|name| **name != "coder")
            .any(|name| routing_table.config.profile(name).is_ok_and(|profile| profile.reaches("shell")));
        let is_needed = has_shell
            || routing_table
                .bindings
                .values()
                .any(|binding| binding.entry.as_ref().is_some_and(|entry| entry.options.sandbox().is_some()));
        let sandbox = match service.sandboxes.check() {
            Ok(()) => Ok("it works".to_owned()),
            Err(reason) if is_needed => Err(Error::failed(reason)),
            Err(reason) => Ok(format!("there is none, so every shell call asks: {reason}")),
        };
        steps.add("sandbox", sandbox).await;
        steps.add("audit", service.audit.flush_journal().await.map(|()| "calls are recorded".into())).await;
        let listening = service
            .mcp_server
            .get_port()
            .map_or("off, since no token exists".into(), |port| format!("listens on 127.0.0.1:{port}"));
        steps
            .add(
                "HTTP endpoint",
                service
                    .mcp_server
                    .get_listen_error()
                    .map_or(Ok(listening), |reason| Err(Error::failed(reason))),
            )
            .await;

        let servers = self.list_servers(ListServers { check: false }).await?;
        let troubled: Vec<_> = servers
            .iter()
            .filter(|server| server.enabled)
            .filter_map(|server| Some(format!("{}: {}", server.name, server.problem.as_ref()?)))
            .collect();
        steps
            .add(
                "servers",
                if troubled.is_empty() {
                    Ok(format!("{} declared", servers.len()))
                } else {
                    Err(Error::failed(troubled.join("; ")))
                },
            )
            .await;
        Ok(steps.done())
    }

    async fn check_config(&self, _: CheckConfig) -> Result<ConfigReport> {
        let routing_table = self.caller.get_routing_table().await;
        let current = routing_table
            .workspace_config
            .iter()
            .map(|workspace_config| &workspace_config.current)
            .filter(|file| file.path.exists());
        let files: Vec<_> = std::iter::once(&routing_table.config.user).chain(current).collect();
        let mut problems: Vec<Problem> = files.iter().flat_map(|file| file.problems()).cloned().collect();
        let unresolved = routing_table
            .bindings
            .values()
            .filter_map(|binding| binding.declaration.as_ref().err()?.problem.as_ref());
        for problem in unresolved.chain(routing_table.profile.as_ref().err()) {
            if !problems.contains(problem) {
                problems.push(problem.clone());
            }
        }

        let declared: Vec<String> =
            files.iter().flat_map(|file| file.servers.keys()).map(|name| format!("mcp.{name}")).collect();
        let check = |id: &str| {
            let server = server_of(id);
            if server == postern_policy::groups::AGENTS_OWN {
                return None;
            }
            if !id.starts_with("mcp.") {
                let tools = crate::builtins::ALL
                    .iter()
                    .filter(|own| own.group.name == server)
                    .flat_map(|own| &own.group.tools);
                let names: Vec<&str> = tools.map(|tool| &*tool.definition.name).collect();
                let name = id.get(server.len() + 1..).filter(|name| !names.contains(name))?;
                return Some(format!("there is no `{id}`{}", did_you_mean(name, names)));
            }
            if !declared.iter().any(|known| known == server) {
                return Some(format!(
                    "there is no server `{server}`{}",
                    did_you_mean(server, declared.iter().map(String::as_str))
                ));
            }
            let is_listed = routing_table
                .bindings
                .values()
                .any(|binding| binding.id() == server && binding.catalog.is_some());
            let siblings = routing_table
                .get_routes(postern_gateway::CallKind::of_id(id))
                .values()
                .map(|route| &*route.id)
                .filter(|other| server_of(other) == server);
            (is_listed && id != server && routing_table.find_route(id).is_none())
                .then(|| format!("its server does not list `{id}`{}", did_you_mean(id, siblings)))
        };
        let is_idle_limit = |entry: &&std::sync::Arc<postern_config::ServerEntry>| {
            entry.options.sandbox().is_none()
                && [&entry.options.folders, &entry.options.hosts]
                    .into_iter()
                    .flatten()
                    .any(|list| !list.is_empty())
        };
        let mut warnings: Vec<_> = files
            .iter()
            .flat_map(|file| file.servers.values().flatten())
            .filter(is_idle_limit)
            .map(|entry| entry.place.problem("sandbox", "it is off, so `folders` and `hosts` limit nothing"))
            .collect();
        for (spec, place) in files.iter().flat_map(|file| file.profiles.values().flatten()) {
            warnings.extend(
                spec.servers.iter().flatten().filter_map(|id| Some(place.problem("servers", check(id)?))),
            );
            warnings.extend(
                spec.levels.keys().filter_map(|id| Some(place.problem(&format!("levels.{id}"), check(id)?))),
            );
            for (index, rule) in spec.rules.iter().enumerate() {
                let flaw = Some(&rule.tool)
                    .filter(|id| !id.contains('*'))
                    .and_then(|id| check(id))
                    .or_else(|| super::calls::rule_flaw(&routing_table, rule));
                warnings.extend(flaw.map(|flaw| place.problem(&format!("rules.{}", index + 1), flaw)));
            }
        }
        Ok(ConfigReport {
            files: files.iter().map(|file| path_to_string(&file.path)).collect(),
            problems,
            warnings,
        })
    }
}

impl Command {
    async fn check_secrets(&self) -> Result<String> {
        let count = self.service.secrets.decrypt_all(&self.caller.env).await?.len();
        let keys = self.service.secrets.locate_keys(&self.caller.env);
        if keys.chosen == postern_secrets::KeyBackend::File {
            return Ok(format!("{count} stored; the key is in an owner-only file"));
        }
        let reachable = postern_store::run_blocking(move || {
            keys.keyring.get("doctor").map_err(|reason| {
                postern_credentials::convert_secrets_error(postern_secrets::Error::Keyring(reason))
            })
        });
        reachable.await.map(|_| format!("{count} stored; the key is in the keyring"))
    }
}
