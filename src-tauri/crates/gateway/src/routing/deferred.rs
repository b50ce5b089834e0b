//! Tools that are found through `tools.search` instead of listed.

use super::{CallKind, Route, RoutingTable};
use indexmap::IndexMap;
use postern_mcp::{Json, Object};

pub const SEARCH: &str = "tools.search";
/// The wire name and the ID.
const CALL: [&str; 2] = ["tools_call", "tools.call"];
/// The bytes of tool names in each server's line of the search tool's description.
const MAX_TOOL_NAMES_LENGTH: usize = 56;

impl RoutingTable {
    pub fn is_deferred(&self, route: &Route) -> bool {
        !route.declaration.is_built_in && self.deferred.contains(route.server())
    }

    /// True if the tool is visible and has a definition that clients can use.
    pub fn is_searchable(&self, route: &Route) -> bool {
        let remote = route.declaration.entry.target.is_remote();
        self.is_visible(route)
            && route.tool.as_ref().is_some_and(|tool| {
                !tool.get_effective_tool().flaws.iter().any(|flaw| flaw.troubles("", remote))
            })
    }

    /// Returns one line for each deferred server that has a visible tool.
    pub(crate) fn deferred_lines(&self) -> String {
        if self.deferred.is_empty() {
            return String::new();
        }
        let mut servers = IndexMap::<&str, Vec<&str>>::new();
        for route in self
            .get_routes(CallKind::Tool)
            .values()
            .filter(|route| self.is_deferred(route) && self.is_searchable(route))
        {
            servers
                .entry(route.server())
                .or_default()
                .extend(route.tool.as_ref().map(|tool| &*tool.current.name));
        }
        let format_line = |(server, tools): (&str, Vec<&str>)| {
            let mut length = 0;
            let plain =
                tools.iter().filter(|name| !name.contains(|c: char| c.is_whitespace() || c.is_control()));
            let named: Vec<&str> = plain
                .copied()
                .take_while(|name| {
                    length += name.len() + 2;
                    length <= MAX_TOOL_NAMES_LENGTH
                })
                .collect();
            let more =
                Some(tools.len() - named.len()).filter(|more| *more > 0).map(|more| format!("+{more}"));
            format!("\n{server}: {}", named.into_iter().chain(more.as_deref()).collect::<Vec<_>>().join(", "))
        };
        servers.into_iter().map(format_line).collect()
    }
}

/// For a well-formed `tools.call`, replaces `params` with the inner call, so that this is what gets authorized.
pub fn unwrap_call(called: &str, params: &mut Object) -> Option<String> {
    let inner = params.object("arguments").filter(|_| CALL.contains(&called))?;
    let name = inner.string("name").filter(|name| !CALL.contains(&&**name))?.into_owned();
    let count = |expected: &str| inner.iter().filter(|(key, _)| *key == expected).count();
    let is_plain =
        count("name") == 1 && count("arguments") <= 1 && 1 + count("arguments") == inner.iter().count();
    is_plain.then(|| {
        params.set("name", Json::of(&name));
        params.set("arguments", inner.get("arguments").cloned().unwrap_or(Json::EMPTY_OBJECT));
        name
    })
}
