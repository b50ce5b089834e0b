//! A snapshot of one caller's profile and servers, and the routes from tool, prompt and resource names to them.

mod cache;
mod deferred;
mod lists;

pub(crate) use cache::RoutingTableCache;
pub(crate) use deferred::unwrap_call;

use crate::{Caller, ToolGroup};
use indexmap::IndexMap;
use parking_lot::Mutex;
use postern_api::{ChangeKind, Error, Result, ServerState};
use postern_config::{Config, Layer, Problem, ServerEntry, did_you_mean};
use postern_mcp::catalog::Catalog;
use postern_mcp::names::wire_names;
use postern_mcp::upstream::SendPermit;
use postern_mcp::{Era, Json};
use postern_policy::{Decision, PinStatus, Profile, Subject, ToolPolicy, server_of};
use postern_supervisor::{
    LaunchContext, PinnedPrompt, PinnedTool, ResolvedServer, ServerPool, UnavailableReason,
};
use postern_workspace::{WorkspaceConfig, create_untrusted_error};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, OnceLock};

pub const RESOURCE_READ: &str = "resource:read";

#[derive(Clone, Copy, PartialEq)]
pub enum CallKind {
    Tool,
    Prompt,
    Resource,
}

pub struct RoutingTable {
    pub gateway: &'static crate::Gateway,
    pub generation: u64,
    /// Expires when the permissions that this table reflects change.
    pub send_permit: SendPermit,
    pub config: Config,
    pub workspace_config: Option<WorkspaceConfig>,
    pub profile: Result<Profile, Problem>,
    /// Refuses every call, whatever the profile says.
    pub guard: Option<Decision>,
    pub bindings: IndexMap<String, ServerBinding>,
    /// The groups of Postern's own tools that the profile has.
    pub builtins: Vec<ServerBinding>,
    unavailable_tools: Vec<&'static str>,
    /// The servers whose tools are searched instead of listed.
    pub deferred: HashSet<String>,
    /// By [`crate::search::Among`].
    pub searched: [OnceLock<crate::search::Selection>; 2],
    pub launch_context: Arc<LaunchContext>,
    /// The servers that only the unreviewed version of the workspace's config declares.
    pub untrusted: Vec<ServerBinding>,
    /// The environment variables that were read to build this table.
    pub(crate) variables: BTreeMap<String, Option<String>>,
    pub(crate) uses_unprefixed_names: bool,
    /// By [`CallKind`], then by wire name.
    routes: [OnceLock<IndexMap<String, Route>>; 3],
    /// The last few tool lists, each with the era and the client that it was made for.
    pub(crate) tool_lists: Mutex<Vec<(Era, String, Json)>>,
    /// By [`postern_mcp::catalog::ListKind`].
    pub(crate) digests: [OnceLock<u64>; 4],
    /// How many tools of each server wait for review.
    changes: OnceLock<BTreeMap<String, usize>>,
}

pub struct ServerBinding {
    pub name: String,
    pub layer: Layer,
    pub entry: Option<Arc<ServerEntry>>,
    pub declaration: Result<Arc<ResolvedServer>, UnavailableReason>,
    pub catalog: Option<Arc<Catalog>>,
}

/// A tool, a prompt, or the reading of a server's resources.
pub struct Route {
    pub kind: CallKind,
    pub id: Arc<str>,
    pub declaration: Arc<ResolvedServer>,
    /// The name that the server itself uses.
    pub upstream_name: Json,
    pub tool: Option<PinnedTool>,
    pub prompt: Option<PinnedPrompt>,
    policy: OnceLock<Option<ToolPolicy>>,
}

impl CallKind {
    pub fn method(self) -> &'static str {
        match self {
            Self::Tool => "tools/call",
            Self::Prompt => "prompts/get",
            Self::Resource => "resources/read",
        }
    }

    pub fn of_id(id: &str) -> Self {
        match id.get(server_of(id).len() + 1..) {
            Some(RESOURCE_READ) => Self::Resource,
            Some(name) if name.starts_with("prompt:") => Self::Prompt,
            _ => Self::Tool,
        }
    }
}

