//! A server's entry as a form or a command line gives it.

use crate::edit::filled;
use crate::{EditError, Layer, ServerEntry, ServerOptions, Target, check_server_name};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::Path;
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ServerDraft {
    pub name: String,
    pub layer: Layer,
    pub target: Target,
    pub options: ServerOptions,
    /// Its secrets are in the config's syntax too, where `$$` is a dollar. Typed ones are taken as they are.
    #[ts(optional)]
    pub escaped: Option<bool>,
    /// Values for its `${secret:NAME}` references. They are stored under names of its own.
    #[ts(optional)]
    pub secrets: Option<IndexMap<String, String>>,
    /// An `.mcpb` file, which is unpacked when this is saved.
    #[ts(optional)]
    pub bundle: Option<String>,
}

impl ServerDraft {
    pub fn new(name: String, layer: Layer, target: Target) -> Self {
        Self {
            name,
            layer,
            target,
            options: ServerOptions::default(),
            escaped: None,
            secrets: None,
            bundle: None,
        }
    }

    pub fn of(entry: &ServerEntry) -> Self {
        let ServerEntry { name, layer, target, options, .. } = entry.clone();
        Self { options, escaped: Some(true), ..Self::new(name, layer, target) }
    }

    /// Its table in the config. A null is an absent key.
    pub fn keys(&self) -> Value {
        let mut entry = match &self.target {
            Target::Local { command, args, env, cwd } => {
                json!({"command": command, "args": filled(json!(args)), "env": filled(json!(env)), "cwd": cwd})
            }
            Target::Remote { url, headers, oauth } => {
                let oauth = oauth
                    .as_ref()
                    .map(|oauth| if **oauth == Default::default() { json!(true) } else { json!(oauth) });
                json!({"url": url, "headers": filled(json!(headers)), "oauth": oauth})
            }
        };
        if let (Value::Object(entry), Value::Object(options)) = (&mut entry, json!(self.options)) {
            entry.extend(options);
        }
        entry
    }

    /// Reads a URL, or a command line with any `NAME=value` words before it.
    pub fn from_line(line: &str) -> Result<Self, EditError> {
        let line = line.trim().trim_start_matches("$ ");
        let target = if line.starts_with("http://") || line.starts_with("https://") {
            Target::remote(line.to_owned(), IndexMap::new())
        } else {
            local_target(line)?
        };
        Ok(Self::new(target.suggest_name(), Layer::User, target))
    }

    pub fn check(&self) -> Result<(), EditError> {
        check_server_name(&self.name).map_err(|reason| EditError::invalid("name", reason))?;
        self.target.check().map_err(|(field, reason)| EditError::invalid(field, reason))
    }

    /// A relative path in a command line means nothing without the folder that it was typed in.
    pub fn anchor(&mut self, typed_in: &Path) {
        if let (true, Target::Local { cwd: cwd @ None, .. }) =
            (self.has_relative_path(typed_in), &mut self.target)
        {
            *cwd = Some(crate::variables::escape(&typed_in.to_string_lossy()));
        }
    }

    pub fn has_relative_path(&self, typed_in: &Path) -> bool {
        let Target::Local { command, args, .. } = &self.target else { return false };
        let is_relative_path = |word: &str| {
            let dotted = matches!(word, "." | "..")
                || ["./", "../", ".\\", "..\\"].iter().any(|dot| word.starts_with(dot));
            dotted || (!word.is_empty() && Path::new(word).is_relative() && typed_in.join(word).exists())
        };
        let values = args.iter().map(|arg| {
            arg.strip_prefix('-').and_then(|flag| flag.split_once('=')).map_or(&**arg, |pair| pair.1)
        });
        (command.contains(['/', '\\']) && is_relative_path(command))
            || values.into_iter().any(is_relative_path)
    }
}

fn local_target(line: &str) -> Result<Target, EditError> {
    // On Windows a backslash separates folders and escapes nothing.
    let line = if cfg!(windows) { line.replace('\\', "\\\\") } else { line.to_owned() };
    let words = shlex::split(&line).ok_or_else(|| EditError::invalid("command", "a quote is not closed"))?;
    let mut words = words.into_iter().peekable();
    let mut env = IndexMap::new();
    let is_assignment =
        |word: &String| word.split_once('=').is_some_and(|(name, _)| crate::variables::is_name(name));
    while let Some((name, value)) =
        words.next_if(is_assignment).as_deref().and_then(|word| word.split_once('='))
    {
        env.insert(name.to_owned(), value.to_owned());
    }
    let command = words.next().ok_or_else(|| EditError::invalid("command", "enter a command or a URL"))?;
    Ok(Target::Local { command, args: words.collect(), env, cwd: None })
}

impl Target {
    pub fn suggest_name(&self) -> String {
        const RUNNERS: [&str; 12] =
            ["npx", "uvx", "uv", "bunx", "pnpm", "dlx", "node", "python", "python3", "docker", "run", "pipx"];
        const NOISE: [&str; 15] = [
            "mcp", "server", "api", "www", "js", "mjs", "py", "exe", "index", "main", "dist", "build", "src",
            "bin", "cli",
        ];
        let words = |text: &str| -> Vec<String> {
            let parts = text.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_ascii_lowercase);
            parts.filter(|part| !part.is_empty() && !NOISE.contains(&part.as_str())).collect()
        };
        let name = match self {
            Target::Remote { url, .. } => match url::Url::parse(url).ok().as_ref().and_then(url::Url::domain)
            {
                Some(domain) => words(domain).into_iter().next(),
                None => None,
            },
            Target::Local { command, args, .. } => std::iter::once(command)
                .chain(args)
                .filter(|word| {
                    !word.starts_with('-') && !word.contains('=') && word.contains(char::is_lowercase)
                })
                .find(|word| !word.rsplit('/').next().is_some_and(|file| RUNNERS.contains(&file)))
                .and_then(|package| {
                    let unversioned = package
                        .rsplit(['/', '\\'])
                        .filter_map(|part| part.trim_start_matches('@').split(['@', ':', '=']).next());
                    unversioned.map(words).find(|words| !words.is_empty())
                })
                .map(|words| words.join("-")),
        };
        name.unwrap_or_else(|| "server".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_from_the_package_or_the_host() {
        for (line, name) in [
            ("npx -y @modelcontextprotocol/server-filesystem /tmp", "filesystem"),
            ("npx @playwright/mcp@latest", "playwright"),
            ("$ uvx mcp-server-time", "time"),
            ("node /x/node_modules/@scope/server-memory/dist/index.js", "memory"),
            ("docker run -i -e GITHUB_TOKEN ghcr.io/github/github-mcp-server", "github"),
            ("https://mcp.linear.app/mcp", "linear"),
        ] {
            assert_eq!(ServerDraft::from_line(line).unwrap().name, name, "{line}");
        }
    }

    #[test]
    fn a_line_is_split_as_a_shell_would() {
        let draft = ServerDraft::from_line("A=1 tool 'two words' B=2").unwrap();
        let env = IndexMap::from([("A".into(), "1".into())]);
        let args = vec!["two words".into(), "B=2".into()];
        assert_eq!(draft.target, Target::Local { command: "tool".into(), args, env, cwd: None });
        assert!(ServerDraft::from_line("tool 'open").is_err());
    }
}
