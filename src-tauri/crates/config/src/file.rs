//! One `config.toml`, read as far as it can be.

use crate::reader::{Source, Table, table_to_json};
use crate::{AgentEntry, Place, Problem, ServerEntry, agent, profile, server};
use indexmap::IndexMap;
use postern_policy::{Hosts, ProfileSpec};
use serde::{Deserialize, Serialize};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use ts_rs::TS;

pub const SEARCH_MODEL: &str = "ibm-granite/granite-embedding-30m-english";
const MAX_FILE_BYTES: u64 = 8 << 20;
const SHARED_TABLES: [&str; 4] = ["mcp_servers", "profile", "agent", "network"];
const USER_TABLES: [&str; 7] = ["catalog", "chat", "search", "secrets", "http", "audit", "mcp"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Layer {
    User,
    Workspace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum SecretStore {
    #[default]
    Keyring,
    File,
}

/// What only the user's file can set.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub secret_store: SecretStore,
    pub http_port: u16,
    /// `None` if the file does not set it.
    pub keep_days: Option<u32>,
    pub audit_max_mb: Option<u32>,
    pub catalog_url: String,
    /// Runs may queue facts worth keeping.
    pub extraction: bool,
    pub semantic: bool,
    /// A name on Hugging Face, or a folder.
    pub search_model: String,
    /// A command and its arguments.
    pub connector: Option<Vec<String>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            secret_store: SecretStore::default(),
            http_port: 7457,
            keep_days: None,
            audit_max_mb: None,
            catalog_url: "https://registry.modelcontextprotocol.io".into(),
            extraction: true,
            semantic: false,
            search_model: SEARCH_MODEL.into(),
            connector: None,
        }
    }
}

pub struct ConfigFile {
    pub path: PathBuf,
    pub layer: Layer,
    pub text: String,
    /// The content without comments and layout.
    pub meaning: serde_json::Value,
    pub servers: IndexMap<String, Result<Arc<ServerEntry>, Problem>>,
    pub profiles: IndexMap<String, Result<(ProfileSpec, Place), Problem>>,
    pub agents: IndexMap<String, Result<Arc<AgentEntry>, Problem>>,
    /// `[network] servers`.
    pub hosts: Vec<String>,
    pub settings: Settings,
    /// What makes the whole file unusable. Every call is then refused, since the file may hold a deny.
    pub fault: Option<Problem>,
}

/// A missing file is empty.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    let read = || {
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(io::Error::other("it is over the limit of 8 MiB"));
        }
        String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8; save it as UTF-8"))
    };
    match read() {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(String::new()),
        outcome => outcome.map_err(|error| {
            Source::new(&path.to_string_lossy(), "").problem(None, None, format!("cannot be read: {error}"))
        }),
    }
}

impl ConfigFile {
    pub fn load(path: &Path, layer: Layer) -> Self {
        Self::from_read_result(path, layer, read_text(path))
    }

    /// `read_result` is what [`read_text`] returned for `path`.
    pub fn from_read_result(path: &Path, layer: Layer, read_result: Result<String, Problem>) -> Self {
        match read_result {
            Ok(text) => Self::parse(path, layer, text),
            Err(problem) => Self { fault: Some(problem), ..Self::empty(path, layer) },
        }
    }

    pub fn parse(path: &Path, layer: Layer, text: String) -> Self {
        let mut file = Self::empty(path, layer);
        file.fault = file.read(&text).err();
        Self { text, ..file }
    }

    fn empty(path: &Path, layer: Layer) -> Self {
        Self {
            path: path.to_owned(),
            layer,
            text: String::new(),
            meaning: serde_json::Value::Null,
            servers: IndexMap::new(),
            profiles: IndexMap::new(),
            agents: IndexMap::new(),
            hosts: Vec::new(),
            settings: Settings::default(),
            fault: None,
        }
    }

    /// What stands now where this entry stood.
    pub fn successor(&self, entry: &ServerEntry) -> Option<&Arc<ServerEntry>> {
        let servers = match &entry.agent {
            Some(agent) => &self.agents.get(agent)?.as_ref().ok()?.servers,
            None => &self.servers,
        };
        servers.get(&entry.name)?.as_ref().ok()
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        let of_agents = self.agents.values().flatten().flat_map(|agent| agent.servers.values());
        let servers = self.servers.values().chain(of_agents).filter_map(|server| server.as_ref().err());
        self.fault
            .iter()
            .chain(servers)
            .chain(self.agents.values().filter_map(|agent| agent.as_ref().err()))
            .chain(self.profiles.values().filter_map(|profile| profile.as_ref().err()))
    }

    fn read(&mut self, text: &str) -> Result<(), Problem> {
        let source = Source::new(&self.path.to_string_lossy(), text);
        let document =
            toml_edit::Document::parse(text).map_err(|error| syntax_problem(&source, text, &error))?;
        self.meaning = table_to_json(document.as_table());
        let root = Table::root(&source, document.as_table());

        let layer = self.layer;
        self.servers =
            each(&root, "mcp_servers", |name, table| server::read(name, layer, table).map(Arc::new))?;
        self.profiles =
            each(&root, "profile", |name, table| Ok((profile::read(name, table)?, table.place())))?;
        self.agents = each(&root, "agent", |name, table| agent::read(name, layer, table).map(Arc::new))?;
        root.allow_only(&[&SHARED_TABLES[..], &USER_TABLES].concat())?;
        if let Some(network) = section(&root, "network", &["servers"])? {
            self.hosts = network.texts("servers")?.unwrap_or_default();
            Hosts::parse(&self.hosts).map_err(|reason| network.problem_at("servers", reason))?;
        }
        match USER_TABLES.iter().find(|table| root.has(table)) {
            Some(table) if layer == Layer::Workspace => {
                Err(root.problem_at(table, "belongs in the user's config, not a workspace's"))
            }
            _ => self.settings.read(&root),
        }
    }
}