impl ServerBinding {
    fn for_built_in_group(group: ToolGroup, launch_context: &Arc<LaunchContext>) -> Self {
        let ToolGroup { name, entry, catalog } = group;
        Self {
            name: name.to_owned(),
            layer: Layer::User,
            declaration: Ok(Arc::new(ResolvedServer::for_built_in_group(entry.clone(), launch_context))),
            entry: Some(entry),
            catalog: Some(catalog),
        }
    }

    pub fn id(&self) -> String {
        match &self.declaration {
            Ok(declaration) if declaration.is_built_in => self.name.clone(),
            _ => format!("mcp.{}", self.name),
        }
    }

    pub fn get_state(&self, pool: &ServerPool) -> (ServerState, Option<Error>) {
        match &self.declaration {
            Ok(declaration) => pool.get_server_state(declaration),
            Err(unavailable) => (
                unavailable.state,
                (unavailable.state != ServerState::Disabled).then(|| unavailable.error.clone()),
            ),
        }
    }

    pub fn resource_id(&self) -> String {
        format!("mcp.{}.{RESOURCE_READ}", self.name)
    }

    pub fn get_declaration(&self) -> Result<&Arc<ResolvedServer>> {
        self.declaration.as_ref().map_err(|unavailable| unavailable.error.clone())
    }
}

impl RoutingTable {
    pub(crate) fn build(caller: &Caller) -> Self {
        let gateway = caller.gateway;
        let generation = caller.generation();
        let send_permit = SendPermit::new(gateway.dependencies.events.permission_epoch());
        let trusted_by_caller = caller.trusts_workspace();
        let workspace_config = caller.get_workspace_config();
        let config = Config {
            user: gateway.dependencies.config_files.get_user_file(),
            workspace: workspace_config
                .as_ref()
                .and_then(|workspace_config| workspace_config.trusted.clone()),
            enclosing: workspace_config
                .as_ref()
                .and_then(|workspace_config| workspace_config.enclosing.clone()),
        };
        let profile = config.profile(&caller.profile).map(|profile| match &caller.restrictions.run {
            Some(run) => profile.with_groups(&run.get_agent().spec.tool_groups()),
            None => profile,
        });
        let spec = profile.as_ref().ok().map(|profile| &profile.spec);
        let profile_hosts = spec.and_then(|spec| spec.hosts.as_ref()).into_iter().flatten();
        let launch_context = Arc::new(LaunchContext {
            profile_env: spec.map(|spec| spec.env.clone()).unwrap_or_default(),
            profile: caller.profile.clone(),
            profile_hosts: profile_hosts.clone().cloned().collect(),
            workspace: caller.workspace().map(Into::into),
            trusted: config.workspace.is_some(),
            trusted_by_caller,
            grants: config.files().flat_map(|file| &file.hosts).chain(profile_hosts).cloned().collect(),
            connector: gateway.dependencies.config_files.get_settings().connector.clone(),
        });

        let variables = RefCell::new(BTreeMap::new());
        let get_variable = |name: &str| {
            variables.borrow_mut().entry(name.to_owned()).or_insert_with(|| caller.variable(name)).clone()
        };
        let mut bindings = IndexMap::new();
        // The agent is looked up again, so that a server that was removed or lost its trust is excluded.
        let agents = config.agents();
        let agent =
            caller.restrictions.agent.as_ref().and_then(|agent| agents.get(&*agent.name)?.1.as_ref().ok());
        let mut entries = config.servers();
        entries.extend(
            agent
                .iter()
                .flat_map(|agent| agent.servers.iter().map(|(name, entry)| (&**name, (agent.layer, entry)))),
        );
        for (name, (layer, entry)) in entries {
            if caller.restrictions.only.as_ref().is_some_and(|only| only != name)
                || entry.as_ref().is_ok_and(|entry| !launch_context.includes_entry(entry, &get_variable))
            {
                continue;
            }
            let declaration = match config.fault().map_or(entry.as_ref(), Err) {
                Ok(entry) => {
                    ResolvedServer::new(&gateway.dependencies.servers, entry, &launch_context, &get_variable)
                        .map(Arc::new)
                }
                Err(problem) => Err(UnavailableReason::invalid(problem.clone())),
            };
            let catalog = declaration.as_ref().ok().and_then(|declaration| caller.find_catalog(declaration));
            bindings.insert(
                name.to_owned(),
                ServerBinding {
                    name: name.to_owned(),
                    layer,
                    entry: entry.clone().ok(),
                    declaration,
                    catalog,
                },
            );
        }

        let mut waiting = Vec::new();
        if let (Some(root), Some(workspace_config)) = (caller.workspace(), &workspace_config) {
            let is_trusted =
                |name: &str| config.workspace.as_ref().is_some_and(|file| file.servers.contains_key(name));
            for (name, entry) in workspace_config.current.servers.iter().filter(|(name, _)| !is_trusted(name))
            {
                let declaration =
                    Err(UnavailableReason::new(ServerState::Untrusted, create_untrusted_error(root)));
                waiting.push(ServerBinding {
                    name: name.clone(),
                    layer: Layer::Workspace,
                    entry: entry.clone().ok(),
                    declaration,
                    catalog: None,
                });
            }
        }
        // A caller that only lists, or that has one server under its own names, could not search.
        let can_search = caller.restrictions.only.is_none() && !caller.restrictions.discovery;
        let is_deferred = |binding: &&ServerBinding| {
            can_search
                && spec
                    .and_then(|spec| spec.deferred)
                    .or(binding.entry.as_ref().and_then(|entry| entry.options.deferred))
                    == Some(true)
        };
        let deferred: HashSet<String> =
            bindings.values().filter(is_deferred).map(|binding| binding.name.clone()).collect();
        // The window shows every group, since a draft may switch any on. The profile hides the others.
        let is_group_included = |group: &str| {
            if group == postern_policy::groups::TOOLS {
                return !deferred.is_empty();
            }
            (caller.is_window && !postern_policy::groups::needs_run(group))
                || profile.as_ref().is_ok_and(|profile| profile.reaches(group))
        };
        let has_built_in_groups = caller.restrictions.only.is_none()
            && (caller.is_window
                || !deferred.is_empty()
                || profile.as_ref().is_ok_and(|profile| !profile.builtins().is_empty()));
        let tool_provider = gateway.get_tool_provider();
        let groups = if has_built_in_groups { tool_provider.list_groups() } else { Vec::new() };
        Self {
            gateway,
            generation,
            send_permit,
            builtins: groups
                .into_iter()
                .filter(|group| is_group_included(group.name))
                .map(|group| ServerBinding::for_built_in_group(group, &launch_context))
                .collect(),
            deferred,
            searched: Default::default(),
            unavailable_tools: tool_provider.list_unavailable_tools(caller),
            launch_context,
            guard: find_refusal_reason(caller, &profile, workspace_config.as_ref()).map(Decision::guard),
            config,
            workspace_config,
            profile,
            bindings,
            untrusted: waiting,
            variables: variables.take(),
            uses_unprefixed_names: caller.restrictions.only.is_some(),
            routes: Default::default(),
            tool_lists: Mutex::default(),
            digests: Default::default(),
            changes: OnceLock::new(),
        }
    }

