//! bubblewrap. The sandbox has a network of its own, in which `postern` relays to the proxy's socket.

mod mounts;
mod stand_ins;

use super::{Grants, SUBCOMMAND, proxy, redirect};
use crate::Launch;
use mounts::Mounts;
use stand_ins::{Held, Placeholders};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use tokio::sync::Notify;
use tokio::task::AbortHandle;

const PROXY_PORT: u16 = 47_128;
const PROXY_SOCKET: &str = "/run/postern/proxy";
const RELAY: &str = "/run/postern/postern";
const TEMP: &str = "/tmp/postern";
const BASE: &str =
    "--unshare-all --die-with-parent --new-session --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";

pub struct Sandboxes {
    executable: PathBuf,
    sockets: PathBuf,
    last_socket: AtomicU64,
    stand_ins: Arc<Placeholders>,
    bubblewrap: OnceLock<Result<PathBuf, String>>,
}

/// Keep it for as long as the program runs.
pub struct SandboxHandle {
    proxy: AbortHandle,
    socket: PathBuf,
    broken: Arc<Notify>,
    _watcher: Option<notify::RecommendedWatcher>,
    _held: Held,
}

impl Sandboxes {
    /// `sockets` is a private folder with a short path, and `state` one that outlasts a crash.
    pub fn new(executable: PathBuf, sockets: PathBuf, state: &Path) -> Self {
        Self {
            executable,
            sockets,
            last_socket: AtomicU64::new(0),
            stand_ins: Placeholders::open(state.join("stand-ins")),
            bubblewrap: OnceLock::new(),
        }
    }

    /// Says why there is no sandbox on this machine.
    pub fn check(&self) -> Result<(), String> {
        self.bubblewrap().map(drop)
    }

