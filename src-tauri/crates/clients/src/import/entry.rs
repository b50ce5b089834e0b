//! One server's entry, in any client's spelling.

use super::variables::{Place, rewrite, secret};
use super::{Found, levels};
use crate::syntax::{REPEATED, starts_like_windows_path};
use crate::{items, members, pattern, texts, word};
use indexmap::IndexMap;
use postern_config::{Layer, OAuth, ServerDraft, Target, variables};
use serde_json::Value;

const COMMANDS: [&str; 2] = ["command", "cmd"];
const URLS: [&str; 4] = ["httpUrl", "url", "serverUrl", "uri"];

/// Each with whether it is harmless.
type Notes = Vec<(String, bool)>;

/// The first of these keys that is filled in, in the entry or in Cline's `transport`.
fn field<'a>(entry: &'a Value, keys: &[&str]) -> &'a Value {
    let all = keys.iter().flat_map(|key| [&entry["transport"][key], &entry[key]]);
    all.into_iter()
        .find(|value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty()))
        .unwrap_or(&Value::Null)
}

pub fn is_entry(value: &Value) -> bool {
    !field(value, &COMMANDS).is_null()
        || field(value, &URLS).is_string()
        || crate::forms::is_listing(value.get("server").unwrap_or(value))
}

/// With no client's key around it, a tool's arguments or a package's `repository` could pass for an entry.
pub fn is_only_an_entry(value: &Value) -> bool {
    let known = "name type command cmd args env envs environment cwd url serverUrl httpUrl uri headers oauth auth transport transportType disabled \
        enabled timeout description autoApprove alwaysAllow trust source settings envFile env_keys inputs";
    let is_known =
        |key: &str| known.split(' ').any(|known| known == key) || key.to_lowercase().ends_with("tools");
    crate::forms::is_listing(value.get("server").unwrap_or(value))
        || (is_entry(value) && value["type"] != "git" && members(value).all(|(key, _)| is_known(key)))
}

/// `None` for what is no server to import.
pub fn read(name: Option<&str>, entry: &Value) -> Result<Option<(Found, Notes)>, String> {
    if matches!(entry["type"].as_str(), Some("builtin" | "platform")) {
        return Ok(None);
    }
    if let Some((key, _)) = members(entry).find_map(|(key, _)| key.split_once(REPEATED)) {
        return Err(format!("it has `{key}` twice; keep one"));
    }
    let target = match (field(entry, &COMMANDS), field(entry, &URLS)) {
        (Value::Null, Value::Null) => return Err("it has neither a command nor a url".into()),
        (command, Value::Null) => local(entry, command)?,
        (Value::Null, url) => remote(entry, url.as_str().ok_or("its url is not text")?)?,
        _ => return Err("it has both a command and a url; keep one".into()),
    };
    if is_postern(&target) {
        return Ok(None);
    }
    ServerDraft::new("imported".into(), Layer::User, target.clone())
        .check()
        .map_err(|error| error.to_string())?;
    let name = name.map_or_else(|| target.suggest_name(), str::to_owned);
    let is = |key: &str, flag: bool| {
        word(&entry[key]).is_some_and(|value| value.eq_ignore_ascii_case(&flag.to_string()))
    };
    let (wishes, filters) = levels::of_entry(entry);
    let mut notes: Notes = filters
        .into_iter()
        .map(|key| (format!("its `{key}` becomes levels in Postern's permissions"), true))
        .collect();
    notes.extend(
        word(field(entry, &["envFile"]))
            .map(|_| ("its `envFile` is not read; add those variables to the entry".to_owned(), false)),
    );
    Ok(Some((
        Found {
            enabled: !is("disabled", true) && !is("enabled", false),
            deferred: is("deferred", true),
            wishes,
            ..Found::new(name, target)
        },
        notes,
    )))
}

fn local(entry: &Value, command: &Value) -> Result<Target, String> {
    // Zed once nested all three under `command`.
    let (holder, command) = if command.is_object() { (command, &command["path"]) } else { (entry, command) };
    let mut words = match command {
        Value::String(line) => split(line.trim()),
        list => words_of(list, "command")?,
    };
    words.extend(match field(holder, &["args"]) {
        Value::String(line) => split_words(line),
        list => words_of(list, "args")?,
    });
    let mut env = map_of(field(holder, &["env", "environment", "envs"]), "env", Place::Env)?;
    let passed_on = items(&entry["env_vars"])
        .filter_map(|name| name.as_str().or(name["name"].as_str()))
        .map(|name| (name, variable(name, "env_vars")));
    for (name, value) in passed_on.chain(texts(&entry["env_keys"]).map(|name| (name, Ok(secret(name))))) {
        env.entry(name.to_owned()).or_insert(value?);
    }

    let wraps_remote =
        words.iter().any(|word| pattern!(r"(?:^|[/\\])mcp-remote(?:@.*|\.cmd)?$").is_match(word));
    let own = if wraps_remote { env.keys().cloned().collect() } else { Vec::new() };
    let mut words = words.iter().map(|word| rewrite(word, Place::Argument(&own)));
    let command = words.next().ok_or("it has neither a command nor a url")??;
    let cwd = word(field(entry, &["cwd"])).map(|cwd| rewrite(&cwd, Place::Other)).transpose()?;
    Ok(Target::Local { command, args: words.collect::<Result<_, _>>()?, env, cwd })
}

/// The error does not quote it, since people put the token itself there.
fn variable(name: &str, key: &str) -> Result<String, String> {
    match variables::is_name(name) {
        true => Ok(format!("${{{name}}}")),
        false => Err(format!("its `{key}` must be the name of a variable")),
    }
}

