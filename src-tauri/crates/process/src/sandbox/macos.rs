//! Seatbelt. Everything is denied but what the profile allows, and the last rule that matches wins.

use super::places::{PROTECTED, PROTECTED_IN_GIT, git_folders};
use super::{Grants, proxy, redirect};
use crate::Launch;
use std::io;
use std::path::{Path, PathBuf};
use tokio::task::AbortHandle;

const PROGRAM: &str = "/usr/bin/sandbox-exec";
const BASE: &str = r#"(version 1) (deny default)
(allow process-exec process-fork sysctl-read file-read* file-ioctl pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership"
  "com.apple.system.notification_center" "com.apple.system.logger" "com.apple.logd" "com.apple.bsd.dirhelper" "com.apple.trustd.agent"))
(allow file-write-data (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/dtracehelper") (subpath "/dev/fd"))
"#;

pub struct Sandboxes;

/// Keep it for as long as the program runs.
pub struct SandboxHandle(AbortHandle);

/// Paths are passed as parameters, so that none is read as a part of the profile.
struct Profile {
    text: String,
    parameters: Vec<String>,
}

impl Profile {
    fn rule(&mut self, rule: &str, filter: &str, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        for path in paths {
            self.text += &format!("({rule} ({filter} (param \"P{}\")))\n", self.parameters.len());
            self.parameters.push(format!("-DP{}={}", self.parameters.len(), path.as_ref().display()));
        }
    }
}

impl Sandboxes {
    pub fn new(_executable: PathBuf, _sockets: PathBuf, _state: &Path) -> Self {
        Self
    }

    /// Says why there is no sandbox on this machine.
    pub fn check(&self) -> Result<(), String> {
        Path::new(PROGRAM).exists().then_some(()).ok_or_else(|| format!("{PROGRAM} is missing"))
    }

    pub fn wrap_command(&self, launch: &Launch, grants: &Grants) -> Result<(Launch, SandboxHandle), String> {
        self.check()?;
        let program = launch.program().map_err(|error| error.to_string())?;
        let listen = || {
            let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
            listener.set_nonblocking(true)?;
            Ok::<_, io::Error>((listener.local_addr()?.port(), tokio::net::TcpListener::from_std(listener)?))
        };
        let ((port, listener), network) =
            (listen().map_err(|error| format!("its proxy cannot listen: {error}"))?, grants.network.clone());
        let accept = proxy::serve_all(
            move |context| listener.poll_accept(context).map_ok(|(client, _)| client),
            network,
        );

        let (places, mut profile) = (&grants.places, Profile { text: BASE.into(), parameters: Vec::new() });
        let git = grants.repository.as_deref().and_then(git_folders);
        let gits: Vec<PathBuf> = grants
            .writable
            .iter()
            .map(|root| root.join(".git"))
            .chain(git.iter().map(|(common, _)| common.clone()))
            .collect();
        profile.rule("deny file-read-data", "subpath", grants.strict.then_some(&places.home));
        profile.rule("allow file-read-data", "subpath", &grants.readable);
        profile.rule("allow file-read-data file-write*", "subpath", grants.writable.iter().chain(&gits));
        if grants.writable.iter().any(|root| places.home.starts_with(root)) {
            profile.rule(
                "deny file-write*",
                "prefix",
                [
                    places.home.join(".").display().to_string(),
                    places.home.join("Library").display().to_string(),
                ],
            );
        }
        profile.rule(
            "deny file-write*",
            "subpath",
            grants.writable.iter().flat_map(|root| PROTECTED.map(|name| root.join(name))),
        );
        profile.rule(
            "deny file-write*",
            "subpath",
            gits.iter().flat_map(|git| PROTECTED_IN_GIT.map(|name| git.join(name))),
        );
        profile.rule("deny file-write*", "literal", &gits);
        if let Some((_, Some(own))) = &git {
            profile.rule("allow file-write*", "subpath", [own]);
            profile.rule(
                "deny file-write*",
                "literal",
                ["", "commondir", "gitdir", "config.worktree"].map(|name| own.join(name)),
            );
        }
        let hidden =
            places.credentials().filter(|path| !grants.writable.iter().any(|root| root.starts_with(path)));
        profile.rule("deny file-read* file-write*", "subpath", hidden.chain(places.own.iter().cloned()));
        profile.rule("allow file-read-metadata", "subpath", &places.own);
        profile.rule("allow file-read*", "subpath", &grants.lent);
        profile.rule("allow file-read* file-write*", "subpath", [&grants.temp]);
        let granted = grants.network.hosts.loopback();
        for port in granted.iter().filter_map(|to| to.rsplit_once(':')?.1.parse::<u16>().ok()).chain([port]) {
            profile.text += &format!("(allow network-outbound (remote ip \"localhost:{port}\"))\n");
        }

        let mut env = launch.env.clone();
        redirect(&mut env, port, &grants.temp);
        env.insert("PATH".into(), launch.path_for(&program));
        let args = [
            profile.parameters,
            vec!["-p".into(), profile.text, "--".into(), program.display().to_string()],
            launch.args.clone(),
        ]
        .concat();
        Ok((
            Launch { command: PROGRAM.into(), args, env, folder: launch.folder.clone() },
            SandboxHandle(tokio::spawn(accept).abort_handle()),
        ))
    }
}

impl SandboxHandle {
    /// Seatbelt goes by paths, so replacing a file lifts no protection.
    pub async fn broken(&self) {
        std::future::pending().await
    }
}

impl Drop for SandboxHandle {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Seatbelt needs no program of Postern's inside it.
pub fn run_inside(_forwards: &str, _command: &[String]) -> io::Result<u8> {
    Err(io::ErrorKind::Unsupported.into())
}
