//! A `[profile.NAME]` table.

use crate::Problem;
use crate::reader::Table;
use indexmap::IndexMap;
use postern_policy::groups::{self, Sandbox};
use postern_policy::{Condition, Hosts, Level, ProfileSpec, Rule, Verdict, server_of};

pub(crate) fn check_name(name: &str) -> Result<(), &'static str> {
    match name.is_empty() || name.contains(|c: char| c.is_whitespace() || c.is_control()) {
        true => Err("a profile needs a name without spaces"),
        false => Ok(()),
    }
}

pub(crate) fn read(name: &str, table: &Table) -> Result<ProfileSpec, Problem> {
    check_name(name).map_err(|reason| table.problem(reason))?;
    table.allow_only(&[
        "level",
        "servers",
        "deferred",
        "builtins",
        "folders",
        "sandbox",
        "hosts",
        "env",
        "ask_timeout",
        "approve_in_client",
        "levels",
        "rules",
    ])?;
    let servers = table.texts("servers")?;
    for id in servers.iter().flatten() {
        let whole_server = match server_of(id) == id {
            _ if !id.starts_with("mcp.") => Err(not_an_id(id)),
            true => Ok(()),
            false => Err(format!("`{id}` is a tool; name its server")),
        };
        check_id(id).and(whole_server).map_err(|reason| table.problem_at("servers", reason))?;
    }
    let hosts = table.texts("hosts")?;
    Hosts::parse(hosts.iter().flatten()).map_err(|reason| table.problem_at("hosts", reason))?;
    let mut levels = IndexMap::new();
    if let Some(table) = table.table("levels")? {
        read_levels(&table, "", &mut levels)?;
    }
    if let Some(group) = table.texts("builtins")?.iter().flatten().find(|group| groups::needs_run(group)) {
        return Err(table
            .problem_at("builtins", format!("`{group}` needs a run; name it in an agent's `tool_groups`")));
    }
    let offerable: Vec<&str> = groups::all().filter(|group| !groups::needs_run(group)).collect();
    Ok(ProfileSpec {
        level: table.choice("level", &Level::NAMES)?,
        servers,
        deferred: table.flag("deferred")?,
        builtins: read_groups(table, "builtins", &offerable)?,
        folders: table.folders("folders")?,
        sandbox: table.choice("sandbox", &Sandbox::NAMES)?,
        hosts,
        env: table.text_map("env")?,
        ask_timeout: table.seconds("ask_timeout", 0.0)?,
        approve_in_client: table.flag("approve_in_client")?,
        levels,
        rules: table.tables("rules")?.iter().map(read_rule).collect::<Result<_, _>>()?,
    })
}

pub(crate) fn read_groups(table: &Table, key: &str, known: &[&str]) -> Result<Option<Vec<String>>, Problem> {
    let named = table.texts(key)?;
    match named.iter().flatten().find(|name| !known.contains(&name.as_str())) {
        Some(name) => {
            Err(table.problem_at(key, format!("`{name}` is not known; {}", crate::reader::hint(name, known))))
        }
        None => Ok(named),
    }
}

/// An id without quotes, such as `mcp.github = "deny"`, reaches us as nested tables.
fn read_levels(table: &Table, prefix: &str, levels: &mut IndexMap<String, Level>) -> Result<(), Problem> {
    for key in table.keys() {
        let id = format!("{prefix}{key}");
        if let Ok(Some(inner)) = table.table(key) {
            read_levels(&inner, &format!("{id}."), levels)?;
        } else if let Some(level) = table.choice(key, &Level::NAMES)? {
            check_id(&id).map_err(|reason| table.problem_at(key, reason))?;
            if levels.insert(id, level).is_some() {
                return Err(table.problem_at(key, "is set twice"));
            }
        }
    }
    Ok(())
}

fn check_id(id: &str) -> Result<(), String> {
    match id.strip_prefix("mcp.") {
        _ if id.contains('*') => Err(format!("`{id}`: only a rule can use `*`")),
        Some(rest) if !rest.is_empty() && !rest.ends_with('.') && rest.trim() == rest => Ok(()),
        None if id == "tools.call" => {
            Err("`tools.call` has no permissions of its own; those of the tool that it calls apply".into())
        }
        None if groups::with_ids().any(|group| group == server_of(id)) && !id.ends_with('.') => Ok(()),
        _ => Err(not_an_id(id)),
    }
}

fn not_an_id(id: &str) -> String {
    format!(
        "`{id}` is not an id; did you mean `mcp.{}`?",
        id.trim().trim_start_matches("mcp.").trim_end_matches('.').replace("__", ".")
    )
}

pub fn check_rule(rule: &Rule) -> Result<(), String> {
    check_rule_tool(&rule.tool).and_then(|()| rule.when.iter().try_for_each(Condition::check))
}

fn check_rule_tool(tool: &str) -> Result<(), String> {
    match tool.split_once('*') {
        Some((start, _)) if start.starts_with("mcp.") || "mcp.".starts_with(start) => Ok(()),
        Some((start, _))
            if groups::with_ids().any(|group| group.starts_with(start) || group == server_of(start)) =>
        {
            Ok(())
        }
        Some(_) => Err(not_an_id(tool)),
        None if check_id(tool).is_ok() && server_of(tool) == tool => {
            Err(format!("`{tool}` is a server; did you mean `{tool}.*`?"))
        }
        None => check_id(tool),
    }
}

fn read_rule(table: &Table) -> Result<Rule, Problem> {
    table.allow_only(&["tool", "then", "when"])?;
    let tool = table.text("tool")?.ok_or_else(|| table.problem("a rule needs `tool`"))?;
    check_rule_tool(&tool).map_err(|reason| table.problem_at("tool", reason))?;
    let then = table
        .choice("then", &Verdict::NAMES)?
        .ok_or_else(|| table.problem("a rule needs `then`: allow, ask or deny"))?;
    let when = match table.table("when") {
        Ok(Some(only)) => vec![only],
        _ => table.tables("when")?,
    };
    Ok(Rule { tool, then, when: when.iter().map(read_condition).collect::<Result<_, _>>()? })
}

fn read_condition(table: &Table) -> Result<Condition, Problem> {
    table.allow_only(&Condition::KEYS)?;
    let condition = Condition {
        arg: table.text("arg")?.unwrap_or_default(),
        not: table.flag("not")?,
        equals: table.get("equals", "a value")?,
        one_of: table.get("one_of", "a list")?,
        glob: table.text("glob")?,
        regex: table.text("regex")?,
        min: table.get("min", "a number")?,
        max: table.get("max", "a number")?,
        inside: table.text("inside")?,
        host: table.text("host").map(|host| host.map(|host| vec![host])).or_else(|_| table.texts("host"))?,
        command: table.text("command")?,
        sql: table.choice("sql", &["read-only"])?,
    };
    condition.check().map(|()| condition).map_err(|reason| table.problem(reason))
}
