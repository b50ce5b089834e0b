//! Maps a profile and a call to a [`Decision`]. The crate does no I/O: file system access goes through
//! [`PathResolver`].

mod argument_kind;
mod arguments;
mod condition;
mod decision;
mod destination_detection;
pub mod drafting;
pub mod groups;
mod hosts;
mod level;
mod path_detection;
mod path_filter;
mod paths;
mod prefilter;
mod profile;
mod rule;
mod shell;
mod sql;
#[cfg(test)]
mod tests;
mod tool_policy;

pub use argument_kind::ArgumentKind;
pub use arguments::Arguments;
pub use condition::{Condition, Sql};
pub use decision::{Cause, Decision};
pub use destination_detection::parse_web_url;
pub use hosts::{Destination, Hosts};
pub use level::{Level, LevelSource, Verdict};
pub use path_filter::PathFilter;
pub use paths::{PathResolver, is_key_file, normalize_path};
pub use profile::{Profile, ProfileSpec, server_of};
pub use rule::{Rule, fits};
pub use tool_policy::{PinStatus, Subject, ToolPolicy};
