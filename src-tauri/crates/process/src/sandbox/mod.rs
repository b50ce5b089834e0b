//! A sandbox with no container: bubblewrap on Linux, Seatbelt on macOS. Its only network is a proxy.

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod platform;
#[cfg(target_os = "macos")]
#[path = "macos.rs"]
mod platform;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
#[path = "none.rs"]
mod platform;

pub mod places;
#[cfg(unix)]
mod proxy;

pub use platform::{SandboxHandle, Sandboxes, run_inside};

use postern_policy::{Destination, Hosts};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

/// The argument that makes the `postern` binary call [`run_inside`].
pub const SUBCOMMAND: &str = "sandboxed";

pub const BROKEN: &str = "it was ended because a file that the sandbox protects was replaced meanwhile";

/// What a sandboxed program may do. All paths are real.
#[derive(Clone)]
pub struct Grants {
    /// It reads nothing of the home folder but what is named here.
    pub strict: bool,
    pub workspace: Option<PathBuf>,
    /// The folder whose `.git` it may commit to.
    pub repository: Option<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Visible even where the preset would hide what is around them.
    pub readable: Vec<PathBuf>,
    /// Postern's own folders that this one program may read.
    pub lent: Vec<PathBuf>,
    /// Its private temp folder.
    pub temp: PathBuf,
    pub places: Arc<places::Places>,
    pub network: Network,
}

#[derive(Clone)]
pub struct Network {
    pub hosts: Arc<Hosts>,
    /// Hears of each host that is refused, as the pattern that would grant it.
    pub blocked: Arc<dyn Fn(String) + Send + Sync>,
}

impl Network {
    /// A name that leads to a private address must be granted by that very name.
    pub fn permits(&self, to: &Destination, address: &SocketAddr) -> bool {
        !Destination::at(*address).is_private() || self.hosts.names_exactly(to)
    }
}

/// Makes the usual tools use the proxy and the private temp folder.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn redirect(env: &mut crate::Env, proxy_port: u16, temp: &std::path::Path) {
    env.retain(|name, _| {
        !name.to_ascii_uppercase().ends_with("_PROXY")
            && ![
                "DISPLAY",
                "WAYLAND_DISPLAY",
                "XAUTHORITY",
                "XDG_RUNTIME_DIR",
                "DBUS_SESSION_BUS_ADDRESS",
                "SSH_AUTH_SOCK",
            ]
            .contains(&name.as_str())
    });
    let proxy = format!("http://127.0.0.1:{proxy_port}");
    for (name, value) in [
        ("HTTP_PROXY", &*proxy),
        ("HTTPS_PROXY", &proxy),
        ("ALL_PROXY", &proxy),
        ("NO_PROXY", "localhost,127.0.0.1,::1"),
    ] {
        env.extend([(name.to_owned(), value.to_owned()), (name.to_lowercase(), value.to_owned())]);
    }
    let folders = [
        ("TMPDIR", ""),
        ("TMP", ""),
        ("TEMP", ""),
        ("XDG_CACHE_HOME", "/cache"),
        ("npm_config_cache", "/cache/npm"),
        ("UV_TOOL_DIR", "/cache/uv-tools"),
    ];
    env.extend(folders.map(|(name, rest)| (name.to_owned(), format!("{}{rest}", temp.display()))));
    env.insert("NODE_USE_ENV_PROXY".into(), "1".into());
}

/// Never ends for a program that has no sandbox.
pub async fn broken(enclosure: Option<&SandboxHandle>) {
    match enclosure {
        Some(enclosure) => enclosure.broken().await,
        None => std::future::pending().await,
    }
}