/// A path may have spaces in it, and a command line's first word has no slash.
fn split(line: &str) -> Vec<String> {
    let first = line.split_whitespace().next().unwrap_or_default();
    if !line.contains(char::is_control) && (line.starts_with(['"', '\'']) || !first.contains(['/', '\\'])) {
        split_words(line)
    } else {
        vec![line.to_owned()]
    }
}

/// Quotes group, and a backslash is itself.
fn split_words(line: &str) -> Vec<String> {
    let unquote = |word: regex::Match| {
        pattern!(r#""([^"]*)"|'([^']*)'"#).replace_all(word.as_str(), "$1$2").into_owned()
    };
    pattern!(r#"(?:"[^"]*"|'[^']*'|[^ \t\n])+"#).find_iter(line).map(unquote).collect()
}

fn words_of(list: &Value, key: &str) -> Result<Vec<String>, String> {
    let words = items(list).filter(|item| !item.is_null()).map(word).collect::<Option<_>>();
    words
        .filter(|_| list.is_array() || list.is_null())
        .ok_or_else(|| format!("its `{key}` is not a list of texts"))
}

fn map_of(map: &Value, key: &str, place: Place) -> Result<IndexMap<String, String>, String> {
    if !map.is_object() && !map.is_null() && *map != Value::Array(Vec::new()) {
        return Err(format!("its `{key}` is not a table of names and values"));
    }
    let read = |(name, value): (&String, &Value)| {
        let text =
            word(value).ok_or_else(|| format!("`{}` in its `{key}` is not text", super::plain(name)))?;
        Ok((name.clone(), rewrite(&text, place)?))
    };
    members(map).filter(|(_, value)| !value.is_null()).map(read).collect()
}

fn remote(entry: &Value, url: &str) -> Result<Target, String> {
    let mut headers = map_of(field(entry, &["headers", "http_headers"]), "headers", Place::Header)?;
    for name in texts(&entry["env_keys"]) {
        headers.values_mut().for_each(|value| *value = value.replace(&format!("${{{name}}}"), &secret(name)));
    }
    // Goose fills a header in from the extension's own variables.
    for (name, own) in map_of(&entry["envs"], "envs", Place::Env)? {
        headers.values_mut().for_each(|value| *value = value.replace(&format!("${{{name}}}"), &own));
    }
    for (header, name) in
        members(&entry["env_http_headers"]).filter_map(|(header, name)| Some((header, name.as_str()?)))
    {
        headers.insert(header.clone(), variable(name, "env_http_headers")?);
    }
    if let Some(name) = entry["bearer_token_env_var"].as_str() {
        headers.insert("Authorization".into(), format!("Bearer {}", variable(name, "bearer_token_env_var")?));
    }
    headers.extend(
        entry["bearer_token"]
            .as_str()
            .map(|token| ("Authorization".to_owned(), format!("Bearer {}", variables::escape(token)))),
    );
    Ok(Target::Remote {
        url: rewrite(url.trim(), Place::Other)?,
        headers,
        oauth: oauth(entry)?.map(Box::new),
    })
}

fn oauth(entry: &Value) -> Result<Option<OAuth>, String> {
    let settings = field(entry, &["oauth", "auth"]);
    let scopes = [&settings["scopes"], &settings["scope"], &entry["scopes"]]
        .map(|scopes| word(scopes).unwrap_or_else(|| texts(scopes).collect::<Vec<_>>().join(" ")));
    let scope = scopes.into_iter().find(|scope| !scope.is_empty());
    if *settings == false
        || settings["enabled"] == false
        || !(settings.is_object() || *settings == true || scope.is_some())
    {
        return Ok(None);
    }
    let text =
        |keys: &[&str]| word(field(settings, keys)).map(|value| rewrite(&value, Place::Other)).transpose();
    let (client_id, client_secret) = (
        text(&["clientId", "client_id", "CLIENT_ID"])?,
        text(&["clientSecret", "client_secret", "CLIENT_SECRET"])?,
    );
    Ok(Some(OAuth { client_id, client_secret, scope, ..OAuth::default() }))
}

/// Postern's own entry, under whatever name.
pub fn is_postern(target: &Target) -> bool {
    match target {
        Target::Local { command, args, .. } => {
            let is_shell = pattern!(r"(?:^|/)(?:ba|z|da)?sh$").is_match(command);
            let words: Vec<String> = std::iter::once(command.clone())
                .chain(
                    args.iter().flat_map(|arg| if is_shell { split_words(arg) } else { vec![arg.clone()] }),
                )
                .collect();
            let is_wrapper =
                pattern!(r"(?:^|[/\\])(?:cmd|wsl|env|exec|(?:ba|z|da)?sh)(?:\.exe)?$|^/[ck]$|^-|^[A-Z_]+=");
            let program = words
                .iter()
                .find(|word| !is_wrapper.is_match(word))
                .is_some_and(|word| pattern!(r"(?:^|[/\\])[Pp]ostern(?:\.exe|\.EXE)?$").is_match(word));
            (program && words.iter().any(|word| word == "stdio"))
                || args.iter().any(|arg| arg.contains("Bearer pst_") || arg.contains("/t/pst_"))
        }
        Target::Remote { url, headers, .. } => {
            url.contains("/t/pst_") || headers.values().any(|value| value.starts_with("Bearer pst_"))
        }
    }
}

/// `"C:\tools\new"` is valid JSON, with a tab and a line end in it.
pub fn has_mangled_path(target: &Target) -> bool {
    let is_path =
        |key: &str, value: &str| matches!(key, "command" | "cwd") || starts_like_windows_path(value);
    target
        .clone()
        .values_mut()
        .iter()
        .any(|(key, value)| value.contains(char::is_control) && is_path(key, value))
}
