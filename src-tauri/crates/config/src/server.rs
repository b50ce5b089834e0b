//! A `[mcp_servers.NAME]` table.

use crate::reader::Table;
use crate::{Layer, OAuth, Place, Problem, variables};
use indexmap::IndexMap;
use postern_policy::groups::Sandbox;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq)]
pub struct ServerEntry {
    pub name: String,
    pub layer: Layer,
    /// The agent whose own server it is.
    pub agent: Option<String>,
    pub target: Target,
    pub options: ServerOptions,
    pub place: Place,
}

/// How a server is reached. Values may hold variables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Target {
    Local { command: String, args: Vec<String>, env: IndexMap<String, String>, cwd: Option<String> },
    Remote { url: String, headers: IndexMap<String, String>, oauth: Option<Box<OAuth>> },
}

/// The other keys of an entry. What is absent has its default. Times are in seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct ServerOptions {
    pub enabled: Option<bool>,
    /// Its tools are found through `tools.search` instead of listed, unless the profile says otherwise.
    pub deferred: Option<bool>,
    pub inherit_env: Option<Inherit>,
    /// How long a call may go without a reply or progress.
    pub timeout: Option<f64>,
    pub start_timeout: Option<f64>,
    /// How long it stays up after its last caller left.
    pub idle_timeout: Option<f64>,
    pub review_changes: Option<bool>,
    pub shared: Option<bool>,
    pub roots: Option<bool>,
    pub workspaces: Option<Vec<String>>,
    pub record: Option<Recording>,
    /// A local server's. With it the server never starts outside one.
    pub sandbox: Option<Sandbox>,
    /// What it may write in the sandbox, besides the workspace.
    pub folders: Option<Vec<String>>,
    /// What it may read although the sandbox would hide it.
    pub read_folders: Option<Vec<String>>,
    /// What it may reach from the sandbox, besides its profile's hosts.
    pub hosts: Option<Vec<String>>,
}

/// Which of the caller's variables a local server gets: all, or the named ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(untagged)]
pub enum Inherit {
    All(bool),
    Named(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Recording {
    Full,
    Metadata,
}

impl ServerEntry {
    /// Stands for a group of Postern's own tools. The space keeps its name apart from any server's.
    pub fn built_in(group: &str) -> Self {
        let target =
            Target::Local { command: group.to_owned(), args: Vec::new(), env: IndexMap::new(), cwd: None };
        // Each tool has its own time limit.
        let options = ServerOptions {
            shared: Some(false),
            review_changes: Some(false),
            timeout: Some(86_400.0),
            ..ServerOptions::default()
        };
        Self {
            name: format!("built-in {group}"),
            layer: Layer::User,
            agent: None,
            target,
            options,
            place: Place::default(),
        }
    }
}

impl ServerOptions {
    pub fn sandbox(&self) -> Option<Sandbox> {
        self.sandbox.filter(|sandbox| *sandbox != Sandbox::Off)
    }

    /// Those that matter to a running server, so that no other restarts it.
    pub fn of_running(&self) -> Self {
        Self { deferred: None, ..self.clone() }
    }

    pub fn enabled(&self) -> bool {
        self.enabled != Some(false)
    }

    pub fn shared(&self) -> bool {
        self.shared != Some(false)
    }

    pub fn reviews_changes(&self) -> bool {
        self.review_changes != Some(false)
    }

    pub fn records_payloads(&self) -> bool {
        self.record != Some(Recording::Metadata)
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout.unwrap_or(600.0))
    }

    pub fn start_timeout(&self) -> Duration {
        Duration::from_secs_f64(self.start_timeout.unwrap_or(120.0))
    }

    pub fn idle_timeout(&self) -> Duration {
        Duration::from_secs_f64(self.idle_timeout.unwrap_or(300.0))
    }
}

pub fn check_server_name(name: &str) -> Result<(), &'static str> {
    if name.is_empty() {
        return Err("a server needs a name");
    }
    if name.contains(|c: char| matches!(c, '.' | '*') || c.is_whitespace() || c.is_control()) {
        return Err("a server's name has no `.`, `*` or space");
    }
    Ok(())
}

impl Target {
    pub fn remote(url: String, headers: IndexMap<String, String>) -> Self {
        Self::Remote { url, headers, oauth: None }
    }

    pub fn is_remote(&self) -> bool {
        matches!(self, Self::Remote { .. })
    }

