//! `config.toml`: reading it, laying a workspace's over the user's, and editing it without spoiling it.

mod agent;
mod draft;
pub mod edit;
mod file;
mod layers;
mod oauth;
mod problem;
mod profile;
mod reader;
mod real_path;
pub mod sensitive;
mod server;
mod truncation;
pub mod variables;
pub mod workspace;
mod workspace_code;

pub use agent::{AgentEntry, AgentSpec, Backend, Provider, check_agent_name};
pub use draft::ServerDraft;
pub use edit::EditError;
pub use file::{ConfigFile, Layer, SEARCH_MODEL, SecretStore, Settings, is_hub_name, read_text};
pub use layers::Config;
pub use oauth::{DEEP_LINK, OAuth, Resource};
pub use problem::{Place, Problem, closest, did_you_mean};
pub use profile::check_rule;
pub use real_path::{is_network_path, real_path};
pub use server::{Inherit, Recording, ServerEntry, ServerOptions, Target, check_server_name, parse_url};
pub use truncation::is_truncation_of;
