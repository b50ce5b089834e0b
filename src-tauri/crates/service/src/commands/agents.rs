use super::Command;
use super::entries::free_name;
use crate::builtins;
use postern_agents::{model, presets};
use postern_api::*;
use postern_config::edit::{self, AGENTS, Document};
use postern_config::{AgentEntry, sensitive, variables};
use postern_policy::groups::OWN;
use postern_process::{Launch, environment};
use std::sync::Arc;

impl AgentCommands for Command {
    async fn list_agents(&self, _: ListAgents) -> Result<AgentList> {
        let routing_table = self.caller.get_routing_table().await;
        routing_table.config.fault().map_or(Ok(()), Err)?;
        let summary = |(name, (layer, entry)): (&str, (Layer, &Result<Arc<AgentEntry>, Problem>))| {
            let spec = entry.as_ref().ok().map(|entry| &entry.spec);
            let unusable_profile = spec.and_then(|spec| routing_table.config.profile(spec.profile()).err());
            AgentSummary {
                name: name.to_owned(),
                layer,
                target: spec.map(AgentSpec::line).unwrap_or_default(),
                own_tools: spec.is_some_and(presets::has_own_tools),
                spec: spec.cloned(),
                problem: entry.as_ref().err().or(unusable_profile.as_ref()).map(Error::from),
            }
        };
        let groups = builtins::ALL.iter().map(|own| &own.group).filter(|group| OWN.contains(&group.name));
        Ok(AgentList {
            agents: routing_table.config.agents().into_iter().map(summary).collect(),
            groups: groups
                .map(|group| ToolGroup { name: group.name.into(), summary: group.summary.into() })
                .collect(),
        })
    }

    async fn list_presets(&self, _: ListPresets) -> Result<Vec<AgentPreset>> {
        let env =
            environment::combined(&self.service.login_shell.load_environment().await.env, &self.caller.env);
        let is_installed = |command: &str| {
            let folder = self.service.home.path().to_owned();
            Launch { command: command.into(), args: Vec::new(), env: env.clone(), folder }.program().is_ok()
        };
        let describe = |presets::Preset { name, title, about, spec, program }| AgentPreset {
            name: name.into(),
            title: title.into(),
            about: about.into(),
            found: program.is_some_and(is_installed)
                || spec.provider.is_some_and(|provider| env.contains_key(model::key_variable(provider))),
            own_tools: presets::has_own_tools(&spec),
            spec,
        };
        Ok(presets::all().into_iter().map(describe).collect())
    }

    async fn save_agent(&self, SaveAgent { name, layer, mut spec, replace }: SaveAgent) -> Result<()> {
        let (root, users, marks) = (
            self.root_of(layer)?,
            self.secret_users(&*self.caller.get_routing_table().await),
            self.service.secrets.get_versions(),
        );
        let (kept, mut secrets) = (spec.secrets(), Vec::<(String, String)>::new());
        let mut store = |label: &str, value: &str| {
            let is_ours = |secret: &str| {
                layer == Layer::User && users.get(secret).is_some_and(|by| *by == [format!("agent {name}")])
            };
            let is_taken = |secret: &str| {
                kept.iter().chain(secrets.iter().map(|(given, _)| given)).any(|other| other == secret)
                    || ((marks.contains_key(secret) || users.contains_key(secret)) && !is_ours(secret))
            };
            let secret = free_name(&super::entries::secret_name(&name, label), is_taken);
            secrets.push((secret.clone(), value.to_owned()));
            format!("${{secret:{secret}}}")
        };
        spec.api_key =
            spec.api_key.as_deref().map(str::trim).filter(|key| !key.is_empty()).map(|key| {
                if variables::has_variables(key) { key.to_owned() } else { store("api-key", key) }
            });
        for mut target in spec
            .program()
            .into_iter()
            .chain(spec.base_url.clone().map(|url| Target::remote(url, Default::default())))
        {
            sensitive::replace(&mut target, &mut store);
            match target {
                Target::Local { args, env, .. } => (spec.args, spec.env) = (Some(args), Some(env)),
                Target::Remote { url, .. } => spec.base_url = Some(url),
            }
        }
        let change = move |document: &mut Document| {
            if !replace {
                AGENTS.require_free(document, &name)?;
            }
            edit::save_agent(document, &name, &spec)
        };
        edit::preview(&self.service.config_files.locate_file(root).0, layer, &change)?;
        for (name, value) in secrets {
            self.service.secrets.set(&self.caller.env, name, value).await?;
        }
        self.service.config_editor.edit(root, change).await.map(drop)
    }

    async fn remove_agent(&self, input: RemoveAgent) -> Result<UndoToken> {
        self.remove_table(self.root_of(input.layer)?, AGENTS, input.name).await
    }
}
