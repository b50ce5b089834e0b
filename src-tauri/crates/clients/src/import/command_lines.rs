//! The commands that READMEs give for adding a server to a client, and bare commands and URLs.

use super::Reading;
use crate::pattern;
use crate::syntax::Syntax;
use serde_json::{Value, json};

/// The options of `mcp add` that take a value and say nothing that Postern keeps.
const PASSED_OVER: [&str; 7] =
    ["-s", "--scope", "-t", "--transport", "--callback-port", "--timeout", "--description"];
/// Marks where the shell would run a command, as a reference that has no equivalent.
pub const SUBSTITUTION: &str = "${shell:}(";
const MAX_LINE_COUNT: usize = 200;

/// False if the text has no such command.
pub fn read(text: &str, first_line: usize, reading: &mut Reading) -> bool {
    let start = pattern!(
        r"^[ \t]*(?:[$%>] +)?((?:(?:claude|codex|gemini) +mcp +add(?:-json)?|code(?:-insiders)? +--add-mcp)(?: .*|\\)?)$"
    );
    let text = text.replace('\u{a0}', " ");
    let (mut lines, mut any) = (text.lines().enumerate(), false);
    while let Some((index, line)) = lines.next() {
        let Some(mut command) = start.captures(line).map(|found| found[1].to_owned()) else { continue };
        any = true;
        for _ in 0..MAX_LINE_COUNT {
            command.truncate(command.trim_end().len());
            let goes_on = words(&command).is_none();
            let Some((_, next)) = goes_on.then(|| lines.next()).flatten() else { break };
            command = command
                .strip_suffix('\\')
                .map_or_else(|| format!("{command}\n{next}"), |start| format!("{start}{next}"));
        }
        let line = index + first_line;
        match words(&command) {
            Some(words)
                if words.iter().any(|word| pattern!(r"^(?:[\w-]+=)?[“‘]").is_match(word))
                    && !command.contains(['"', '\'']) =>
            {
                reading.refuse(format!(
                    "line {line}: curly quotes stand around a value; use straight ones (\")"
                ));
            }
            Some(words) => words.split(|word| word == "&&").for_each(|words| add(words, line, reading)),
            None => reading.refuse(format!("line {line}: a quote is not closed")),
        }
    }
    any
}

/// What the shell would expand becomes `${V}`.
fn words(command: &str) -> Option<Vec<String>> {
    let brace = |found: &regex::Captures| {
        found.get(1).map_or(found[0].replace("$(", SUBSTITUTION), |name| format!("${{{}}}", name.as_str()))
    };
    let in_quotes = |found: &regex::Captures| match found[0].starts_with('\'') {
        true => found[0].to_owned(),
        false => {
            let part = if found[0].starts_with('"') {
                found[0].to_owned()
            } else {
                pattern!(r"([^\\]|^);").replace_all(&found[0], "$1 && ").into_owned()
            };
            pattern!(r"(?s)\\.|\$([A-Z_][A-Z0-9_]*)(?-u:\b)|\$\(").replace_all(&part, brace).into_owned()
        }
    };
    shlex::split(
        &pattern!(r#"(?s)'[^']*'|"(?:[^"\\]|\\.)*"|(?:[^'"\\]|\\.)+"#).replace_all(command, in_quotes),
    )
}

fn add(words: &[String], line: usize, reading: &mut Reading) {
    let (verb, rest) = match words {
        [_, flag, rest @ ..] if flag == "--add-mcp" => ("add-json", rest),
        [_, mcp, verb, rest @ ..] if mcp == "mcp" && verb.starts_with("add") => (verb.as_str(), rest),
        _ => return,
    };
    let (mut entry, mut positional, mut rest) = (json!({}), Vec::new(), rest.iter().peekable());
    let (mut after_dashes, is_variable) =
        (Vec::new(), |word: &&String| pattern!(r"^[A-Za-z_][A-Za-z0-9_]*=").is_match(word));
    while let Some(word) = rest.next() {
        let (option, joined) = word
            .split_once('=')
            .filter(|_| word.starts_with("--"))
            .map_or((&**word, None), |(option, value)| (option, Some(value)));
        let mut value = || joined.or_else(|| rest.next().map(String::as_str)).unwrap_or_default();
        match option {
            "--" => after_dashes.extend(rest.by_ref()),
            "-e" | "--env" => {
                let first = value();
                for pair in std::iter::once(first)
                    .chain(std::iter::from_fn(|| rest.next_if(is_variable).map(String::as_str)))
                {
                    let (name, value) = pair
                        .split_once('=')
                        .map_or((pair, format!("${{{pair}}}")), |(name, value)| (name, value.to_owned()));
                    entry["env"][name] = value.into();
                }
            }
            "-H" | "--header" => {
                let (name, value) = value().split_once([':', '=']).unwrap_or_default();
                entry["headers"][name.trim()] = value.trim().into();
            }
            "--url" => entry["url"] = value().into(),
            "--bearer-token-env-var" => entry["bearer_token_env_var"] = value().into(),
            "--client-id" => entry["oauth"]["client_id"] = value().into(),
            "--client-secret" | "--trust" if positional.len() < 2 || is_url(positional[1]) => {}
            _ if PASSED_OVER.contains(&option) => _ = value(),
            _ if option.starts_with('-') && positional.len() < 2 => {}
            _ => positional.push(word.as_str()),
        }
    }
    positional.extend(after_dashes.into_iter().map(String::as_str));
    match (verb, &positional[..]) {
        ("add-json", [name @ .., text]) => match Syntax::Json.parse(text, line) {
            Ok(entry) => reading.add(name.first().copied(), &entry, &[]),
            Err(reason) => reading.refuse(reason),
        },
        (_, [name, target @ ..]) => {
            match target {
                [url] if is_url(url) => entry["url"] = (*url).into(),
                [] => {}
                words => entry["command"] = words.into(),
            }
            reading.add(Some(name), &entry, &[]);
        }
        _ => reading.refuse(format!("line {line}: the command names no server")),
    }
}

fn is_url(word: &str) -> bool {
    word.starts_with("http://") || word.starts_with("https://")
}

/// A text that is only a URL, or only a command that looks as if it starts a server.
pub fn bare(text: &str) -> Option<Value> {
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with(['#', '`']))
        .collect();
    let line = lines.join("\n").trim_start_matches("$ ").replace("\\\n", " ");
    if line.contains('\n') || line.contains("mcp/install?") {
        return None;
    }
    if is_url(&line) && !line.contains(' ') {
        return Some(json!({"url": line}));
    }
    let line =
        if pattern!(r#"(?:^|[ "])[A-Za-z]:\\"#).is_match(&line) { line.replace('\\', "\\\\") } else { line };
    let (mut entry, mut words) = (json!({}), words(&line)?);
    while let Some((name, value)) =
        words.first()?.split_once('=').filter(|(name, _)| postern_config::variables::is_name(name))
    {
        entry["env"][name] = value.into();
        words.remove(0);
    }
    let starts_server = pattern!(
        r"^(?:npx|uvx?|bunx?|pnpm|yarn|deno|node|python[0-9.]*|pipx|docker|podman|java|dotnet|dnx|go|cargo|cmd|wsl)$|^[.~$/]|^[A-Za-z]:\\|^[\w.-]*mcp[\w.-]*$"
    );
    starts_server.is_match(&words[0]).then(|| entry["command"] = words.into()).map(|()| entry)
}
