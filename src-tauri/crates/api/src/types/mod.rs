//! What commands take and return. Times are milliseconds since 1970.

/// Gives each item the derives that let it cross the socket and reach TypeScript.
macro_rules! data {
    ($($item:item)*) => {
        $(#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS)] $item)*
    };
}

mod access;
mod activity;
mod approvals;
mod calls;
mod chat;
mod clients;
mod knowledge;
mod permissions;
mod review;
mod search;
mod servers;
mod service;
mod sign_in;
mod tasks;

pub use access::*;
pub use activity::*;
pub use approvals::*;
pub use calls::*;
pub use chat::*;
pub use clients::*;
pub use knowledge::*;
pub use permissions::*;
pub use postern_clients::forms::{FormField, InputKind};
pub use postern_clients::import::ImportProblem;
pub use postern_config::{
    AgentSpec, Backend, Layer, OAuth, Problem, Provider, SecretStore, ServerDraft, ServerOptions, Target,
    check_server_name,
};
pub use postern_policy::groups::Sandbox;
pub use postern_policy::{Condition, Level, LevelSource, ProfileSpec, Rule, Verdict};
pub use review::*;
pub use search::*;
pub use servers::*;
pub use service::*;
pub use sign_in::*;
pub use tasks::*;