    fn bubblewrap(&self) -> Result<PathBuf, String> {
        let probe = || {
            // Not from `PATH`, where a project could put its own.
            let usual = ["/usr/bin/bwrap", "/usr/local/bin/bwrap", "/run/current-system/sw/bin/bwrap"]
                .map(PathBuf::from)
                .into_iter()
                .find(|path| path.exists());
            let program = std::env::var_os("POSTERN_BWRAP")
                .map(PathBuf::from)
                .or(usual)
                .ok_or("bubblewrap is not installed; install it, then run `postern restart`")?;
            let trial = Command::new(&program)
                .args(BASE.split(' '))
                .args(["/bin/sh", "-c", ":"])
                .stdin(Stdio::null())
                .output();
            let trial = trial.map_err(|error| format!("{} cannot be started: {error}", program.display()))?;
            let is_restricted =
                std::fs::read_to_string("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
                    .is_ok_and(|flag| flag.trim() == "1");
            match trial.status.success() {
                true => Ok(program),
                false if is_restricted => Err("AppArmor restricts user namespaces here, as Ubuntu does. Put packaging/apparmor/postern, with the path of `postern` in it, in /etc/apparmor.d and load it; then run `postern restart`".into()),
                false => Err(format!("bubblewrap does not work here ({}) {}", trial.status, String::from_utf8_lossy(&trial.stderr).trim())),
            }
        };
        self.bubblewrap.get_or_init(probe).clone()
    }

    pub fn wrap_command(&self, launch: &Launch, grants: &Grants) -> Result<(Launch, SandboxHandle), String> {
        let (bubblewrap, program) =
            (self.bubblewrap()?, launch.program().map_err(|error| error.to_string())?);
        let socket = self.sockets.join(format!(
            "{:x}.{:x}",
            std::process::id(),
            self.last_socket.fetch_add(1, Relaxed)
        ));
        drop(std::fs::remove_file(&socket));
        let listener = tokio::net::UnixListener::bind(&socket)
            .map_err(|error| format!("its proxy cannot listen: {error}"))?;
        let network = grants.network.clone();
        let accept = proxy::serve_all(
            move |context| listener.poll_accept(context).map_ok(|(client, _)| client),
            network,
        );
        let mut enclosure = SandboxHandle {
            proxy: tokio::spawn(accept).abort_handle(),
            socket,
            broken: Arc::default(),
            _watcher: None,
            _held: self.stand_ins.hold(),
        };

        let mut mounts = Mounts { words: BASE.split(' ').map(String::from).collect(), fragile: Vec::new() };
        mounts
            .lay_out(grants, &mut enclosure._held)
            .map_err(|error| format!("its folders cannot be protected: {error}"))?;
        enclosure._watcher = watch(std::mem::take(&mut mounts.fragile), enclosure.broken.clone())
            .map_err(|error| format!("its protected files cannot be watched: {error}"))?;
        mounts.add("--bind", &[&grants.temp, Path::new(TEMP)]);
        mounts.add("--ro-bind", &[&self.executable, Path::new(RELAY)]);
        mounts.add("--ro-bind", &[&enclosure.socket, Path::new(PROXY_SOCKET)]);
        mounts.add("--dir", &[&launch.folder]);
        mounts.add("--chdir", &[&launch.folder]);
        let forwards = grants.network.hosts.loopback().join(",");
        mounts.seal(grants);
        mounts
            .words
            .extend(["--", RELAY, SUBCOMMAND, &forwards, &program.to_string_lossy()].map(String::from));
        let mut env = launch.env.clone();
        redirect(&mut env, PROXY_PORT, Path::new(TEMP));
        env.insert("PATH".into(), launch.path_for(&program));
        Ok((
            Launch {
                command: bubblewrap.to_string_lossy().into(),
                args: [mounts.words, launch.args.clone()].concat(),
                env,
                folder: "/".into(),
            },
            enclosure,
        ))
    }
}

impl SandboxHandle {
    /// Ends when a protection has gone, and the program must be ended.
    pub async fn broken(&self) {
        self.broken.notified().await;
    }
}

/// Linux drops a mount when its file is replaced from outside, as git and editors replace files.
fn watch(files: Vec<PathBuf>, broken: Arc<Notify>) -> notify::Result<Option<notify::RecommendedWatcher>> {
    let identity = |file: &PathBuf| {
        file.symlink_metadata().map(|found| std::os::unix::fs::MetadataExt::ino(&found)).ok()
    };
    let known: std::collections::HashMap<PathBuf, _> =
        files.iter().map(|file| (file.clone(), identity(file))).collect();
    let on_event = move |event: notify::Result<notify::Event>| {
        let is_lost = |(file, was): (&PathBuf, &Option<u64>)| identity(file) != *was;
        // A file that is replaced twice can get its former inode number back, so the event itself must count.
        let replaces_protected_file = |event: &notify::Event| {
            let is_rename =
                matches!(event.kind, notify::EventKind::Modify(notify::event::ModifyKind::Name(_)));
            (is_rename || event.kind.is_remove()) && event.paths.iter().any(|path| known.contains_key(path))
        };
        match event {
            Ok(event) if replaces_protected_file(&event) => broken.notify_one(),
            Ok(event)
                if !event.need_rescan()
                    && !event.paths.iter().filter_map(|path| known.get_key_value(path)).any(is_lost) => {}
            _ if known.iter().any(is_lost) => broken.notify_one(),
            _ => {}
        }
    };
    let folders: std::collections::BTreeSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
    let mut watcher = (!files.is_empty()).then(|| notify::recommended_watcher(on_event)).transpose()?;
    for (watcher, folders) in watcher.iter_mut().zip([folders]) {
        folders.into_iter().try_for_each(|folder| {
            notify::Watcher::watch(watcher, folder, notify::RecursiveMode::NonRecursive)
        })?;
    }
    Ok(watcher)
}

impl Drop for SandboxHandle {
    fn drop(&mut self) {
        self.proxy.abort();
        drop(std::fs::remove_file(&self.socket));
    }
}

/// Runs `command` as the sandbox's first program, and relays its connections. `forwards` are the granted
/// `host:port`s of this machine, which are then found at the same ports inside.
pub fn run_inside(forwards: &str, command: &[String]) -> io::Result<u8> {
    let tunnels = forwards
        .split(',')
        .filter_map(|to| Some((to.rsplit_once(':')?.1.parse().ok()?, Some(to.to_owned()))));
    for (port, tunnel) in [(PROXY_PORT, None)].into_iter().chain(tunnels) {
        // Two names for one port need one listener.
        let Ok(listener) = TcpListener::bind((Ipv4Addr::LOCALHOST, port)) else { continue };
        std::thread::spawn(move || {
            for inner in listener.incoming().flatten() {
                let tunnel = tunnel.clone();
                std::thread::spawn(move || relay(inner, tunnel));
            }
        });
    }
    let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let status = Command::new(program)
        .args(arguments)
        .status()
        .map_err(|error| io::Error::other(format!("cannot start {program} in the sandbox: {error}")))?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

fn relay(inner: TcpStream, tunnel: Option<String>) -> io::Result<()> {
    let outer = UnixStream::connect(PROXY_SOCKET)?;
    if let Some(to) = tunnel {
        const ACCEPTED: &[u8] = b"HTTP/1.1 200 OK\r\n\r\n";
        let mut answer = [0; ACCEPTED.len()];
        (&outer).write_all(format!("CONNECT {to} HTTP/1.1\r\n\r\n").as_bytes())?;
        (&outer).read_exact(&mut answer)?;
        if answer != ACCEPTED {
            return Ok(());
        }
    }
    std::thread::scope(|scope| {
        scope.spawn(|| io::copy(&mut &inner, &mut &outer).map(drop).and(outer.shutdown(Shutdown::Write)));
        io::copy(&mut &outer, &mut &inner).map(drop).and(inner.shutdown(Shutdown::Write))
    })
}
