//! Other clients' variables, rewritten as Postern's. None is expanded.

use crate::pattern;
use postern_config::variables::{escape, is_name, is_valid_secret_name};

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Env,
    Header,
    /// With the variables that the program fills in by itself.
    Argument(&'a [String]),
    Other,
}

pub fn rewrite(text: &str, place: Place) -> Result<String, String> {
    let finder = pattern!(
        r"\$\{((?:[^{}]|\{[^{}]*\})*)\}|\{((?:env|file):[^{}]*)\}|\$([A-Z_][A-Z0-9_]*)(?-u:\b)|^%([A-Za-z_][A-Za-z0-9_]*)%"
    );
    if text.contains(super::command_lines::SUBSTITUTION) {
        return Err(
            "it has a `$(…)`, which only a shell can fill in; put the value or a `${secret:NAME}` there"
                .into(),
        );
    }
    let (mut rewritten, mut done) = (String::new(), 0);
    for found in finder.captures_iter(text) {
        let whole = found.get_match();
        let stands_alone =
            whole.start() == 0 && (whole.end() == text.len() || text[whole.end()..].starts_with('/'));
        let replaced = match (found.get(1).or(found.get(2)), found.get(3), found.get(4), place) {
            (Some(inner), .., Place::Argument(own)) if own.iter().any(|name| name == inner.as_str()) => None,
            (Some(inner), ..) => reference(inner.as_str())?,
            (_, Some(name), ..) if stands_alone || matches!(place, Place::Header) => {
                Some(format!("${{{}}}", name.as_str()))
            }
            (_, _, Some(name), Place::Env) => Some(format!("${{{}}}", name.as_str())),
            _ => None,
        };
        rewritten += &escape(&text[done..whole.start()]);
        rewritten += &replaced.unwrap_or_else(|| escape(whole.as_str()));
        done = whole.end();
    }
    Ok(rewritten + &escape(&text[done..]))
}

pub fn secret(id: &str) -> String {
    format!("${{secret:{}}}", id.replace(|c: char| !is_valid_secret_name(&c.to_string()), "-"))
}

/// `None` for what is no reference in any client.
fn reference(inner: &str) -> Result<Option<String>, String> {
    let (name, default) =
        inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
    let default = default
        .map(|default| rewrite(default, Place::Other).map(|default| format!(":-{default}")))
        .transpose()?
        .unwrap_or_default();
    let no_equivalent = |what: &str| {
        format!(
            "it uses `${{{what}}}`, which Postern has no equivalent of; put the value or a `${{secret:NAME}}` there"
        )
    };
    Ok(Some(match (name, name.split_once(':')) {
        ("workspaceFolder" | "workspaceRoot", _) => "${workspace}".into(),
        ("userHome", _) => "${HOME}".into(),
        ("pathSeparator" | "/", _) => std::path::MAIN_SEPARATOR.into(),
        ("workspaceFolderBasename", _) => return Err(no_equivalent(name)),
        (_, Some(("input" | "secret", id))) if !id.is_empty() => secret(id),
        (_, Some(("env", name))) | (name, None) if is_name(name) => format!("${{{name}{default}}}"),
        (_, Some((prefix, _))) if is_name(prefix) => return Err(no_equivalent(&format!("{prefix}:…"))),
        _ => return Ok(None),
    }))
}
