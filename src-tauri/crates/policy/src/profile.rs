use crate::groups::{self, Sandbox};
use crate::rule::CompiledRule;
use crate::{Hosts, Level, LevelSource, Rule, Verdict};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::Arc;
use ts_rs::TS;

/// A `[profile.NAME]` table. What is absent is inherited.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct ProfileSpec {
    pub level: Option<Level>,
    /// Only these, as `mcp.NAME`.
    pub servers: Option<Vec<String>>,
    /// Whether all its servers are deferred, or none. Without it, each server's entry says.
    #[ts(optional = nullable)]
    pub deferred: Option<bool>,
    /// The groups of Postern's own tools that are offered. `coder` has all of them unless it says otherwise.
    #[ts(optional = nullable)]
    pub builtins: Option<Vec<String>>,
    /// What the built-ins may reach besides the workspace.
    #[ts(optional = nullable)]
    pub folders: Option<Vec<String>>,
    /// What `shell` and `git` run in: `standard` unless it says otherwise.
    #[ts(optional = nullable)]
    pub sandbox: Option<Sandbox>,
    pub hosts: Option<Vec<String>>,
    pub env: IndexMap<String, String>,
    /// Seconds.
    pub ask_timeout: Option<f64>,
    /// Whether to ask by elicitation when no window or terminal is connected. Unset: over stdio yes, over HTTP no.
    #[ts(optional = nullable)]
    pub approve_in_client: Option<bool>,
    /// By the id of a server or a tool.
    pub levels: IndexMap<String, Level>,
    pub rules: Vec<Rule>,
}

impl ProfileSpec {
    /// What it comes to for the profile of this name.
    pub fn builtins_of(&self, name: &str) -> Vec<String> {
        let preset =
            || groups::BUILT_INS.iter().filter(|_| name == "coder").map(|group| group.to_string()).collect();
        self.builtins.clone().unwrap_or_else(preset)
    }

    /// Removes everything that gives `server_id` more access than a server that the profile does not name.
    /// Restrictions stay. `profile_name` selects the preset's level.
    pub fn revoke_server_access(&mut self, profile_name: &str, server_id: &str) {
        let mut inherited = self.get_level(profile_name);
        let mut ids: Vec<String> =
            self.levels.keys().filter(|id| server_of(id) == server_id).cloned().collect();
        // The server's id comes first, because its tools inherit its level.
        ids.sort_by_key(String::len);
        for id in ids {
            let level = self.levels[&id];
            let restricted = level.intersect(inherited);
            if level == Level::Allow || (restricted != level && restricted == inherited) {
                self.levels.shift_remove(&id);
            } else {
                self.levels[&id] = restricted;
            }
            if id == server_id {
                inherited = restricted;
            }
        }
        self.rules.retain(|rule| rule.then != Verdict::Allow || server_of(&rule.tool) != server_id);
        if let Some(servers) = &mut self.servers {
            servers.retain(|id| id != server_id);
        }
    }

    /// Reverses [`Self::revoke_server_access`]. `original` is the profile before that call.
    pub fn restore_server_access(&mut self, original: &Self, server_id: &str) {
        for (id, level) in original.levels.iter().filter(|(id, _)| server_of(id) == server_id) {
            // A deny that is set now may have been added since, so it stays.
            if self.levels.get(id) != Some(&Level::Deny) {
                self.levels.insert(id.clone(), *level);
            }
        }
        for rule in &original.rules {
            if rule.then == Verdict::Allow && server_of(&rule.tool) == server_id && !self.rules.contains(rule)
            {
                self.rules.push(rule.clone());
            }
        }
        if let Some(servers) = &mut self.servers
            && original.servers.iter().flatten().any(|id| id == server_id)
            && !servers.iter().any(|id| id == server_id)
        {
            servers.push(server_id.to_owned());
        }
    }

    fn get_level(&self, profile_name: &str) -> Level {
        self.level.unwrap_or(if profile_name == "read-only" { Level::DenyWrites } else { Level::AskWrites })
    }

    /// `self` with the keys of `above` put over it, and its rules added.
    fn under(&self, above: &Self) -> Self {
        let servers = match (&self.servers, &above.servers) {
            (Some(ours), Some(theirs)) => {
                Some(ours.iter().filter(|id| theirs.contains(id)).cloned().collect())
            }
            (ours, theirs) => ours.clone().or(theirs.clone()),
        };
        Self {
            level: above.level.or(self.level),
            servers,
            deferred: above.deferred.or(self.deferred),
            builtins: above.builtins.clone().or(self.builtins.clone()),
            folders: above.folders.clone().or(self.folders.clone()),
            // A workspace never loosens it.
            sandbox: self.sandbox.max(above.sandbox.filter(|above| *above != Sandbox::Off)),
            hosts: above.hosts.clone().or(self.hosts.clone()),
            env: self.env.clone().into_iter().chain(above.env.clone()).collect(),
            ask_timeout: above.ask_timeout.or(self.ask_timeout),
            // A workspace can disable it, but cannot enable it.
            approve_in_client: above.approve_in_client.filter(|enabled| !enabled).or(self.approve_in_client),
            levels: self.levels.clone().into_iter().chain(above.levels.clone()).collect(),
            rules: [&self.rules[..], &above.rules].concat(),
        }
    }
}