    pub fn get_server(&self, name: &str) -> Result<&ServerBinding> {
        self.bindings
            .get(name)
            .or_else(|| self.untrusted.iter().find(|binding| binding.name == name))
            .ok_or_else(|| {
                let hint = did_you_mean(name, self.bindings.keys().map(String::as_str));
                self.config.fault().map_or_else(
                    || Error::not_found(format!("there is no server `{name}`{hint}")),
                    Error::from,
                )
            })
    }

    /// Returns the servers that the profile does not deny entirely.
    pub fn list_usable_servers(&self) -> impl Iterator<Item = (&ServerBinding, &Arc<ResolvedServer>)> {
        let archived =
            self.workspace_config.as_ref().is_some_and(|workspace_config| workspace_config.archived);
        let is_open = move |binding: &&ServerBinding| {
            !archived && self.profile.as_ref().is_ok_and(|profile| !profile.denies_server(&binding.id()))
        };
        self.bindings
            .values()
            .filter(is_open)
            .filter_map(|binding| Some((binding, binding.declaration.as_ref().ok()?)))
    }

    /// The servers that a wire name could belong to.
    pub fn find_candidate_servers<'a>(
        &'a self,
        wire_name: &'a str,
    ) -> impl Iterator<Item = &'a ServerBinding> {
        let claims = move |binding: &&ServerBinding| {
            self.uses_unprefixed_names
                || wire_names(&[(&binding.name, "")]).iter().any(|prefix| wire_name.starts_with(prefix))
        };
        self.bindings.values().filter(claims)
    }

    /// Returns the routes by wire name, including hidden ones. Resources are keyed by server name.
    pub fn get_routes(&self, kind: CallKind) -> &IndexMap<String, Route> {
        self.routes[kind as usize].get_or_init(|| {
            let mut pairs = Vec::new();
            let mut routes = Vec::new();
            for binding in self.bindings.values() {
                let (Ok(declaration), Some(catalog)) = (&binding.declaration, &binding.catalog) else {
                    continue;
                };
                let items: Vec<(&str, _, _)> = match kind {
                    CallKind::Tool => {
                        let pinned_tools =
                            self.gateway.dependencies.pins.compare_tools(&declaration.entry, catalog);
                        catalog
                            .tools
                            .iter()
                            .zip(pinned_tools)
                            .map(|(tool, pinned_tool)| (&*tool.name, Some(pinned_tool), None))
                            .collect()
                    }
                    CallKind::Prompt => catalog
                        .prompts
                        .iter()
                        .zip(self.get_prompts(binding))
                        .map(|(listed, prompt)| (&*listed.key, None, Some(prompt)))
                        .collect(),
                    CallKind::Resource => catalog
                        .hello
                        .capabilities
                        .resources
                        .iter()
                        .map(|_| (RESOURCE_READ, None, None))
                        .collect(),
                };
                for (name, tool, prompt) in items {
                    let id = format!(
                        "mcp.{}.{}{name}",
                        binding.name,
                        if kind == CallKind::Prompt { "prompt:" } else { "" }
                    );
                    // A tool whose ID looks like that of a prompt or a resource read would match the wrong rules.
                    if CallKind::of_id(&id) == kind {
                        pairs.push((&*binding.name, name));
                        routes.push(Route {
                            kind,
                            id: id.into(),
                            declaration: declaration.clone(),
                            upstream_name: Json::of(name),
                            tool,
                            prompt,
                            policy: OnceLock::new(),
                        });
                    }
                }
            }
            let names = match kind {
                CallKind::Resource => pairs.iter().map(|(server, _)| server.to_string()).collect(),
                _ if self.uses_unprefixed_names => pairs.iter().map(|(_, name)| name.to_string()).collect(),
                _ => wire_names(&pairs),
            };
            let own = self.builtins.iter().filter(|_| kind == CallKind::Tool).flat_map(|binding| {
                binding.catalog.iter().flat_map(|catalog| catalog.tools.iter()).filter_map(move |tool| {
                    let (id, pinned_tool) = (
                        format!("{}.{}", binding.name, tool.name),
                        PinnedTool { current: tool.clone(), pinned: None, change: None },
                    );
                    let declaration = binding
                        .declaration
                        .clone()
                        .ok()
                        .filter(|_| !self.unavailable_tools.contains(&&*id))?;
                    let route = Route {
                        kind,
                        id: id.as_str().into(),
                        declaration,
                        upstream_name: Json::of(&tool.name),
                        tool: Some(pinned_tool),
                        prompt: None,
                        policy: OnceLock::new(),
                    };
                    Some((id.replace('.', "_"), route))
                })
            });
            names.into_iter().zip(routes).chain(own).collect()
        })
    }

    /// Returns the server's prompts in the order listed, followed by its instructions if it has any.
    pub fn get_prompts(&self, binding: &ServerBinding) -> Vec<PinnedPrompt> {
        match (&binding.entry, &binding.catalog) {
            (Some(entry), Some(catalog)) => self.gateway.dependencies.pins.compare_prompts(entry, catalog),
            _ => Vec::new(),
        }
    }

    pub fn count_changes(&self, server: &str) -> usize {
        let count = |binding: &ServerBinding| {
            let pinned_tools = self
                .gateway
                .dependencies
                .pins
                .compare_tools(binding.entry.as_ref()?, binding.catalog.as_ref()?);
            let prompt_count =
                self.get_prompts(binding).iter().filter(|prompt| prompt.change.is_some()).count();
            Some((
                binding.name.clone(),
                pinned_tools.iter().filter(|tool| tool.change.is_some()).count() + prompt_count,
            ))
        };
        self.changes
            .get_or_init(|| self.bindings.values().filter_map(count).collect())
            .get(server)
            .copied()
            .unwrap_or_default()
    }

    pub fn find_route(&self, id: &str) -> Option<&Route> {
        self.get_routes(CallKind::of_id(id)).values().find(|route| &*route.id == id)
    }

    /// `None` while the profile cannot be used.
    pub fn get_policy<'a>(&self, route: &'a Route) -> Option<&'a ToolPolicy> {
        route.policy.get_or_init(|| Some(route.compile_policy(self.profile.as_ref().ok()?))).as_ref()
    }

    pub fn is_visible(&self, route: &Route) -> bool {
        self.get_policy(route).is_some_and(|policy| !policy.is_hidden())
    }
}

