//! Changed tools and workspaces' configs: what there is to review, and accepting it.

use super::Command;
use crate::note_reviews::{PinnedNotes, describe_changes, read_pinned_notes};
use postern_api::diff;
use postern_api::*;
use postern_config::{ConfigFile, ServerEntry, variables};
use postern_gateway::{CallKind, Caller, CallerRestrictions};
use postern_policy::server_of;
use postern_store::{Fingerprint, path_to_string};
use postern_workspace::WorkspaceConfig;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

impl ReviewCommands for Command {
    async fn list_changes(&self, ListChanges { name }: ListChanges) -> Result<Vec<ToolChange>> {
        let routing_table = self.with_server(&name).await?.caller.get_routing_table().await;
        let binding = routing_table.get_server(&name)?;
        let routes = routing_table.get_routes(CallKind::Tool).values().filter(|route| route.server() == name);
        let mut changes: Vec<ToolChange> = routes
            .filter_map(|route| route.tool.as_ref()?.describe_change(&self.service.redactor, &route.id))
            .collect();
        changes.extend(
            routing_table
                .get_prompts(binding)
                .iter()
                .filter_map(|prompt| prompt.describe_change(&self.service.redactor, &binding.id())),
        );
        Ok(changes)
    }

    async fn accept_changes(&self, AcceptChanges { name, digests }: AcceptChanges) -> Result<()> {
        let routing_table = self.with_server(&name).await?.caller.get_routing_table().await;
        let binding = routing_table.get_server(&name)?;
        let catalog = binding.catalog.clone().unwrap_or_default();
        self.service
            .pins
            .accept(&binding.get_declaration()?.entry, &catalog, BTreeSet::from_iter(digests))
            .await
    }

    async fn list_workspaces(&self, _: ListWorkspaces) -> Result<Vec<WorkspaceSummary>> {
        let service = self.service;
        let mut summaries = Vec::new();
        for root in service.trust.list_known_roots() {
            let pinned_notes = read_pinned_notes(&root).await?;
            let build_summary = move || {
                service.config_files.refresh(Some(&root));
                let notes_diff = describe_changes(&service.note_reviews.get_reviewed(&root), &pinned_notes);
                Ok(summarize(&root, &service.trust.get_workspace_config(&root), &notes_diff))
            };
            summaries.push(postern_store::run_blocking(build_summary).await?);
        }
        Ok(summaries)
    }

    async fn read_trust(&self, _: ReadTrust) -> Result<TrustReport> {
        let (root, routing_table) = (self.caller.require_workspace()?, self.caller.get_routing_table().await);
        let workspace_config =
            routing_table.workspace_config.clone().ok_or_else(|| Error::failed("the workspace has gone"))?;
        let file = &workspace_config.current;
        let profiles =
            || file.profiles.iter().filter_map(|(name, profile)| Some((name, &profile.as_ref().ok()?.0)));
        let agents = || file.agents.values().flatten();
        let entries =
            || file.servers.values().chain(agents().flat_map(|agent| agent.servers.values())).flatten();
        let profile_secrets =
            profiles().flat_map(|(_, spec)| spec.env.values()).flat_map(|value| variables::secrets_in(value));
        // A local server also gets the variables of the user's own profiles.
        let user_profiles =
            routing_table.config.user.profiles.values().flatten().filter(|_| entries().next().is_some());
        let inherited_secrets = user_profiles
            .flat_map(|(spec, _)| spec.env.values())
            .flat_map(|value| variables::secrets_in(value));
        let trusted_text = workspace_config.trusted.as_ref().map_or("", |copy| &copy.text);
        let pinned_notes = read_pinned_notes(root).await?;
        let notes_diff = match &workspace_config.trusted {
            None => describe_changes(&PinnedNotes::new(), &pinned_notes),
            Some(_) if routing_table.launch_context.trusted_by_caller => Vec::new(),
            Some(_) => describe_changes(&self.service.note_reviews.get_reviewed(root), &pinned_notes),
        };
        Ok(TrustReport {
            workspace: summarize(root, &workspace_config, &notes_diff),
            notes_diff,
            file: path_to_string(&file.path),
            digest: digest(file, &pinned_notes),
            servers: entries().map(|entry| describe_server(entry, &routing_table.config.user)).collect(),
            hosts: file
                .hosts
                .iter()
                .chain(profiles().flat_map(|(_, spec)| spec.hosts.iter().flatten()))
                .cloned()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
            secrets: entries()
                .flat_map(|entry| entry.target.secrets())
                .chain(agents().flat_map(|agent| agent.spec.secrets()))
                .chain(profile_secrets)
                .chain(inherited_secrets)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
            permissions: profiles()
                .flat_map(|(name, spec)| describe_profile(name, spec, |_| true))
                .chain(agents().map(|agent| describe_agent(agent)))
                .collect(),
            diff: diff::compare_lines(&trusted_text.replace("\r\n", "\n"), &file.text.replace("\r\n", "\n")),
            problems: file.problems().cloned().collect(),
        })
    }

    async fn trust_workspace(&self, input: TrustWorkspace) -> Result<()> {
        let root = self.caller.require_workspace()?;
        let file = self.service.config_files.get_workspace_file(root);
        file.fault.as_ref().map_or(Ok(()), Err)?;
        let pinned_notes = read_pinned_notes(root).await?;
        if digest(&file, &pinned_notes) != input.digest {
            return Err(Error::new(
                ErrorCode::Stale,
                "the config or a pinned note has changed since it was shown; review it once more",
            ));
        }
        self.service.note_reviews.accept_all(self.service, root, pinned_notes).await?;
        self.service
            .trust
            .update_record(root, |record| {
                (record.trusted_text, record.revoked) = (Some(file.text.clone()), false)
            })
            .await
    }