pub struct Profile {
    pub name: String,
    pub spec: ProfileSpec,
    pub hosts: Arc<Hosts>,
    /// Rules by the tool that they name exactly, so that a thousand rules cost a tool only its own.
    pub(crate) exact_rules: HashMap<String, Vec<Arc<CompiledRule>>>,
    pub(crate) wildcard_rules: Vec<Arc<CompiledRule>>,
    /// The user's own profile under a workspace's, or an enclosing workspace's. Its denies and its written asks stay.
    pub(crate) floor: Option<Box<Profile>>,
}

impl Profile {
    /// The profiles that exist without being written.
    pub const PRESETS: [&str; 3] = ["default", "read-only", "coder"];

    pub fn new(name: &str, spec: ProfileSpec) -> Result<Self, String> {
        let (mut exact_rules, mut wildcard_rules) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for rule in &spec.rules {
            let compiled = Arc::new(CompiledRule::new(rule, name.into())?);
            match rule.tool.contains('*') {
                true => wildcard_rules.push(compiled),
                false => exact_rules.entry(rule.tool.clone()).or_default().push(compiled),
            }
        }
        let hosts = Arc::new(Hosts::parse(spec.hosts.iter().flatten())?);
        Ok(Self { name: name.to_owned(), spec, hosts, exact_rules, wildcard_rules, floor: None })
    }

    /// `None` if neither layer has it and it is no preset.
    pub fn layered(
        name: &str,
        user: Option<&ProfileSpec>,
        workspace: Option<&ProfileSpec>,
    ) -> Option<Result<Self, String>> {
        let user = user.cloned().or_else(|| Self::PRESETS.contains(&name).then(ProfileSpec::default));
        Some(match (user, workspace) {
            (Some(user), Some(workspace)) => Self::new(name, user.under(workspace)).and_then(|merged| {
                // A group that the user has not named is not thereby denied.
                let floor = Self::new(name, ProfileSpec { builtins: merged.spec.builtins.clone(), ..user })?;
                Ok(merged.no_looser_than(floor))
            }),
            (user, workspace) => Self::new(name, user.or(workspace.cloned())?),
        })
    }

    /// For a profile that has no floor yet.
    pub fn no_looser_than(self, floor: Self) -> Self {
        Self { floor: Some(Box::new(floor)), ..self }
    }

    pub fn level(&self) -> Level {
        self.spec.get_level(&self.name)
    }

    /// The nearest level for a tool's or a server's id.
    pub fn level_of(&self, id: &str) -> (Level, LevelSource) {
        let server = server_of(id);
        let at = |id, source| self.spec.levels.get(id).map(|level| (*level, source));
        let own = if id == server { None } else { at(id, LevelSource::Tool) };
        let listing = (server == groups::TOOLS).then_some((Level::Allow, LevelSource::Server));
        own.or_else(|| at(server, LevelSource::Server))
            .or(listing)
            .unwrap_or((self.level(), LevelSource::Profile))
    }

    pub fn builtins(&self) -> Vec<String> {
        self.spec.builtins_of(&self.name)
    }

    /// Puts an agent's groups in reach too. Levels and rules apply to them as to any other.
    pub fn with_groups(mut self, groups: &[String]) -> Self {
        self.spec.builtins = Some([&self.builtins()[..], groups].concat());
        self.floor = self.floor.map(|floor| Box::new(floor.with_groups(groups)));
        self
    }

    pub fn reaches(&self, server_id: &str) -> bool {
        if !server_id.starts_with("mcp.") {
            return server_id == groups::TOOLS || self.builtins().iter().any(|group| group == server_id);
        }
        self.spec.servers.as_ref().is_none_or(|only| only.iter().any(|id| id == server_id))
    }

    /// Whether every call to this server would be refused, whatever tools it has.
    pub fn denies_server(&self, server_id: &str) -> bool {
        let opened =
            self.spec.levels.iter().any(|(id, level)| *level != Level::Deny && server_of(id) == server_id)
                || self.exact_rules.keys().any(|id| server_of(id) == server_id);
        !self.reaches(server_id) || (self.level_of(server_id).0 == Level::Deny && !opened)
    }
}

/// `mcp.github` for `mcp.github.search`, and `fs` for `fs.read`.
pub fn server_of(id: &str) -> &str {
    let start = if id.starts_with("mcp.") { "mcp.".len() } else { 0 };
    id[start..].find('.').map_or(id, |dot| &id[..start + dot])
}