impl Route {
    pub fn server(&self) -> &str {
        &self.declaration.entry.name
    }

    /// Prompts and resource reads count as read-only.
    pub fn read_only(&self) -> bool {
        self.tool.as_ref().is_none_or(PinnedTool::is_read_only)
    }

    /// The schema of its arguments. A prompt and a resource read have one too, for rules.
    pub fn schema(&self) -> Value {
        let names: Vec<Value> = match (&self.tool, &self.prompt) {
            (Some(tool), _) => return tool.current.schema(),
            (None, Some(prompt)) => {
                prompt.current.object().and_then(|prompt| prompt.parse("arguments")).unwrap_or_default()
            }
            (None, None) => vec![json!({"name": "uri"})],
        };
        let member = |argument: &Value| {
            Some((
                argument["name"].as_str()?.to_owned(),
                json!({"type": "string", "description": argument["description"]}),
            ))
        };
        json!({"type": "object", "properties": names.iter().filter_map(member).collect::<Value>()})
    }

    /// Returns the definition of the tool or prompt that callers are given.
    pub fn get_effective_definition(&self) -> Option<&Json> {
        let of_tool = self.tool.as_ref().map(|tool| &tool.get_effective_tool().definition);
        of_tool.or(self.prompt.as_ref().map(PinnedPrompt::get_effective_definition))
    }

