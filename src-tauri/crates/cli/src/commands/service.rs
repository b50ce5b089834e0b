use super::{Cli, exit};
use crate::output::{self, count, print_line};
use postern_api::*;
use serde_json::json;
use std::process::ExitCode;

/// Starts the service and ends, so that it is nobody's child. Some clients end every descendant when they quit.
pub(super) fn detach() -> Result<ExitCode> {
    let mut command = std::process::Command::new(std::env::current_exe()?);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0000_0008); // DETACHED_PROCESS
    command.args(["serve", "--detached"]).spawn()?;
    exit(true)
}

/// Ends a service that does not answer: by SIGTERM, so that it can stop its servers, and failing that by SIGKILL.
#[cfg(unix)]
fn terminate_service(home: &Home) -> Result<()> {
    use nix::sys::signal::{Signal, kill};
    use std::time::{Duration, Instant};
    const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

    let pid_path = home.service_pid_path();
    let pid = std::fs::read_to_string(&pid_path)
        .ok()
        .and_then(|text| text.trim().parse().ok())
        .filter(|pid| *pid > 1);
    let pid =
        pid.filter(|_| home.is_locked_by_service()).map(nix::unistd::Pid::from_raw).ok_or_else(|| {
            Error::failed(format!(
                "the service is not responding, and {} does not have its process id",
                pid_path.display()
            ))
        })?;
    for signals in [&[Signal::SIGTERM, Signal::SIGCONT][..], &[Signal::SIGKILL]] {
        for signal in signals {
            // This fails if the process has exited meanwhile, which the lock then shows.
            _ = kill(pid, *signal);
        }
        let deadline = Instant::now() + EXIT_TIMEOUT;
        while Instant::now() < deadline {
            // A client may already have started the next service.
            if !home.is_locked_by_service() || kill(pid, None).is_err() {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
    Err(Error::failed(format!("the service, process {pid}, did not exit after SIGKILL")))
}

impl Cli {
    /// It starts nothing.
    pub(super) fn status(&self) -> Result<ExitCode> {
        let Some(connection) = Connection::find_service(&self.client.home)? else {
            return self.show(json!({"running": false, "pid": null, "url": null}), |_| {
                print_line("Not running. It starts when a client or a command needs it.")
            });
        };
        let status = connection.command(&self.client.context, Status {}, None, drop)?;
        self.show(status, |status| {
            print_line(&format!(
                "Running: version {}, process {}, in {}",
                status.version, status.pid, status.home
            ));
            if status.paused {
                print_line("Paused: every call is refused until `postern resume`");
            }
            status.url.iter().for_each(|url| print_line(&format!("HTTP endpoint: {url}")));
            status.clients.iter().for_each(|client| {
                print_line(&format!("Connected: {} (profile {})", client.name, client.profile))
            });
            status
                .http_problem
                .iter()
                .chain(&status.audit_problem)
                .for_each(|problem| print_line(&format!("⚠ {problem}")));
        })
    }

    /// Returns once the service and its servers have ended. False if none ran.
    pub(super) fn stop(&self) -> Result<bool> {
        let connection = match Connection::find_service(&self.client.home) {
            Ok(Some(connection)) => connection,
            Ok(None) => return Ok(false),
            #[cfg(unix)]
            Err(error) if error.code == ErrorCode::Unresponsive => {
                return terminate_service(&self.client.home).map(|()| true);
            }
            Err(error) => return Err(error),
        };
        let pid = connection.greeting.pid;
        match connection.command(&self.client.context, Stop {}, None, drop) {
            Err(error) if error.code != ErrorCode::Unavailable => Err(error),
            _ => self.client.wait_until_stopped(pid).map(|()| true),
        }
    }

    pub(super) fn serve(self, detached: bool) -> Result<ExitCode> {
        let home = self.client.home;
        if !detached {
            let listening = format!("Postern is running in {}. Stop it with Ctrl+C.", home.path().display());
            return postern_service::serve(home, &|| output::print_error(&listening)).and(exit(true));
        }
        // A session of its own, so that it outlives the terminal or the client that started it.
        #[cfg(unix)]
        nix::unistd::setsid().map_err(Error::failed)?;
        let report =
            |outcome: &Result<()>| output::write(&serde_json::to_string(outcome).unwrap_or_default());
        let outcome = postern_service::serve(home, &|| report(&Ok(())));
        report(&outcome);
        outcome.and(exit(true))
    }

    pub(super) fn check_config(&self) -> Result<ExitCode> {
        let report = self.client.send(CheckConfig {})?;
        self.print(&report, |report| {
            report.problems.iter().for_each(|problem| print_line(&format!("✗ {problem}")));
            report.warnings.iter().for_each(|warning| print_line(&format!("⚠ {warning}")));
            print_line(&format!(
                "{} in {}",
                match (report.problems.len(), report.warnings.len()) {
                    (0, 0) => "No problems".into(),
                    (0, warnings) => count(warnings, "warning"),
                    (problems, _) => count(problems, "problem"),
                },
                report.files.join(" and ")
            ));
        });
        exit(report.problems.is_empty())
    }
}