    async fn revoke_trust(&self, input: RevokeTrust) -> Result<()> {
        self.service
            .trust
            .update_record(&self.named_root(&input.root)?, |record| {
                (record.trusted_text, record.revoked) = (None, true)
            })
            .await
    }

    async fn archive_workspace(&self, input: ArchiveWorkspace) -> Result<()> {
        self.service
            .trust
            .update_record(&self.named_root(&input.root)?, |record| record.archived = input.archived)
            .await
    }
}

impl Command {
    /// The sender, or for an agent's own server a caller that has it.
    pub(super) async fn with_server(&self, name: &str) -> Result<Self> {
        let routing_table = self.caller.get_routing_table().await;
        let agents = routing_table.config.agents();
        let owner = agents
            .values()
            .filter_map(|(_, agent)| agent.as_ref().ok())
            .find(|agent| agent.servers.contains_key(name));
        Ok(self.as_caller(match owner.filter(|_| routing_table.get_server(name).is_err()) {
            Some(agent) => Caller::new(
                self.service.gateway,
                self.caller.context(),
                CallerRestrictions { agent: Some(agent.clone()), ..CallerRestrictions::default() },
            )?,
            None => self.caller.clone(),
        }))
    }

    /// A folder that has been deleted can still be named as it was listed.
    fn named_root(&self, named: &str) -> Result<PathBuf> {
        let path = self.caller.folder.clone().unwrap_or_default().join(named);
        let known = self.service.trust.list_known_roots().contains(&path).then(|| path.clone());
        known
            .or_else(|| dunce::canonicalize(&path).ok())
            .ok_or_else(|| Error::not_found(format!("there is no workspace {named}")))
    }
}

fn digest(file: &ConfigFile, pinned_notes: &PinnedNotes) -> String {
    Fingerprint::of(&(&file.path, &file.text, pinned_notes)).to_hex()
}

fn summarize(root: &Path, workspace_config: &WorkspaceConfig, notes_diff: &[DiffLine]) -> WorkspaceSummary {
    let state = match workspace_config.get_trust_state() {
        TrustState::Trusted if !notes_diff.is_empty() => TrustState::Changed,
        state => state,
    };
    WorkspaceSummary {
        root: path_to_string(root),
        state,
        archived: workspace_config.archived,
        has_config: workspace_config.current.path.exists(),
    }
}

fn describe_server(entry: &ServerEntry, user: &ConfigFile) -> TrustServer {
    let mut details = entry.target.details();
    let options = serde_json::json!(entry.options);
    details.extend(
        options
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| format!("{key} = {value}")),
    );

    let id = format!("mcp.{}", entry.name);
    let concerns = |named: &str| {
        server_of(named) == id || named.split_once('*').is_some_and(|(start, _)| id.starts_with(start))
    };
    let profiles = user.profiles.iter().filter_map(|(name, profile)| Some((name, &profile.as_ref().ok()?.0)));
    let inherits = profiles.flat_map(|(name, spec)| {
        let general = ProfileSpec {
            level: spec.level,
            levels: spec.levels.clone(),
            rules: spec.rules.clone(),
            ..ProfileSpec::default()
        };
        describe_profile(name, &general, concerns)
    });
    TrustServer {
        name: entry.name.clone(),
        remote: entry.target.is_remote(),
        target: entry.target.line(),
        details,
        replaces_user: user.servers.contains_key(&entry.name),
        inherits: inherits.collect(),
    }
}

fn describe_agent(agent: &postern_config::AgentEntry) -> String {
    let keys = agent.spec.keys();
    let written = keys.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    format!(
        "agent {}: {}",
        agent.name,
        written.map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(", ")
    )
}

fn describe_profile(name: &str, spec: &ProfileSpec, concerns: impl Fn(&str) -> bool) -> Vec<String> {
    let mut lines: Vec<String> = spec.level.iter().map(|level| format!("level {level}")).collect();
    lines.extend(spec.servers.iter().map(|only| format!("only {}", only.join(", "))));
    lines.extend(spec.deferred.map(|deferred| format!("deferred = {deferred}")));
    lines.extend(spec.builtins.iter().map(|groups| format!("the built-in tools {}", groups.join(", "))));
    lines.extend(spec.folders.iter().map(|folders| format!("built-ins also reach {}", folders.join(", "))));
    lines.extend(
        spec.sandbox.map(|sandbox| format!("the shell's sandbox is {}", Sandbox::NAMES[sandbox as usize])),
    );
    lines.extend(spec.ask_timeout.map(|seconds| format!("an ask waits {seconds} s")));
    lines.extend(spec.approve_in_client.map(|enabled| format!("approve_in_client = {enabled}")));
    lines.extend(
        spec.env.iter().map(|(variable, value)| format!("every local server gets {variable} = {value}")),
    );
    lines.extend(
        spec.levels.iter().filter(|(id, _)| concerns(id)).map(|(id, level)| format!("{id} is {level}")),
    );
    lines.extend(spec.rules.iter().filter(|rule| concerns(&rule.tool)).map(ToString::to_string));
    lines.into_iter().map(|line| format!("{name}: {line}")).collect()
}
