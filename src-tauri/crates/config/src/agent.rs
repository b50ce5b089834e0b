//! An `[agent.NAME]` table.

use crate::edit::filled;
use crate::reader::Table;
use crate::{Layer, Place, Problem, ServerEntry, profile, server, variables};
use indexmap::IndexMap;
use postern_policy::groups::OWN;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::Arc;
use ts_rs::TS;

const SHARED_KEYS: [&str; 6] =
    ["backend", "profile", "tool_groups", "instructions", "timeout", "mcp_servers"];
const MODEL_KEYS: [&str; 5] = ["provider", "model", "base_url", "api_key", "max_steps"];
const PROGRAM_KEYS: [&str; 4] = ["command", "args", "env", "clear_env"];
const CLI_KEYS: [&str; 3] = ["mcp_config_arg", "strict_arg", "strict"];

pub struct AgentEntry {
    pub name: String,
    pub layer: Layer,
    pub spec: AgentSpec,
    /// Servers that only its runs have.
    pub servers: IndexMap<String, Result<Arc<ServerEntry>, Problem>>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    /// Postern's own tool loop, on a provider's API.
    #[default]
    Model,
    /// A program that speaks the Agent Client Protocol.
    Acp,
    /// A program that prints its reply.
    Cli,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Provider {
    Anthropic,
    Openai,
    Gemini,
}

/// What is absent has its default. A key that the backend does not use must be absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields = nullable)]
pub struct AgentSpec {
    pub backend: Backend,
    pub profile: Option<String>,
    pub tool_groups: Option<Vec<String>>,
    pub instructions: Option<String>,
    /// Seconds that one run may take.
    pub timeout: Option<f64>,
    /// With a `base_url` it is `openai` unless given.
    pub provider: Option<Provider>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// Without it and without a `base_url`, the provider's usual variable.
    pub api_key: Option<String>,
    /// Requests to the model in one run.
    pub max_steps: Option<u32>,
    pub command: Option<String>,
    pub args: Option<Vec<String>>,
    pub env: Option<IndexMap<String, String>>,
    /// Names of variables that the program does not inherit. `*` matches any run of characters.
    pub clear_env: Option<Vec<String>>,
    pub mcp_config_arg: Option<String>,
    pub strict_arg: Option<String>,
    pub strict: Option<bool>,
}

impl AgentEntry {
    /// The names of the stored secrets that it and its servers refer to.
    pub fn secrets(&self) -> Vec<String> {
        self.servers
            .values()
            .flatten()
            .flat_map(|server| server.target.secrets())
            .chain(self.spec.secrets())
            .collect()
    }
}

impl AgentSpec {
    pub fn profile(&self) -> &str {
        self.profile.as_deref().unwrap_or("default")
    }

    pub fn tool_groups(&self) -> Vec<String> {
        self.tool_groups.clone().unwrap_or_else(|| OWN.map(String::from).into())
    }

    /// The names of the stored secrets that it refers to.
    pub fn secrets(&self) -> Vec<String> {
        variables::secrets_in(&json!(self).to_string())
    }

    /// Its table in the config. A null is an absent key.
    pub fn keys(&self) -> Value {
        let mut keys = json!(self);
        for key in ["args", "env", "clear_env"] {
            keys[key] = filled(keys[key].take());
        }
        keys
    }

    /// The program and its variables, as a server's would be written.
    pub fn program(&self) -> Option<crate::Target> {
        Some(crate::Target::Local {
            command: self.command.clone()?,
            args: self.args.clone().unwrap_or_default(),
            env: self.env.clone().unwrap_or_default(),
            cwd: None,
        })
    }

    /// The command line, or the model and where it is, fit to be shown.
    pub fn line(&self) -> String {
        let model = self.model.clone().unwrap_or_default();
        match (self.program(), &self.base_url) {
            (Some(program), _) => crate::sensitive::redacted_line(&program),
            (None, Some(url)) => {
                let url = crate::Target::remote(url.clone(), IndexMap::new());
                format!("{model} at {}", crate::sensitive::redacted_line(&url))
            }
            (None, None) => model,
        }
    }
}

pub fn check_agent_name(name: &str) -> Result<(), &'static str> {
    profile::check_name(name).map_err(|_| "an agent needs a name without spaces")
}

pub(crate) fn read(name: &str, layer: Layer, table: &Table) -> Result<AgentEntry, Problem> {
    check_agent_name(name).map_err(|reason| table.problem(reason))?;
    let particular = [&MODEL_KEYS[..], &PROGRAM_KEYS, &CLI_KEYS].concat();
    table.allow_only(&[&SHARED_KEYS[..], &particular].concat())?;
    let backend = table
        .choice("backend", &["model", "acp", "cli"])?
        .ok_or_else(|| table.problem("needs `backend`: model, acp or cli"))?;
    let (usable, needed) = match backend {
        Backend::Model => (MODEL_KEYS.to_vec(), "model"),
        Backend::Acp => (PROGRAM_KEYS.to_vec(), "command"),
        Backend::Cli => ([&PROGRAM_KEYS[..], &CLI_KEYS].concat(), "command"),
    };
    if let Some(key) = particular.iter().find(|key| table.has(key) && !usable.contains(key)) {
        return Err(table.problem_at(key, format!("does not apply to the backend {}", json!(backend))));
    }
    if table.text(needed)?.is_none_or(|value| value.trim().is_empty()) {
        return Err(table.problem(format!("needs `{needed}`")));
    }
    let spec = AgentSpec {
        backend,
        profile: table.text("profile")?,
        tool_groups: profile::read_groups(table, "tool_groups", &OWN)?,
        instructions: table.text("instructions")?,
        timeout: table.seconds("timeout", 0.001)?,
        provider: table.choice("provider", &["anthropic", "openai", "gemini"])?,
        model: table.text("model")?,
        base_url: table.text("base_url")?,
        api_key: table.text("api_key")?,
        max_steps: table.get::<std::num::NonZeroU32>("max_steps", "a whole number above 0")?.map(u32::from),
        command: table.text("command")?,
        args: table.words("args")?,
        env: Some(table.text_map("env")?).filter(|env| !env.is_empty()),
        clear_env: table.texts("clear_env")?,
        mcp_config_arg: table.text("mcp_config_arg")?,
        strict_arg: table.text("strict_arg")?,
        strict: table.flag("strict")?,
    };
    match &spec.base_url {
        None if backend == Backend::Model && spec.provider.is_none() => {
            return Err(table.problem("needs `provider` (anthropic, openai or gemini) or `base_url`"));
        }
        Some(url) if !variables::has_variables(url) => {
            crate::parse_url(url).map_err(|reason| table.problem_at("base_url", reason))?;
        }
        _ => {}
    }
    spec.program()
        .map_or(Ok(()), |program| program.check())
        .map_err(|(key, reason)| table.problem_at(key, reason))?;
    let servers = crate::file::each(table, "mcp_servers", |server, table| {
        Ok(Arc::new(ServerEntry { agent: Some(name.to_owned()), ..server::read(server, layer, table)? }))
    })?;
    Ok(AgentEntry { name: name.to_owned(), layer, spec, servers, place: table.place() })
}
