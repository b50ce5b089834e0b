//! What a client had switched off, denied or approved, in whichever of its files.

use super::{Found, Reading};
use crate::{members, texts};
use postern_policy::Level;
use serde_json::Value;

const ONLY: [&str; 3] = ["includeTools", "enabled_tools", "available_tools"];
const DENIED: [&str; 3] = ["excludeTools", "disabledTools", "disabled_tools"];

#[derive(Clone, PartialEq)]
pub struct ImportedPermission {
    /// A tool's name, which may hold `*`. Absent for the whole server.
    pub tool: Option<String>,
    /// Absent for a tool that is let through a closed server, on the profile's usual terms.
    pub level: Option<Level>,
}

impl Found {
    /// Whoever wrote a link, a snippet or a project's file does not get to approve calls.
    pub fn withdraw_approvals(&mut self) {
        self.wishes.retain(|wish| wish.level != Some(Level::Allow));
    }
}

fn wish(tool: Option<&str>, level: Level) -> ImportedPermission {
    ImportedPermission { tool: tool.filter(|tool| *tool != "*").map(str::to_owned), level: Some(level) }
}

fn level_named(name: &Value) -> Option<Level> {
    match crate::word(name)?.as_str() {
        "allow" | "approve" | "always_allow" => Some(Level::Allow),
        "ask" | "confirm" | "prompt" | "ask_before" => Some(Level::Ask),
        "deny" | "never_allow" | "false" => Some(Level::Deny),
        _ => None,
    }
}

/// Gives the tool filters that the entry has, too.
pub fn of_entry(entry: &Value) -> (Vec<ImportedPermission>, Vec<&'static str>) {
    let listed = |keys: &[&str]| keys.iter().flat_map(|key| texts(&entry[key])).collect::<Vec<_>>();
    let mut wishes: Vec<ImportedPermission> = listed(&["autoApprove", "alwaysAllow"])
        .into_iter()
        .map(|tool| wish(Some(tool), Level::Allow))
        .collect();
    wishes.extend(
        members(&entry["tools"])
            .filter_map(|(tool, settings)| Some(wish(Some(tool), level_named(&settings["approval_mode"])?))),
    );
    let whole = level_named(&entry["default_tools_approval_mode"])
        .or((entry["trust"] == true).then_some(Level::Allow));
    match listed(&ONLY) {
        only if only.is_empty() => wishes.extend(whole.map(|level| wish(None, level))),
        only => {
            wishes.extend(
                only.iter().map(|tool| ImportedPermission { tool: Some(tool.to_string()), level: None }),
            );
            wishes.extend([wish(None, Level::Deny)].into_iter().chain(whole.map(|level| wish(None, level))));
        }
    }
    wishes.extend(listed(&DENIED).into_iter().map(|tool| wish(Some(tool), Level::Deny)));
    (wishes, ONLY.into_iter().chain(DENIED).filter(|key| texts(&entry[key]).next().is_some()).collect())
}

impl Reading {
    /// Takes in a client's settings, which may be in the same file as its servers or in another.
    /// A project's settings can only tighten.
    pub(crate) fn apply_settings(&mut self, settings: &Value, may_approve: bool) {
        for found in &mut self.servers {
            let is_in = |list: &Value| texts(list).any(|name| name == found.name);
            let project =
                found.project.as_deref().map_or(&Value::Null, |folder| &settings["projects"][folder]);
            let is_left_out = settings["mcp"]["allowed"].is_array() && !is_in(&settings["mcp"]["allowed"]);
            let is_listed_off = [
                &settings["disabledMcpjsonServers"],
                &project["disabledMcpServers"],
                &project["disabledMcpjsonServers"],
            ]
            .into_iter()
            .any(is_in);
            found.off_elsewhere |=
                is_left_out || is_listed_off || settings[found.name.to_lowercase()]["enabled"] == false;
            found.enabled &= !is_in(&settings["mcp"]["excluded"]);
            let wishes = wishes_in(settings, found);
            // Where a client's rules are lists, an ask for the whole server beats an approval of one tool.
            let always_asks = settings["permissions"].is_object() && wishes.contains(&wish(None, Level::Ask));
            found.wishes.retain(|wish| !always_asks || wish.level != Some(Level::Allow));
            found.wishes.extend(
                wishes
                    .into_iter()
                    .filter(|wish| (may_approve && !always_asks) || wish.level != Some(Level::Allow)),
            );
        }
    }
}

fn wishes_in(settings: &Value, found: &Found) -> Vec<ImportedPermission> {
    let (name, mut wishes) = (&found.name, Vec::new());
    let tidy = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    // Each client joins a server's name and a tool's in its own way.
    let mut add = |id: &str, server: String, joint: &str, level: Option<Level>| {
        let tool = id.strip_prefix(&server).and_then(|rest| {
            if rest.is_empty() {
                Some("*")
            } else {
                rest.strip_prefix(joint).or((rest == "*").then_some(rest))
            }
        });
        wishes.extend(tool.zip(level).map(|(tool, level)| wish(Some(tool), level)));
    };
    for (level, ids) in members(&settings["permissions"]) {
        texts(ids).for_each(|id| add(id, format!("mcp__{tidy}"), "__", level_named(&level.as_str().into())));
    }
    for (level, ids) in members(&settings["user"]) {
        texts(ids).for_each(|id| add(id, tidy.to_lowercase(), "__", level_named(&level.as_str().into())));
    }
    texts(&settings["mcpAllowlist"]).for_each(|id| add(id, name.clone(), ":", Some(Level::Allow)));
    members(&settings["agent"]["tool_permissions"]["tools"])
        .for_each(|(id, rule)| add(id, format!("mcp:{name}"), ":", level_named(&rule["default"])));
    let opencode = members(&settings["tools"]).chain(members(&settings["permission"]));
    for (id, level) in opencode.filter(|(id, _)| **id != tidy).map(|(id, level)| (id, level_named(level))) {
        // A `*` may stand for the server's name, or for its end.
        match id.split_once('*').filter(|(start, rest)| {
            tidy.starts_with(start) && !(start.is_empty() && rest.is_empty()) && level != Some(Level::Allow)
        }) {
            Some((_, rest)) => [format!("{tidy}_*{rest}"), format!("{tidy}{rest}")]
                .iter()
                .filter(|id| **id != tidy)
                .for_each(|id| add(id, tidy.clone(), "_", level)),
            None => add(id, tidy.clone(), "_", level),
        }
    }
    wishes
}