impl Settings {
    fn read(&mut self, root: &Table) -> Result<(), Problem> {
        if let Some(secrets) = section(root, "secrets", &["store"])? {
            self.secret_store = secrets.choice("store", &["keyring", "file"])?.unwrap_or_default();
        }
        if let Some(catalog) = section(root, "catalog", &["url"])?
            && let Some(url) = catalog.text("url")?
        {
            self.catalog_url =
                crate::parse_url(&url).map(|_| url).map_err(|reason| catalog.problem_at("url", reason))?;
        }
        if let Some(chat) = section(root, "chat", &["extraction"])? {
            self.extraction = chat.flag("extraction")?.unwrap_or(self.extraction);
        }
        if let Some(search) = section(root, "search", &["semantic", "model"])? {
            self.semantic = search.flag("semantic")?.unwrap_or(self.semantic);
            self.search_model = search.text("model")?.unwrap_or_else(|| SEARCH_MODEL.into());
            let model = &self.search_model;
            if !(is_hub_name(model) || model.starts_with(['~', '$']) || Path::new(model).has_root()) {
                return Err(
                    search.problem_at("model", "must be OWNER/NAME on Hugging Face, or a folder's full path")
                );
            }
        }
        if let Some(http) = section(root, "http", &["port"])? {
            self.http_port = http.get("port", "a number from 0 to 65535")?.unwrap_or(self.http_port);
        }
        if let Some(audit) = section(root, "audit", &["keep_days", "max_mb"])? {
            let positive =
                |key| Ok(audit.get::<std::num::NonZeroU32>(key, "a whole number above 0")?.map(u32::from));
            self.keep_days = positive("keep_days")?;
            self.audit_max_mb = positive("max_mb")?;
        }
        if let Some(mcp) = section(root, "mcp", &["connector"])? {
            let words = mcp.text("connector").map(|command| command.map(|command| vec![command]));
            self.connector = words.or_else(|_| mcp.words("connector"))?.filter(|words| !words.is_empty());
        }
        Ok(())
    }
}

/// `OWNER/NAME`.
pub fn is_hub_name(model: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    model.split_once('/').is_some_and(|(owner, name)| is_part(owner) && is_part(name))
}

fn section<'a>(root: &Table<'a>, key: &str, known: &[&str]) -> Result<Option<Table<'a>>, Problem> {
    root.table(key)?.map(|table| table.allow_only(known).map(|()| table)).transpose()
}

/// Reads each `[key.NAME]`, so that a bad one spoils no other.
pub(crate) fn each<T>(
    root: &Table,
    key: &str,
    read: impl Fn(&str, &Table) -> Result<T, Problem>,
) -> Result<IndexMap<String, Result<T, Problem>>, Problem> {
    let Some(all) = root.table(key)? else { return Ok(IndexMap::new()) };
    let mut found = IndexMap::new();
    for name in all.keys() {
        // `[profile]` with `level = "deny"` right under it is a deny that would apply to nobody.
        let table = all.table(name).map_err(|problem| Problem {
            message: format!("belongs in a table named [{key}.NAME]"),
            ..problem
        });
        let table = if key == "profile" { Ok(table?) } else { table };
        found.extend(
            table.transpose().map(|table| (name.to_owned(), table.and_then(|table| read(name, &table)))),
        );
    }
    Ok(found)
}

fn syntax_problem(source: &Source, text: &str, error: &toml_edit::TomlError) -> Problem {
    let line = source.line(error.span());
    let written = line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default();
    let hint = if written.contains(['“', '”', '‘', '’']) {
        "; use straight quotes, not curly ones"
    } else if written.contains('\\') {
        "; put a Windows path in 'single quotes'"
    } else {
        ""
    };
    source.problem(line, None, format!("not valid TOML: {}{hint}", error.message().trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_problem(text: &str) -> String {
        let file = ConfigFile::parse(Path::new("c.toml"), Layer::User, text.into());
        file.problems().next().map(ToString::to_string).unwrap_or_default()
    }

    #[test]
    fn problems_name_file_line_and_key() {
        for (text, expected) in [
            (
                "\n[profile.a]\nlevle = 'deny'",
                "c.toml:3: profile.a.levle: unknown key `levle`; did you mean `level`?",
            ),
            (
                "[profile.a]\nlevel = 'dney'",
                "c.toml:2: profile.a.level: `dney` is not known; did you mean `deny`?",
            ),
            ("[profiles.a]", "c.toml:1: profiles: unknown key `profiles`; did you mean `profile`?"),
            ("[profile]\nlevel = 'deny'", "c.toml:2: profile.level: belongs in a table named [profile.NAME]"),
            (
                "[mcp_servers.a]\ncommand = 'x'\nurl = 'y'",
                "c.toml:1: mcp_servers.a: has both `command` and `url`; keep one",
            ),
            ("\u{feff}[mcp_servers.a]\r\ncommand = 'x'\r\nargs = ['--port', 80]\r\n", ""),
        ] {
            assert_eq!(first_problem(text), expected);
        }
    }
}
