//! Child processes: what they are given, and making sure that none outlives the service.

mod child;
pub mod environment;
mod login;
mod pipe;
#[cfg(unix)]
mod reaper;
pub mod sandbox;

pub use child::{Child, Launch, Pipes, Spawner, StartError};
pub use login::{LoginEnvironment, login_environment};
pub use pipe::widen;

pub type Env = std::collections::BTreeMap<String, String>;
