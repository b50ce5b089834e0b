//! The environment of the user's login shell, where nvm, uv and the like put their programs.

use crate::Env;

pub struct LoginEnvironment {
    pub env: Env,
    /// Why the shell could not be asked, if `env` is only the bare minimum.
    pub problem: Option<String>,
}

/// Windows has no login shell: every process has the user's variables, so the caller's are enough.
#[cfg(windows)]
pub async fn login_environment(_: &crate::Spawner) -> LoginEnvironment {
    LoginEnvironment { env: crate::environment::base(&std::env::vars().collect()), problem: None }
}

#[cfg(unix)]
pub use unix::login_environment;

#[cfg(unix)]
mod unix {
    use super::{Env, LoginEnvironment};
    use crate::Spawner;
    use process_wrap::tokio::{CommandWrap, ProcessSession};
    use std::io;
    use std::process::Stdio;
    use std::time::Duration;
    use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

    const SHELL_TIMEOUT: Duration = Duration::from_secs(5);
    const MAX_OUTPUT_BYTES: u64 = 8 << 20;
    const MARK: &str = "POSTERN_LOGIN_ENVIRONMENT";
    const SHELL_STATE: [&str; 4] = ["_", "PWD", "OLDPWD", "SHLVL"];

    pub async fn login_environment(spawner: &Spawner) -> LoginEnvironment {
        let mut env = seed();
        let shell = env.get("SHELL").cloned().unwrap_or_default();
        let problem = match ask(spawner, &shell, &env).await {
            Ok(reported) => {
                env = reported;
                None
            }
            Err(error) => Some(format!("the login shell {shell} did not report its environment: {error}")),
        };
        LoginEnvironment { env, problem }
    }

    /// What `login` would set. Nothing else of whoever started the service gets in.
    fn seed() -> Env {
        let user = nix::unistd::User::from_uid(nix::unistd::geteuid()).ok().flatten();
        let text = |path: &std::path::Path| path.to_string_lossy().into_owned();
        let shell = std::env::var("SHELL").ok().or(user.as_ref().map(|user| text(&user.shell)));
        let name = user.map(|user| user.name);
        let known = [
            ("HOME", std::env::home_dir().as_deref().map(text)),
            ("USER", name.clone()),
            ("LOGNAME", name),
            ("SHELL", shell.filter(|shell| !shell.is_empty()).or(Some("/bin/sh".into()))),
            ("PATH", Some("/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin".into())),
        ];
        known.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    async fn ask(spawner: &Spawner, shell: &str, seed: &Env) -> io::Result<Env> {
        let mut command = CommandWrap::with_new(shell, |command| {
            // csh takes `-l` only as its sole argument.
            command.args((!shell.ends_with("csh")).then_some("-l"));
            command.args([
                "-i",
                "-c",
                &format!("/usr/bin/printf '\\0{MARK}\\0'; /usr/bin/env -0; /usr/bin/printf '{MARK}\\0'"),
            ]);
            // From the home folder: entering a project would fire its hooks.
            command.env_clear().envs(seed).current_dir(seed.get("HOME").map_or("/", String::as_str));
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        });
        // A session of its own keeps an interactive shell away from the terminal.
        let mut child = command.wrap(ProcessSession).spawn()?;
        let (reaper, group) = (spawner.reaper.clone(), child.id().unwrap_or_default());
        reaper.watch(group)?;
        let output = child.stdout().take().ok_or(io::ErrorKind::BrokenPipe)?;
        let read = async {
            let mut fields = BufReader::new(output.take(MAX_OUTPUT_BYTES)).split(0);
            let (mut env, mut started) = (Env::new(), false);
            while let Some(field) = fields.next_segment().await? {
                let field = String::from_utf8_lossy(&field);
                match field.split_once('=') {
                    None if field == MARK && started => return Ok(env),
                    None if field == MARK => started = true,
                    Some((name, value)) if started && !SHELL_STATE.contains(&name) => {
                        drop(env.insert(name.into(), value.into()))
                    }
                    _ => {}
                }
            }
            Err(io::Error::other("it ended first"))
        };
        let outcome = tokio::time::timeout(SHELL_TIMEOUT, read)
            .await
            .unwrap_or_else(|_| Err(io::Error::other("it took over 5 s")));
        tokio::spawn(async move {
            drop(child.start_kill());
            reaper.forget(group);
            child.wait().await
        });
        outcome
    }
}