    /// Every value that may hold variables, with the key that it stands under.
    pub fn values_mut(&mut self) -> Vec<(String, &mut String)> {
        fn keyed<'a>(
            table: &str,
            map: &'a mut IndexMap<String, String>,
        ) -> impl Iterator<Item = (String, &'a mut String)> {
            map.iter_mut().map(move |(name, value)| (format!("{table}.{name}"), value))
        }
        let mut values = Vec::new();
        match self {
            Self::Local { command, args, env, cwd } => {
                values.push(("command".into(), command));
                values.extend(args.iter_mut().map(|arg| ("args".into(), arg)));
                values.extend(keyed("env", env));
                values.extend(cwd.iter_mut().map(|cwd| ("cwd".into(), cwd)));
            }
            Self::Remote { url, headers, oauth } => {
                values.push(("url".into(), url));
                values.extend(keyed("headers", headers));
                if let Some(OAuth { client_id, client_secret, .. }) = oauth.as_deref_mut() {
                    values.extend(client_id.iter_mut().map(|id| ("oauth.client_id".into(), id)));
                    values.extend(
                        client_secret.iter_mut().map(|secret| ("oauth.client_secret".into(), secret)),
                    );
                }
            }
        }
        values
    }

    /// The names of the stored secrets that it refers to.
    pub fn secrets(&self) -> Vec<String> {
        self.clone().values_mut().iter().flat_map(|(_, value)| variables::secrets_in(value)).collect()
    }

    /// The values that its line does not show, such as variables and headers.
    pub fn details(&self) -> Vec<String> {
        let mut target = self.clone();
        let values = target
            .values_mut()
            .into_iter()
            .filter(|(key, _)| !["command", "args", "url"].contains(&key.as_str()));
        values.map(|(key, value)| format!("{key} = {value}")).collect()
    }

    /// The command line or URL, as a person would type it.
    pub fn line(&self) -> String {
        let quote = |word: &String| match word.is_empty()
            || word.contains(|c: char| c.is_whitespace() || "'\"".contains(c))
        {
            true => shlex::try_quote(word).map_or_else(|_| word.clone(), Into::into),
            false => word.clone(),
        };
        match self {
            Self::Local { command, args, .. } => {
                std::iter::once(command).chain(args).map(quote).collect::<Vec<_>>().join(" ")
            }
            Self::Remote { url, .. } => url.clone(),
        }
    }

    /// What is wrong, and under which key.
    pub(crate) fn check(&self) -> Result<(), (&'static str, String)> {
        let is_header = |name: &str| {
            !name.is_empty()
                && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&b))
        };
        match self {
            Self::Local { command, .. } if command.trim().is_empty() => {
                Err(("command", "the command is empty".into()))
            }
            Self::Local { .. } if self.clone().values_mut().iter().any(|(_, value)| value.contains('\0')) => {
                Err(("command", "a value holds a zero byte".into()))
            }
            Self::Local { env, .. } => {
                match env.keys().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
                    Some(name) => Err(("env", format!("`{name}` cannot be the name of a variable"))),
                    None => Ok(()),
                }
            }
            Self::Remote { url, headers, .. } => {
                if let Some(name) = headers.keys().find(|name| !is_header(name)) {
                    // What follows a colon may be a token.
                    let start = name.split_inclusive([':', '=']).next().unwrap_or_default();
                    return Err(("headers", format!("`{start}` cannot be the name of a header")));
                }
                match variables::has_variables(url) {
                    true => Ok(()),
                    false => parse_url(url).map(drop).map_err(|reason| ("url", reason)),
                }
            }
        }
    }
}

pub fn parse_url(text: &str) -> Result<url::Url, String> {
    match url::Url::parse(text) {
        Ok(url) if url.host_str().is_some_and(|host| host.contains('*')) => {
            Err("the URL's host cannot have a `*`".into())
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            Err("the URL must start with https:// or http://".into())
        }
        Err(error) => Err(format!("the URL is not valid: {error}")),
    }
}

const LOCAL_KEYS: [&str; 9] =
    ["command", "args", "env", "cwd", "inherit_env", "sandbox", "folders", "read_folders", "hosts"];
const REMOTE_KEYS: [&str; 3] = ["url", "headers", "oauth"];
const SHARED_KEYS: [&str; 10] = [
    "enabled",
    "deferred",
    "timeout",
    "start_timeout",
    "idle_timeout",
    "review_changes",
    "shared",
    "roots",
    "workspaces",
    "record",
];

pub(crate) fn read(name: &str, layer: Layer, table: &Table) -> Result<ServerEntry, Problem> {
    check_server_name(name).map_err(|reason| table.problem(reason))?;
    table.allow_only(&[&LOCAL_KEYS[..], &REMOTE_KEYS, &SHARED_KEYS].concat())?;
    let (target, foreign, owner) = match (table.text("command")?, table.text("url")?) {
        (Some(command), None) => {
            let (args, env) = (table.words("args")?.unwrap_or_default(), table.text_map("env")?);
            (Target::Local { command, args, env, cwd: table.text("cwd")? }, &REMOTE_KEYS[..], "url")
        }
        (None, Some(url)) => (
            Target::Remote {
                url,
                headers: table.text_map("headers")?,
                oauth: crate::oauth::read(table)?.map(Box::new),
            },
            &LOCAL_KEYS[..],
            "command",
        ),
        (Some(_), Some(_)) => return Err(table.problem("has both `command` and `url`; keep one")),
        (None, None) => return Err(table.problem("needs either `command` or `url`")),
    };
    if let Some(key) = foreign.iter().find(|key| table.has(key)) {
        return Err(table.problem_at(key, format!("applies only to a server with `{owner}`")));
    }
    target.check().map_err(|(key, reason)| table.problem_at(key, reason))?;
    let options = ServerOptions {
        enabled: table.flag("enabled")?,
        deferred: table.flag("deferred")?,
        inherit_env: table.get("inherit_env", "true, false or a list of names")?,
        timeout: table.seconds("timeout", 0.001)?,
        start_timeout: table.seconds("start_timeout", 0.001)?,
        idle_timeout: table.seconds("idle_timeout", 0.0)?,
        review_changes: table.flag("review_changes")?,
        shared: table.flag("shared")?,
        roots: table.flag("roots")?,
        workspaces: table.texts("workspaces")?,
        record: table.choice("record", &["full", "metadata"])?,
        sandbox: table.choice("sandbox", &Sandbox::NAMES)?,
        folders: table.folders("folders")?,
        read_folders: table.folders("read_folders")?,
        hosts: table.texts("hosts")?,
    };
    postern_policy::Hosts::parse(options.hosts.iter().flatten())
        .map_err(|reason| table.problem_at("hosts", reason))?;
    // Alone they would look like limits, and be none.
    if let Some(key) = ["folders", "read_folders", "hosts"]
        .into_iter()
        .find(|key| table.has(key) && options.sandbox.is_none())
    {
        return Err(table.problem_at(key, "applies only to a server with `sandbox`"));
    }
    Ok(ServerEntry { name: name.to_owned(), layer, agent: None, target, options, place: table.place() })
}