    /// Returns how the tool or prompt differs from its pin.
    pub fn get_change(&self) -> Option<ChangeKind> {
        self.tool
            .as_ref()
            .and_then(|tool| tool.change)
            .or(self.prompt.as_ref().and_then(|prompt| prompt.change))
    }

    pub fn compile_policy(&self, profile: &Profile) -> ToolPolicy {
        let schema = || self.schema();
        let change = self.get_change();
        let digest = match (change, &self.tool, &self.prompt) {
            (Some(ChangeKind::Changed), Some(tool), _) => postern_supervisor::get_tool_digest(&tool.current),
            (Some(ChangeKind::Changed), _, Some(prompt)) => prompt.get_digest(),
            _ => String::new(),
        };
        let pin_status = match change {
            Some(ChangeKind::New) => PinStatus::New,
            Some(ChangeKind::Changed) => PinStatus::Changed { digest: &digest },
            Some(ChangeKind::Reworded) | None => PinStatus::Reviewed,
        };
        profile.for_tool(Subject { id: &self.id, read_only: self.read_only(), pin_status, schema: &schema })
    }
}

fn find_refusal_reason(
    caller: &Caller,
    profile: &Result<Profile, Problem>,
    workspace_config: Option<&WorkspaceConfig>,
) -> Option<String> {
    if *caller.gateway.dependencies.paused.get() {
        return Some("Postern is paused; resume it in the window, or with `postern resume`".into());
    }
    if workspace_config.is_some_and(|workspace_config| workspace_config.archived) {
        return Some("this workspace is archived; unarchive it with `postern trust unarchive`".into());
    }
    if let Some(reason) = caller.restrictions.run.as_ref().and_then(|run| run.get_refusal_reason()) {
        return Some(reason.into());
    }
    if caller.restrictions.discovery {
        return Some("this is a discovery token, which lists and never calls".into());
    }
    profile
        .as_ref()
        .err()
        .map(|problem| format!("every call is refused until the config is mended: {problem}"))
}
