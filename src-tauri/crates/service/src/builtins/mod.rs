//! Postern's own tools. Each group is routed like a server, and is connected through a [`Source`].

mod chat;
mod config;
mod gateway;
mod knowledge;
mod proposals;
mod run;
mod tasks;
mod tools;
mod workspace;

use crate::Shared;
use crate::chat::Run;
use futures_util::future::BoxFuture;
use postern_config::ServerEntry;
use postern_gateway::{Caller, ToolGroup, ToolProvider, get_tool_access};
use postern_mcp::catalog::{Catalog, ListKind};
use postern_mcp::upstream::{Host, Progress, Upstream};
use postern_mcp::{Era, Failure, Json, Object, tool_error};
use postern_supervisor::{Connection, ResolvedServer, ServerLog, Source};
use postern_tools::{Group, Outcome, Reach};
use rmcp::model::{CallToolResult, ContentBlock};
use std::sync::{Arc, LazyLock, Weak};

pub struct Call {
    pub service: Shared,
    pub caller: Arc<Caller>,
    pub reach: Arc<Reach>,
    progress: Progress,
}

impl Call {
    fn general(self) -> postern_tools::Call {
        postern_tools::Call { reach: self.reach, progress: self.progress }
    }

    fn run(&self) -> Result<&Run, &'static str> {
        Run::of_caller(&self.caller).ok_or("only a run of an agent can use this")
    }
}

pub struct BuiltIn {
    pub group: Group<Call>,
    entry: Arc<ServerEntry>,
    catalog: Arc<Catalog>,
}

pub static ALL: LazyLock<Vec<BuiltIn>> = LazyLock::new(|| {
    let general = postern_tools::groups().into_iter().map(|group| group.within(Call::general));
    let describe = |group: Group<Call>| {
        let mut catalog = Catalog::default();
        catalog.set(ListKind::Tools, group.tools.iter().map(|tool| Json::of(&tool.definition)).collect());
        BuiltIn { entry: Arc::new(ServerEntry::built_in(group.name)), catalog: Arc::new(catalog), group }
    };
    let own = [
        run::group(),
        chat::group(),
        workspace::group(),
        config::group(),
        proposals::group(),
        tasks::group(),
        knowledge::group(),
    ];
    general.chain([gateway::group(), tools::group()]).chain(own).map(describe).collect()
});

/// Returns the built-in group that `declaration` stands for, or `None` for a server.
pub fn find_group(declaration: &ResolvedServer) -> Option<&'static BuiltIn> {
    ALL.iter().find(|built_in| Arc::ptr_eq(&built_in.entry, &declaration.entry))
}

pub struct BuiltInTools(pub Shared);

impl ToolProvider for BuiltInTools {
    fn list_groups(&self) -> Vec<ToolGroup> {
        ALL.iter()
            .map(|built_in| ToolGroup {
                name: built_in.group.name,
                entry: built_in.entry.clone(),
                catalog: built_in.catalog.clone(),
            })
            .collect()
    }

    fn list_unavailable_tools(&self, caller: &Caller) -> Vec<&'static str> {
        let is_recurring_task = Run::of_caller(caller).is_some_and(|run| run.repeats);
        let has_workspace = caller.workspace().is_some();
        let is_extraction_enabled = has_workspace && self.0.config_files.get_settings().extraction;
        let conditional_tools = [
            ("tasks.get_state", is_recurring_task),
            ("tasks.set_state", is_recurring_task),
            ("run.create_pr", has_workspace),
            ("chat.update_extraction_queue", is_extraction_enabled),
        ];
        conditional_tools.into_iter().filter(|(_, is_available)| !is_available).map(|(id, _)| id).collect()
    }

    fn create_source(&self, declaration: &ResolvedServer, caller: &Caller) -> Option<Box<dyn Source>> {
        let group = &find_group(declaration)?.group;
        Some(Box::new(ForCaller { service: self.0, group, caller: caller.me.clone() }))
    }
}

struct ForCaller {
    service: Shared,
    group: &'static Group<Call>,
    caller: Weak<Caller>,
}

impl Source for ForCaller {
    fn connect(&self, _: Era, host: Host, _: Arc<ServerLog>) -> BoxFuture<'_, Result<Connection, Failure>> {
        let Self { service, group, .. } = *self;
        let caller = self.caller.clone();
        let server = Upstream::in_process(host, move |name, arguments, progress| {
            let (tool, caller) =
                (group.tools.iter().find(|tool| tool.definition.name == name), caller.upgrade());
            Box::pin(async move {
                let Some((tool, caller)) = tool.zip(caller) else {
                    return tool_error("the tool or its caller has gone");
                };
                let run = async {
                    tool.run(
                        Call {
                            service,
                            reach: get_tool_access(&caller).await?,
                            caller: caller.clone(),
                            progress,
                        },
                        arguments.text(),
                    )
                    .await
                };
                result(run.await)
            })
        });
        Box::pin(std::future::ready(Ok(Connection::without_process(server))))
    }
}

fn result(outcome: Outcome) -> Object {
    outcome.map_or_else(tool_error, |text| {
        let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
        result.result_type = None;
        Object::of(&result)
    })
}

/// Data for the model, with no stored secret in it.
pub fn as_json(service: Shared, value: &impl serde::Serialize) -> Outcome {
    serde_json::to_string(value).map(|text| service.redactor.redact(&text)).map_err(|error| error.to_string())
}
